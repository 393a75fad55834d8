from project import replace


def test_only_an_expect_that_a_second_run_bears_out_is_written(guarded):
    noisy = """grep -q noisy a.conf && { tr -dc g-s < /dev/urandom | head -c 30; exit 1; }
        grep -q crash a.conf && no-such-command || ! grep -q crash a.conf || exit 127
        ./guard.sh"""
    guarded.write({"a.conf": "good\n"})
    guarded.control(noisy, *(replace("a.conf", "good", new) for new in ("bad_a", "noisy", "crash", "other")))
    verdicts = guarded.verdicts("--learn", exit=1, writes=True)
    assert verdicts[:3] == ["caught", "unattributed/unexpected", "unattributed/crash"]
    expects = [entry.get("expect") for entry in guarded.twin("check").values()]
    assert expects == [{"output": "error: bad_a is forbidden"}, None, None, None]


def test_learning_for_one_mutation_leaves_the_others(guarded):
    guarded.write({"a.conf": "good\n"})
    guarded.control("grep -q good a.conf", replace("a.conf", "good", "x"), replace("a.conf", "good", "y"))
    assert guarded.verdicts("check:m2", "--learn", writes=True) == ["caught"]
    assert [entry.get("expect") for entry in guarded.twin("check").values()] == [None, {"exit": 1}]
