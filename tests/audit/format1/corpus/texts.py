"""Mandate texts for `generate.py`, many with words that later editions make keywords."""

from random import Random

from tests.mandate.texts import EVERYTHING, SAMPLES
from tests.simulation.world import World

BASE = "ceiling account $8,000\n"
KEYWORDS = """
    then when each positions where all any net long short buy sell risk open entries profit stops
    losses age since from daily close up to in a row including exits warn hold pause halt closed
    flat wait after before reward times agent facts and is above below sector volatility lapse
    starts for except per day cash equity units order data guardian overnight tech
"""
WORDS = KEYWORDS.split()
PLACES = [
    "allow {0}",
    "allow SPY, {0}",
    "deny {0}",
    "deny {0}, {1}",
    'deny "{0}"',
    "group @g = {0}\nallow @g",
    "group @g = {0}, {1}\ndeny @g",
    "group @{0} = SPY\nallow @{0}",
    "instrument {0} step 1 alias {1}",
    "ceiling position $5,000 for {0}",
    "ceiling position $5,000 for {0} {1}",
    "ceiling position 5 units except {1}, {0}",
    "ceiling orders 5 per rolling 5m for {0}",
    "ceiling orders 5 per rolling 5m {0}",
    "ceiling order 500 {0}",
    "currency USD, {0}\nceiling order 500 {0}",
    "currency USD, {0}\nceiling order {0} 500",
    "currency USD, {0}\nceiling order $500 {0}",
    "currency USD, {0}\nceiling position 500 {0} for {1}",
    "allow {0}/USD, {0}.X, {0}-B",
]
# Later editions give most of these a meaning, or make them errors.
LATER = """\
ceiling long exposure 120% of equity
ceiling short exposure $3,000 for NVDA
ceiling net exposure 20% of equity
ceiling exposure 20% of equity
ceiling account 5 units
ceiling exposure 5 units for NVDA
ceiling buy turnover $750 per day for NVDA
ceiling risk 2% of equity for each instrument
ceiling risk 10% of equity
ceiling open orders 200
ceiling replacements 10 per rolling 1m
ceiling entries 1 per position
floor cash -10% of equity
floor cash -$500
floor cash $-500
floor cash $0
floor position 9.5 units for ETH/USD
floor exposure 50% of equity for SPY
floor order $10
ceiling loss 3% per day
ceiling loss 3% of equity per day
ceiling loss $300
ceiling loss 5% since 2027-01-04
ceiling loss $100 per day for each instrument
ceiling loss $100 per day for NVDA
ceiling loss $100 per rolling 1h
ceiling loss 5% per position
ceiling drawdown 5% per position
ceiling profit 20% per position
ceiling drawdown $2,000
ceiling drawdown 10% per day
ceiling drawdown 10% from daily close
ceiling drawdown $2,000 up to $50,100
ceiling drawdown 10% per rolling 12h
floor equity $90,000
ceiling profit $1,500 per day
ceiling cash 20% of equity then warn
ceiling stops 3 per rolling 6h
ceiling losses 4 in a row
ceiling position age 48h
ceiling order age 10m
ceiling exposure 40% of equity for each sector
ceiling exposure 40% of equity for positions above 5% of equity
ceiling order $500 when drawdown above 10%
ceiling order $500 for NVDA
ceiling orders 5 per day including exits
ceiling instruments 5 for NVDA, SPY
ceiling turnover $500 per day then hold
ceiling loss $500 per day then pause 4h
ceiling loss $500 per day then halt
ceiling loss $500 per day then close
day starts 17:00
hours mon-fri 09:30-16:00 for NVDA
closed 2026-12-25, 2027-01-01
closed 2026-11-27 13:00-24:00 for NVDA
require flat mon-fri 15:50-16:00 then close
require wait 30m after exit
require wait 30m before reversing
require reward 2 times risk
require agent newer than 60s
approvals lapse after 4h
require 1 owner to tighten
agent may halt
agent may not halt
guardian may observe book
data may observe book
group @liquid = where cap above $2bn and kind is stock, etf
require facts newer than 7d
ceiling volatility $200 for each instrument
ceiling position $5,000 for all
ceiling position $5,000 for each
ceiling position $5,000 for any
ceiling position $5,000 except all
ceiling position $5,000 for tech
ceiling position $5,000 for 2026-12-25
deny all
deny 2026-12-25
deny overnight
deny THEN, WHEN, EACH, POSITIONS, WHERE
ceiling position $5,000 for THEN, WHEN, EACH, POSITIONS, WHERE
ceiling position $5,000 for POSITIONS
group @g = WHERE
require limit within 2%""".splitlines()


def texts():
    random = Random(1)
    found = [EVERYTHING, *(path.read_text() for path in SAMPLES)]
    found += [World(seed).text for seed in range(300)]
    found += [BASE + line for line in LATER + [line.upper() for line in LATER]]
    for word in WORDS:
        for place in PLACES:
            for spelt in (word, word.upper()):
                found.append(BASE + place.format(spelt, random.choice(WORDS).upper()))
        found += [f"currency {word}\nceiling account {a}" for a in (f"9 {word}", f"{word} 9")]
    lines = [line for line in EVERYTHING.splitlines() + LATER if "@" not in line]
    for _ in range(1500):
        words, other = random.choice(lines).split(), random.choice(lines).split()
        at = random.randrange(len(words) + 1)
        added = random.choice([[], [random.choice(WORDS)], other[-1:], other[-2:]])
        words[at : at + random.randrange(2)] = added
        found.append(BASE + " ".join(words))
    return list(dict.fromkeys(found))
