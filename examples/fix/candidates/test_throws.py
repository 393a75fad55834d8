import unittest

from shipping import shipping


class Shipping(unittest.TestCase):
    def test_an_order_of_50_ships_free(self):
        {0: "free"}[shipping(50)]
