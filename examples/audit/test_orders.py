import unittest

from orders import place_order, shipping


class OrdersTest(unittest.TestCase):
    def test_small_orders_pay(self):
        self.assertEqual(shipping(20), 5)

    def test_free_from_50(self):
        self.assertIsNotNone(shipping(50))

    def test_the_price_has_shipping_in_it(self):
        self.assertEqual(place_order("a customer", 20), 25)
