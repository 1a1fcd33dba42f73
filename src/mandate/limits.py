"""How large a mandate may be. Below these, the cost of every tool grows with the text."""

MAX_TEXT_BYTES = 256 * 1024
MAX_LINES = 5_000
# Symbols over all lists, with each group written out wherever it is used.
MAX_LISTED_SYMBOLS = 250_000
MAX_GROUP_NAME_LENGTH = 64
MAX_COUNT = 10**9
MAX_SECONDS = 100 * 366 * 86400
MAX_OWNERS = 16
MAX_DIAGNOSTICS = 200
