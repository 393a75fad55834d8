"""Secrets from the environment and from ignored .env files are masked before anything is written."""

import pytest

from twinhook.output.masking import Masker
from twinhook.verdict.test_id import TestId

from project import replace, wait_for

TOKEN = "made-up-0123456789-token"


def masker(**variables):
    found = Masker()
    found.add_variables(variables)
    return found


@pytest.mark.parametrize(
    ("variables", "printed", "written"),
    [
        ({"API_TOKEN": TOKEN}, f"got {TOKEN}!", "got [secret]!"),
        ({"STRIPE_KEY": TOKEN}, "'made-up-0...89-token' == ''", "'[secret]...[secret]' == ''"),
        ({"DB": "postgresql://me:made%20up-word@db/shop"}, "with made up-word", "with [secret]"),
        ({"DB": "postgresql://postgres:postgres@db/"}, "postgres://postgres:postgres@db", "postgres://[secret]@db"),
        ({"DB_PASSWORD": "postgres"}, "postgresql as postgres", "postgresql as [secret]"),
        ({"db_password": "made up/word"}, "made%20up%2Fword", "[secret]"),
        ({"PRIVATE_KEY": "made-up-one\nmade-up-two"}, "made-up-two", "[secret]"),
        (
            {"GIT_AUTHOR_NAME": "Some Name", "KEYBOARD": "qwertz-layout"},
            "Some Name qwertz-layout",
            "Some Name qwertz-layout",
        ),
        ({"SSH_AUTH_SOCK": "/dev/null", "USE_TOKEN": "true"}, "/dev/null true", "/dev/null true"),
    ],
)
def test_a_secret_is_masked_and_ordinary_text_is_not(variables, printed, written):
    assert masker(**variables).mask(printed) == written


def test_a_tests_parameter_is_masked_and_a_word_of_its_name_is_not():
    found = masker(DB_PASSWORD="postgres")
    assert found.mask_id(TestId("a::test[postgres]", "a", ["test"], ["postgres"])) == "a::test[[secret]]"
    assert found.mask_id(TestId("a::test_postgres", "a", ["test_postgres"])) == "a::test_postgres"


def all_written(project):
    folders = (project.root / ".git/twinhook", project.outside / "out")
    return b"".join(path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("options", [[], ["--in-place"]])
def test_matching_sees_the_secret_and_no_file_does(project, options):
    project.env["DB_PASSWORD"] = "made-up-variable"
    project.commit({".gitignore": ".env*\n", "app.conf": "limit = 5\n", "api/keep": ""})
    project.write({"api/.env.local": b"\xef\xbb\xbfexport API_TOKEN='made-up-dotenv' # ours\r\n"})
    leak = "echo $DB_PASSWORD; cat api/.env.local"
    mutation = replace("app.conf", "5", "9", matches="made.up.variable")
    project.control(f"grep -q 5 app.conf || {{ {leak}; exit 1; }}", mutation, setup=leak)
    said = project.twinhook(
        "run", *options, "--out", project.outside / "out", "--html", project.outside / "out/page"
    ).text
    assert b"[secret]" in all_written(project) and b"made-up-" not in all_written(project) + said.encode()


def test_check_masks_too(project):
    project.env["API_TOKEN"] = TOKEN
    project.commit({"shop.py": "import os\nURL = os.environ['API_TOKEN']\n"})
    project.stage(
        {"shop.py": "URL = ''\n", "test_shop.py": "import shop\ndef test_url():\n    assert shop.URL == ''\n"}
    )
    said = project.twinhook("check", "--out", project.outside / "out").text
    assert b"made-up-" not in all_written(project) + said.encode()


def test_the_log_of_a_run_that_is_killed_holds_no_line_of_an_ignored_file(project):
    project.commit({".gitignore": "local.ini\n", "local.ini": "limit = 5\nhost = made-up-host\n"})
    wait = 'touch "$OUTSIDE/held"; sleep 99'
    project.control(f"cat local.ini; grep -q 5 local.ini || {{ {wait}; }}", replace("local.ini", "5", "9", exit=1))
    run = project.start("run")
    wait_for((project.outside / "held").exists)
    run.kill()
    run.communicate()
    assert b"limit = 5" in all_written(project) and b"made-up-host" not in all_written(project)
