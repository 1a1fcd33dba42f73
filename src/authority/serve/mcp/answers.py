"""Words a decision so that a model knows what happened, and what to do next."""

from collections.abc import Iterator

from authority.core.format.events import Violation
from authority.core.format.values import EXIT_SUFFIX
from authority.core.reads.decision import Decision
from authority.research.handoffs import finding_blocks
from authority.serve.mcp.tool import Reply
from mandate.numbers import plain

# What a program acts on. The schema leaves the other fields open, to keep the tool list short.
DECISION = {"outcome": {"enum": ["accepted", "refused", "held"]}}
ORDER_DECISION = DECISION | {"rules": {"type": "array"}, "fit": {"type": ["string", "null"]}}

_REPLAYED = "You made this call before, and nothing happened again. This is the first answer:"
_DUPLICATE = (
    "That id belongs to an earlier call with other terms, which stands as it was answered. Choose a"
    " new id only if you mean this in addition to it."
)


def answer(
    decision: Decision, *, accepted: str, refused: str, held: str = "", dry_run: bool = False
) -> Reply:
    """Each keyword is what to say of that outcome. A dry run that finds faults has not failed."""
    said = {"accepted": accepted, "refused": refused, "held": held}[decision.outcome]
    if decision.rules == ["duplicate"] and not dry_run:
        said = f"This call did nothing. {_DUPLICATE}"
    lines = [_REPLAYED] if decision.replayed else []
    said += f" The quantity is {plain(decision.quantity)}." if decision.quantity else ""
    lines += [f"{decision.outcome}: {said}".rstrip(), *_violations(decision.violations)]
    fit = None if decision.fit is None else plain(decision.fit)
    if decision.fit:
        lines.append(f"fit: {fit}. That is the largest quantity that would have passed.")
    elif fit:
        lines.append("fit: 0. No smaller quantity would have passed.")
    fields = {
        "outcome": decision.outcome,
        "rules": decision.rules,
        "fit": fit,
        "id": decision.id,
        "entry": decision.entry,
        "replayed": decision.replayed,
    }
    failed = decision.outcome == "refused" and not dry_run
    return Reply("\n".join(lines), failed, fields, is_refusal=failed)


def _violations(violations: tuple[Violation, ...]) -> Iterator[str]:
    for violation in violations:
        # A finding repeats words of the worker and of its sources, and an exit's id may be one that
        # a worker chose.
        if violation.place or EXIT_SUFFIX in violation.message:
            yield from map(str, finding_blocks([violation]))
        elif violation.control:
            where = f"line {violation.line}, `{violation.control}`"
            yield f"- {violation.rule} ({where}): {violation.message}"
        else:
            yield f"- {violation.rule}: {violation.message}"
