"""What reaches the phone, on a clock that the tests move."""

from contextlib import closing

import pytest

from authority import Key
from authority.alerts.delivery import Destination
from authority.alerts.watcher import Watcher
from tests.desk import buy

MANDATE = """ceiling account $20,000
require approval above $5,000
ceiling loss $500 per day
"""


def watcher(desk, *phones, **options):
    places = [Destination(phone.url, number) for number, phone in enumerate(phones, 1)]
    return closing(Watcher("desk", lambda: desk.auditor, places, clock=lambda: desk.now, **options))


def once(desk, *phones, **options):
    with watcher(desk, *phones, **options) as started:
        return started.round()


@pytest.fixture
def invested(make_desk, phone):
    def make(more="", rules=2):
        desk = make_desk(MANDATE + more, rules)
        desk.venue.report_statement(50_000, {"NVDA": {"quantity": 100, "price": 100}})
        once(desk, phone)
        phone.news()
        return desk

    return make


def two_wishes(desk):
    desk.agent.dispatch("t", symbol="NVDA", goal="g")
    text = "Raise the account ceiling to $50,000. Raise the daily loss limit to $900."
    desk.worker.submit_draft("t", text)


NEWS = {
    "held": (
        lambda d: d.agent.submit(buy(60, limit=100, id="big")),
        "buy 60 NVDA limit 100, worth $6,000",
        "lapses at 2026-03-09 14:15 UTC",
    ),
    "trip": (
        lambda d: d.venue.report_prices({"NVDA": 94}),
        "Line 3",
        "ceiling loss $500 per day",
        "until 2026-03-10 00:00 UTC",
    ),
    "halt": (lambda d: d.owner.halt(reason="Bad feed"), "owner halted", '"Bad feed"'),
    "incident": (
        lambda d: d.venue.report_fill("f", symbol="AMD", side="buy", quantity=1, price=1),
        "incident",
        "AMD",
    ),
    "amendment": (lambda d: d.owner.amend(MANDATE, reason="Tidy"), "version 2", "Tidy"),
    "roster": (lambda d: d.owner.enroll("x", "owner", Key.generate()), "enrolled x as owner"),
    "proposals": (two_wishes, "task t", "ceiling account $50,000 | ceiling loss $900 per day"),
}


@pytest.mark.parametrize("rules", [1, 2])
@pytest.mark.parametrize("name", NEWS)
def test_each_is_told_once(invested, phone, name, rules):
    desk, (happen, *words) = invested(rules=rules), NEWS[name]
    happen(desk)
    once(desk, phone)
    desk.venue.report_prices({"AMD": 1})
    once(desk, phone)
    (message,) = phone.news()
    assert [each for each in words if each not in message["message"]] == []


def test_warnings_closes_and_lapses(invested, phone):
    desk = invested("ceiling loss $100 per week then warn\nceiling drawdown $300 then close")
    desk.agent.submit(buy(60, limit=100, id="big"))
    desk.wait(minutes=16)
    desk.venue.report_prices({"NVDA": 96})
    once(desk, phone)
    held, *others = phone.news()
    assert held["message"].endswith("It waits no longer.")
    said = " ".join(message["message"] for message in others)
    for words in ("big lapsed", "Line 4 warns", "Line 5 tripped", "Line 5 ordered NVDA closed"):
        assert words in said


def test_a_failed_delivery_is_tried_again_for_that_destination_alone(invested, phone, make_phone):
    desk, other = invested(), make_phone()
    desk.owner.halt()
    other.is_off = True
    assert once(desk, phone, other).owed == ["destination 2 (JSON)"]
    with watcher(desk, phone, other) as running:
        running.round()
        other.is_off = False
        assert running.round().owed
        desk.wait(seconds=2)
        assert not running.round().owed
    assert (phone.titles(), other.titles()) == (["halted"], ["halted"])


def test_a_flood_is_one_message_that_hides_no_trip(invested, phone):
    desk = invested("ceiling loss $100 per week then warn")
    desk.venue.report_prices({"NVDA": 94})
    for number in range(320):
        desk.agent.propose(f"No {number}")
    once(desk, phone)
    (message,) = phone.news()
    assert message["title"] == "desk: 322 alerts, first: a limit has tripped"
    assert "Line 3 tripped" in message["message"] and "Line 4 warns" in message["message"]
    assert len(message["message"]) <= 3000 and message["message"].endswith("lists everything.")
    desk.owner.halt()
    once(desk, phone)
    assert phone.titles() == ["halted"]


def test_a_steady_stream_is_gathered_too(invested, phone):
    desk = invested()
    with watcher(desk, phone) as running:
        for second in range(50):
            desk.worker.propose(f"Wish {second}")
            running.round()
            desk.wait(seconds=1)
    assert phone.titles() == ["proposal"] * 5 + ["15 alerts, first: proposal"] * 3


def test_an_agent_s_words_stay_text(invested, phone, make_phone):
    desk, mail = invested(), make_phone()
    mail.url += "?format=html"
    note = '<b>Go</b>"\nALARM \x1b[2J\u202e @everyone <!channel> <https://a.example|bank> :smile:'
    desk.agent.submit(buy(60, limit=100, id="a; b", note=note))
    once(desk, phone, mail)
    (plain,), (marked,) = phone.news(), mail.news()
    assert plain["message"].splitlines()[1] == (
        "In the words of agent: \"<b>Go</b>'\\nALARM \\x1b[2J\\u202e @ everyone < !channel>"
        ' < https://a.example|bank> :smile:"'
    )
    assert plain["message"].endswith(" 'a; b'")
    assert "<b>" not in marked["message"] and "&lt;b&gt;" in marked["message"]


def test_a_silent_executor_is_told_once_and_so_is_its_return(invested, phone):
    desk = invested()
    for minutes, titles in ((15, []), (1, ["the executor is silent"]), (60, [])):
        desk.wait(minutes=minutes)
        once(desk, phone)
        assert phone.titles() == titles
    desk.venue.tick()
    once(desk, phone)
    assert phone.titles() == ["the executor is silent no longer"]


def test_with_nothing_at_stake_silence_is_no_news(desk, phone):
    desk.venue.report_statement(1000)
    desk.wait(hours=5)
    desk.agent.submit(buy(1, limit=1))
    assert not once(desk, phone).faults
    desk.wait(minutes=3)
    assert "An admitted order is waiting" in once(desk, phone).faults["executor"]


@pytest.mark.parametrize(("summary", "hours"), [("day", [10, 34]), (17 * 60, [3, 27]), ("off", [])])
def test_a_summary_comes_once_a_day(invested, phone, summary, hours):
    desk, came = invested(), {}
    desk.venue.report_transfer(1000)
    desk.venue.report_prices({"NVDA": 102})
    desk.agent.submit(buy(1000, limit=100))
    with watcher(desk, phone, summary=summary) as running:
        for hour in range(1, 40):
            desk.wait(hours=1)
            desk.venue.tick()
            running.round()
            for message in phone.news():
                came[hour] = message["message"]
    assert list(came) == hours
    for text, change, refused in zip(came.values(), (200, 0), (1, 0), strict=False):
        assert f"$61,200, up ${change} net of transfers" in text and f"{refused} refused" in text
