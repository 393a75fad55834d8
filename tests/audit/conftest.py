import pytest

SHIP = """
LIMIT = 50
SENT = []

def shipping(total):
    if total > LIMIT:
        return 0
    return 5

def notify(name):
    SENT.append(name)

def order(name):
    notify(name)
    return "ordered"

def refund(total):
    return -total
"""
TEST_SHIP = """
import ship

def test_free():
    assert ship.shipping(51) == 0

def test_order():
    assert ship.order("tea") == "ordered"
"""
STOCK = "def take(left):\n    return left - 1\n"
TEST_STOCK = "from stock import take\n\ndef test_take():\n    assert take(2) == 1\n"


class Audited:
    """The JSON of an audit, by short names."""

    def __init__(self, document):
        self.document = document
        tests = {each["id"].replace(" > ", "::").rpartition("::")[2]: each for each in document["tests"]}
        self.tests = {name: each["verdict"] for name, each in tests.items()}
        self.reasons = {name: each["reason"] for name, each in tests.items()}
        self.cached = {name for name, each in tests.items() if each["cached"]}
        self.functions = {each["full_name"]: each["verdict"] for each in document["functions"]}


@pytest.fixture
def audit(project):
    return lambda *args, **how: Audited(project.json("audit", *args, **how))


@pytest.fixture
def shop(project):
    project.commit({"ship.py": SHIP, "test_ship.py": TEST_SHIP, "stock.py": STOCK, "test_stock.py": TEST_STOCK})
    return project
