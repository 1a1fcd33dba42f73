"""What goes wrong, with the status and the code that Alpaca gives the like."""

from authority.core.reads.decision import Decision
from mandate.numbers import plain

_CODES = {401: 40110000, 403: 40310000, 404: 40410000, 422: 40010001}


class Fault(Exception):
    def __init__(self, status: int, message: str, **more: object) -> None:
        super().__init__(message)
        self.status = status
        self.body = {"code": _CODES.get(status, status * 100_000), "message": message, **more}


def uncovered(what: str, fix: str, status: int = 422) -> Fault:
    return Fault(status, f"{what} is not supported: authority broker has not covered it. {fix}")


def refusal(decision: Decision) -> Fault:
    """Most bots print only the message, so that has the rules and the fit too."""
    fit = None if decision.fit is None else plain(decision.fit)
    reasons = " ".join(f"{found.rule}: {found.message}" for found in decision.violations)
    message = f"refused: {reasons}" + (f" fit: {fit}" if fit else "")
    return Fault(403, message, rules=decision.rules, fit=fit)
