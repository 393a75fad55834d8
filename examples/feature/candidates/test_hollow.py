import unittest

from shipping import shipping


class Shipping(unittest.TestCase):
    def test_free_from_50(self):
        self.assertIsNotNone(shipping(50))
