"""An audit's shards, its manifest and its page."""

import json
from xml.etree import ElementTree

from browser import chromium

from project import require

HOLLOW = """
    import ship
    def test_hollow():
        assert ship.shipping(51) is not None, "<img src=x id=injected>"
"""


def test_merged_shards_give_the_verdicts_of_one_audit(shop, audit):
    shop.commit({"test_hollow.py": HOLLOW})
    folders = [shop.outside / name for name in ("1", "2", "whole", "merged")]
    shop.twinhook("audit", "--shard", "1/2", "--out", folders[0], exit=1)
    shop.twinhook("audit", "--shard", "2/2", "--out", folders[1])
    shop.twinhook("audit", "--out", folders[2], exit=1)
    assert "A shard is missing: 2/2" in shop.twinhook("merge", folders[0], exit=2).text
    assert shop.json("merge", *folders[:2], "--out", folders[3], exit=1)["verdict"] == "rejected"
    whole, merged = (json.loads((folder / "manifest.json").read_text()) for folder in folders[2:])
    assert whole["decision_digest"] == merged["decision_digest"]
    assert str(shop.outside) not in json.dumps(merged)
    assert shop.json("replay", folders[3], "--rerun")["rerun"]["agrees"]
    merged["audit"]["facts"] = [each for each in merged["audit"]["facts"] if "hollow" not in each["id"]]
    (folders[3] / "manifest.json").write_text(json.dumps(merged))
    assert not shop.json("replay", folders[3], exit=1)["decision_consistent"]


def test_the_reports_show_a_hollow_test_and_an_undefended_function(shop):
    require("chromium")
    shop.write({"test_hollow.py": HOLLOW})
    page, junit, sarif = (shop.outside / name for name in ("a.html", "a.xml", "a.sarif"))
    shop.twinhook("audit", "--html", page, "--junit", junit, "--sarif", sarif, exit=1)
    assert ElementTree.parse(junit).getroot().attrib["failures"] == "1"
    results = json.loads(sarif.read_text())["runs"][0]["results"]
    assert [(each["ruleId"], each["level"]) for each in results] == [
        ("hollow-test", "error"),
        ("undefended-function", "warning"),
    ]
    with chromium(shop.outside / "profile") as tab:
        tab.open(page)
        beside = tab.value("document.querySelector('.beside').innerText")
        assert "is not None" in beside and "+        return 1" in beside
        assert "SENT.append(name)" in tab.value("source.innerText")
        assert tab.value("document.getElementById('injected')") is None
        assert tab.heard("Log.entryAdded") == tab.heard("Runtime.exceptionThrown") == []
