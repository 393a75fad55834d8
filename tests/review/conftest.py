import pytest

from shop import NO_DISCOUNT, NO_VAT, PYTEST, PYTHON_SHOP, SCRIPT_SHOP


def on_a_branch(project, files):
    project.commit(files)
    project.git("switch", "-qc", "work")
    return project


@pytest.fixture
def tested(project):
    """On the branch `work`. On `main`, pytest catches the mutation m1."""
    project.control(PYTEST, NO_DISCOUNT)
    return on_a_branch(project, PYTHON_SHOP)


@pytest.fixture
def scripted(project):
    """On the branch `work`. On `main`, a script catches the mutation m1."""
    project.control("./check.sh", NO_VAT)
    return on_a_branch(project, SCRIPT_SHOP)
