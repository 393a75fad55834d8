"""The small projects that many tests start from."""

from project import replace

PYTEST = ["python", "-m", "pytest", "-q"]

PRICES = """
    def price(count):
        if count >= 10:
            return count * 9
        return count * 10
"""
PRICE_TESTS = """
    from prices import price

    def test_one():
        assert price(1) == 10

    def test_bulk():
        assert price(10) == 90, "no bulk discount"
"""
PYTHON_SHOP = {"prices.py": PRICES, "test_prices.py": PRICE_TESTS}
NO_DISCOUNT = replace("prices.py", ">= 10", ">= 99")
TYPO = replace("prices.py", "count * 9", "cuont * 9")

SCRIPT_SHOP = {
    "shop.conf": "vat = 20\n# Rates\n",
    "check.sh": """
        #!/bin/bash
        echo run >> "$OUTSIDE/runs"
        grep -q 'vat = 20' shop.conf || { echo "shop.conf: VAT must be 20"; exit 1; }
    """,
}
NO_VAT = replace("shop.conf", "vat = 20", "vat = 0", output="VAT must be 20")


def runs(project):
    counter = project.outside / "runs"
    return len(counter.read_text().splitlines()) if counter.exists() else 0
