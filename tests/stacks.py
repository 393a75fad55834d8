"""One small suite in the terms of each test runner, written from the same description.

The code has numbered functions. Each gives its number, or what a test has left in a shared `memo`.
A test is a pair of an action and a number:

- `checks`: asserts that the function gives its number
- `blinds`: puts the right answer in the memo, which hides a defect from later tests that share its process
- `crashes`: throws if the function gives anything else, and asserts nothing

Every test notes its name in $OUTSIDE/tests.
"""

from dataclasses import dataclass, field

from project import link_node_packages, replace, require

FUNCTIONS = 4


@dataclass(frozen=True)
class Stack:
    run: str
    programs: tuple[str, ...]
    source: str
    """Its path."""
    head: str
    function: str
    test_file: str
    test_head: str
    test: str
    actions: dict[str, str]
    other_files: dict[str, str] = field(default_factory=dict)

    def set_up(self, project, files):
        """`files` is a list of test files, each a list of tests."""
        require(*self.programs)
        if self.source.endswith("js"):
            link_node_packages(project.outside)
        code = self.head + "".join(self.function.replace("#", str(number)) for number in range(FUNCTIONS))
        ignored = {".gitignore": "__pycache__\n.pytest_cache\nnode_modules\ntarget\nCargo.lock\n"}
        project.write(
            {name: text.encode() for name, text in {self.source: code, **ignored, **self.other_files}.items()}
        )
        for number, tests in enumerate(files):
            self.write_tests(project, number, tests)
        project.commit()

    def write_tests(self, project, number, tests):
        parts = [self.test_head.replace("#", str(number))]
        for place, (action, function) in enumerate(tests):
            body = self.actions[action].replace("@", str(function))
            parts.append(self.test.replace("NAME", f"{number}x{place}").replace("BODY", body))
        project.write({self.test_file.replace("#", str(number)): "".join(parts).encode()})

    def defect(self, number):
        return replace(self.source, f"{number} + 0", f"{number} + 9")


def _python(run, programs=(), base="unittest.TestCase", **other_files):
    return Stack(
        run,
        programs,
        "shop.py",
        "memo = {}\n",
        "def get#():\n    return memo.get(#, # + 0)\n",
        "test_#.py",
        f"import os, {base.rpartition('.')[0]}, shop\nclass Test({base}):\n",
        "    def test_NAME(self):\n"
        "        with open(os.environ['OUTSIDE'] + '/tests', 'a') as file:\n"
        "            print('NAME', file=file)\n"
        "        BODY\n",
        {
            "checks": "self.assertEqual(shop.get@(), @)",
            "blinds": "shop.memo[@] = @",
            "crashes": "{@: 1}[shop.get@()]",
        },
        other_files,
    )


def _node(run, imports, ending="cjs", **other_files):
    loads = 'const shop = require("./shop.cjs"), fs = require("fs"), assert = require("assert");\n'
    if ending == "mjs":
        loads = 'import * as shop from "./shop.mjs"; import fs from "fs"; import assert from "assert";\n'
    exports = "export const " if ending == "mjs" else "exports."
    return Stack(
        run,
        ("node",),
        f"shop.{ending}",
        "const memo = {};\n" + exports + "blind = (n) => { memo[n] = n; };\n",
        exports + "get# = () => memo[#] ?? # + 0;\n",
        f"t#.test.{ending}",
        imports + loads,
        'it("NAME", () => { fs.appendFileSync(process.env.OUTSIDE + "/tests", "NAME\\n"); BODY; });\n',
        {
            "checks": "assert.equal(shop.get@(), @)",
            "blinds": "shop.blind(@)",
            "crashes": "({ @: [] })[shop.get@()].length",
        },
        {"package.json": f'{{"scripts": {{"test": "{run}"}}}}', **other_files},
    )


_GO = Stack(
    "go test ./...",
    ("go",),
    "shop.go",
    "package shop\nvar memo = map[int]int{}\n",
    "func Get#() int {\n\tif n, ok := memo[#]; ok {\n\t\treturn n\n\t}\n\treturn # + 0\n}\n",
    "t#_test.go",
    'package shop\nimport "testing"\n',
    'func Test_NAME(t *testing.T) { note("NAME"); BODY }\n',
    {"checks": "if Get@() != @ { t.Fail() }", "blinds": "memo[@] = @", "crashes": "_ = make([]int, 5)[Get@()]"},
    {
        "go.mod": "module shop\ngo 1.19\n",
        "note.go": 'package shop\nimport "os"\nfunc note(name string) {\n'
        '\tfile, _ := os.OpenFile(os.Getenv("OUTSIDE")+"/tests", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)\n'
        '\tfile.WriteString(name + "\\n")\n}\n',
    },
)
_CARGO = Stack(
    "cargo test --offline --tests --no-fail-fast -- --test-threads=1",
    ("cargo",),
    "src/lib.rs",
    "use std::io::Write;\n"
    "pub static MEMO: std::sync::Mutex<[Option<usize>; 4]> = std::sync::Mutex::new([None; 4]);\n"
    "pub fn note(name: &str) {\n"
    '    let path = std::env::var("OUTSIDE").unwrap() + "/tests";\n'
    '    writeln!(std::fs::File::options().append(true).create(true).open(path).unwrap(), "{name}").unwrap();\n}\n',
    "pub fn get#() -> usize { MEMO.lock().unwrap()[#].unwrap_or(# + 0) }\n",
    "tests/t#.rs",
    "",
    '#[test]\nfn test_NAME() {\n    shop::note("NAME");\n    BODY;\n}\n',
    {
        "checks": "assert_eq!(shop::get@(), @)",
        "blinds": "shop::MEMO.lock().unwrap()[@] = Some(@)",
        "crashes": "let _ = vec![0; 5][shop::get@()]",
    },
    {"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'},
)
_MANAGE = (
    "import sys\nfrom django.conf import settings\nfrom django.core.management import execute_from_command_line\n"
    "settings.configure()\nexecute_from_command_line(sys.argv)\n"
)
_IN_ORDER = (
    'import { BaseSequencer } from "vitest/node";\n'
    "class ByName extends BaseSequencer {\n"
    "  sort = (files) => files.sort((a, b) => a.moduleId.localeCompare(b.moduleId));\n}\n"
    "export default { test: { maxWorkers: 1, sequence: { sequencer: ByName } } };\n"
)
_JEST_IN_ORDER = {
    "jest.config.json": '{"testMatch": ["**/*.test.cjs"], "testSequencer": "./order.config.js", "transform": {}}',
    "order.config.js": "module.exports = class {\n  cacheResults() {}\n"
    "  sort = (files) => files.sort((a, b) => a.path.localeCompare(b.path));\n};\n",
}

STACKS = {
    "pytest": _python("python -m pytest -q"),
    "pytest-behind-make": _python("make test", ("make",), Makefile="test:\n\tpython -m pytest -q\n"),
    "unittest": _python("python -m unittest"),
    "django": _python("python manage.py test", base="django.test.SimpleTestCase", **{"manage.py": _MANAGE}),
    "node-test": _node("node --test --test-concurrency=1", 'const { it } = require("node:test");\n'),
    "jest": _node("jest --runInBand", "", **_JEST_IN_ORDER),
    "vitest": _node("vitest run", 'import { it } from "vitest";\n', "mjs", **{"vitest.config.mjs": _IN_ORDER}),
    "mocha": _node("mocha t0.test.cjs t1.test.cjs t2.test.cjs t3.test.cjs", ""),
    "go-test": _GO,
    "cargo-test": _CARGO,
}
