FREE_FROM = 50


def shipping(total: int) -> int:
    return 0 if total >= FREE_FROM else 5
