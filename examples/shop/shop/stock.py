"""What is on the shelves."""

import sqlite3


class SoldOut(Exception):
    """The checkout page turns this into "Sorry, just sold out". Any other error is a blank page."""


class Stock:
    def __init__(self, **items: int) -> None:
        self._db = sqlite3.connect(":memory:")
        self._db.execute("CREATE TABLE stock (item TEXT PRIMARY KEY, count INTEGER CHECK (count >= 0))")
        self._db.executemany("INSERT INTO stock VALUES (?, ?)", items.items())

    def left(self, item: str) -> int:
        return self._db.execute("SELECT count FROM stock WHERE item = ?", (item,)).fetchone()[0]

    def sell(self, item: str) -> None:
        if self.left(item) < 1:
            raise SoldOut(item)
        self._db.execute("UPDATE stock SET count = count - 1 WHERE item = ?", (item,))

    def close(self) -> None:
        self._db.close()
