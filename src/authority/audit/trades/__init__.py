"""Read past trades from a broker's export or a spreadsheet. See docs/reference/trade-files.md."""

from authority.audit.trades.model import Skipped, Trade, TradeFile
from authority.audit.trades.reader import read_trades

__all__ = ["Skipped", "Trade", "TradeFile", "read_trades"]
