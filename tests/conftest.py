import itertools

import pytest

from tests.desk import Desk


@pytest.fixture
def make_desk(tmp_path):
    """`make_desk(mandate, partner="owner")` founds an account; further names join its cast."""
    numbers, made = itertools.count(), []

    def make(*args, **cast):
        made.append(Desk(tmp_path / f"desk-{next(numbers)}", *args, **cast))
        return made[-1]

    yield make
    for each in made:
        each.store.close()


@pytest.fixture
def desk(make_desk):
    return make_desk()
