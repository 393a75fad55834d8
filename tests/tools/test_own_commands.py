"""Tests run as the project's own commands run them, and no cache of results answers for a mutant."""

import json

import pytest

from twinhook.tools.project import ProjectFiles
from twinhook.tools.runners.go_test.build_tags import tags_for

from project import link_node_packages, replace, require

FEE = "exports.fee = (n) => (n >= 10 ? 5 : 9);\n"
TEST = "test('ten', () => expect(require('../../fee.js').fee(10)).toBe(5));\n"
MONOREPOS = {
    "turbo": ("turbo run test", {"turbo.json": '{"tasks": {"test": {}}}'}),
    "nx": ("nx run-many -t test", {"nx.json": '{"targetDefaults": {"test": {"cache": true}}}'}),
}


@pytest.mark.parametrize("tool", MONOREPOS)
def test_a_mutant_is_run_although_the_tool_sees_no_change_in_a_tasks_inputs(project, tool):
    require(tool, "jest")
    link_node_packages(project.root)
    command, settings = MONOREPOS[tool]
    top = {"name": "shop", "packageManager": "npm@10.0.0", "workspaces": ["packages/*"], "scripts": {"test": command}}
    project.control("npm test", replace("fee.js", ">=", ">"))
    project.commit(
        {
            **settings,
            ".gitignore": "node_modules\n.turbo\n.nx\n",
            "package.json": json.dumps(top),
            "fee.js": FEE,
            "packages/post/package.json": '{"name": "post", "scripts": {"test": "jest"}}',
            "packages/post/fee.test.js": TEST,
        }
    )
    (mutation,) = project.json("run")["twins"][0]["mutations"]
    assert (mutation["verdict"], mutation["by"]) == ("caught", ["packages/post/fee.test.js::ten"])


@pytest.mark.parametrize(
    ("constraint", "recipe", "tags"),
    [
        ("", "", []),
        ("//go:build integration && !short && linux", "", ["integration"]),
        ("//go:build (e2e || slow) && go1.21", "", ["e2e"]),
        ("//go:build !(a && b)", "", []),
        ("", "\tgo test -tags 'fts5 json1' ./...", ["fts5", "json1"]),
        ("", "\tgo test ./...\n\tgo test -tags=db ./...", []),
        ("//go:build db", "\tgo test ./...\n\t$(GO) test \\\n\t-tags=db,fts5 ./...", ["db", "fts5"]),
    ],
)
def test_go_gets_the_tags_that_the_file_and_the_makefile_ask_for(project, constraint, recipe, tags):
    project.write({"a_test.go": f"{constraint}\n\npackage a\n".encode(), "Makefile": f"test:\n{recipe}\n".encode()})
    assert tags_for(".", ["a_test.go"], ProjectFiles(project.root)) == tags


def test_a_fix_is_proved_by_a_go_test_behind_a_build_tag(project):
    require("go")
    source = "package fee\n\nfunc Free(n int) bool { return n > 10 }\n"
    test = '//go:build db\n\npackage fee\n\nimport "testing"\n\n'
    test += "func TestTen(t *testing.T) { if !Free(10) { t.Fail() } }\n"
    project.commit({"go.mod": "module fee\n\ngo 1.19\n", "fee.go": source})
    project.stage({"fee.go": source.replace(">", ">="), "fee_test.go": test})
    assert project.json("check", "--attempts", "1")["verdict"] == "verified"
