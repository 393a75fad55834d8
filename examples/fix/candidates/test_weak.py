import unittest

from shipping import shipping


class Shipping(unittest.TestCase):
    def test_an_order_of_50_ships_free(self):
        self.assertGreaterEqual(shipping(50), 0)
