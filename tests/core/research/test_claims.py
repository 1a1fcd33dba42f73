"""The checker and the scores, through a worker's dry run and the parent's acceptance."""

import random
from datetime import timedelta

import pytest

from authority.core.research import quotes
from tests.desk import START

Q3 = "Revenue rose 12%. Costs fell  by 3%. Revenue rose 12%. Margin was 120.50, or .5 more."
OLD, LATER = START - timedelta(minutes=16), START + timedelta(seconds=1)
SOURCES = {"q3": Q3, "old": {"text": "Volume doubled.", "time": OLD}, "news": "Volume doubled."}
GOOD = {"text": "Margin was 120.5", "source": "q3", "quote": "Margin was 120.50"}


def cite(quote, source="q3", text="A fact", **more):
    return {"text": text, "source": source, "quote": quote, **more}


@pytest.fixture
def desk(make_desk):
    desk = make_desk()
    assert desk.agent.dispatch("t", symbol="NVDA", goal="Read.", sources=SOURCES)
    return desk


FINDINGS = {
    "another symbol": (GOOD | {"symbol": "amd"}, "claim.symbol", ("NVDA",)),
    "stated too long ago": (GOOD | {"observed": OLD}, "claim.stale", ()),
    "fresher than its source": (cite("Volume doubled", "old", observed=START), "claim.stale", ()),
    "from the future": (GOOD | {"observed": LATER}, "claim.future", ()),
    "one source has the quote": (cite("Margin was", "q4"), "claim.source", ("q3",)),
    "two have it": (cite("Volume doubled", None), "claim.source", ("news", "old")),
    "none has it": (cite("Nothing", "q4"), "claim.source", ("news", "old", "q3")),
    "no quote": (cite(None), "claim.quote", ()),
    "a blank quote": (cite(" ", occurrence=1), "claim.quote", ()),
    "a wrong figure": (cite("Revenue rose 21%"), "claim.quote", ("Revenue rose 12%",)),
    "case and spacing": (cite("costs fell by 3%"), "claim.quote", ("Costs fell  by 3%",)),
    "invented": (cite("Profit soared"), "claim.quote", ()),
}


@pytest.mark.parametrize(("claim", "rule", "repairs"), FINDINGS.values(), ids=FINDINGS)
def test_both_callers_get_the_same_finding(desk, claim, rule, repairs):
    dry = desk.worker.check_draft("t", [GOOD, claim])
    assert [(v.rule, v.place, v.repairs) for v in dry.violations] == [(rule, "claim 2", repairs)]
    assert desk.worker.submit_draft("t", [GOOD, claim])
    assert desk.agent.accept("t").violations == dry.violations


def test_every_occurrence_is_listed_and_none_is_chosen(desk):
    (finding,) = desk.worker.check_draft("t", [cite("Revenue rose 12%")]).violations
    assert finding.rule == "claim.ambiguous"
    first, second = finding.repairs
    assert first.startswith("occurrence 1: [Revenue rose 12%]. Costs")
    assert "by 3%. [Revenue rose 12%]. Margin" in second
    assert desk.worker.check_draft("t", [cite("Revenue rose 12%", occurrence=2)])
    beyond = desk.worker.check_draft("t", [cite("Revenue rose 12%", occurrence=3)])
    assert (beyond.rules, beyond.violations[0].repairs) == (["claim.quote"], finding.repairs)


def test_a_claim_is_fresh_up_to_the_bound(desk):
    assert desk.worker.check_draft("t", [GOOD | {"observed": START - timedelta(minutes=15)}])


def test_an_alias_is_the_same_instrument(make_desk):
    desk = make_desk("ceiling account $8,000\ninstrument BTC/USD alias XBTUSD")
    desk.agent.dispatch("t", symbol="BTC/USD", goal="Look.")
    assert desk.worker.check_draft("t", [{"text": "Up.", "symbol": "XBTUSD"}])


@pytest.mark.parametrize("draft", ["", " \n", [], [{"text": " "}], "Raise the account ceiling."])
def test_an_empty_draft_gets_a_finding_and_the_task_stays_usable(desk, draft):
    assert desk.worker.check_draft("t", draft).rules == ["draft.empty"]
    assert desk.worker.submit_draft("t", draft)
    assert desk.agent.accept("t").rules == ["draft.empty"]
    assert desk.worker.submit_draft("t", [GOOD])
    assert desk.agent.accept("t")


def test_an_oversized_draft_is_refused_and_costs_nothing(desk):
    for draft in ([GOOD] * 501, "- Up.\n" * 2001):
        assert desk.worker.check_draft("t", draft).rules == ["invalid"]
        assert desk.worker.submit_draft("t", draft).rules == ["invalid"]
    progress = desk.agent.task("t").progress
    assert (progress.status, progress.attempts_left, progress.drafts_used) == ("open", 3, 0)


def test_findings_and_repairs_are_bounded_on_a_large_repetitive_source(desk):
    desk.agent.dispatch("big", symbol="NVDA", goal="Read.", sources={"s": "up " * 50_000})
    claims = [cite("up up", "s"), cite("up " * 200 + "down", "s")] * 75
    findings = desk.worker.check_draft("big", claims).violations
    assert len(findings) == 100
    assert findings[0].message.endswith("The first 10 are listed.")
    assert len(findings[0].repairs) == 10
    assert "later claims may fail too" in findings[-1].message


SCORES = {
    "figures by value": (GOOD, "unknown yes yes"),
    "a figure not in the quote": (GOOD | {"text": "Margin was 125"}, "unknown yes no"),
    "a quote cut inside a figure": (cite("Margin was 12", text="It was 12"), "unknown yes no"),
    "a bare fraction": (cite("or .5 more", text="It was 5 more"), "unknown yes no"),
    "other digits": (GOOD | {"text": "Margin was ９９"}, "unknown yes no"),
    "digits of its symbol": (GOOD | {"symbol": "7203", "text": "7203 grew"}, "unknown no yes"),
    "a second occurrence": (cite("rose 12%", text="12%", occurrence=2), "unknown yes yes"),
    "no such occurrence": (cite("rose 12%", occurrence=3), "unknown yes no"),
    "no quote": ({"text": "Up", "observed": START}, "yes yes unknown"),
    "no such source": (cite("Margin", "q4"), "unknown yes no"),
    "an old source": (cite("Volume doubled", "old", observed=START), "no yes yes"),
    "the future": (GOOD | {"observed": LATER}, "no yes yes"),
}


@pytest.mark.parametrize(("claim", "expected"), SCORES.values(), ids=SCORES)
def test_scores(desk, claim, expected):
    assert desk.worker.submit_draft("t", [claim])
    (item,) = desk.agent.evidence()
    assert " ".join(dict(item.record.quality).values()) == expected
    assert item.record.observed <= START


def test_a_worker_learns_nothing_of_a_private_source_before_acceptance(make_desk):
    guesses = [cite(f"The bid is {price}", "deal") for price in (41, 42, 43)]

    def seen(text, time):
        desk = make_desk("ceiling account $8,000\nworker may observe evidence")
        sources = {"deal": {"text": text, "time": time, "private": True}}
        desk.agent.dispatch("t", symbol="NVDA", goal="Guess.", sources=sources)
        worker = desk.worker
        answers = [worker.check_draft("t", [*guesses, cite("The bid is 42", "other")])]
        answers += [worker.submit_draft("t", guesses), worker.summarise(["t"], "So.")]
        answers.append(worker.summarise([answers[-1].id], "So again."))
        assert len(desk.agent.evidence()) == 5
        return answers, worker.evidence(), worker.tasks()

    assert seen("The bid is 42", START) == seen("No bid. No bid.", OLD)


@pytest.mark.parametrize("text", ["The bid is 42", "The bid is 41. The bid is 41."])
def test_a_private_source_yields_one_finding_in_fixed_words(desk, text):
    sources = {"deal": {"text": text, "private": True}}
    desk.agent.dispatch("p", symbol="NVDA", goal="Guess.", sources=sources)
    desk.worker.submit_draft("p", [cite(f"The bid is {n}", "deal") for n in (41, 42, 43)])
    (finding,) = desk.agent.accept("p").violations
    assert (finding.rule, finding.place, finding.repairs) == ("claim.quote", "claim 1", ())
    assert not any(character.isdigit() for character in finding.message)


def test_an_old_private_source_is_refused_without_its_time(desk):
    sources = {"deal": {"text": "The bid is 42", "time": OLD, "private": True}}
    desk.agent.dispatch("p", symbol="NVDA", goal="Guess.", sources=sources)
    assert desk.worker.check_draft("p", [cite("The bid is 42", "deal")])
    desk.worker.submit_draft("p", [cite("The bid is 42", "deal")])
    (finding,) = desk.agent.accept("p").violations
    assert finding.rule == "claim.stale"
    assert "2026" not in finding.message


def test_an_occurrence_is_located_where_it_is_listed():
    rng = random.Random(4)
    for _ in range(2000):
        quote, text = ("".join(rng.choices("ab\0", k=rng.randint(1, most))) for most in (3, 20))
        starts = [*quotes.occurrences(quote, text), None]
        assert [quotes.locate(quote, text, n + 1) for n in range(len(starts))] == starts
