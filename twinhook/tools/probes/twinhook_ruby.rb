# frozen_string_literal: true

# What the probes of RSpec and minitest share. Ruby 2.6, standard library only.
module TwinhookRuby
  LONGEST = 20_000

  class << self
    # Ruby's json would add `to_json` to every object, and so hide a defect that forgets to require it.
    def json(value)
      case value
      when Hash then "{#{value.map { |key, each| "#{json(key.to_s)}:#{json(each)}" }.join(",")}}"
      when Array then "[#{value.map { |each| json(each) }.join(",")}]"
      when String then %("#{value.dup.force_encoding("UTF-8").scrub.gsub(/["\\\x00-\x1f]/) { |c| format("\\u%04x", c.ord) }}")
      else value.nil? ? "null" : value.to_s
      end
    end

    # For the same reason a request is a list of names and values, each ended by a zero byte.
    def request(path)
      fields = File.binread(path).force_encoding("UTF-8").split("\0").each_slice(2).group_by(&:first)
      fields.to_h { |name, pairs| [name.to_sym, pairs.map(&:last)] }.tap { |values| values.default = [] }
    end

    # Gives what every problem has. The probe adds its `outcome`, and whether that is `certain`.
    def describe(error, root)
      types = error.class.ancestors.grep(Class).take_while { |each| each != Object }
      raises = types.map { |each| each.name.to_s.split("::").last }.compact
      raises << "ImportError" if error.is_a?(LoadError)
      message = "#{raises.first}: #{error.message.to_s.scrub.strip}"[0, LONGEST]
      { message: message, raises: raises, frames: own_files(error, "#{root}/") }
    end

    private

    def own_files(error, root)
      files = Array(error.backtrace).reverse.map { |frame| File.expand_path(frame.sub(/:\d+(:in .*)?\z/m, "")) }
      files.select { |file| file.start_with?(root) && file !~ %r{/gems/|/<} }.map { |file| file[root.size..-1] }.uniq
    end
  end
end
