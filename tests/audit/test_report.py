import hashlib
import random
import re
from base64 import b64encode
from html.parser import HTMLParser
from pathlib import Path

from authority.audit.report.series import MAX_POINTS, Series
from tests.audit.forgery import admitted_by_other_zones, saved, sealed

HOSTILE = '</td><script>alert(1)</script><img src="x">{{ 7*7 }}\u202e'


class Page(HTMLParser):
    def __init__(self, path="report.html"):
        super().__init__()
        self.source = Path(path).read_text()
        self.tags, self.attributes, self.words = set(), set(), []
        self.feed(self.source)
        self.text = " ".join(" ".join(self.words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.words.append(data)

    def path(self, name):
        return re.search(f'<path class="{name}" d="([^"]*)"', self.source)[1]


def test_the_report_has_every_part(run, story, log):
    assert run(f"report {log} --checkpoint {story}/checkpoint.json").status == 0
    page = Page()
    for words in (
        "Verified: 40 entries",
        "covers 25 of the 40",
        "$8,329 highest exposure",
        "Version 2 looser signed by owner, owner2",
        "- ceiling account $8,000 + ceiling account $15,000",
        "Größer, für März.",
        "ceiling.account 1 1",
        "venue venue book book",
        "agent amend for version 2: The worker is sure.",
        "Raise the ceiling to $15,000. ceiling account $15,000 adopted",
        "statement.differs",
        "worker 1 0 / 0 / 1 1 / 0 / 0 1 / 0 / 0",
    ):
        assert words in page.text
    # Up with version 2, down with the temporary version 3, and up again where that ends.
    assert page.path("ceiling").count("V") == 3
    assert page.source.count("<circle") == 1


def test_the_page_loads_and_runs_nothing_and_text_stays_text(run, make_desk, tmp_path):
    desk = make_desk('mandate "<i>x</i>"\nceiling account $8,000 # <script>')
    desk.worker.propose(HOSTILE, control=HOSTILE)
    desk.worker.halt(reason=HOSTILE)
    desk.owner.amend("ceiling account $1 # <img>", reason=HOSTILE)
    desk.venue.report_fill("<img>", symbol="A", side="buy", quantity=1, price=1)
    desk.venue.report_fill("<img>", symbol="A", side="buy", quantity=2, price=1)
    assert run(f"report {desk.export(tmp_path / 'log')}").status == 0
    page = Page()
    assert not page.tags & {"script", "img", "i", "link", "a"}
    assert not page.attributes & {"src", "href", "style"}
    assert page.text.count(HOSTILE.replace("\u202e", "\\u202e")) == 5
    style = re.search("<style>(.*)</style>", page.source, re.DOTALL)[1]
    digest = b64encode(hashlib.sha256(style.encode()).digest()).decode()
    assert f"default-src 'none'; style-src 'sha256-{digest}'" in page.source


def test_a_new_account_with_no_ceiling_in_money_yet(run, make_desk, tmp_path):
    desk = make_desk("ceiling account 50% of equity")
    assert run(f"report {desk.export(tmp_path / 'log')}").status == 0
    assert "Verified: 1 entry" in Page().text and Page().path("ceiling") == ""
    desk.venue.report_statement(1000)
    desk.venue.report_transfer(1000)
    run(f"report {desk.export(tmp_path / 'log')}")
    assert "exposure $0 of $1,000" in Page().text and Page().path("ceiling").count("V") == 1


def test_a_log_that_does_not_verify_gets_a_page_that_says_so(run, make_desk, tmp_path):
    desk, entries = admitted_by_other_zones(make_desk)
    for change, words in [({}, "decisions differ"), ({"fit": "1"}, "Not verified: entry 2")]:
        entries[1] |= change
        assert run(f"report {saved(tmp_path, sealed(entries, desk.gate_key))}").status == 1
        assert words in Page().text and "Verified" not in Page().text


def test_lists_keep_the_latest_and_count_all(run, desk, tmp_path):
    for number in range(100):
        desk.worker.propose(f"Number {number}. " + "x" * 3000)
        desk.worker.halt(reason="y" * 3000)
    run(f"report {desk.export(tmp_path / 'log')}")
    page = Page()
    assert page.text.count("The latest 30 of 100.") == 2 and "Number 99." in page.text
    assert len(page.source) < 60_000


def test_a_report_replaces_no_other_file(run, log, tmp_path):
    (tmp_path / "log").write_bytes(log.read_bytes())
    assert run("report log log").status == 2
    assert (tmp_path / "log").read_bytes() == log.read_bytes()


def test_a_long_series_is_bounded_and_keeps_its_peaks():
    series, chance, at = Series(), random.Random(0), 0
    for number in range(20_000):
        at += chance.randrange(10**7)
        odd = number == 12_345
        series.add(at, 9e6 if odd else chance.random(), 5 if odd else 10, 77 * odd)
    assert MAX_POINTS // 2 <= len(series.points) <= MAX_POINTS
    (peak,) = (point for point in series.points if point.exposure.high > 1)
    assert (peak.exposure.high, peak.ceiling.low, peak.refused) == (9e6, 5, 77)
