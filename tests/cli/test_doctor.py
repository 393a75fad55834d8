from tree.held import Held, prepare

from project import replace
from shop import NO_VAT, PYTEST, SCRIPT_SHOP, runs


def troubles(report):
    found = ((control["id"], finding) for control in report["controls"] for finding in control["findings"])
    return {(id, finding["topic"], finding["level"]) for id, finding in found if finding["level"] != "ok"}


def test_a_healthy_project_has_nothing_to_mend_and_no_control_runs(project):
    project.write(SCRIPT_SHOP)
    project.registry({"vat": {"run": "./check.sh", "twin": {"m": NO_VAT}}, "tests": {"run": PYTEST}})
    assert [finding["level"] for finding in project.json("doctor")["project"]] == ["ok", "warning", "warning"]
    project.twinhook("install")
    assert project.twinhook("doctor").text == "2 controls: 0 problems, 0 warnings.\n"
    assert runs(project) == 0


def test_only_verbose_lists_what_is_in_order(project):
    project.registry({"tests": {"run": PYTEST}, "lint": {"run": "no-such-linter ."}})
    said = project.twinhook("doctor", exit=3).text
    assert "no-such-linter" in said and "pytest" not in said
    assert "adapter  pytest" in project.twinhook("doctor", "--verbose", exit=3).text


def test_each_kind_of_trouble_is_named(project):
    installed = project.outside / "site/stock"
    installed.mkdir(parents=True)
    (installed / "__init__.py").write_text("")
    project.write({**SCRIPT_SHOP, "ci.sh": "#!/bin/sh\npytest | tee log\n", "src/stock/__init__.py": "LEFT = 1\n"})
    project.write({"plain.sh": "true\n"})
    twin = {"m": replace("src/stock/__init__.py", "1", "2")}
    controls = {
        "missing": {"run": "no-such-linter ."},
        "plain": {"run": ["./plain.sh"]},
        "module": {"run": ["python", "-m", "no_such_runner"]},
        "stale": {"run": "./check.sh", "twin": {"m": replace("shop.conf", "gone", "x")}},
        "piped": {"run": "./ci.sh"},
        "absolute": {"run": ["cat", str(project.root / "shop.conf")]},
        "shadowed": {"run": PYTEST, "env": {"PYTHONPATH": str(installed.parent)}, "twin": twin},
        "own": {"run": PYTEST, "env": {"PYTHONPATH": "src"}, "twin": twin},
    }
    project.registry(controls)
    assert troubles(project.json("doctor", exit=3)) == {
        ("missing", "command", "problem"),
        ("plain", "command", "problem"),
        ("module", "command", "problem"),
        ("stale", "edits", "problem"),
        ("piped", "pipes", "warning"),
        ("absolute", "copy", "warning"),
        ("shadowed", "copy", "warning"),
    }


def test_doctor_says_what_it_restores_after_a_killed_run(project):
    prepare(project)
    Held(project).kill_everything()
    assert "restored app.conf" in project.twinhook("doctor", writes=True).text
