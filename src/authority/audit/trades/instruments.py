"""What a row trades, under one name: a share, a pair or an option."""

import re
from decimal import Decimal
from unicodedata import normalize

from authority.audit.trades.findings import Findings
from authority.audit.trades.rows import Row, RowError
from authority.audit.trades.vocabulary import WORDS, currency_of
from authority.sheets.dates import calendar_day
from mandate.symbols import MAX_LENGTH, canonical, quote_currency

_JOINED = re.compile(rf"(?=.{{6}})([A-Z0-9]{{2,}}?)({'|'.join(WORDS['quotes'])})").fullmatch
# Kraken marks a coin with X and a currency with Z.
_MARKED = re.compile(r"X([A-Z]{3})[XZ](USD|EUR|GBP|JPY|CAD|AUD|CHF|XBT|ETH)").fullmatch
_INVERSE = re.compile(
    r"XBTUSD|[A-Z]+USD_(?:PERP|\d{6})|[A-Z]+-USD-(?:SWAP|\d{6})|[PF]I_\w+"
    r"|(?:BTC|ETH)-(?:PERPETUAL|\d\d?[A-Z]{3}\d\d)|(\w+)/\w+:\1(?:-.*)?"
).fullmatch
INVERSE = "an inverse contract is not worth quantity times price: remove its trades"
_PACKED = re.compile(r"(?:O:|[-.+])?([A-Z][A-Z0-9.]{0,5}?)[ _]*(\d{6})([CP])(\d[\d.]*)").fullmatch
_EXPIRY = re.compile(
    r"\b(?:\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{2,4}|\d\d?[ -]?[A-Z]{3}[ -]?\d{2,4}"
    r"|[A-Z]{3} \d\d?,? '?\d{2,4})\b"
)
_RIGHT = re.compile(r"(?<![A-Z])(CALL|PUT|C|P)(?![A-Z])")
_STRIKE = re.compile(r"(?<![A-Z\d.])\d{1,5}(?:,\d{3})?(?:[.,]\d{1,4})?")
_SAYS_OPTION = re.compile(r"(?:(?:EQUITY|STOCK|INDEX|AND) )*OPTIONS?|OPT|OPTN|CALL|PUT").fullmatch


def symbol_of(row: Row, findings: Findings) -> str:
    cell = row.cells["symbol"]
    text = " ".join(cell.text[:200].upper().split()).partition(" - ")[0]
    if option := _option(text, row):
        return option
    if text in ("", "N/A", "NULL", "NONE", "-", "--"):
        raise RowError("no symbol: write one such as NVDA, BRK.B or BTC/USD", cell)
    if text in WORDS["exchanges"] and cell.column.lower() == "market":
        raise RowError('this is an exchange: name the symbols with --columns "symbol=NAME"', cell)
    if _INVERSE(text) and (text != "XBTUSD" or cell.column.lower() != "pair"):
        raise RowError(INVERSE, cell)
    if row.layout.get("lots") and currency_of(text[:3]) and currency_of(text[3:6]):
        return f"{text[:3]}/{text[3:6]}"
    if text.startswith("KRW-"):  # Korean exchanges put the currency first.
        text = f"{text[4:]}/KRW"
    if pair := _MARKED(text) or _JOINED(text):
        return "/".join("BTC" if part == "XBT" else part for part in pair.groups())
    try:
        symbol = canonical(text.removeprefix("/"))
    except ValueError:
        symbol = ""
    quote = quote_currency(symbol)
    if " " in text and text.isprintable() and (not symbol or (quote and not currency_of(quote))):
        findings.note("names such as 'ABC CORP' were read as symbols such as ABCCORP", row.number)
        symbol = re.sub(r"[^A-Z0-9]", "", normalize("NFKD", text))[:MAX_LENGTH]
    if not symbol:
        raise RowError(
            f"not a symbol: use up to {MAX_LENGTH} ASCII letters and digits, with / - . _ or a"
            " space between parts, as in NVDA, BRK.B or BTC/USD",
            cell,
        )
    return symbol


def _option(text: str, row: Row) -> str | None:
    """The OCC symbol of a contract that the symbol, its own columns or the description names."""
    if packed := _PACKED(text):
        root, day, right, strike = packed.groups()
        if len(strike) >= (6 if root.startswith("NDX") else 5) and strike.isdigit():
            return root.replace(".", "") + day + right + strike.zfill(8)
        text = f"{root} 20{day[:2]}-{day[2:4]}-{day[4:]} {right} {strike}"
    text = re.sub(r"^([A-Z]+)(\d\d?[A-Z]{3}\d\d)([CP])(\d+\.\d+)$", r"\1 \2 \3 \4", text)
    if " " in text and (name := _spelt(text, "")):
        return name
    if not re.fullmatch(r"[A-Z.]{0,6}", text):
        return None
    about = [cell.text[:200].upper() for cell in row.all("about")]
    parts = " ".join(row.text(name)[:40] for name in ("expiry", "right", "strike")).upper()
    parts = re.sub(r"^(20\d\d)(\d\d)(\d\d)\b", r"\1-\2-\3", parts)
    for each in (parts, *(each for each in about if re.search(r"\b(CALL|PUT)\b|\d [CP]$", each))):
        if name := _spelt(each, text):
            return name
    if row.text("strike").strip("0.-") or any(
        map(_SAYS_OPTION, (*about, row.text("right").upper()))
    ):
        cause = "an option without its expiry, strike, and call or put: write ABC260417C00210000"
        raise RowError(cause, row.cells["symbol"])
    return None


def _spelt(text: str, root: str) -> str | None:
    expiry = _EXPIRY.search(text)
    if not expiry:
        return None
    before, after = text[: expiry.start()], text[expiry.end() :]
    day = calendar_day(expiry[0], day_first=not expiry[0][:4].isdigit() and "/" not in expiry[0])
    root = root or next((word for word in before.split() if word not in ("CALL", "PUT")), "")
    right = _RIGHT.search(after) or re.search("(CALL|PUT)", before)
    strike = _STRIKE.search(after) or _STRIKE.search(before)
    if not (day and right and strike and re.fullmatch(r"[A-Z][A-Z0-9.]{0,5}", root)):
        return None
    thousandths = Decimal(re.sub(r",(?=\d{3})", "", strike[0]).replace(",", ".")) * 1000
    return f"{root.replace('.', '')}{day:%y%m%d}{right[1][0]}{int(thousandths):08d}"
