import pytest

from authority import InputError
from authority.client.facts import read_facts

FACTS = {
    "NVDA": {"sector": "tech", "market_cap": "2500000000", "volatility": "0.035"},
    "BRK/B": {"sector": "financials", "market_cap": "900000000000"},
}
CLEAN = "symbol,sector,market_cap,volatility\nNVDA,tech,2500000000,0.035\nBRK.B,financials,9e11,\n"


def read(tmp_path, content):
    path = tmp_path / "facts.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_facts(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace("0.035", "0,035"),
        "Screen of Monday\n\nTicker, Sector, Market Cap, Volatility, Price\n"
        "nvda, tech, $2.5bn, 3.5%, 120\n"
        'brk-b, financials, "900,000,000,000", n/a, 480\nTotal,,,,\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == read(tmp_path, CLEAN)
    assert list(read(tmp_path, content).values()) == list(FACTS.values())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,sector\nNVDA,tech\n", "no row names the columns"),
        ("symbol,cap,cap\nNVDA,1,2\n", "needs a name of its own"),
        ("symbol,cap\nNVDA,1\nnvda,2\n", "line 3: NVDA is there twice"),
        ("symbol,cap\nNVDA,2,500\n", "line 2: more cells than columns"),
        ("symbol;cap\nNVDA;2,500\n", "could mean two things"),
        ("symbol,cap\n", "has no facts"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)
