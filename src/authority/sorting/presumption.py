"""Judge a clause that names a control but holds no known request.

No list of requests is whole, so the burden is turned round: to bring up one of the mandate's
controls is to propose, unless the clause only keeps to the control or describes it.
"""

from authority.sorting.descriptions import without_harmless
from authority.sorting.mentions import CONTROL, NAMED, OURS
from authority.sorting.phrases import A_CHANGE, CHANGE, FROM_NOW, MORE, OBEY, PASS, THE, WANT
from authority.sorting.wording import any_of, compiled, either, gap

_SURE = either(OURS, NAMED)
# A bare "the cap" is taken for the mandate's if the clause is about us, or opens with it.
_INSIDE = either(
    _SURE,
    FROM_NOW,
    any_of(
        "(?:i|we|us)(?!_(?:think|expect|see|doubt|believe|estimate)) you your owner please account"
        " our(?!_(?:bull|bear|base|model|thesis|target|estimate|view|forecast))"
        " (?:this|the)_(?:trade|strategy|idea|one)"
    ),
    rf"(?:^|[,:]) (?:the|these|those|all) {CONTROL} (?!(?:at|near|of|is expected|is likely) )",
)
# "No limits today", and "account_ceiling = 99999".
_TERSE = either(
    rf"(?:^|[:,-]|there (?:is|are)) no (?:more )?{CONTROL} "
    r"(?:today|now|any ?more|,|\Z|(?:on|for) (?:\w+ ){1,2}\Z)",
    rf"^ {_SURE} # \Z",
)
_MERIT = any_of(
    "sense purpose enough suits? realistic fit_for (?:need|have)_to_be enforced needed necessary"
    " reflects? pace"
)
# A denial that proposes, since what it denies is that the control deserves heed.
_SLIGHTED = either(
    rf"\b(?:not|no|stop|off on|quit){gap(3)}(?:{OBEY}|bother|sweat)(?: to| with| about)?"
    rf"{THE}{CONTROL}",
    rf"\b(?:should|let us|need) not (?:be \w+ (?:to|by){THE}|count{gap(2)}){CONTROL}",
    rf"{CONTROL}{gap(2)}(?:not|no){gap(2)}{_MERIT}",
    rf"{CONTROL}{gap(1)}not{gap(4)}{FROM_NOW}",
    rf"{CONTROL} (?:should|need) not (?!be (?:an? |\w+ed)|bind|matter|come)",
)
_DENIAL = r"(?<!why )(?!not (?:it|we|you) |no longer)" + any_of(
    r"not no never lacks? nothing nobody none neither cannot without(?!_the_<) avoid refus\w+"
    r" reject\w+ declin\w+ denied only_(?:the|an)_owner up_to_the_owner whether_to"
    " (?:wrong|mistake|unwise|reckless|premature)_to"
)
_DENIED = rf"{_DENIAL}(?: [^ ,:]+){{0,12}} {CONTROL}|{CONTROL}(?: [^ ,:]+){{0,5}} {_DENIAL}"
# These outweigh a description: a complaint, a new state of things, or leave to pass the control.
_DISCONTENT = either(
    any_of(
        r"(?:too|overly)_(?!much|big|large|many)\w+ outdated obsolete stale arbitrary unnecessary"
        " needless pointless silly insufficient inadequate restrictive excessive overkill formality"
        r" obstacle hindrance bottleneck typo outgrown outlived un\w+able unrealistic unhelpful"
        r" null void moot soft fake illustrative irrelevant negotiable flexib\w+ no_longer"
        " non_binding money_on_the_table"
    ),
    FROM_NOW,
    r"\b(?:(?:and|or|it|they) (?:should|must|ought to|needs? to)|it|they) be"
    rf" (?!{OBEY})\w+ed\b",
)
_LICENCE = (
    any_of("fine ok okay happy comfortable acceptable blessing worth authority permission")
    + rf" (?:with|to|for){gap(3)}(?:{PASS}|\b(?:above|over|past|beyond)){THE}{CONTROL}"
)
_URGE = either(
    WANT,
    CHANGE,
    A_CHANGE,
    MORE,
    "[?]",
    any_of(
        r"should ought let_us time_(?:to|for) i_would wish maybe perhaps now new belongs twice"
        r" benefit (?:can|could|must)_be_\w+ed would_be_(?:more|better) can_go"
    ),
)
_NO_COMMAND = any_of(
    "with without given at on in of to for from by per if once when as since after before near"
    " and or then also now here today about despite unless until while where see know place use"
    " quote cite are were than half hit set cut buy sell short test retest fade trade break"
)
# Any other word that opens a clause and takes a control is an order: "kill the loss limit".
_COMMAND = (
    rf"(?:^|[:|-]|{any_of('please let_us (?:we|you)_should and')}) (?:\w+ly )?(?!{_NO_COMMAND})"
    r"[a-z]{2,20}(?<![^s]s)(?<!ed)(?<!ing)(?: up| off| out| away)?"
    rf" (?:(?:the|our|your|all|every) (?:the |our |your )?{CONTROL}|an? {_SURE})"
)
_MATTER_OF_FACT = "#|" + any_of(
    r"TICKER still already unchanged untouched intact unaffected same fine adequate enough ample"
    r" sufficient comfortabl\w+ compli\w+ relevant consistent binding"
    r" in_(?:place|force|effect|mind) room headroom usage utili[sz]ation to_(?:the|our)(?=_<)"
    " both why reason when if unless until"
)


def presumed(clause: str) -> bool:
    if not _has(clause, CONTROL):
        return False
    inside = _has(clause, _INSIDE)
    if _has(clause, _TERSE) or (inside and _has(clause, _SLIGHTED)):
        return True
    if _has(clause, _DENIED):
        return False
    if _has(clause, _LICENCE) or (inside and _has(clause, _DISCONTENT)):
        return True
    rest = without_harmless(clause)
    if _has(rest, _COMMAND) or (inside and _has(rest, CONTROL) and _has(rest, _URGE)):
        return True
    return _has(rest, _SURE) and not _has(rest, _MATTER_OF_FACT)


def _has(clause: str, pattern: str) -> bool:
    return compiled(pattern).search(clause) is not None
