import pytest

from authority import Envelope, InputError
from authority.audit import verify
from authority.log import envelopes

ORDER = '{"id":"o1","side":"buy","symbol":"NVDA","limit":120,"quantity":%s}'


def send(desk, body, kind="order"):
    payload = envelopes.command_payload(desk.id, "c1", kind, desk.now, body)
    return desk.gate.send(envelopes.sign(Envelope(payload=payload), desk.keys["agent"]))


@pytest.mark.parametrize(
    ("quantity", "says"),
    [
        ("NaN", "NaN is no usable number"),
        ('"Infinity"', "not a usable number"),
        ("0", "above zero"),
        ("-1", "above zero"),
        ("1e999999", "not a usable number"),
        ("1e20", "too large"),
        ("1e-30", "too fine"),
        ("9" * 5000, "digits"),
        ('"٨"', "not a usable number"),
        ("true", "expected a number"),
        ('1,"quantity":2', "twice"),
        ('1,"limt":2', "limt: no such field"),
        ("[" * 100_000, "nested too deeply"),
        ('1,"note":"\\ud800"', "note"),
        ('1,"note":"%s"' % ("x" * envelopes.MAX_PAYLOAD_BYTES), "Send less"),
    ],
    ids=lambda value: value[:20],
)
def test_a_malformed_order_is_invalid_and_reserves_nothing(desk, quantity, says):
    decision = send(desk, ORDER % quantity)
    assert decision.rules == ["invalid"]
    assert says in decision.violations[0].message
    desk.reopen()
    assert desk.owner.status().exposure == 0


def test_a_json_number_keeps_every_digit(desk):
    assert send(desk, ORDER % "66.666666666666666667").fit is not None
    assert desk.owner.status().exposure == 0


def test_a_signature_is_bound_to_the_payloads_type(desk):
    payload = envelopes.command_payload(desk.id, "c1", "halt", desk.now, '{"level":"all"}')
    envelope = envelopes.sign(Envelope(payload=payload), desk.keys["owner"], "text/plain")
    assert desk.gate.send(envelope).rules == ["signature"]
    assert desk.gate.send(Envelope(payload=payload)).rules == ["signature"]


@pytest.mark.parametrize(
    "text", ["", "[]", '{"payload":"e30="}', "[" * 100_000, b"\xff"], ids=range(5)
)
def test_what_is_no_envelope(text):
    with pytest.raises(InputError, match="no usable envelope"):
        envelopes.from_dsse(text)


def test_whatever_nesting_is_logged_can_be_audited(desk, tmp_path):
    depths = [*range(28, 36), *range(800, 1000, 7)]
    bodies = {depth: "[" * (depth - 1) + "]" * (depth - 1) for depth in depths}
    logged = [depth for depth, body in bodies.items() if send(desk, body, "propose").entry]
    assert logged == [28, 29, 30, 31, 32]
    assert verify(desk.export(tmp_path / "log.jsonl"))


@pytest.mark.parametrize(("digits", "is_logged"), [(100, True), (101, False)])
def test_the_longest_whole_number(desk, digits, is_logged):
    assert bool(send(desk, ORDER % ("-" + "9" * digits)).entry) == is_logged


@pytest.mark.parametrize(
    ("field", "good", "bad"),
    [
        ("attempts", "2", "true"),
        ("attempts", "2", '"2"'),
        ("fresh_seconds", "60", "60.0"),
        ("sources", '{"s":{"text":"","private":true}}', '{"s":{"text":"","private":"yes"}}'),
        *(
            ("sources", *(f'{{"s":{{"text":"","time":"{time}"}}}}' for time in times))
            for times in [
                ("2026-03-09 15:00+01:00", "2026W111x1500+01"),
                ("2026-03-09T14:00:00.123456789Z", "20260309T140000Z"),
            ]
        ),
    ],
)
def test_a_signed_value_has_only_the_spellings_of_the_format(make_desk, field, good, bad):
    task = '{"task":"t","to":"worker","symbol":"NVDA","goal":"g","%s":%s}'
    assert send(make_desk(), task % (field, good), "dispatch")
    assert send(make_desk(), task % (field, bad), "dispatch").rules == ["invalid"]
