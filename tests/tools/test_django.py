"""Django's own runner, started as its projects start it."""

import sqlite3

import pytest

from twinhook.authoring.find_controls import find_controls
from twinhook.tools.launch import Part

from project import replace

MANAGE = """
    import os, sys
    from django.core.management import execute_from_command_line

    if __name__ == "__main__":
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
        execute_from_command_line(sys.argv)
"""
RUNTESTS = """
    import os, sys, django
    from django.conf import settings
    from django.test.utils import get_runner

    os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
    django.setup()
    sys.exit(bool(get_runner(settings)().run_tests(["orders"])))
"""
SITE = {
    "settings.py": """
        SECRET_KEY = "x"
        INSTALLED_APPS = ["orders"]
        DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db"}}
    """,
    "orders/__init__.py": "",
    "orders/models.py": """
        from django.db import models

        class Order(models.Model):
            paid = models.BooleanField()

        def unpaid():
            return Order.objects.filter(paid=False).count()
    """,
    "orders/tests.py": """
        from django.test import TestCase
        from orders.models import Order, unpaid

        class Empty(TestCase):
            def test_nothing(self):
                pass

        class Orders(TestCase):
            def test_paid(self):
                Order.objects.create(paid=True)
                self.assertEqual(unpaid(), 0)
    """,
}
PROJECT = {"manage.py": MANAGE, **SITE}
COUNTS_ALL = replace("orders/models.py", "filter(paid=False)", "all()")
MISSPELT = replace("orders/models.py", "paid=False", "piad=False")
TOX = "[testenv]\n%s\ncommands = coverage run -m django test %s {posargs}\n"
SETS_MODULE = "set_env = DJANGO_SETTINGS_MODULE = settings"
SPAWNING = 'import multiprocessing\nmultiprocessing.set_start_method("spawn", force=True)\n'


@pytest.mark.parametrize(
    "command",
    [
        "python manage.py test",
        "python manage.py test --parallel 2",
        "python runtests.py",
        "python -m django test --settings settings",
    ],
)
def test_an_assertion_is_caught_and_an_exception_is_not(project, command):
    project.write({**PROJECT, "runtests.py": RUNTESTS})
    project.control(command, COUNTS_ALL, MISSPELT)
    assert project.verdicts(exit=1) == ["caught", "unattributed/crash"]


def test_parallel_workers_report_also_when_they_are_spawned(bench):
    bench.write(PROJECT)
    bench.write({"manage.py": SPAWNING + bench.project.read("manage.py")})
    assert bench.results(bench.see("python manage.py test --parallel 2")) == {
        "orders.tests.Empty.test_nothing": "pass",
        "orders.tests.Orders.test_paid": "pass",
    }


def test_a_failed_system_check_is_no_catch(project):
    project.write(PROJECT)
    project.control("python manage.py test", replace("orders/models.py", "BooleanField()", "CharField(max_length=-1)"))
    assert project.verdicts("--learn", exit=1) == ["unattributed/broken"]


def test_a_file_outside_the_commands_labels_gets_a_test_database(bench):
    flushing = """
        from django.test import TransactionTestCase

        class Flushes(TransactionTestCase):
            def test_it(self):
                pass
    """
    bench.write({**PROJECT, "orders/test_flush.py": flushing, "plain/__init__.py": ""})
    with sqlite3.connect(bench.project.root / "shop.db") as real:
        real.executescript("create table orders_order (id, paid); insert into orders_order values (1, 0)")
        seen = bench.see("python manage.py test plain", part=Part(("orders/test_flush.py",)))
        assert bench.results(seen) == {"orders.test_flush.Flushes.test_it": "pass"}
        assert real.execute("select count(*) from orders_order").fetchone() == (1,)


@pytest.mark.parametrize("folder", ["", "backend/"])
def test_check_finds_the_command_by_itself(project, folder):
    files = {folder + name: text for name, text in PROJECT.items()}
    models = f"{folder}orders/models.py"
    project.commit(
        {**files, models: files[models].replace("filter(paid=False)", "all()"), f"{folder}orders/tests.py": ""}
    )
    report = project.json("check", project.commit(files))
    assert {test["id"]: test["verdict"] for test in report["tests"]} == {
        "orders.tests.Empty.test_nothing": "survived",
        "orders.tests.Orders.test_paid": "caught",
    }


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (PROJECT, "python3 manage.py test"),
        ({**SITE, "runtests.py": RUNTESTS}, "python3 runtests.py"),
        ({f"web/{name}": text for name, text in PROJECT.items()}, "cd web && python3 manage.py test"),
        ({**SITE, "tox.ini": TOX % ("", "--settings=settings")}, "python3 -m django test --settings=settings"),
        ({**SITE, "tox.ini": TOX % (SETS_MODULE, "orders")}, "python3 -m django test orders --settings=settings"),
        ({**PROJECT, "requirements.txt": "pytest\n"}, "python3 manage.py test"),
        ({**PROJECT, "requirements.txt": "pytest-django\n"}, "python3 -m pytest orders/tests.py"),
    ],
)
def test_init_takes_pytest_only_if_it_is_set_up_for_django(project, files, command):
    project.write(files)
    assert find_controls(project.root).controls["tests"]["run"] == command
