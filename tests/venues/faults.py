"""What can be wrong with a broker's reply. Each fault takes the true answer and gives another."""

from copy import deepcopy

from tests.venues.broker import Refusal


def lists_changed(change):
    def walk(value):
        if isinstance(value, dict):
            return {key: walk(each) for key, each in value.items()}
        # Hyperliquid pairs its markets with their prices by their places in two lists.
        if isinstance(value, list) and not (value and "universe" in value[0]):
            return change([walk(each) for each in value])
        return value

    return walk


def refusing(status, body):
    def refuse(_):
        raise Refusal(status, body, {"Retry-After": 1})

    return refuse


FAULTS = {
    "no body": lambda _: "",
    "null": lambda _: None,
    "an empty object": lambda _: {},
    "an empty list": lambda _: [],
    "a web page": lambda _: "<html>Welcome</html>",
    "lists emptied": lists_changed(lambda rows: []),
    "lists null": lists_changed(lambda rows: None),
    "out of order": lists_changed(lambda rows: rows[::-1]),
    "rows twice": lists_changed(lambda rows: rows * 2),
    "429": refusing(429, "Too Many Requests"),
    "500": refusing(500, {"code": -1100, "retCode": 10001, "message": "internal error"}),
    "503": refusing(503, "<html>Service Unavailable</html>"),
}
# After these a reply is still well formed, and tells less than the truth.
SHORT = ("an empty list", "lists emptied")


def field_faults(answer, path=()):
    """Each field of a reply, and of the first row of each list in it, left out and made null."""
    keys = answer if isinstance(answer, dict) else range(min(len(answer), 1))
    for key in keys:
        if isinstance(answer, dict):
            yield f"no {(*path, key)}", edited((*path, key), lambda row, key: row.pop(key))
            yield f"null {(*path, key)}", edited((*path, key), lambda r, key: r.update({key: None}))
        if isinstance(answer[key], dict | list):
            yield from field_faults(answer[key], (*path, key))


def edited(path, edit):
    def fault(answer):
        answer = row = deepcopy(answer)
        try:
            for key in path[:-1]:
                row = row[key]
            edit(row, path[-1])
        except LookupError:
            # Another reply of the same endpoint, such as an empty page.
            pass
        return answer

    return fault
