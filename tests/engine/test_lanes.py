"""How mutations are dealt out to workers."""

import random

import pytest

from twinhook.engine.lanes import Lanes


def test_a_worker_gets_its_own_items_whatever_the_pace_of_the_others():
    lanes = Lanes(range(6), "ab")
    assert [lanes.take(worker) for worker in "bbabaa"] == [1, 3, 0, 5, 2, 4]


def test_an_idle_worker_takes_what_another_would_come_to_last():
    lanes = Lanes(range(6), "ab")
    assert [lanes.take("a") for _ in range(4)] == [0, 2, 4, 5]


@pytest.mark.parametrize("seed", range(20))
def test_every_item_is_given_once(seed):
    chance = random.Random(seed)
    count, workers = chance.randrange(30), "abcde"[: chance.randint(1, 5)]
    lanes = Lanes(range(count), workers)
    assert sorted(lanes.take(chance.choice(workers)) for _ in range(count)) == list(range(count))
