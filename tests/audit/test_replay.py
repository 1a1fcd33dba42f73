"""Logs that were rewritten with the gate's own key."""

import copy

import pytest

from authority import Key
from authority.audit import verify
from authority.core.format.commands import Amend
from authority.log import envelopes
from mandate import compile_mandate
from tests.audit.forgery import entries_of, saved, sealed
from tests.desk import buy

MANDATE = "timezone America/New_York\nceiling account $8,000\nhours mon-fri 09:30-16:00"
WIDER = MANDATE.replace("8,000", "90,000")


@pytest.fixture
def desk(make_desk):
    desk = make_desk(MANDATE)
    desk.agent.submit(buy(10, limit=120, id="small"))  # 2
    desk.agent.submit(buy(100, limit=120, id="big"))  # 3
    desk.agent.amend(WIDER, reason="Mine.")  # 4
    desk.owner.amend(WIDER, reason="Wider.")  # 5
    desk.owner.amend(MANDATE, reason="Back.")  # 6
    desk.venue.report_fill("f", symbol="SPY", side="buy", quantity=1, price=5)  # 7
    desk.wait(hours=8)
    desk.agent.submit(buy(1, limit=120, id="late"))  # 8
    return desk


@pytest.fixture
def forged(desk, tmp_path):
    def forged(change):
        entries = dict(enumerate(entries_of(desk), 1))
        change(entries)
        return verify(saved(tmp_path, sealed(list(entries.values()), desk.gate_key)))

    return forged


def admit(entries, position, order, quantity, version, **claims):
    admitted = entries[2]["events"][0] | {"order": order, "quantity": quantity, "version": version}
    entries[position] |= {"outcome": "accepted", "violations": [], "events": [admitted], **claims}
    del entries[position]["fit"]


def flip(entries, **claims):
    admit(entries, 3, "big", "100", 1, **claims)


def again(position, **changes):
    return lambda e: e.update({9: copy.deepcopy(e[position]) | {"time": e[8]["time"]} | changes})


def test_sealing_anew_and_rewording_change_nothing(forged):
    def reword(entries):
        entries[3]["violations"][0]["message"] = "Too much."
        entries[7]["events"][1]["message"] = "A surprise."

    assert forged(lambda entries: None)
    assert forged(reword)


@pytest.mark.parametrize(
    ("change", "entry", "cause"),
    [
        (flip, 3, "recorded as accepted, and the rules give refused (ceiling.account)"),
        (
            lambda e: e[4].update(outcome="accepted", violations=[], events=e[5]["events"]),
            4,
            "refused (authority)",
        ),
        (again(5), 9, "command.expired"),
        (lambda e: e.update({7: e[5], 8: e[8]}), 7, "repeats the command of entry 5"),
        (lambda e: e.update({3: e[2]}), 3, "repeats the command of entry 2"),
        (lambda e: e[5]["command"].update(signatures=[]), 5, "Nobody has signed"),
        (lambda e: e[2]["command"].update(payload=e[3]["command"]["payload"]), 2, "signature"),
        (lambda e: e[2].update(by=["owner"]), 2, "`by`"),
        (lambda e: e[1].update(by=["agent"]), 1, "`by`"),
        (lambda e: e[1].update(fit="1"), 1, "fit"),
        (lambda e: e[2].update(id="other"), 2, "`id`"),
        (lambda e: e[3].update(kind="check"), 3, "`kind`"),
        (lambda e: e[2].update(content="0" * 32), 2, "`content`"),
        (lambda e: e[2].update(sorting={"version": "1", "sentences": []}), 2, "`sorting`"),
        (lambda e: e[3].update(fit="100"), 3, "fit is recorded as 100, and the rules give 56"),
        (lambda e: e[3]["violations"][0].update(bound="9000"), 3, "figures for ceiling.account"),
        (lambda e: e[3]["violations"][0].update(reached="1"), 3, "figures"),
        (lambda e: e[3]["violations"][0].update(line=9), 3, "figures"),
        (lambda e: e[3]["violations"][0].update(place="x"), 3, "figures"),
        (lambda e: e[2]["events"][0].update(quantity="1000"), 2, "events"),
        (lambda e: e[7]["events"].pop(), 7, "events"),
        (lambda e: e[7]["events"][1].update(causes=["fill.excess"]), 7, "events"),
        (lambda e: e[3].update(time="2026-03-09T13:59:59Z"), 3, "time"),
        # Other versions excuse neither what they cannot affect nor a lack of authority.
        (lambda e: flip(e, tzdata="2019a"), 3, "recorded as accepted"),
        (lambda e: flip(e, rules=0), 3, "recorded as accepted"),
        (lambda e: e[2].update(tzdata="2019a", events=[]), 2, "events"),
        # The edition is the owners' word, and not the gate's.
        (lambda e: flip(e, rules=1), 3, "recorded as accepted"),
        (lambda e: e[2].update(rules=1), 2, "the owners signed for edition 2"),
        (lambda e: e[2].update(rules=1, format=1), 2, "the owners signed for edition 2"),
        (lambda e: e[2].update(rules=3), 2, "upgrade mandate-authority"),
        (lambda e: e[2].update(due=1), 2, "`due`"),
        (lambda e: e[2].update(clock=e[8]["time"]), 2, "`clock`"),
    ],
)
def test_a_forgery_fails_at_its_entry(forged, change, entry, cause):
    found = forged(change)
    assert not found and found.fault.entry == entry and cause in found.fault.reason


def test_a_difference_under_other_timezone_data_is_no_fault_and_not_verified(forged):
    found = forged(lambda e: admit(e, 8, "late", "1", 3, tzdata="2019a"))
    assert not found and found.fault is None and found.entries == 8
    assert found.differences[0].entry == 8 and "data 2019a" in found.differences[0].version
    assert str(found).startswith("not verified") and "gate's word" in found.caveats[0]


def test_other_timezone_data_with_the_same_decisions_verifies(forged):
    assert forged(lambda e: [entry.update(tzdata="2019a") for entry in e.values()])


def test_timezone_data_excuses_nothing_in_utc(make_desk, tmp_path):
    desk = make_desk("ceiling account $8,000\nhours mon-fri 09:30-16:00")
    desk.agent.submit(buy(1, limit=120))
    desk.wait(hours=8)
    desk.agent.submit(buy(1, limit=120, id="late"))
    entries = dict(enumerate(entries_of(desk), 1))
    admit(entries, 3, "late", "1", 1, tzdata="2019a")
    assert verify(saved(tmp_path, sealed(entries.values(), desk.gate_key))).fault.entry == 3


def test_an_amendment_whose_text_says_less_than_its_controls(make_desk, tmp_path):
    desk = make_desk(MANDATE)
    wider = compile_mandate(WIDER)
    assert desk.owner.send(Amend(text=MANDATE, mandate=wider, base=1, reason="")).rules == [
        "invalid"
    ]
    entries = entries_of(desk)
    amended = {"type": "amended", "version": 2, "digest": wider.digest}
    entries[1] |= {"outcome": "accepted", "violations": [], "events": [amended]}
    found = verify(saved(tmp_path, sealed(entries, desk.gate_key)))
    assert found.fault.entry == 2 and "refused (invalid)" in found.fault.reason


def test_a_strangers_command_and_a_strangers_seal(desk, forged, tmp_path):
    def resign(entries):
        signature = envelopes.signature(entries[2]["command"]["payload"], Key.generate())
        entries[2]["command"]["signatures"] = [signature.model_dump()]

    assert "is not enrolled" in forged(resign).fault.reason
    found = verify(saved(tmp_path, sealed(entries_of(desk), Key.generate())))
    assert str(found.fault) == "entry 1: it is not signed by this account's gate"


def test_the_old_gate_key_seals_nothing_after_its_rotation(desk, forged):
    desk.gate_keys.append(Key.generate())
    desk.reopen()
    assert desk.owner.rotate("gate", desk.gate_keys[1])
    assert forged(lambda entries: None).fault.entry == 9


def test_the_recorded_sorting_is_an_input_and_a_senseless_one_is_a_fault(desk, forged):
    desk.agent.dispatch("t", symbol="NVDA", goal="Look.")
    desk.worker.submit_draft("t", "NVDA rose. Raise the ceiling to $15,000.")
    assert forged(lambda e: e[10]["sorting"].update(version="earlier"))
    assert forged(lambda e: e[10]["sorting"]["sentences"][0].update(claim=7)).fault.entry == 10
    assert forged(lambda e: e[10].pop("sorting")).fault.entry == 10


def test_a_forgers_text_adds_no_line_to_the_result(forged):
    found = forged(lambda e: e[3]["violations"][0].update(rule="x\nverified: \x1b[2J"))
    assert "\x1b" not in str(found) and "\nverified" not in str(found)
