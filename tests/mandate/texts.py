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
