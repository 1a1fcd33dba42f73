"""Roles, what each may do by default, and what a mandate may change about that."""

from typing import Literal

Role = Literal["owner", "agent", "worker", "venue", "auditor"]
Verb = Literal["observe", "propose", "amend", "execute", "report"]
Subject = Literal["mandate", "book", "evidence", "tasks", "log", "orders", "amendments"]
Power = tuple[Verb, Subject]

# Every pair of verb and subject that means something.
SUBJECTS: dict[Verb, tuple[Subject, ...]] = {
    "observe": ("mandate", "book", "evidence", "tasks", "log"),
    "propose": ("orders", "amendments", "evidence"),
    "amend": ("mandate",),
    "execute": ("orders", "tasks"),
    "report": ("book",),
}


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
    ),
    "agent": _powers(
        observe="mandate book evidence tasks",
        propose="orders amendments evidence",
        execute="orders tasks",
    ),
    "worker": _powers(observe="mandate", propose="amendments evidence"),
    "venue": _powers(observe="book", report="book"),
    "auditor": _powers(observe="mandate book evidence tasks log"),
}


def grantable(role: Role, verb: Verb) -> bool:
    """Whether a mandate may give this verb to this role."""
    if role == "agent":
        return verb in ("observe", "propose", "execute")
    return role == "worker" and verb in ("observe", "propose")
