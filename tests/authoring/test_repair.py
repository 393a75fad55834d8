from project import replace

FILLER = "".join(f"line {number}\n" for number in range(9))
EXPECT = {"output": "is forbidden"}
PATCH = "--- a/patched.conf\n+++ b/patched.conf\n@@ -1,3 +1,3 @@\n top\n-p = good\n+p = bad_p\n bottom\n"


def test_stale_edits_follow_their_code_if_the_control_catches_them_there(guarded):
    twin = {
        "renamed": {"threshold": {"file": "old.conf", "pattern": r"r = (\w+)", "to": "bad_r"}, "expect": EXPECT},
        "moved": replace("home.conf", "m = rule(good, 1)", "m = rule(bad_m, 1)", **EXPECT) | {"why": "Kept"},
        "patched": {"patch": "twins/p.patch", "expect": EXPECT},
        "unchecked": replace("unchecked.conf", "u = good", "u = bad_u", **EXPECT),
        "gone": replace("home.conf", "g = good", "g = bad_g", **EXPECT),
    }
    neutral = {"note": replace("old.conf", "line 1", "row 1")}
    guarded.registry({"guard": {"run": "./guard.sh", "twin": twin, "neutral": neutral}})
    guarded.commit(
        {
            "old.conf": "r = good\n" + FILLER,
            "home.conf": "m = rule(good, 1)\n\ng = good\n",
            "patched.conf": "top\np = good\nbottom\n",
            "unchecked.conf": "u = good\n",
            "twins/p.patch": PATCH,
        }
    )
    guarded.git("mv", "unchecked.conf", "unchecked.txt")
    guarded.commit({"home.conf": "empty\n", "away.conf": "group:\n  m = rule(\n    good,\n    1,\n  )\n"})
    guarded.commit({"patched.conf": "first\n  p = good\nlast\n"})
    (guarded.root / "old.conf").rename(guarded.root / "new.conf")

    assert "+    bad_m," in guarded.twinhook("repair", "--dry-run", exit=3).stdout
    assert not (guarded.outside / "runs").exists()
    repairs = guarded.json("repair", exit=3, writes=True)["repairs"]
    assert {one["id"]: one["verdict"] for one in repairs} == {
        **dict.fromkeys(("renamed", "moved", "patched"), "caught"),
        "unchecked": "survived",
        "gone": None,
        "note": "green",
    }
    now = guarded.twin()
    assert now["renamed"]["threshold"] == twin["renamed"]["threshold"] | {"file": "new.conf"}
    assert (now["moved"]["why"], now["moved"]["replace"]["file"]) == ("Kept", "away.conf")
    assert [now[id] for id in ("patched", "unchecked", "gone")] == [twin[id] for id in ("patched", "unchecked", "gone")]
    assert guarded.verdicts(exit=3) == [*["caught"] * 3, "stale/missing-file", "stale/no-match"]
    assert "still applies" in guarded.twinhook("repair", "guard:moved").stdout


def test_with_no_history_the_edits_own_text_is_looked_for(guarded):
    guarded.write({"a.conf": "a=good\n"})
    guarded.control("./guard.sh", replace("a.conf", "a = good", "a = bad_a", **EXPECT))
    assert "1 stale, 1 mended" in guarded.twinhook("repair", writes=True).stdout
    assert guarded.twin("check")["m1"]["replace"] == {"file": "a.conf", "old": "a=good", "new": "a=bad_a"}


def test_a_patch_stays_as_it_was_when_the_registry_cannot_be_changed(guarded):
    guarded.write(
        {
            "patched.conf": "top\n  p = good\nbottom\n",
            "p.patch": PATCH,
            "twinhook.yaml": """
                version: 1
                x-edit: &edit {patch: p.patch, expect: {output: is forbidden}}
                controls: {guard: {run: ./guard.sh, twin: {p: {<<: *edit}}}}
            """,
        }
    )
    assert "1 stale, 0 mended" in guarded.twinhook("repair", exit=3).stdout
