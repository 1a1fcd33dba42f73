"""Puts together the lines that declare things, and reports those that contradict each other."""

from collections.abc import Hashable
from graphlib import CycleError, TopologicalSorter
from typing import Any

from mandate.compiled import FactTest, Grant, Group, Instrument
from mandate.controls import Closed, Names
from mandate.limits import MAX_LISTED_SYMBOLS
from mandate.report import Mistake, Report, quoted, suggestion, tokens
from mandate.statements import GroupList, Guidance, Setting, Statement

_SETTINGS = {
    "currencies": "currency",
    "tighten_quorum": "owners who may tighten",
    "day_start_minute": "start of the day",
    "approval_seconds": "time that approvals last",
}


class _Agreed:
    """The value of each key, which later lines may repeat but not change."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._lines: dict[Hashable, int] = {}
        self.values: dict[Any, Any] = {}

    def state(self, statement: Statement, key: Hashable, value: object, about: str) -> None:
        first = self._lines.setdefault(key, statement.line.number)
        if self.values.setdefault(key, value) != value:
            message = f"this contradicts line {first} about {about}"
            help = "keep one of the two: no line overrides another"
            self._report.add(statement.line, Mistake(statement.node, message, help))


def settings(statements: list[Statement], report: Report) -> dict[str, Any]:
    agreed = _Agreed(report)
    for statement in statements:
        if isinstance(setting := statement.meaning, Setting):
            about = f"the {_SETTINGS.get(setting.field, setting.field)}"
            agreed.state(statement, setting.field, setting.value, about)
    return agreed.values


def guidance(statements: list[Statement]) -> tuple[str, ...]:
    meanings = (statement.meaning for statement in statements)
    return tuple(sorted({item.text for item in meanings if isinstance(item, Guidance)}))


def grants(statements: list[Statement], report: Report) -> tuple[Grant, ...]:
    agreed = _Agreed(report)
    found: dict[tuple[str, str, str], Grant] = {}
    for statement in statements:
        if isinstance(grant := statement.meaning, Grant):
            key = grant.role, grant.verb, grant.subject
            agreed.state(statement, key, grant.allowed, "whether the {} may {} {}".format(*key))
            found.setdefault(key, grant.model_copy(update={"line": statement.line.number}))
    return tuple(found[key] for key in sorted(found))


def instruments(statements: list[Statement], report: Report) -> tuple[Instrument, ...]:
    """Lines about one instrument add up."""
    agreed = _Agreed(report)
    aliases: dict[str, set[str]] = {}
    for statement in statements:
        if isinstance(item := statement.meaning, Instrument):
            aliases.setdefault(item.symbol, set()).update(item.aliases)
            for name in (item.symbol, *item.aliases):
                agreed.state(statement, name, item.symbol, f"which instrument {name} is")
            for field, value in (("step", item.step), ("multiplier", item.multiplier)):
                if value is not None:
                    about = f"the {field} of {item.symbol}"
                    agreed.state(statement, (item.symbol, field), value, about)
    return tuple(
        Instrument(
            symbol=symbol,
            step=agreed.values.get((symbol, "step")),
            multiplier=agreed.values.get((symbol, "multiplier")),
            aliases=tuple(sorted(aliases[symbol])),
        )
        for symbol in sorted(aliases)
    )


def groups(statements: list[Statement], unread: set[str], report: Report) -> tuple[Group, ...]:
    """Every group, written out. `unread` are those whose lines already have an error."""
    agreed = _Agreed(report)
    declared: dict[str, Statement] = {}
    for statement in statements:
        if isinstance(group := statement.meaning, GroupList):
            agreed.state(statement, group.name, group, f"the members of {group.name}")
            declared.setdefault(group.name, statement)
    _report_unknown(statements, declared, unread, report)
    lists: dict[str, Names] = {name: group.names for name, group in agreed.values.items()}
    members: dict[str, set[str]] = {}
    tests: dict[str, set[tuple[FactTest, ...]]] = {}
    listed = 0

    def is_within_limit(statement: Statement, names: list[str] | Names, times: int = 1) -> bool:
        nonlocal listed
        listed += times * sum(
            len(members.get(name, "1")) + sum(map(len, tests.get(name, ()))) for name in names
        )
        if listed > MAX_LISTED_SYMBOLS:
            message = f"the lists hold more than {MAX_LISTED_SYMBOLS:,} symbols in all"
            help = "a group counts in full wherever it is used: use large groups on fewer lines"
            report.add(statement.line, Mistake(statement.node, message, help))
        return listed <= MAX_LISTED_SYMBOLS

    inner = {group: [name for name in names if name in lists] for group, names in lists.items()}
    try:
        order = list(TopologicalSorter(inner).static_order())
    except CycleError as error:
        looped = error.args[1][0]
        help = "list the symbols themselves in one of the groups"
        mistake = Mistake(tokens(declared[looped].node)[1], f"{looped} contains itself", help)
        report.add(declared[looped].line, mistake)
        return ()
    for name in order:
        if not is_within_limit(declared[name], lists[name]):
            return ()
        symbols = {symbol for symbol in lists[name] if not symbol.startswith("@")}
        members[name] = symbols.union(*(members[group] for group in inner[name]))
        tests[name] = {agreed.values[name].tests}.union(*(tests[g] for g in inner[name])) - {()}
    for statement in statements:
        times = 1
        used = [token.lower() for token in tokens(statement.node, "GROUP_NAME")]
        if isinstance(closed := statement.meaning, Closed) and closed.scope:
            used, times = list(closed.scope.names), len(closed.days)
        if not isinstance(statement.meaning, GroupList) and not is_within_limit(
            statement, used, times
        ):
            return ()
    return tuple(_group(name, members[name], tests[name]) for name in sorted(members))


def _group(name: str, symbols: set[str], tests: set[tuple[FactTest, ...]]) -> Group:
    where = tuple(sorted(tests, key=lambda each: [test.model_dump_json() for test in each]))
    return Group(name=name, symbols=tuple(sorted(symbols)), **({"where": where} if where else {}))


def _report_unknown(
    statements: list[Statement], declared: dict[str, Statement], unread: set[str], report: Report
) -> None:
    for statement in statements:
        for token in tokens(statement.node, "GROUP_NAME"):
            name = token.lower()
            if name not in declared and name not in unread and not report.full:
                help = suggestion(name, declared, f"declare it, as in `group {name} = AAPL, MSFT`")
                report.add(statement.line, Mistake(token, f"unknown group {quoted(token)}", help))
