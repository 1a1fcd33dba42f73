"""A control that compiles and has no rule would protect nothing."""

from typing import get_args

from authority.core.controls import rulebook
from mandate.controls import MEASURES, Limit, Uniform


def test_every_control_has_one_maker_of_rules():
    assert set(rulebook.MAKERS) == {*MEASURES, *get_args(Uniform)} - {Limit}
