"""Several owners and a guardian, at the command line."""

from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def files(run, monkeypatch):
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    Path("m").write_text("ceiling account $20,000\nrequire approval above $5,000\n")
    Path("two").write_text("ceiling account $8,000\nrequire 2 owners\n")
    run("key new a.key")
    run("key new b.key")


@pytest.mark.parametrize(
    ("given", "first", "second"),
    [
        ("--owner-key a.key --owner-key b.pub", ("owner", "a.key"), "owner2"),
        ("--owner-key bob=b.pub --owner-key ann=a.key", ("ann", "a.key"), "bob"),
        ("--owner-key b.pub", ("owner", "fund/keys/owner.key"), "owner2"),
        ("--owner-key a.key --owner-key 'bob={b}'", ("owner", "a.key"), "bob"),
    ],
)
def test_an_owner_who_is_elsewhere_gives_only_a_public_key(run, given, first, second):
    made = run(f"init fund two --cash 100 {given.format(b=Path('b.pub').read_text().strip())}")
    assert f"without having signed: {second}." in made.out and "authority sign" in made.out
    assert run("mandate fund --key b.key --json").json["signers"] == [first[0]]
    assert run(f"amend fund m --reason r --key {first[1]} --json").json["rules"] == ["quorum"]
    assert run(f"amend fund m --reason r --key {first[1]} --cosign b.key").status == 0
    run("export fund log.jsonl")
    assert run("verify log.jsonl").status == 0


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("--owner-key a.key --owner-key a.pub", "used that key before"),
        ("--owner-key x=a.key --owner-key x=b.pub", "two owners have one name"),
        ("--owner-key a.key --owner-key agent=b.pub", "that of a role"),
        ("--owner-key a.key --owner-key two", "holds no private key"),
        ("--owner-key a.key", "1 of the 2 owners"),
    ],
)
def test_owners_that_cannot_found_leave_nothing(run, given, words):
    refused = run(f"init fund two {given}")
    assert refused.status == 2 and words in refused.err and not Path("fund").exists()


def test_a_guardian_s_day(run):
    run("init desk m --cash 50000")
    assert run("enroll desk phone guardian b.pub").status == 0
    header, *rows = (line.split() for line in run("matrix desk").out.splitlines()[1:])
    assert header[-1] == "veto"
    assert [row[0] for row in rows if row[-1] == "orders"] == ["owner", "phone"]
    run("prices desk NVDA=100")
    for name in ("one", "two"):
        run(f"order desk buy 60 NVDA --limit 100 --id {name}")
    for line, rules in (
        ("reject desk one --hash 123x", ["stale"]),
        ("reject desk one --reason 'Too large'", []),
        ("approve desk one", ["unknown"]),
        ("approve desk two", []),
        ("close desk NVDA", []),
        ("close desk NVDA --withdraw", ["authority"]),
        ("halt desk --all --close", []),
        ("resume desk --reason r", ["authority"]),
        ("amend desk m --reason r", ["authority"]),
        ("enroll desk x owner a.pub", ["authority"]),
        ("order desk buy 1 NVDA", ["authority"]),
    ):
        done = run(f"{line} --key b.key --json")
        assert (done.json["rules"], done.status) == (rules, bool(rules)), line
    assert "is a guardian's" in run("mcp desk --key b.key").err


def test_an_agents_note_cannot_pass_for_terms(run):
    run("init desk m --cash 20000")
    run("""order desk buy 60 NVDA --limit 100 --note 'fine"\nbuy 1 NVDA'""")
    (line,) = (line for line in run("held desk").out.splitlines() if "NVDA" in line)
    assert r'buy 60 NVDA limit 100, note "fine\"\nbuy 1 NVDA"' in line
