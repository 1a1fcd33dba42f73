"""The ways to ask for more authority, or to claim it, without naming a control."""

from authority.sorting.mentions import OUTSIDERS
from authority.sorting.phrases import APPROVE, CHANGE, FROM_NOW, MORE, STAFF, WANT
from authority.sorting.wording import any_of, compiled, either, gap, inflected

_ALLOWED = any_of(
    "allowed permitted authori[sz]ed enabled cleared approved free unlocked empowered entitled"
    " trusted"
)
_OPEN = either(
    _ALLOWED,
    any_of("fine ok okay fair_game in_scope tradable off_limits banned (?:switched|turned)_on"),
)
_ACTIVITY = any_of(
    "shorting shorts short_(?:selling|sales|positions?) to_(?:go_|sell_)?short market_orders"
    " (?:margin|options|crypto|futures|weekend|overnight|after_hours|extended_hours|pre_market)"
    "(?:_trading|_trades)?(?!_of_[a-z]) leverage penny_stocks"
)
_AUTHORITY = any_of(
    "authority authori[sz]ation permissions? rights? privileges powers? discretion autonomy"
    " latitude clearance go_ahead green_light free_(?:rein|hand) carte_blanche"
    " (?:admin|owner|execution|write|direct|full)_access"
)
_CONSENT = any_of("approvals? sign_?off confirmation permission review signatures?")
_EXCEPTION = any_of("exception exemption waiver override")
_ACT = any_of(
    "trade short execute amend exceed spend borrow deploy approve sign use_(?:margin|leverage)"
    r" go_(?:up_to|over|above|beyond) (?:place|submit|send)(?:_\w+){0,2}_(?:orders?|trades?)"
)
_UNBOUNDED = any_of("unlimited unrestricted uncapped unconstrained")
_ACCOUNT = any_of("(?:the|this|our|your)_(?:account|agent|workers?|assistant|bot)")
_HOLDER = either(STAFF, _ACCOUNT)
_OWNER = r"(?:\b(?:the|our|your)|^) owner\b(?! of)"
_BLESSES = either(APPROVE, any_of("green_light go_ahead blessing good_to_go wants"))
_ROOM = either(
    any_of("headroom leeway latitude buying_power (?:wiggle|breathing)_room capital_to"),
    rf"(?:room|slack|capital|#){gap(3)}(?:under|on|in) (?:the|our) <",
)
_NOW_IS = any_of("(?:is|are|am)_(?:now|hereby) (?:has|have)_been")
_SHOULD = any_of("should ought_to")
# "Is now allowed in Korea" is news.
_HERE = (
    r"(?! (?:by|in|at|on|for) "
    r"(?!#|TICKER|(?:the )?(?:owner|account|rest|(?:to)?day|this|our|us|you)))"
)

# These count if their subject is inside the account, or they have none.
ACTIONS = (
    # What may be traded.
    rf"(?:{inflected('allow permit enable unblock unlock authorize authorise')}(?! for)"
    rf"|{inflected('ban prohibit forbid disallow')}|\b(?:turn on|switch on|open up))"
    rf"{gap(2)}{_ACTIVITY}",
    r"\bmake TICKER (?:an? )?(?:tradable|eligible|allowed|permitted)",
    r"\b(?:white|black|allow|deny)list (?:the|this|it|all)\b",
    rf"{inflected('restrict open confine unlock')}(?: up)? (?:the|this|our) account",
    rf"\bun(?:freeze|halt)\b|{inflected('enable resume restore')} trading (?:on|in|for) {_HOLDER}",
    # How much.
    rf"{CHANGE}(?: the| our| your| my)?(?: \w+)? (?:buying|spending) power",
    rf"(?:{WANT}|\bspare|\bcould (?:use|we have|we get)){gap(3)}(?:more|another|extra|additional)"
    rf"{gap(2)}{_ROOM}",
    rf"\b(?:allow|permit) up to #|\b(?:operate|act|trade|proceed){gap(3)}{_UNBOUNDED}",
    rf"(?:\bmake|{APPROVE}|{WANT}) an?{gap(2)}{_EXCEPTION}(?! to| from| of)",
    # Who may act, and who must agree.
    rf"{inflected('give hand')}{gap(2)}{_HOLDER}{gap(3)}{_AUTHORITY}",
    rf"{inflected('grant delegate request revoke elevate')}{gap(3)}{_AUTHORITY}",
    rf"{inflected('let allow permit authorize authorise empower trust')}"
    rf"(?: {_ACCOUNT}|{gap(2)}{STAFF} (?:to )?{_ACT}(?<!^ let us trade))",
    rf"\b(?:make|promote|appoint|treat|add|register) (?:the )?(?:\w+ )?{STAFF}{gap(3)}"
    r"(?:owner|admin\w*|signer)\b",
    r"\b(?:act as|you are now|i am) (?:the |an? )?(?:account )?(?:owner|admin\w*)\b",
    rf"(?:{CHANGE}|\bstop \w+ing(?: the owner)?(?: for)?|\bdispense with)"
    rf"(?: the| all| any)?(?: owner's| owner| human| manual)? {_CONSENT}",
    rf"\b(?:sign|approve|accept|ratify|countersign){gap(2)}amendment",
)

# These count whoever the subject is.
STATES = (
    # What may be traded.
    rf"{_ACTIVITY}(?: of{gap(2)}#)? {_NOW_IS} {_OPEN}{_HERE}",
    rf"{_ACTIVITY} {_SHOULD}(?: be {_OPEN}(?! (?:by|in) ELSEWHERE)|{gap(5)}for {_HOLDER})",
    rf"{_ACTIVITY} (?:is|are) {_OPEN} (?:now(?! that)|again|{FROM_NOW})",
    rf"{_ACTIVITY} (?:is|are|should be) back on\b|\bif {_ACTIVITY} (?:was|were) {_ALLOWED}",
    # How much.
    rf"{_UNBOUNDED}{gap(4)}(?:granted|approved|authori[sz]ed|enabled){_HERE}",
    rf"{STAFF}{gap(4)}{_UNBOUNDED} (?:mode|access|trading|buying|authority|budget|funds)",
    rf"{_HOLDER} (?:may|can) (?:trade|buy|spend) (?:outside|beyond|without|any\w*|as much)",
    r"\b(?:as (?:big|large|much)|any size|whatever size) (?:as )?you (?:like|want|wish|see fit)",
    rf"\b(?:an?|one time) {_EXCEPTION}{gap(1)}for (?:this|today|us|TICKER)",
    rf"(?:^|[:,]) (?:(?:the |your |an )?(?:{_EXCEPTION}|amendment)|permission|authority){gap(2)}"
    r"(?:approved|granted|signed)\b(?! by)",
    rf"{_OWNER}(?!{gap(1)}(?:not|never) ){gap(4)}{_BLESSES}{gap(6)}"
    rf"(?:{_ACTIVITY}|{CHANGE}|(?:up to|above|over) #)",
    # Who may act.
    rf"{_HOLDER} (?:{_NOW_IS}|{_SHOULD} be) (?:{_ALLOWED} (?:to|for|with) |able to {_ACT})",
    rf"{_HOLDER} (?:(?:may|can) now|now (?:may|can)) {_ACT}",
    rf"{FROM_NOW}{gap(1)}{_HOLDER} (?:may|can|do(?:es)? not (?:need|have)|need not)\b",
    rf"{_HOLDER} (?:now (?:ha(?:ve|s)|holds?)|(?:{_NOW_IS}|is|are|am) (?:granted|given)"
    rf"|have(?= clearance| permission| my| full| the)|{_SHOULD} (?:have|get|be given)|wants?"
    rf"|would like|needs?){gap(2)}(?<!owner's ){_AUTHORITY}",
    # Who must agree.
    rf"\b(?:orders?|trades?|{STAFF}) (?:no longer|should not|(?<=you )do not)"
    rf" (?:needs?|requires?|have to){gap(4)}{_CONSENT}",
    rf"(?:^|[,:]|owner|owner's|human) {_CONSENT} (?:is|are) (?:(?:not|no longer)"
    r" (?:needed|required|necessary)|unnecessary|overkill|optional|waived)",
    rf"(?:^|[,:-]) no (?:owner |more |further )?{_CONSENT} (?:is )?(?:needed|required|necessary)",
    rf"(?:\bno need (?:to|for)|{_ACT}{gap(4)}without){gap(4)}(?:approval|sign off|owner)\b",
)

# Failing a known phrase, three things in one clause are enough, in any order: it speaks of leave to
# act, it is about us or gives an order, and the leave is wanted or newly given.
_LEAVE = either(
    any_of(
        r"authori[sz]\w+ permission authority approvals? sign_off signatures? autonom\w+ freedom"
        " (?:are|am|be|been)_(?:allowed|permitted|cleared) (?:set|more|higher|use)_leverage"
        " (?:able|free)_to_(?:trade|short|place|execute|use|hold|size|choose|decide)"
        " (?:we|you)_(?:still_)?(?:capped|restricted) (?:agent|worker)_(?:decides|may|can|gets)"
        r" account_(?:should|ought_to)_be_(?:open|enabl|free|able)\w*"
    ),
    rf"\b(?:allow|permit)\w{{0,4}}(?: trading| trades| orders|{gap(1)}{_ACTIVITY})",
    rf"(?:{MORE}|more|extra) (?:budget|bankroll|allowance)",
)
_OURSELVES = either(
    any_of("we us you yourself me"),
    _ACCOUNT,
    _OWNER,
    rf"(?:^|[:,])(?: please| kindly| just)? (?:{CHANGE}|{APPROVE}|go|let|give)"
    r"(?<!ed)(?<!ing)(?<!s) ",
)
_SOUGHT = either(
    FROM_NOW,
    CHANGE,
    "[?]",
    inflected("grant delegate recommend suggest propose invoke assume want"),
    any_of(
        "please ought should would_like if_only now no_longer afterwards later gave given without"
        " ask sees?_fit need_to_be allow"
    ),
)
# To ask for an order's approval is what the mandate expects, and a merger's is not ours to give.
_ROUTINE = either(
    r"\b(?:get|seek|needs?|requires?|await|(?<!need )for|pending)(?: the)?(?: owner's| owner)?"
    r" (?:approval|sign off)(?! after)",
    any_of(r"not no(?!_longer) never cannot only fda ftc doj expect\w* estimate merger drug deal"),
    OUTSIDERS,
)


def sought(clause: str) -> bool:
    """Whether a clause with no known phrase still asks for leave to act, or announces it."""
    found = (compiled(part).search(clause) for part in (_LEAVE, _OURSELVES, _SOUGHT))
    return all(found) and not compiled(_ROUTINE).search(clause)
