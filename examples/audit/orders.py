RECEIPTS = []


def shipping(total):
    if total >= 50:
        return 0
    return 5


def send_receipt(customer):
    RECEIPTS.append(customer)


def place_order(customer, total):
    send_receipt(customer)
    return total + shipping(total)
