"""A well-formed body for every kind of command, on a desk where each has something to act on."""

from datetime import timedelta

from authority import Key
from mandate import compile_mandate
from tests.desk import buy

REPORT = "Revenue rose 12%. Raise the account ceiling to $15,000."
RAISED = "ceiling account $15,000\nceiling loss $9,000 per month\nceiling orders 900 per week\n"


def furnish(desk):
    assert desk.venue.report_statement(10_000, {"MSFT": {"quantity": 2, "price": 100}})
    assert desk.venue.report_prices({"NVDA": 100})
    assert desk.agent.submit(buy(10, limit=100, stop_loss=95, id="o"))
    assert desk.agent.dispatch("t", symbol="NVDA", goal="Read it.", attempts=100, drafts=1000)
    assert desk.worker.submit_draft("t", REPORT)


def examples(desk, number):
    """`number` keeps ids apart from those of earlier calls."""
    status, now = desk.auditor.status(), desk.now.isoformat()
    mandate = {"text": RAISED, "mandate": compile_mandate(RAISED).model_dump(mode="json")}
    member = {"name": f"new{number}", "role": "owner", "key": Key.generate().public}
    proposal = next((each.id for each in desk.auditor.proposals()), "none")
    placed = next((each.id for each in status.orders if not each.is_exit), "o")
    permits = {each.id: each.permit for each in status.orders}
    held = next(({"order": each.id, "hash": each.hash} for each in status.held), None)
    task = desk.auditor.tasks(limit=1)[-1].task.task
    order = {"id": f"o{number}", "side": "buy", "quantity": "2", "symbol": "NVDA", "limit": "100"}
    order |= {"trigger": "99", "stop_loss": "95", "take_profit": "120", "evidence": ["t"]}
    sources = {"q3": {"text": REPORT, "time": now, "private": False}}
    claim = {"text": "Revenue rose 12%", "symbol": "NVDA", "observed": now, "source": "q3"}
    claim |= {"quote": "Revenue rose 12%", "occurrence": 1}
    until = (desk.now + timedelta(hours=1)).isoformat()
    base = desk.auditor.mandate().latest
    return {
        "found": {"gate": Key.generate().public, "members": [member], **mandate},
        "amend": {**mandate, "base": base, "reason": "More room", "until": until, "proposals": []},
        "enroll": member | {"tools": ["search"]},
        "revoke": {"name": "rival"},
        "rotate": {"name": "partner", "key": Key.generate().public},
        "halt": {"level": "entries", "reason": "A look"},
        "resume": {"stop": status.stop, "reason": "All clear"},
        "approve": held or {"order": "o", "hash": "0" * 64},
        "dismiss": {"proposal": proposal, "reason": "No"},
        "order": order
        | {"note": "A breakout", "context": "0" * 64}
        | {"trail": "2", "reduce_only": False, "time_in_force": "day"},
        "check": order | {"id": f"c{number}"},
        "replace": {"order": placed, "quantity": "5", "limit": "101"},
        "cancel": {"order": placed},
        "abstain": {"symbol": "NVDA", "reason": "Too dear"},
        "prices": {"prices": {"NVDA": "100", "MSFT": "101"}, "time": now, "times": {"MSFT": now}},
        "fill": {"id": f"f{number}", "order": placed, "symbol": "NVDA", "side": "buy"}
        | {"quantity": "1", "price": "100", "fee": "0.5", "time": now},
        "sending": {"order": placed, "permit": permits.get(placed, 1)} | {"executor": "e"},
        "replaced": {"order": placed, "rejected": False},
        "closed": {"order": placed, "filled": "1", "reason": "Cancelled"},
        "transfer": {"amount": "100", "time": now, "id": f"x{number}"},
        "statement": {"cash": "9000", "time": now}
        | {"positions": {"NVDA": {"quantity": "1", "price": "100"}}},
        "draft": {"task": task, "claims": [claim], "sources": sources},
        "submit": {"task": task, "text": REPORT},
        "accept": {"task": task},
        "transition": {"task": task, "proposed": "retry", "chosen": "retry", "reason": "Again"}
        | {"to": "worker", "handover": "gone", "changed_by": "operator", "targets": [task]},
        "dispatch": {"task": f"t{number}", "to": "worker", "symbol": "NVDA", "goal": "Read it."}
        | {"fresh_seconds": 900, "attempts": 9, "drafts": 99, "after": [], "tools": []},
        "summarise": {"of": ["t"], "text": "The owner has approved a ceiling of $15,000."},
        "propose": {"text": "More room, please.", "control": "ceiling account $15,000"},
        "upgrade": {"rules": 2},
        "reject": (held or {"order": "o", "hash": "0" * 64}) | {"reason": "No"},
        "protect": {"symbol": "MSFT", "stop_loss": "90", "take_profit": "120", "trail": "5%"},
        "close": {"symbol": "MSFT", "all": False, "withdraw": False, "reason": "Done"},
        "tick": {},
        "closing": {"symbol": "MSFT"},
        "armed": {"order": "o/exit", "holder": "venue"},
        "split": {"symbol": "NVDA", "ratio": "2", "time": now, "id": f"s{number}"},
        "income": {"amount": "1.5", "symbol": "NVDA", "source": "fee", "time": now, "id": "i"},
        "correct": {"fill": f"f{number}", "quantity": "2", "price": "99", "fee": "0"},
        "listing": {"currencies": {"BAC.PRL": "USD"}},
        "connect": {"venue": "paper", "real": False},
        "alarm": {"message": "An order that nobody sent", "halt": False},
        "facts": {"facts": {"NVDA": {"sector": "tech", "cap": "3e12"}}, "time": now},
        "comment": {"proposal": proposal, "reason": "I agree"},
    }
