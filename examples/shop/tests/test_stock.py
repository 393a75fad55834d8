import unittest

from shop import stock


def refusal(action, *arguments):
    try:
        action(*arguments)
    except Exception as error:
        return error
    return None


class Selling(unittest.TestCase):
    def setUp(self):
        self.stock = stock.Stock(teapot=1)
        self.addCleanup(self.stock.close)

    def test_a_sale_takes_one_item(self):
        self.stock.sell("teapot")
        self.assertEqual(self.stock.left("teapot"), 0)

    def test_the_last_item_is_never_sold_twice(self):
        self.stock.sell("teapot")
        self.assertIsInstance(refusal(self.stock.sell, "teapot"), stock.SoldOut)
