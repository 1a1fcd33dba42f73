"""Whom the client believes, and what it does when answers are lost."""

import json
import socket
import sys
from base64 import b64decode, b64encode
from datetime import timedelta

import pytest
from urllib3.exceptions import ProtocolError

from authority import InputError, Key, NotPermittedError, UnavailableError, connect
from authority.client import connections, protocol, transport
from tests.desk import buy


@pytest.fixture
def on_the_way(monkeypatch, no_pauses):
    """`on_the_way(change)` passes each response through `change(content, tries)`."""
    post = connections.Connections.post

    def install(change):
        sent = []

        def changed(self, route, body):
            sent.append(body)
            status, wait, content = post(self, route, body)
            return status, wait, change(content, len(sent))

        monkeypatch.setattr(connections.Connections, "post", changed)
        return sent

    return install


@pytest.fixture
def far_away(monkeypatch):
    """The test's own server counts as one on another machine."""
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(transport, "_is_loopback", lambda host: False)


def lose_first(content, tries):
    if tries == 1:
        raise ProtocolError("the connection was reset")
    return content


def signed_by(key):
    def change(content, tries):
        payload = b64decode(json.loads(content)["payload"]).decode()
        return protocol.signed(payload, key, protocol.ANSWER)

    return change


def rotate_the_gate(site):
    new = Key.generate()
    new.save(site.folder / "gate-2.key")
    assert site.local("owner").rotate("gate", new)
    return new


def test_one_account_needs_no_id_and_only_its_own_keys_learn_it(served):
    served.where = served.url + "/"
    assert served.venue.id == served.id
    assert served.connect("agent", gate_key=served.folder / "gate.pub").id == served.id
    with pytest.raises(NotPermittedError, match="not enrolled"):
        served.connect(Key.generate())


def test_several_accounts_need_an_id(make_site, serve):
    first, second = make_site(), make_site()
    second.where = serve(first, second)
    with pytest.raises(InputError, match="/accounts/ID"):
        second.connect("agent")
    with pytest.raises(InputError, match="no such account"):
        second.connect("agent", account="0" * 64)
    assert second.connect("agent", account=second.id).submit(buy(1, limit=100))
    assert (first.size(), second.size()) == (3, 4)


@pytest.mark.parametrize(
    ("tail", "account", "message"),
    [
        ("", "desk", "64 hexadecimal"),
        ("/accounts/desk", None, "64 hexadecimal"),
        ("/accounts/" + "a" * 64, "b" * 64, "another account"),
        ("?key=1", None, "no user, password or query"),
        ("x", None, "HOST:PORT"),
    ],
)
def test_a_url_that_cannot_be_used(tail, account, message):
    with pytest.raises(InputError, match=message):
        transport.Address.parse(f"http://127.0.0.1:8470{tail}", account)


@pytest.mark.parametrize(
    ("url", "vouches"),
    [
        ("http://127.0.0.1:1", True),
        ("http://[::1]:1", True),
        ("http://LOCALHOST", True),
        ("https://gate.example/desks", True),
        ("http://gate.example", False),
        ("http://127.0.0.1.example", False),
    ],
)
def test_which_addresses_vouch_for_their_server(url, vouches):
    assert transport.Address.parse(url, None).vouches is vouches


def test_far_away_the_gate_must_be_proven_or_pinned(served, far_away):
    rotated = rotate_the_gate(served)
    assert served.worker.mandate().version == 1
    with pytest.raises(InputError, match=r"give the gate's public key \(gate.pub"):
        served.connect("venue")
    assert served.connect("venue", gate_key=rotated.public).report_prices({"NVDA": 101})
    served.where = served.url
    with pytest.raises(InputError, match="give the account's id or"):
        served.connect("agent")


def test_an_impostor_is_not_believed(served, on_the_way):
    agent, pin = served.agent, served.folder / "gate.pub"
    on_the_way(signed_by(Key.generate()))
    with pytest.raises(InputError, match="not this account's gate"):
        served.connect("agent")
    with pytest.raises(InputError, match="signs with the key"):
        served.connect("venue", gate_key=pin)
    with pytest.raises(UnavailableError, match="signs with the key"):
        agent.submit(buy(1, limit=100))


def test_a_rotation_is_followed_only_with_proof_and_never_backwards(served, on_the_way):
    pin = served.folder / "gate.pub"
    agent, venue = served.connect("agent", gate_key=pin), served.connect("venue", gate_key=pin)
    rotate_the_gate(served)
    assert agent.submit(buy(1, limit=100))
    assert served.connect("agent", gate_key=pin).status().orders
    with pytest.raises(UnavailableError, match="connect with the new public key"):
        venue.feed()
    on_the_way(signed_by(Key.load(served.folder / "gate.key")))
    with pytest.raises(UnavailableError, match="signs with the key"):
        agent.status()


def test_a_changed_answer_is_not_believed(served, on_the_way):
    def admit(content, tries):
        envelope = json.loads(content)
        payload = b64decode(envelope["payload"]).replace(b'"refused"', b'"accepted"')
        return json.dumps(envelope | {"payload": b64encode(payload).decode()}).encode()

    agent = served.agent
    on_the_way(admit)
    with pytest.raises(UnavailableError, match="signature does not match"):
        agent.submit(buy(100, limit=100))


def test_an_old_answer_is_not_believed(served, on_the_way):
    agent, kept = served.agent, []
    on_the_way(lambda content, tries: kept.append(content) or kept[0])
    assert agent.check(buy(1, limit=100))
    with pytest.raises(UnavailableError, match="another request"):
        agent.check(buy(1, limit=100))


@pytest.mark.parametrize(
    "content", [b"<h1>Bad Gateway</h1>", b'{"error":{"kind":"input","message":"no"}}']
)
def test_an_unsigned_answer_never_says_that_nothing_was_written(served, on_the_way, content):
    agent = served.agent
    on_the_way(lambda *_: content)
    with pytest.raises(UnavailableError):
        agent.submit(buy(1, limit=100))
    assert served.size() == 4


def test_a_lost_answer_comes_again_as_replayed(served, on_the_way):
    agent = served.agent
    sent = on_the_way(lose_first)
    decision = agent.submit(buy(50, limit=100))
    assert (decision.outcome, decision.replayed) == ("accepted", True)
    first, again, fate = sent
    assert first == again and b".read.v1+json" in fate
    assert agent.status().exposure == 5000


def test_a_command_that_retired_its_own_key_is_not_called_refused(served, on_the_way):
    owner = served.owner
    on_the_way(lose_first)
    with pytest.raises(UnavailableError, match="look whether it took effect"):
        owner.rotate("owner", Key.generate())


def test_tries_are_bounded(served, on_the_way):
    agent = served.agent
    sent = on_the_way(lambda content, tries: lose_first(content, 1))
    with pytest.raises(UnavailableError, match="did not answer"):
        agent.abstain("NVDA", "waiting")
    assert 2 <= len(sent) <= 5
    assert served.size() == 4


def test_no_server(no_pauses):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(UnavailableError, match="check that it runs"):
            connect(f"http://127.0.0.1:{deaf.getsockname()[1]}", Key.generate())


def test_the_client_follows_the_gates_clock(served):
    agent = served.agent
    served.now += timedelta(days=400)
    assert agent.status().time == served.now
    assert agent.abstain("NVDA", "waiting")


def test_a_command_after_the_gates_clock_has_jumped(served):
    agent = served.agent
    served.now += timedelta(hours=1)
    assert agent.abstain("NVDA", "waiting").rules == ["command.expired"]
    assert agent.abstain("NVDA", "waiting")


def test_a_halt_gets_through_after_the_gates_clock_has_jumped(served):
    owner = served.owner
    served.now += timedelta(days=1)
    assert owner.halt()


@pytest.mark.parametrize(
    ("url", "missing", "ours", "extra"),
    [
        ("http://127.0.0.1:0", "urllib3", "authority.client.remote", "http"),
        ("postgresql://127.0.0.1:0/desk", "psycopg", "authority.store.postgres", "postgres"),
    ],
)
def test_a_missing_extra_is_named(monkeypatch, url, missing, ours, extra):
    monkeypatch.setitem(sys.modules, missing, None)
    monkeypatch.delitem(sys.modules, ours, raising=False)
    with pytest.raises(InputError, match=rf"needs {missing}.*\[{extra}\]"):
        connect(url, Key.generate())
