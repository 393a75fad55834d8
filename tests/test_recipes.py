"""Each recipe of the manual is verified with its real tool, and notices that tool going quiet."""

import re

import pytest

from project import CHECKOUT, require

PAGE = (CHECKOUT / "docs/recipes.md").read_text()
RECIPES = dict(re.findall(r"^## A ([^\n]+).*?^```yaml\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
SHOP = {
    ".gitignore": "__pycache__/\n.*_cache/\n*.db\n",
    "shop/__init__.py": "",
    "shop/stock.py": "def can_sell(left: int) -> bool:\n    return left > 0\n",
    "tests/test_stock.py": "from shop.stock import can_sell\n\ndef test_none_left():\n    assert not can_sell(0)\n",
    "ruff.toml": 'lint.select = ["B", "F"]\n',
    "mypy.ini": "[mypy]\nstrict = true\n",
    ".coveragerc": "[run]\nsource = shop\n[report]\nfail_under = 90\n",
    "docs/index.md": "Read [the terms](terms.md).\n",
    "docs/terms.md": "Go [back](index.md).\n",
    "manage.py": """
        import os
        from django.core.management import execute_from_command_line

        os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
        execute_from_command_line()
    """,
    "settings.py": 'INSTALLED_APPS = ["orders"]\nDEFAULT_AUTO_FIELD = "django.db.models.AutoField"\n',
    "orders/__init__.py": "",
    "orders/models.py": """
        from django.db import models

        class Order(models.Model):
            paid = models.BooleanField()
    """,
    "orders/migrations/__init__.py": "",
    "orders/migrations/0001_initial.py": """
        from django.db import migrations, models

        class Migration(migrations.Migration):
            id = models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")
            operations = [migrations.CreateModel("Order", [("id", id), ("paid", models.BooleanField())])]
    """,
}
# Each recipe's program, and an edit of the project that makes it quiet.
QUIETED = {
    "linter": ("ruff", "ruff.toml", '"B", ', ""),
    "type checker": ("mypy", "mypy.ini", "true", "false"),
    "coverage floor": ("coverage", ".coveragerc", "90", "10"),
    "link checker": ("lychee", "twinhook.yaml", "**/*.md", "terms.md"),
    "secret scanner": ("detect-secrets-hook", "twinhook.yaml", "--no-verify", "--no-verify --exclude-files shop"),
    "migration check": ("django-admin", "twinhook.yaml", "--check ", ""),
}


@pytest.fixture(params=RECIPES)
def recipe(request, project):
    program, *quieting = QUIETED[request.param]
    require(program)
    project.commit({**SHOP, "twinhook.yaml": RECIPES[request.param]})
    return quieting


def test_the_page_has_every_recipe():
    assert list(RECIPES) == list(QUIETED)


def test_its_twin_is_verified(project, recipe):
    assert project.json("run")["verdict"] == "verified"


def test_its_twin_is_rejected_when_the_control_goes_quiet(project, recipe):
    file, old, new = recipe
    project.write({file: project.read(file).replace(old, new)})
    assert "survived" in {verdict.partition("/")[0] for verdict in project.verdicts(exit=1)}
