import unittest

from shop.roles import may_refund


class Refunds(unittest.TestCase):
    def test_a_manager_may_refund(self):
        self.assertTrue(may_refund({"role": "manager"}))

    def test_a_customer_may_not(self):
        self.assertFalse(may_refund({"role": "customer"}))

    def test_an_unexpected_role_may_not(self):
        for session in ({}, {"role": ""}, {"role": "intern"}):
            self.assertFalse(may_refund(session), session)
