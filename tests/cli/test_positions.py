from pathlib import Path

import pytest


@pytest.fixture
def held(run):
    """60 NVDA at $100 with a stop at 96, and 20 more on order."""
    Path("m.mandate").write_text(
        "ceiling account $8,000\nceiling loss $500 per day\nrequire stop within 5%\n"
    )
    run("init desk m.mandate --cash 20000")
    run("prices desk NVDA=100")
    run("order desk buy 80 NVDA --limit 100 --stop-loss 96 --id in")
    assert run("fill desk 60 100 --order in --id f1").status == 0


def test_status_shows_cost_result_and_the_stop_at_its_own_price(run, held):
    assert run("protect desk NVDA --trail 3%").status == 0
    run("prices desk NVDA=110")
    (row,) = (line for line in run("status desk").out.splitlines() if line.startswith("NVDA"))
    assert [word for word in row.split() if "$" in word] == [
        *("$100", "$110", "$6,600", "$600", "$106.70")
    ]


def test_a_price_that_trips_says_what_follows(run, held):
    said = run("prices desk NVDA=90").out
    assert "line 2 tripped" in said
    assert "in is asked to cancel" in said
    assert "The loss reached $600, above $500" in run("status desk").out


def test_a_resume_shows_what_it_lifts_and_can_lift_one_thing(run, held):
    run("prices desk NVDA=90")
    run("halt desk")
    first = run("resume desk --only halt --reason Fine")
    assert "further loss" not in first.out + first.err
    assert [trip["line"] for trip in run("status desk --json").json["trips"]] == [2]
    assert run("resume desk --only 1 --reason Fine").status != 0
    second = run("resume desk --only 2 --reason Fine")
    assert "allows a further loss of $500" in second.out + second.err
    assert run("status desk --json").json["trips"] == []


def test_an_owner_closes_past_the_stop_and_can_call_it_off(run, held):
    assert run("halt desk --all --close").status == 0
    assert [close["symbol"] for close in run("status desk --json").json["closes"]] == ["NVDA"]
    assert run("close desk NVDA --withdraw --key agent").status == 1
    assert run("close desk NVDA --withdraw").status == 0
    assert run("status desk --json").json["closes"] == []


def test_a_split_an_income_and_a_correction_move_the_book(run, held):
    for line in (
        "correct desk f1 --price 99",
        "income desk -3 --kind fee",
        "split desk NVDA 4",
        "tick desk",
    ):
        assert run(line).status == 0, line
    status = run("status desk --json").json
    assert (status["cash"], status["positions"][0]["quantity"]) == ("14057", "240")
    assert status["stops"][0]["price"] == "24"
    assert run("income desk 3 --kind gift").status == 2


def test_facts_need_a_key_that_the_owners_enrolled(run):
    Path("m.mandate").write_text("ceiling account $8,000\nceiling exposure $500 for each sector\n")
    Path("facts.csv").write_text("symbol,sector\nNVDA,Tech\n")
    run("init desk m.mandate")
    missing = run("facts desk facts.csv")
    assert missing.status == 2
    assert "enroll" in missing.err
    assert run("facts desk facts.csv --key agent").status == 1
    run("key new desk/keys/data.key")
    assert run("enroll desk data data desk/keys/data.pub").status == 0
    assert run("check desk buy 5 NVDA --limit 100").status == 1
    assert run("facts desk facts.csv").status == 0
    assert run("check desk buy 5 NVDA --limit 100").status == 0
