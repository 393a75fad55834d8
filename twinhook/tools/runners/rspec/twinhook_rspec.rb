# frozen_string_literal: true

# Reports RSpec's examples to twinhook. SPEC_OPTS loads it after the project's own requires, before any spec file.
# Ruby 2.6, standard library only.
require_relative "../../probes/twinhook_ruby"

module TwinhookRspec
  ASSERTIONS = %w[ExpectationNotMetError MockExpectationError Assertion].freeze
  EVENTS = %i[start example_started example_passed example_pending example_failed close].freeze

  class Listener
    def initialize(request)
      @request = request
      @report = File.open(request[:report].first, "ab") # Opened now, because a spec may replace the file system.
      @report.sync = true
      @folder = "#{Dir.pwd}:#{Process.pid}"
      @names = {}.compare_by_identity
      @reporter = @running = @loading = nil
      @testing = false
    end

    attr_writer :loading

    def emit(event, facts = {})
      @report.write("#{TwinhookRuby.json({ event: event, folder: @folder, file: nil, name: "" }.merge(facts))}\n")
    end

    # Only the first reporter is the run's own. An example may make others.
    def hear(reporter, event, notification)
      @reporter ||= reporter
      public_send(event, notification) if reporter.equal?(@reporter) && EVENTS.include?(event)
    end

    def start(_)
      @testing = true
      @loading = nil
    end

    def example_started(notification)
      @running = place_of(notification.example)
      emit("begin", @running)
    end

    def example_passed(notification)
      ended("pass", seconds: notification.example.execution_result.run_time.to_f)
    end

    def example_pending(_)
      ended("skip")
    end

    def example_failed(notification)
      problems = leaves(notification.example.exception).map { |error| describe(error) }
      problem = problems.find { |each| each[:outcome] == "failure" && each[:certain] } || problems.first
      stop if stops_at?(problem)
      ended("problem", problem)
    end

    # RSpec also closes its report when an example calls `exit`.
    def close(_)
      emit("finish") unless @running
    end

    def outside_examples(error)
      problem = describe(error).merge(file: @loading, outcome: @testing ? "crash" : "broken")
      emit("problem", problem.merge(message: problem[:message].lines.first.chomp)) # The rest quotes the source.
    end

    # Read before the example runs: RSpec names one without a description by whichever matcher ran last.
    def place_of(example)
      @names[example] ||= begin
        facts = example.metadata
        name = example.full_description.strip
        name = "#{name} #{source_line(facts)}" if facts[:description].to_s.empty?
        file = File.expand_path(facts[:rerun_file_path] || facts[:file_path])
        { file: file, name: name, line: file == facts[:absolute_file_path] ? facts[:line_number] : nil }
      end
    end

    private

    def ended(event, facts = {})
      emit(event, @running.merge(facts))
      @running = nil
    end

    def source_line(facts)
      file = RSpec.world.source_from_file(facts[:absolute_file_path])
      file.lines[facts[:line_number] - 1].strip
    rescue StandardError
      facts[:scoped_id]
    end

    def leaves(error)
      error.respond_to?(:all_exceptions) ? error.all_exceptions.flat_map { |each| leaves(each) } : [error]
    end

    def describe(error)
      facts = TwinhookRuby.describe(error, @request[:root].first)
      raises = facts[:raises]
      is_fixed = raises.include?("PendingExampleFixedError")
      asserts = is_fixed || (raises & ASSERTIONS).any?
      facts.merge(
        outcome: asserts && !in_hook?(error) ? "failure" : "crash",
        # A double answers a misspelt call as it does a wrong one.
        certain: !(asserts && (is_fixed || error.message.scrub.include?(" received unexpected message ")))
      )
    end

    # The body runs inside the `around` hooks, so the innermost of RSpec's own frames decides.
    def in_hook?(error)
      frame = Array(error.backtrace).grep(%r{rspec/core/(hooks\.rb|example\.rb.*block in (\S*#)?run')}).first
      frame.to_s.include?("hooks.rb")
    end

    def stops_at?(problem)
      return false unless @request[:stop].any? && problem[:certain]

      id = "#{@running[:file].delete_prefix("#{@request[:cwd].first}/")}::#{@running[:name]}"
      raises = @request[:stop_raises].first
      is_meant = raises ? problem[:raises].include?(raises) : problem[:outcome] == "failure"
      is_meant && id.include?(@request[:stop_test].first.to_s)
    end

    def stop
      emit("stopped")
      RSpec.world.wants_to_quit = true
    end
  end

  class << self
    attr_reader :request, :listener

    def follow(request)
      @request = request
      @listener = Listener.new(request)
      listener.emit("session")
      RSpec.configuration.backtrace_exclusion_patterns << Regexp.new(Regexp.escape(__FILE__))
      RSpec::Core::Reporter.prepend(Reporting)
      RSpec::Core::Configuration.prepend(Loading)
      RSpec::Core::FilterManager.prepend(Choosing) if request[:only].any?
      return unless RSpec.world.non_example_failure

      listener.emit("problem", outcome: "broken", message: "a file of --require did not load", raises: [], frames: [], certain: true)
    end
  end

  # Not a registered listener: asking for the reporter now would fix its stream before the project has set it.
  module Reporting
    def notify(event, notification)
      TwinhookRspec.listener.hear(self, event, notification)
      super
    end

    def notify_non_example_exception(error, *)
      TwinhookRspec.listener.outside_examples(error)
      super
    end
  end

  module Loading
    def files_to_run
      TwinhookRspec.request[:files].any? ? TwinhookRspec.request[:files] : super
    end

    def load_spec_files
      super
      # A coverage floor would fail any run of only some examples.
      SimpleCov.define_singleton_method(:process_result) { |*| 0 } if TwinhookRspec.request[:files].any? && defined?(SimpleCov)
    end

    private

    def load_file_handling_errors(method, file)
      TwinhookRspec.listener.loading = file if method == :load
      super
    end
  end

  module Choosing
    def prune(examples)
      super.select { |example| TwinhookRspec.request[:only].include?(TwinhookRspec.listener.place_of(example)[:name]) }
    end
  end
end

# An rspec that an example starts finds no request, and is left alone.
if (request = ENV.delete("TWINHOOK_RSPEC"))
  TwinhookRspec.follow(TwinhookRuby.request(request))
end
