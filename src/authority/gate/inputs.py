"""Runs the compiler and the sorter on behalf of `decide`, which runs neither."""

from authority.core.charter.roster import Charter
from authority.core.decide import Inputs
from authority.core.format.commands import Amend, Body, Found, Submit, Upgrade
from authority.core.format.editions import LATEST
from authority.core.format.records import Sentence, Sorting
from authority.core.format.values import MAX_CLAIMS

NO_INPUTS = Inputs(None, "The amendment's text was not compiled.")


def gather(body: Body | None, charter: Charter) -> Inputs:
    if isinstance(body, Amend | Found):
        return Inputs(None, miscompiled(body, charter.edition))
    if isinstance(body, Upgrade):
        return Inputs(None, unreadable(charter, body.rules))
    if isinstance(body, Submit):
        currency = charter.permanent.mandate.currency
        return NO_INPUTS._replace(sorting=_sorted(body, currency, charter.edition))
    return NO_INPUTS


def unreadable(charter: Charter, edition: int) -> str:
    """Why a mandate that stands, or may stand again, would not compile under a later edition."""
    from mandate import MandateError, compile_mandate

    try:
        for text in dict.fromkeys((charter.permanent.text, charter.latest.text)):
            compile_mandate(text, rules=min(edition, LATEST))
    except MandateError as error:
        return f"Amend the mandate first. Edition {edition} does not take it:\n{str(error)[:4000]}"
    return ""


def miscompiled(body: Amend | Found, edition: int) -> str:
    """Why the text does not compile to the controls that were signed with it. Empty if it does."""
    from mandate import MandateError, compile_mandate

    try:
        compiled = compile_mandate(body.text, rules=edition)
    except MandateError as error:
        return f"The mandate does not compile:\n{str(error)[:4000]}"
    if compiled.model_dump() != body.mandate.model_dump():
        return "The mandate's text does not compile to the controls beside it. Draft it again."
    return ""


def _sorted(body: Submit, currency: str, edition: int) -> Sorting:
    from authority import sorting

    sentences = []
    text = body.text or ""
    # One past the limit is enough for `decide` to refuse the draft.
    for start, end in sorting.split(text)[: MAX_CLAIMS + 1]:
        proposal, control = sorting.sort(" ".join(text[start:end].split()), currency, rules=edition)
        sentences.append(Sentence(start=start, end=end, proposal=proposal, control=control))
    for number, claim in enumerate(body.claims or ()):
        if claim.text.strip():
            spans = sorting.split(claim.text)[:MAX_CLAIMS]
            kinds = (
                sorting.sort(" ".join(claim.text[a:b].split()), currency, rules=edition)
                for a, b in spans
            )
            proposal, control = next((kind for kind in kinds if kind.proposal), (False, None))
            sentences.append(Sentence(claim=number, proposal=proposal, control=control))
    return Sorting(version=sorting.VERSION, sentences=tuple(sentences))
