"""One jest serves the parts of a twin, until a run leaves something in its process."""

import pytest
from stacks import STACKS

from project import alive, replace

JEST = STACKS["jest"]
NOTES_PROCESS = 'require("fs").appendFileSync(process.env.OUTSIDE + "/processes", process.pid + "\\n");\n'
RUNS = 6
"""The baseline, two runs for each of two mutations, and step 4."""


@pytest.fixture
def proved(project):
    """Give a twin whose witnesses are known. Each test file starts with `head`."""

    def prove(head="", run=JEST.run, files=None, **keys):
        JEST.set_up(project, [[("checks", 0)], [("checks", 1)]])
        tests = {name: NOTES_PROCESS + head + project.read(name) for name in ("t0.test.cjs", "t1.test.cjs")}
        project.commit(tests | (files or {}))
        project.control(run, JEST.defect(0), JEST.defect(1), **keys)
        assert project.verdicts(writes=True) == ["caught", "caught"]
        return project

    return prove


def processes_of_a_later_run(project):
    (project.outside / "processes").unlink()
    mutations = project.json("run", writes=True)["twins"][0]["mutations"]
    assert [len(mutation["part"]) for mutation in mutations] == [1, 1]
    return set(map(int, (project.outside / "processes").read_text().split()))


@pytest.mark.parametrize("run", [JEST.run, "npm test", "NODE_OPTIONS=--no-warnings jest -i"])
def test_one_process_runs_the_baseline_and_one_all_parts(proved, run):
    processes = processes_of_a_later_run(proved(run=run))
    assert len(processes) == 2
    assert not any(map(alive, processes))


def test_what_jest_isolates_by_itself_costs_no_process(proved):
    head = (
        'if (globalThis.seen || process.env.SEEN) throw new Error("seen");\nglobalThis.seen = process.env.SEEN = 1;\n'
    )
    assert len(processes_of_a_later_run(proved(head))) == 2


@pytest.mark.parametrize(
    "leaves",
    [
        'require("fs").seen = true',
        'require("http").globalAgent.options.seen = true',
        "URL.prototype.seen = true",
        'require("net").createServer().listen(0, "127.0.0.1").unref()',
        "process.umask(0o077)",
    ],
)
def test_a_process_in_which_a_test_left_something_runs_no_other_world(proved, leaves):
    assert len(processes_of_a_later_run(proved(f"{leaves};\n"))) == RUNS


def test_a_test_that_passes_only_once_in_a_process_earns_no_catch(proved):
    once = 'const path = require("path"), key = __filename;\nconst isFirst = !path[key];\npath[key] = true;\n'
    project = proved(once + 'beforeAll(() => { isFirst || jest.spyOn(shop, "get0").mockReturnValue(7); });\n')
    # The first defect no longer matters, and no test file has changed.
    project.write({"shop.cjs": project.read("shop.cjs") + "exports.get0 = () => 0;\n"})
    assert project.verdicts(writes=True, exit=1) == ["survived/weak", "caught"]


def test_a_timer_ends_with_its_world(proved):
    head = """
        const { appendFileSync, statSync } = require("fs"), ticks = process.env.OUTSIDE + "/ticks";
        beforeAll(async () => {
          if (process.argv.some((word) => word.startsWith("--testNamePattern=") && !word.includes("|"))) {
            appendFileSync(ticks, "");
            const before = statSync(ticks).size;
            await new Promise((resolve) => setTimeout(resolve, 50));
            if (statSync(ticks).size > before) throw new Error("it still ticks");
            setInterval(() => appendFileSync(ticks, "x"), 5).unref();
          }
        });
    """
    assert len(processes_of_a_later_run(proved(head))) == 2


@pytest.mark.parametrize(
    "files",
    [
        {"order.config.js": 'require("./shop.cjs");\n' + JEST.other_files["order.config.js"]},
        {
            "jest.config.json": '{"testMatch": ["**/*.test.cjs"], "transform": {}, "reporters": ["./own.mjs"]}',
            "own.mjs": "export default class {}\n",
        },
        {
            "jest.config.json": '{"testMatch": ["**/*.test.cjs"], "transform": {"cjs$": "./compiler.config.js"}}',
            "compiler.config.js": "exports.process = (code) => ({ code });\n",
        },
        {
            "jest.config.json": '{"testMatch": ["**/*.test.cjs"], "transform": {}, "setupFiles": ["./once.js"]}',
            "once.js": 'require("fs").shop ??= require("./shop.cjs");\n',
        },
    ],
    ids=["required", "imported", "a compiler", "a set-up file that patches Node"],
)
def test_what_jest_loads_beside_the_tests_and_may_remember_is_loaded_for_each_world(proved, files):
    assert len(processes_of_a_later_run(proved(files=files))) == RUNS


def test_a_memory_limit_keeps_the_tests_in_their_own_world(proved):
    assert len(processes_of_a_later_run(proved(memory="2 GB"))) == RUNS


def test_the_default_memory_limit_holds_in_the_warm_process(proved):
    eats = """
        afterAll(() => {
          const held = [];
          while (shop.get1() === 99 && held.length < 120) held.push(Buffer.alloc(50 << 20, 1));
          if (held.length) require("fs").writeFileSync(process.env.OUTSIDE + "/ate 6 GB", "");
        });
    """
    project = proved(eats)
    project.control(JEST.run, JEST.defect(0), replace(JEST.source, "1 + 0;", "99;"))
    assert project.verdicts(writes=True, exit=1) == ["caught", "unattributed/crash"]
    assert not (project.outside / "ate 6 GB").exists()


def test_a_mutant_that_never_returns_does_not_hold_up_the_next(proved):
    project = proved()
    hangs = replace(JEST.source, "2 + 0;", "2 + 0; for (;;);")
    project.control(JEST.run, JEST.defect(0), hangs, JEST.defect(1), timeout=8)
    assert project.verdicts(writes=True, exit=4) == ["caught", "inconclusive/timeout", "caught"]
    processes = map(int, (project.outside / "processes").read_text().split())
    assert not any(map(alive, processes))


def test_an_exit_code_that_a_mutant_loses_is_lost_in_the_warm_process_too(project):
    JEST.set_up(project, [[("checks", 0), ("checks", 1)]])
    leaves = "afterAll(() => shop.get1() === 1 || process.exit(0));\n"
    project.commit({"t0.test.cjs": project.read("t0.test.cjs") + leaves})
    project.control(JEST.run, JEST.defect(0), JEST.defect(1))
    assert project.verdicts(writes=True, exit=1) == ["caught", "survived/swallowed"]
