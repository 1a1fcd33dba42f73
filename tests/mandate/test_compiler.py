import decimal
import random
import re
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import pytest
from lark import Lark

from mandate import Mandate, check_mandate, compile_mandate, diff_mandates, format_mandate
from mandate.controls import Control
from mandate.files import decode
from mandate.parser import grammar
from tests.mandate.texts import BASE, EVERYTHING, LATER, SAMPLES


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("$8,000", "8000"),
        ("$8000.50", "8000.5"),
        ("$8k", "8000"),
        ("$1.5M", "1500000"),
        ("$1.5 million", "1500000"),
        ("8,000 usd", "8000"),
        ("8000USD", "8000"),
        ("USD 8000", "8000"),
        ("USD8000", "8000"),
        ("$8,000 USD", "8000"),
        ("$8\u202f000", "8000"),
        ("$0.125", "0.125"),
        ("$0", "0"),
    ],
)
def test_money(written, value):
    with decimal.localcontext(prec=1):
        control = compile_mandate(f"ceiling account {written}").controls[0]
    assert control.bound.value == decimal.Decimal(value)


def test_the_currency_line_may_come_last():
    assert compile_mandate("ceiling account €8,000\ncurrency eur").currencies == ("EUR",)


def test_every_kind_of_control_compiles_back_from_its_text():
    controls = compile_mandate(EVERYTHING + LATER).controls
    assert {type(control) for control in controls} == set(get_args(get_args(Control)[0]))
    head = "ceiling account $1\ngroup @tech = A\ngroup @either = B\ngroup @all = B\n"
    for control in controls:
        again = compile_mandate(head + control.text("USD")).controls
        assert control.model_copy(update={"line": 5}) in again


def test_lines_add_up_and_duplicates_merge():
    mandate = compile_mandate(EVERYTHING + "ceiling account 8k usd\n")
    texts = {control.text("USD"): control.line for control in mandate.controls}
    assert texts["ceiling account $8,000"] == 13
    assert texts["allow @all, BTC/USD, CASH, DAY, FOR, SPY"] == 8
    assert texts["hours mon-fri 09:30-16:00\nhours sat-sun 22:00-24:00"] == 31
    assert mandate.members(("@all", "BTCUSD")) == {"AAPL", "MSFT", "NVDA", "BRK.B", "BTC/USD"}
    assert mandate.name == 'Growth "A" # account'
    assert mandate == Mandate.model_validate_json(mandate.model_dump_json())


def test_hours_wrap_around_the_week():
    hours = compile_mandate(BASE + "hours sun 23:58-00:02").controls[-1]
    assert hours.open_minutes() == {10078, 10079, 0, 1}


def test_the_digest_is_a_stored_format():
    assert compile_mandate(EVERYTHING).digest == (
        "54ff1cb073a7c9935a768a97032627ccf0b0a993d228d19df2908591d8a03d97"
    )


def test_shuffled_lines_on_several_threads_have_one_digest():
    lines, rng = EVERYTHING.splitlines(), random.Random(1)
    texts = ["\n".join(rng.sample(lines, len(lines))) for _ in range(12)]
    with ThreadPoolExecutor(4) as pool:
        digests = {mandate.digest for mandate in pool.map(compile_mandate, texts)}
    assert digests == {compile_mandate(EVERYTHING).digest}


def test_the_grammar_reads_a_whole_file():
    tree = Lark(grammar(), parser="lalr").parse(EVERYTHING + LATER)
    assert len(tree.children) == len((EVERYTHING + LATER).splitlines())


def word_processed(text):
    return re.sub(r'"(.*)"', r"“\1”", text).replace(" ", "\xa0").replace("-", "–")


def hurried(text):
    rows = (row if '"' in row else row.swapcase().replace(", ", ",") for row in text.splitlines())
    return "\n".join(" " + re.sub(r"(\d),(\d)", r"\1\2", row).replace(" ", " \t") for row in rows)


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_samples_are_clean_however_they_are_saved(path):
    text = path.read_text("utf-8")
    # Some let exits go at the market, though they bound a limit price.
    assert {found.help for found in check_mandate(text)} <= {"add `deny market orders`"}
    assert format_mandate(text) == text
    windows = text.replace("\n", "\r\n")
    saved = [windows.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")]
    saved += [word_processed(text).encode("cp1252"), hurried(text).encode()]
    digests = {compile_mandate(decode(data)).digest for data in saved}
    assert digests == {compile_mandate(text).digest}


def test_arbitrary_text_gives_diagnostics_or_a_mandate_that_formats():
    rng, lines = random.Random(2), (EVERYTHING + LATER).splitlines()[2:]
    pieces = [
        *" ".join(lines).split(),
        *"\"'\\#,.-/@$%=:0 9\t\0\x1b\u202e\ud800٣K“”€",
        "9" * 5000,
        "",
    ]
    compiled = 0
    for _ in range(2500):
        line = rng.choice(lines)
        for _ in range(rng.randint(1, 2)):
            cut = rng.randint(0, len(line))
            line = line[:cut] + rng.choice(pieces) + line[cut + rng.choice((0, 1, 4)) :]
        text = f"ceiling account $1\ngroup @tech = AAPL, MSFT, NVDA\n{line}"
        found = check_mandate(text)
        assert all(str(d).replace("\n", "").replace("\t", "").isprintable() for d in found)
        if all(d.severity == "warning" for d in found):
            compiled += 1
            tidy = format_mandate(text)
            assert format_mandate(tidy) == tidy
            before, after = compile_mandate(text), compile_mandate(tidy)
            assert before.digest == after.digest
            assert diff_mandates(before, after).changes == ()
    assert compiled > 50
