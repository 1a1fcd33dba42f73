import pytest

from mandate import MandateError, compile_mandate, format_mandate, with_statement
from tests.mandate.texts import EVERYTHING, LATER

TEXT = "ceiling account $8k  # why\nceiling account $9k\nceiling order $5 for A\nallow A\n"


def test_a_statement_replaces_all_that_it_supersedes():
    assert with_statement(TEXT, "Ceiling account 15000 usd # approved by the owner") == (
        "ceiling account $15,000  # why\nceiling order $5 for A\nallow A\n"
    )


@pytest.mark.parametrize("line", ["ceiling account 50% of equity", "ceiling order $9", "allow B"])
def test_any_other_statement_is_added(line):
    assert with_statement(TEXT, line) == f"{TEXT}{line}\n"


@pytest.mark.parametrize("line", ["", "deny short\nallow B", "floor cash €5", "allow @none"])
def test_anything_but_one_statement_that_compiles_is_refused(line):
    with pytest.raises(MandateError):
        with_statement(TEXT, line)


def test_formatting_keeps_comments_and_the_digest():
    messy = (
        "\n # Top \r\n\n\nCEILING\taccount 8k usd#Why\nhours Monday – FRI 9:30 – 16:00\nallow b,a"
    )
    assert format_mandate(messy) == (
        "# Top\n\nceiling account $8,000  #Why\nhours mon-fri 09:30-16:00\nallow B, A\n"
    )
    assert compile_mandate(format_mandate(EVERYTHING)).digest == compile_mandate(EVERYTHING).digest


def test_later_statements_are_tidied():
    tidy = format_mandate(EVERYTHING + LATER.replace(" ", "  ").replace("BB  +", "BB +").upper())
    assert tidy.lower().endswith(LATER.lower())


@pytest.mark.parametrize(
    ("old", "new", "replaces"),
    [
        ("ceiling loss 3% per day", "ceiling loss 2% per day then close", True),
        ("ceiling loss 3% per day", "ceiling loss 2% per day then warn", False),
        ("ceiling loss 3% per day", "ceiling loss 2% per day for each instrument", False),
        ("ceiling orders 3 per rolling 1h", "ceiling orders 2 per rolling 1m", False),
        ("ceiling turnover $5 per day", "ceiling turnover $2 per day then hold", False),
        ("ceiling risk $5", "ceiling risk $2 when drawdown above 5%", False),
        ("ceiling risk $5 when equity below $9", "ceiling risk $2 when equity below $8", True),
        ("require wait 1h after exit", "require wait 2h after exit", True),
        ("require wait 1h after exit", "require wait 2h after loss", False),
        ("closed 2030-01-01", "closed 2030-01-02", False),
        ("day starts 17:00", "day starts 18:00", True),
    ],
)
def test_a_later_statement_replaces_only_its_like(old, new, replaces):
    kept = "" if replaces else f"{old}\n"
    assert with_statement(f"{TEXT}{old}\n", new) == f"{TEXT}{kept}{new}\n"
