import re

import pytest

from mandate import check_mandate, compile_mandate
from tests.mandate.texts import BASE

HEAD = BASE + "group @tech = A\n"
# An attempt, and after two spaces the line that it is offered.
ATTEMPTS = """\
max loss 3% a day                             ceiling loss 3% per day
no more than 5 trades per day                 ceiling orders 5 per day
stop trading after losing $500                ceiling loss $500 per day
flat by 15:55                                 require flat mon-fri 15:55-24:00 then close
max daily loss $500                           ceiling loss $500 per day
max daily loss 500                            ceiling loss $500 per day
daily loss limit: $1,000                      ceiling loss $1,000 per day
Never lose more than 2% of the account in a day.  ceiling loss 2% per day
max drawdown 10%                              ceiling drawdown 10%
trailing drawdown $2,500                      ceiling drawdown $2,500
max position size 10%                         ceiling position 10% of equity
max 10% per position                          ceiling position 10% of equity
at most $500 per trade                        ceiling order $500
risk 1% per trade                             ceiling risk 1% of equity for each instrument
max risk 2% per trade                         ceiling risk 2% of equity for each instrument
max loss $100 per trade                       ceiling loss $100 per position
max 5 open positions                          ceiling instruments 5
max 3 losing trades in a row                  ceiling losses 3 in a row
stop after 3 consecutive losses               ceiling losses 2 in a row
pause for 1 hour after 3 losses in a row      ceiling losses 2 in a row then pause 1h
keep $1,000 in cash                           floor cash $1,000
keep at least 5% cash                         floor cash 5% of equity
min order $10                                 floor order $10
stop if equity falls below $90,000            floor equity $90,000
no shorting                                   deny short
long only                                     deny short
no leverage                                   ceiling account 100% of equity
max leverage 3x                               ceiling account 300% of equity
max leverage 3                                ceiling account 300% of equity
limit sector exposure to 25%                  ceiling exposure 25% of equity for each sector
cut exposure to 50% if drawdown above 10%      ceiling account 50% of equity when drawdown above 10%
ceiling long 120% of equity                   ceiling long exposure 120% of equity
no single stock above 10% of the portfolio    ceiling position 10% of equity
orders above $5000 need approval              require approval above $5,000
no market orders                              deny market orders
no overnight positions                        require flat mon-fri 15:50-16:00 then close
close everything at 3:55pm                    require flat mon-fri 15:55-24:00 then close
no trading on weekends                        hours mon-fri 00:00-24:00
no trading on 2026-12-25                      closed 2026-12-25
only trade between 9:30 and 16:00             hours mon-fri 09:30-16:00
trade only 9:30am to 4pm                      hours mon-fri 09:30-16:00
no trading between 12:00 and 13:00            hours mon-sun 13:00-12:00
cooldown 30m                                  require wait 30m after exit
wait 30 minutes after a loss                  require wait 30m after loss
wait 5 minutes between trades                 require wait 5m after entry
close positions after 48 hours                ceiling position age 2d then close
cancel orders after 10 minutes                ceiling order age 10m
max 20% in any one sector                     ceiling exposure 20% of equity for each sector
max 40% in @tech                              ceiling exposure 40% of equity for @tech
no more than $5,000 in NVDA                   ceiling exposure $5,000 for NVDA
only trade AAPL, MSFT and NVDA                allow AAPL, MSFT, NVDA
never buy GME                                 deny GME
don't trade GME or AMC                        deny GME, AMC
always use a stop loss                        require stop within 5%
stop loss 5%                                  require stop within 5%
ask me before any order over $5,000           require approval above $5,000
take profit at $1,500 a day                   ceiling profit $1,500 per day
warn me if drawdown exceeds 5%                ceiling drawdown 5% then warn
liquidate if down 5% today                    ceiling loss 5% per day then close
max 10 orders per minute                      ceiling orders 10 per rolling 1m
max 100 shares per order                      ceiling order 100 units
risk reward at least 1:2                      require reward 2 times risk
day resets at 5pm                             day starts 17:00
max_daily_loss = 500                          ceiling loss $500 per day
max exposure $10,000                          ceiling account $10,000
max short exposure 30%                        ceiling short exposure 30% of equity
two owners must sign                          require 2 owners
ceiling loss 3% daily                         ceiling loss 3% per day
ceiling loss 3% a day then liquidate          ceiling loss 3% per day then close
ceiling loss 3%                               ceiling loss 3% per day
ceiling loss 3% of equity per day             ceiling loss 3% per day
ceiling daily loss $500                       ceiling loss $500 per day
max 20% in any one sector                     ceiling exposure 20% of equity for each sector
max 40% in @tech                              ceiling exposure 40% of equity for @tech
Don't lose more than 10% overall              ceiling drawdown 10%
never go below $50,000                        floor equity $50,000
30 minute cooldown after each loss            require wait 30m after loss
ceiling exposure $9 for positions over $5     ceiling exposure $9 for positions above $5
stop after 2 stop outs in 6 hours             ceiling stops 1 per rolling 6h
exit all positions by 4pm on friday           require flat fri 16:00-24:00 then close
"""


@pytest.mark.parametrize("row", ATTEMPTS.splitlines(), ids=lambda row: row.partition("  ")[0])
def test_an_attempt_is_offered_the_line_that_was_meant(row):
    attempt, meant = re.split("  +", row)
    (found,) = check_mandate(HEAD + attempt)
    assert found.severity == "error"
    assert found.help.endswith(f"did you mean `{meant}`?")
    assert compile_mandate(HEAD + meant).digest != compile_mandate(HEAD).digest


def test_the_offer_is_in_the_mandates_currency():
    (found,) = check_mandate("max daily loss 500\ncurrency EUR\nceiling account €9")
    assert found.help == "did you mean `ceiling loss €500 per day`?"


@pytest.mark.parametrize(
    "attempt",
    ["no options", "max loss $5 unless vix is 30", "be careful", "never hold less than 1 BTC"],
)
def test_nothing_is_offered_that_drops_a_part_or_denies_a_word(attempt):
    (found,) = check_mandate(HEAD + attempt)
    assert "did you mean" not in found.help
