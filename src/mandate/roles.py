"""Roles, what each may do by default, and what a mandate may change about that."""

from typing import Literal

Role = Literal["owner", "agent", "worker", "venue", "auditor", "guardian", "data"]
Verb = Literal["observe", "propose", "amend", "execute", "report", "veto", "halt"]
Subject = Literal[
    "mandate", "book", "evidence", "tasks", "log", "orders", "amendments", "facts", "entries"
]
Power = tuple[Verb, Subject]

# Every pair of verb and subject that means something.
SUBJECTS: dict[Verb, tuple[Subject, ...]] = {
    "observe": ("mandate", "book", "evidence", "tasks", "log"),
    "propose": ("orders", "amendments", "evidence"),
    "amend": ("mandate",),
    "execute": ("orders", "tasks"),
    "report": ("book", "facts"),
    # To halt, to close positions, and to approve or reject held orders.
    "veto": ("orders",),
    # What `agent may halt` grants.
    "halt": ("entries",),
}
# The roles, verbs and subjects that edition 1 does not have.
LATER_WORDS = frozenset({"guardian", "data", "veto", "halt", "facts", "entries"})


def _powers(**subjects: str) -> frozenset[Power]:
    return frozenset(
        (verb, subject)
        for verb, known in SUBJECTS.items()
        for subject in known
        if subject in subjects.get(verb, "").split()
    )


# A worker also sees the tasks given to it, which takes no power.
DEFAULT_POWERS: dict[Role, frozenset[Power]] = {
    "owner": _powers(
        observe="mandate book evidence tasks log",
        propose="orders amendments",
        amend="mandate",
        execute="orders tasks",
        veto="orders",
        halt="entries",
    ),
    "agent": _powers(
        observe="mandate book evidence tasks",
        propose="orders amendments evidence",
        execute="orders tasks",
    ),
    "worker": _powers(observe="mandate", propose="amendments evidence"),
    "venue": _powers(observe="book", report="book"),
    "auditor": _powers(observe="mandate book evidence tasks log"),
    "guardian": _powers(observe="mandate book evidence tasks log", veto="orders", halt="entries"),
    "data": _powers(report="facts"),
}


def grantable(role: Role, verb: Verb) -> bool:
    """Whether a mandate may give this verb to this role."""
    if role == "agent":
        return verb in ("observe", "propose", "execute", "halt")
    return role == "worker" and verb in ("observe", "propose")
