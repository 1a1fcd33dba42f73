import pytest

from mandate import MandateError, check_mandate, compile_mandate
from mandate.editions import beyond
from tests.mandate.texts import BASE, EVERYTHING, LATER

# These mean nothing new, and edition 1 still could not read them.
NEW_SPELLINGS = [
    "ceiling position $5 for each instrument",
    "day starts 00:00",
    "approvals lapse after 15m",
    "agent may not halt entries",
    "worker may not veto orders",
]
# Edition 1 read these words as tickers and currencies.
OLD_WORDS = [
    "ceiling order $5 for EACH, POSITIONS, WHEN, THEN",
    "group @g = where",
    "allow all, each, 2026-12-25",
    "currency USD, AGE\nceiling order age 10m",
    "currency USD, THEN, SINCE\nceiling order 5 then\nceiling loss 5 since per day",
]


@pytest.mark.parametrize("text", [EVERYTHING, *(BASE + lines for lines in OLD_WORDS)])
def test_what_edition_1_could_say_is_stored_as_it_was(text):
    mandate = compile_mandate(text)
    assert mandate == compile_mandate(text, rules=1)
    assert beyond(1, mandate) is None


@pytest.mark.parametrize("line", [*LATER.splitlines(), *NEW_SPELLINGS])
def test_a_later_statement_says_to_upgrade(line):
    head = BASE + "group @tech = A\ngroup @g = A\n"
    line = line.replace("@either = @liquid,", "@h = where cap above 1 #").replace("@either", "@g")
    (found,) = check_mandate(head + line, rules=1)
    assert (found.severity, found.line) == ("error", 5)
    assert "authority upgrade" in found.help


def test_a_line_that_protects_nothing_compiles_only_under_edition_1():
    text = BASE + "ceiling position $5 for all"
    assert compile_mandate(text, rules=1).symbols == {"ALL"}
    with pytest.raises(MandateError, match="read as a ticker"):
        compile_mandate(text)
