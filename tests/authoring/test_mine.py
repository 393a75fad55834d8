import json
import signal

from project import wait_for


def fixed(project, **defects):
    """One file and one fix for each defect, oldest first."""
    project.commit({f"{name}.conf": f"{name} = {defect}\n" for name, defect in defects.items()})
    for name in defects:
        project.commit({f"{name}.conf": f"{name} = good\n"}, f"Fix {name}")


def sorts(document):
    return {fix["subject"]: fix["verdict"] for fix in document["fixes"]}


def test_old_defects_are_sorted_and_the_caught_are_written_once(guarded):
    fixed(guarded, gone="bad_gone", moved="bad_moved", unseen="wrong")
    guarded.git("mv", "moved.conf", "here.conf")
    guarded.commit({"gone.conf": "other\n"})
    guarded.commit({"README.md": "x\n"}, "Fix the docs")
    guarded.commit({"style.conf": "x\n"}, "Fix a lint warning")
    said = guarded.twinhook("mine").stdout
    assert "Fix unseen" in said.partition("could come back unnoticed")[2]
    runs = guarded.runs()
    document = guarded.json("mine", "--write", writes=True)
    assert sorts(document) == {"Fix unseen": "survived", "Fix moved": "caught", "Fix gone": "not-applicable"}
    assert sorts(guarded.json("mine", "--write"))["Fix moved"] == "known"
    assert guarded.runs() == runs
    [entry] = guarded.twin().values()
    assert (entry["why"], entry["replace"]["file"]) == ("Fix moved", "here.conf")
    assert guarded.verdicts() == ["caught"]
    assert list(sorts(guarded.json("mine", "--limit", "1"))) == ["Fix unseen"]
    assert guarded.json("mine", "--since", "2099-01-01")["fixes"] == []


def test_raises_is_written_only_where_the_fixs_own_test_fails_that_way(project):
    def shop(first, last, note):
        head = f'def first(items):\n    """{note}"""\n    items = list(items)\n    return {first}\n'
        return f"{head}\n\ndef last(items):\n    return {last}\n"

    def case(name):
        return f"import shop\ndef test_{name}(): assert shop.{name}([]) is None\n"

    safe = "items[0] if items else None", "items[-1] if items else None"
    project.commit({"shop.py": shop("items[0]", "items[-1]", "Old.")})
    project.commit({"shop.py": shop(safe[0], "items[-1]", "New."), "test_first.py": case("first")}, "Fix first")
    project.commit({"shop.py": shop(*safe, "Newer.")}, "Fix last")
    project.commit({"test_last.py": case("last")})
    project.control(["python", "-m", "pytest"])
    document = project.json("mine", "--write", writes=True)
    assert [(fix["verdict"], fix["expect"]) for fix in document["fixes"]] == [
        ("unattributed", None),
        ("caught", {"raises": "IndexError"}),
    ]
    assert "Old." not in project.read("twinhook.yaml")


def test_a_bug_that_was_fixed_twice_is_written_once_and_other_projects_are_left_out(project):
    control = {"run": "! grep bad a.conf"}
    project.write({"one/twinhook.yaml": json.dumps({"version": 1, "controls": {"guard": control}})})
    for name, subject in (("one", "Fix it"), ("one", "Fix it again"), ("two", "Fix another")):
        project.commit({f"{name}/a.conf": "bad\n"})
        project.commit({f"{name}/a.conf": "good\n"}, subject)
    document = project.json("mine", "--write", cwd="one", writes=True)
    assert sorts(document) == {"Fix it again": "caught", "Fix it": "not-applicable"}
    assert project.verdicts(cwd="one") == ["caught"]


def test_a_hang_costs_one_verdict(guarded):
    guarded.control("./guard.sh", timeout=1)
    fixed(guarded, a="bad_a", b="hang")
    assert sorts(guarded.json("mine")) == {"Fix b": "inconclusive", "Fix a": "caught"}


def test_mining_goes_on_after_an_interrupt_until_the_code_changes(guarded):
    guarded.control('grep -q slow a0.conf && mkdir "$OUTSIDE/once" && sleep 60; ./guard.sh')
    fixed(guarded, a0="slow", **{f"a{number}": "wrong" for number in range(1, 9)})
    before, mining = guarded.snapshot(), guarded.start("mine", "--write")
    wait_for((guarded.outside / "once").exists)
    mining.send_signal(signal.SIGINT)
    assert "again to go on" in mining.communicate()[0]
    assert (mining.returncode, guarded.snapshot()) == (130, before)
    assert "1 old defect for check; 8 more were tried before" in guarded.twinhook("mine").stderr
    guarded.write({"note": "new"})
    assert "1 old defect for check." in guarded.twinhook("mine", "--limit", "1").stderr
    guarded.write({".git/twinhook/mine.json": json.dumps({"version": 3})})
    assert "newer twinhook" in guarded.twinhook("mine", exit=2).stderr


def test_a_dead_control_mines_nothing(guarded):
    fixed(guarded, a="bad_a")
    guarded.write({"b.conf": "bad_b\n"})
    assert "guard is dead" in guarded.twinhook("mine", "--write", exit=3).stderr


def test_a_shallow_clone_is_mined_as_far_as_it_goes(guarded):
    fixed(guarded, a="bad_a", b="bad_b")
    guarded.git("clone", "-q", "--depth=2", guarded.root.as_uri(), "../shallow")
    done = guarded.twinhook("mine", "--json", cwd="../shallow")
    assert sorts(json.loads(done.stdout)) == {"Fix b": "caught"}
    assert "git fetch --unshallow" in done.stderr


def test_a_date_that_git_would_misread_is_refused(guarded):
    assert "not a date" in guarded.twinhook("mine", "--since", "soonish", exit=2).stderr


def test_a_long_history_of_fixes_that_no_longer_apply_is_not_read_to_its_end(guarded):
    fixed(guarded, oldest="bad_oldest")
    for number in range(10):
        guarded.commit({"README.md": f"{number}\n"}, f"Fix the docs, part {number}")
    done = guarded.twinhook("mine", "--limit", "1", "--json")
    assert json.loads(done.stdout)["fixes"] == [] and "A higher --limit reads more" in done.stderr
    assert sorts(guarded.json("mine", "--limit", "2")) == {"Fix oldest": "caught"}
