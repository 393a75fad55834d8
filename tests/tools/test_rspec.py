"""The traps of RSpec."""

import pytest

from twinhook.tools.launch import Part
from twinhook.verdict.facts import Expect
from twinhook.verdict.test_id import TestId

from project import require, require_ruby_library

SPEC = "spec/a_spec.rb"


@pytest.fixture
def bench(bench):
    require("rspec")
    bench.write({"lib/stock.rb": "def take\n  nil.left\nend\n"})
    return bench


def spec(examples):
    return f'require "stock"\ndescribe "a" do\n{examples}\nend\n'.encode()


def results(bench, seen):
    return {id.removeprefix(f"{SPEC}::a "): outcome for id, outcome in bench.results(seen).items()}


@pytest.mark.parametrize("everywhere", ["", "c.define_derived_metadata { |m| m[:aggregate_failures] = true }"])
def test_rspec_tells_expectations_in_a_body_from_hooks_and_exceptions(bench, everywhere):
    examples = """
        around { |example| example.run }
        it("expects é") { expect("\\xff").to eq 2 }
        it("raises nothing") { expect { }.to raise_error(ArgumentError) }
        it("is not called") { expect(double).to receive(:save) }
        it("calls a double wrongly") { double.lfet }
        it("raises") { take }
        it("is pending") { pending; expect(1).to eq 2 }
        it("is no longer pending") { pending }
        xit("is skipped") { }
        context("before") { before { expect(1).to eq 2 }; it("t") { } }
        context("all") { before(:all) { expect(1).to eq 2 }; it("t") { } }
        context("after") { after { expect(1).to eq 2 }; it("t") { } }
        context("around") { around { |example| example.run; expect(1).to eq 2 }; it("t") { } }
    """
    bench.write(
        {
            SPEC: spec(examples),
            ".rspec": "--require helper",
            "spec/helper.rb": f"RSpec.configure {{ |c| {everywhere} }}",
        }
    )
    seen = bench.see("rspec")
    assert results(bench, seen) == {
        **dict.fromkeys(("expects é", "raises nothing", "is not called"), "failure"),
        **dict.fromkeys(("calls a double wrongly", "is no longer pending"), "failure?"),
        **dict.fromkeys(("raises", "before t", "all t", "after t", "around t"), "crash"),
    }
    raised = next(problem for problem in seen.problems if "NoMethodError" in problem.raises)
    assert raised.frames == (SPEC, "lib/stock.rb")


def test_an_example_without_a_description_is_named_by_its_line_of_source(bench):
    bench.write({SPEC: spec("subject { Object.new }\nit { is_expected.to eq subject }")})
    assert results(bench, bench.see("rspec")) == {"it { is_expected.to eq subject }": "pass"}


def test_the_source_that_rspec_quotes_is_no_output(bench):
    bench.write({SPEC: spec('it("t") { expect("S" + "AID").to eq "" } # QUOTED')})
    seen = bench.see("rspec", Expect(output="QUOTED", matches="SAID"), runner="script")
    assert [sought.text for sought in seen.found] == ["SAID"]


def test_a_helper_that_does_not_load_is_broken(bench):
    bench.write({SPEC: spec('it("t") { }'), ".rspec": "--require helper", "spec/helper.rb": "("})
    assert bench.see("rspec").outcome == "broken"


def test_an_example_that_exits_with_0_is_no_pass(bench):
    bench.write({SPEC: spec('it("exits") { exit }')})
    assert results(bench, bench.see("rspec")) == {"exits": "crash"}


def test_the_probe_loads_no_json_and_leaves_an_inner_rspec_alone(bench):
    examples = """
        it("has no json") { expect(1).not_to respond_to(:to_json) }
        it("nests") { expect(system("rspec inner.rb")).to be false }
    """
    bench.write({SPEC: spec(examples), "inner.rb": spec('it("inner") { expect(1).to eq 2 }')})
    assert results(bench, bench.see("rspec")) == {"has no json": "pass", "nests": "pass"}


@pytest.mark.parametrize("command", ["rspec spec/b_spec.rb", "SPEC_OPTS=--no-color rspec", "rake spec"])
def test_a_part_replaces_what_the_command_selects(bench, command):
    require("rake")
    bench.write({SPEC: spec('it("one") { }\nit("two") { take }'), "spec/b_spec.rb": "("})
    bench.write({"Rakefile": 'require "rspec/core/rake_task"\nRSpec::Core::RakeTask.new(:spec)\n'})
    part = Part.of_ids([TestId(f"{SPEC}::a one", SPEC, ["a", "one"], ["a one"])])
    assert results(bench, bench.see(command, part=part)) == {"one": "pass"}


def test_a_part_lifts_the_coverage_floor(bench):
    require_ruby_library("simplecov")
    bench.write({SPEC: spec('it("t") { }'), ".rspec": "--require helper"})
    bench.write({"spec/helper.rb": 'require "simplecov"\nSimpleCov.start { minimum_coverage 100 }\n'})
    assert [bench.see("rspec", part=part).exit for part in (None, Part((SPEC,)))] == [2, 0]


@pytest.mark.parametrize(
    ("stop_at", "ran"), [(Expect(), 2), (Expect(test="a second"), 3), (Expect(raises="NameError"), 1)]
)
def test_a_run_stops_at_the_first_failure_that_was_asked_for(bench, stop_at, ran):
    examples = """
        it("crashes") { take }
        it("first") { expect(1).to eq 2 }
        it("second") { expect(1).to eq 2 }
        it("last") { }
    """
    bench.write({SPEC: spec(examples)})
    seen = bench.see("rspec", part=Part(stop_at=stop_at))
    assert (seen.stopped, seen.executed, seen.exit) == (True, ran, 1)
