"""The project that the files in 1/released, 2 and 3 were made from. Its commits have the same ids on every machine."""

FEES = "exports.fee = (n) => (n %s 10 ? 5 : 9);\n"
SUBTESTS = """
    const test = require("node:test");
    const assert = require("node:assert");
    const { fee } = require("./fees");
    test("fee", async (t) => {
      await t.test("ten", () => assert.equal(fee(10), 5));
    });
"""
CHECK = """
    #!/bin/sh
    [ "$(cat app.ini)" = "limit = 10" ] && [ -e kept.txt ] && [ ! -e stray.txt ] || { echo "it's wrong"; exit 1; }
"""
PATCH = "--- a/app.ini\n+++ b/app.ini\n@@ -1 +1 @@\n-limit = 10\n+limit = 12\n"
REGISTRY = """
    version: 1
    controls:
      edits:
        run: ./check.sh
        env: {NAME: "Zo\u00eb"}
        timeout: 30
        tags: [one]
        twin:
          patched: {patch: raised.patch, expect: {output: "it's wrong"}, why: 'A "quoted" reason'}
          replaced: {replace: {file: app.ini, old: "10", new: "11"}, expect: {matches: wrong$}}
          deleted: {delete-line: {file: app.ini, containing: limit}, expect: {exit: 1}}
          retuned: {threshold: {file: app.ini, key: limit, to: 4.50}, expect: {exit: 1}}
          created: {create: {file: stray.txt, content: ""}, expect: {exit: 1}}
          removed: {remove: {file: kept.txt}, expect: {exit: 1}}
          moved: {move: {file: kept.txt, to: other.txt}, expect: {exit: 1}}
        neutral:
          noted: {create: {file: note.txt, content: x}}
      tests:
        run: [node, --test]
        twin:
          unfixed: {replace: {file: fees.js, old: ">=", new: ">"}}
"""


def build(project):
    """Make a bug, and its fix as HEAD."""
    project.env |= dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T00:00:00Z")
    files = {"check.sh": CHECK, "app.ini": "limit = 10\n", "kept.txt": "", "raised.patch": PATCH}
    project.commit({**files, "twinhook.yaml": REGISTRY, "package.json": "{}", "fees.js": FEES % ">"}, "Start")
    project.commit({"fees.js": FEES % ">=", "fees.test.js": SUBTESTS}, "Fix the fee")
