"""One vitest serves the parts of a twin, and nothing passes from one world to the next."""

import psutil
import pytest
from stacks import STACKS

VITEST = STACKS["vitest"]
LOADED = 'import fs from "fs";\nfs.appendFileSync(process.env.OUTSIDE + "/loads", "x");\n'
TWO_TESTS = [[("checks", 0)], [("checks", 1)]]


@pytest.fixture
def proved(project):
    """Give a twin whose witnesses are known, with these settings. It counts how often they are loaded."""

    def prove(settings="{}", run="vitest run", head="", **files):
        VITEST.set_up(project, TWO_TESTS)
        project.commit({"vitest.config.mjs": f"{LOADED}{head}\nexport default {settings};\n", **files})
        project.control(run, VITEST.defect(0), VITEST.defect(1))
        assert project.verdicts(writes=True) == ["caught", "caught"]
        (project.outside / "loads").unlink()
        return project

    return prove


def loads_in_a_later_run(project):
    mutations = project.json("run", writes=True)["twins"][0]["mutations"]
    assert [mutation["part"] for mutation in mutations] == [["t0.test.mjs > 0x0"], ["t1.test.mjs > 1x0"]]
    return len((project.outside / "loads").read_text())


@pytest.mark.parametrize("run", ["vitest run", "npm test"])
def test_the_settings_are_loaded_for_the_baseline_and_once_for_all_parts(proved, run):
    assert loads_in_a_later_run(proved(run=run)) == 2


def test_a_global_set_up_runs_anew_for_each_world(proved):
    set_up = 'import fs from "fs";\nexport default () => fs.appendFileSync(process.env.OUTSIDE + "/set-ups", "x");\n'
    project = proved('{ test: { globalSetup: "./set-up.mjs" } }', **{"set-up.mjs": set_up})
    (project.outside / "set-ups").unlink()
    loads_in_a_later_run(project)
    assert len((project.outside / "set-ups").read_text()) == 6  # The baseline, two runs a mutation, and step 4.


def test_a_mutant_of_what_the_settings_import_gets_a_vitest_of_its_own(proved):
    assert loads_in_a_later_run(proved(head='import "./shop.mjs";')) == 4


def test_without_isolation_no_test_sees_what_an_earlier_world_left_in_memory(proved):
    once = 'import assert from "assert";\nglobalThis.seen ??= new Set();\n'
    once += "beforeEach(({ task }) => { assert(!seen.has(task.name)); seen.add(task.name); });\n"
    settings = '{ test: { isolate: false, globals: true, setupFiles: "./once.mjs" } }'
    assert loads_in_a_later_run(proved(settings, **{"once.mjs": once})) == 2


def test_a_process_that_a_test_starts_ends_with_its_world(proved):
    starts = """
        import { spawn } from "child_process";
        import fs from "fs";
        const file = `${process.env.OUTSIDE}/child-of-${expect.getState().testPath.at(-10)}`;
        const stateOf = (pid) => (fs.existsSync(`/proc/${pid}`) ? fs.readFileSync(`/proc/${pid}/cmdline`, "utf8") : "");
        if (fs.existsSync(file) && stateOf(fs.readFileSync(file, "utf8"))) throw new Error("it is still running");
        const child = spawn("sleep", ["600"], { detached: true, stdio: "ignore" });
        fs.writeFileSync(file, String(child.pid));
        child.unref();
    """
    project = proved('{ test: { globals: true, setupFiles: "./starts.mjs" } }', **{"starts.mjs": starts})
    assert loads_in_a_later_run(project) == 2
    assert not psutil.pid_exists(int((project.outside / "child-of-1").read_text()))


def test_a_run_that_stops_early_reports_nothing_of_an_earlier_mutant(project):
    VITEST.set_up(project, [[("checks", 0)], [("checks", 1)], [("checks", 2)], [("checks", 3)]])
    project.control(VITEST.run, *map(VITEST.defect, (1, 3, 0)))
    mutations = project.json("run", writes=True)["twins"][0]["mutations"]
    assert [mutation["by"] for mutation in mutations] == [[f"t{n}.test.mjs > {n}x0"] for n in (1, 3, 0)]


def test_a_module_that_a_plugin_built_from_the_untouched_source_earns_no_first_catch(project):
    copies = 'load: (id) => (id === "copy" ? fs.readFileSync("shop.mjs", "utf8") : null)'
    plugin = f'{{ name: "copy", resolveId: (id) => (id === "copy" ? id : null), {copies} }}'
    VITEST.set_up(project, [[("checks", 0), ("checks", 1)]])
    compares = 'import * as copy from "copy";\nit("same", () => assert.equal(shop.get2(), copy.get2()));\n'
    project.commit(
        {
            "vitest.config.mjs": f'import fs from "fs";\nexport default {{ plugins: [{plugin}] }};\n',
            "t0.test.mjs": project.read("t0.test.mjs") + compares,
        }
    )
    project.control(VITEST.run, *map(VITEST.defect, (0, 1, 2)))
    assert project.verdicts(writes=True, exit=1) == ["caught", "caught", "survived/weak"]
