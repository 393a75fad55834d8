# frozen_string_literal: true

# Reports minitest's tests to twinhook. RUBYOPT loads it into every Ruby, and it waits there until minitest is loaded.
# Ruby 2.6, standard library only.
require_relative "../../probes/twinhook_ruby"

module TwinhookMinitest
  ASSERTIONS = %w[Assertion MockExpectationError].freeze

  class << self
    attr_reader :request

    def follow(path)
      @request = TwinhookRuby.request(path)
      @report = File.open(request[:report].first, "ab") # Opened now, because a test may replace the file system.
      @report.sync = true
      @folder = "#{Dir.pwd}:#{Process.pid}"
      emit("session")
      Minitest.singleton_class.prepend(Session)
      Minitest::Test.prepend(Running)
    end

    def emit(event, facts = {})
      @report.write("#{TwinhookRuby.json({ event: event, folder: @folder, file: nil, name: "" }.merge(facts))}\n")
    end

    # An inherited test belongs to the file of the class that runs it.
    def place_of(suite, name)
      method = suite.instance_method(name)
      file, line = method.source_location
      own = method.owner == suite ? nil : (Object.const_source_location(suite.name) rescue nil)
      { file: File.expand_path(own&.first || file), name: "#{suite}##{name}", line: own ? nil : line }
    end

    def chosen?(place)
      (request[:files].empty? || request[:files].include?(place[:file])) &&
        (request[:only].empty? || request[:only].include?(place[:name]))
    end

    def ended(test, place)
      return emit("skip", place) if test.skipped?
      return emit("pass", place.merge(seconds: test.time.to_f)) if test.failures.empty?

      error = test.failures.first.error
      facts = TwinhookRuby.describe(error, request[:root].first)
      asserts = (facts[:raises] & ASSERTIONS).any? && Array(error.backtrace).none?(/in .(\S+#)?(\w*setup|\w*teardown)'/)
      emit("problem", place.merge(facts, outcome: asserts ? "failure" : "crash", certain: true))
    end
  end

  module Session
    def run(*)
      ENV.delete("TWINHOOK_MINITEST") # A minitest that a test starts is left alone.
      Minitest::Runnable.runnables.each { |suite| suite.singleton_class.prepend(Choosing) }
      SimpleCov.define_singleton_method(:process_result) { |*| 0 } if TwinhookMinitest.request[:files].any? && defined?(SimpleCov)
      super.tap { TwinhookMinitest.emit("finish") }
    end
  end

  module Choosing
    def runnable_methods
      super.select { |name| TwinhookMinitest.chosen?(TwinhookMinitest.place_of(self, name)) }
    end
  end

  module Running
    def run
      place = TwinhookMinitest.place_of(self.class, name)
      TwinhookMinitest.emit("begin", place)
      super.tap { TwinhookMinitest.ended(self, place) }
    end
  end
end

if (request = ENV["TWINHOOK_MINITEST"])
  waiting = TracePoint.new(:end) do |point|
    next unless defined?(::Minitest::Test) && point.self.equal?(::Minitest::Test)

    waiting.disable
    TwinhookMinitest.follow(request)
  end
  waiting.enable
end
