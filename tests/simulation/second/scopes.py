"""Which instruments a line concerns. Membership is True, False, or None for an unknown fact."""

from tests.simulation.second.book import coin


def fact(model, symbol, name):
    if name == "price":
        return model.book.mark(symbol)
    return next((row[3] for row in reversed(model.facts) if row[1:3] == (symbol, name)), None)


def passes(model, symbol, test):
    if (value := fact(model, symbol, test.fact)) is None:
        return None
    if test.words:
        return (value.lower() in test.words) == (test.comparison == "is")
    return value > test.value if test.comparison == "above" else value < test.value


def member(model, names, symbol, any_pair=False):
    listed = model.mandate.members(names)
    if symbol in listed or (any_pair and coin(symbol) in map(coin, listed)):
        return True
    groups = [[passes(model, symbol, t) for t in tests] for tests in model.mandate.tests(names)]
    if any(all(answers) for answers in groups):
        return True
    return None if any(False not in answers for answers in groups) else False


def covers(model, line, symbol, surely=False):
    """An unknown fact puts a symbol under the line, but not `surely`."""
    if not (scope := getattr(line, "scope", None)):
        return True
    is_floor = getattr(line, "direction", None) == "floor"
    found = member(model, scope.names, symbol, any_pair=scope.mode == "for" and not is_floor)
    return not surely if found is None else found == (scope.mode == "for")


def part(model, line, symbol):
    """Symbols with the same part are measured together. None if its fact is unknown."""
    if line.window == "position" or line.measure in ("position age", "order age"):
        return symbol
    if line.each == "instrument" or line.measure == "position":
        return coin(symbol) if line.direction == "ceiling" else symbol
    if not line.each:
        return ""
    word = fact(model, symbol, line.each)
    return word and word.lower()


def together(model, line, name, symbols, surely=False):
    return [s for s in symbols if covers(model, line, s, surely) and part(model, line, s) == name]


def facts_used(model):
    used = {test.fact for group in model.mandate.groups for tests in group.where for test in tests}
    used |= {getattr(line, "each", None) for line in model.lines}
    used |= {"volatility"} if model.says("ceiling.volatility") else set()
    return used - {"price", "instrument", None}
