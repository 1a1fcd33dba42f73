"""Mandates that several test modules use."""

from pathlib import Path

SAMPLES = sorted((Path(__file__).parents[2] / "fixtures" / "mandates").glob("*.mandate"))
BASE = "ceiling account $8,000\nrequire price newer than 60s\n"
EVERYTHING = r"""mandate "Growth \"A\" # account"
currency USD, USDT
timezone America/New_York
group @tech = AAPL, MSFT, NVDA
group @all = @tech, brk-b
instrument BTC/USD step 0.0001 alias BTCUSD, XBT/USD
instrument ESZ6 multiplier 50
allow @all, SPY, BTC/USD
allow FOR, day, cash
deny short
deny "SHORT"
deny market orders
ceiling account $8,000  # the ceiling
ceiling account 300% of equity
ceiling exposure 40% of equity for @tech
ceiling position $3k except SPY
ceiling position 1.125 units for FOR
ceiling order USD 1.1250
ceiling instruments 5
ceiling orders 5 per week for AAPL
ceiling turnover $20,000 per rolling 15 minutes except SPY
ceiling loss $500 per day
ceiling drawdown 10%
floor cash 1.5M USD
require price newer than 60s
require evidence newer than 1h 30m
require limit within 2%
require stop within 2.5 %
require approval above $5,000
require 2 owners
hours monday to friday 9:30-16:00
hours sat, sun 22:00-00:00
expires 2030-01-01
expires 2030-01-01T10:00:00-05:00
worker may observe book
agent may not execute orders
guidance "Prefer liquid names."
guidance "Be patient."
"""
# What edition 2 added, in the layout of `fmt`. Each line compiles after EVERYTHING.
LATER = """\
day starts 17:00
approvals lapse after 4h
group @liquid = where cap above $2,000,000,000 and kind is stock, ETF and rating is not "BB +"
group @either = @liquid, SPY
ceiling long exposure 120% of equity
ceiling short exposure $3,000 for @tech
ceiling net exposure 20% of equity
ceiling account 5 units
ceiling account 30% of equity when drawdown above 10%
ceiling account $900 when loss above $400 per day
ceiling buy turnover $750 per day for @either then hold
ceiling risk 2% of equity for each instrument
ceiling volatility $200 for each sector in @tech
ceiling exposure 40% of equity for positions above 5% of equity except SPY
ceiling open orders 200
ceiling replacements 10 per rolling 1m including exits
ceiling entries 1 per position
floor cash -10% of equity
floor cash -$500
floor position 9.5 units for ETH/USD
floor exposure 50% of equity for @tech
floor order $10
ceiling loss 3% per day then close
ceiling loss 5% since 2027-01-04 then halt
ceiling profit 20% per position
ceiling drawdown $2,000 from daily close up to $50,100
ceiling drawdown 15% per rolling 12h then pause 3h
floor equity $90,000
ceiling cash 20% of equity then warn
ceiling stops 3 per rolling 6h
ceiling losses 4 in a row when equity below $25,000
ceiling position age 48h then close
ceiling order age 10m for AAPL
hours mon-fri 09:30-16:00 for @tech
closed 2026-12-25, 2027-01-01
closed 2026-11-27 13:00-24:00 except SPY
require flat mon-fri 15:50-16:00 then close
require flat from 2027-03-12 for ESZ6
require wait 30m after exit
require wait 5s after same order for AAPL
require wait 1h before reversing
require reward 2 times risk
require agent newer than 60s
require facts newer than 7d
require supported evidence newer than 15m
require 1 owner to tighten
agent may halt
"""
