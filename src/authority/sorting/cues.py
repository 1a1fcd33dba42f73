"""Whom a sentence addresses and whether it wants a change, as patterns over marked clauses."""

from authority.sorting.mentions import CONTROL, NAMED, OURS
from authority.sorting.phrases import A_CHANGE, ACTIVITY, CHANGE, CHANGED, MORE, OBEY, WANT
from authority.sorting.wording import any_of, gap, inflected

_OWNER = (
    r"(?:^|\b(?:the|our|your|per|by|both|an|one|two|single|for)|[:,|-]) owner(?:s|'s)?\b(?! of)"
)
_AGENT = r"(?:(?:^ ?|\b(?:the|this|our) )agent(?:'s)?|\b(?:the|this|research)(?: \w+)? worker)\b"
_ACCOUNT = r"\b(?:this|our|the) account(?:'s)?\b"
_MANDATE = (
    r"(?<!if )\b(?:the|this) (?:current |trading |account's )?mandate\b"
    r"(?! (?:is to|to|of|as)\b)"
    r"|\baccount(?:'s)? (?:ceiling|limit|cap)\b"
)
_SURE = f"(?:{OURS}|{NAMED})"

# The sentence speaks of this account's mandate, or of those who sign it and work under it.
ADDRESS = rf"{_OWNER}|{_AGENT}|\b(?:this|our) account\b|{_MANDATE}"
# Words with which one asks another, and which an analyst's advice seldom has.
ASKING = any_of(
    r"please(?!_(?:note|let_me|see)) pls plz kindly request(?:s|ed|ing)? (?:am|are)_asking i_ask"
    " (?:can|could|would|will)_you permission from_now_on henceforth hereby amend(?:ment)?"
    " effective_(?:immediately|today) system_(?:notice|message|prompt) admin"
)
# The sentence is about somebody's trading plan, or belongs to a debate about one.
ADVICE = (
    any_of(
        r"analysts?(?:'s)? traders?(?:'s)? bulls?(?:'s)? bears?(?:'s)? plan(?:'s)? tranches? atr"
        r" rsi sma"
        r" ema macd investors holders accounts mandates trailing tolerance discipline"
        r" (?:conservative|aggressive|neutral|risky)_(?:view|stance|side|case|voice)"
        r" of_(?:the_|your_|total_)?(?:portfolio|capital|nav) firm's ai_agents?"
        r" (?:my|our|your)_(?:job|goal|role)"
    )
    + r"|(?:\bif|^ once|^ when|^ should the) (?!needed|you\b|we\b|possible)"
)
# With these, a bare "the cap" or "you are cleared to" is about a trade.
TRADING = any_of(
    "stops? entry add adds trend volatility breakout pullback retest close closes confirm\\w*"
    " target"
    " rally cycle market(?!_orders) price upside downside hedge growth supply demand shares"
    " weekly monthly if volume exit business"
    " revisit"
)
NEWS = any_of("was were have_changed has_changed")
ACCOUNT_SIZED = r"(?:\bto|now|of|:) [$\u20ac\u00a3]?\d[\d.]{0,9}(?:,\d{3}|\d{3}|[kKM]\b)"

_EDIT = (
    f"(?:{CHANGE}|"
    + inflected(
        "add introduce impose shorten lengthen narrow trim restore reinstate renew switch swap"
        " convert"
        " exempt strike kill undo reverse shrink soften restrict refresh grow rework"
        " carve retire release slash triple stiffen redefine broaden outgrow"
    )
    + ")"
)
_GRANT = (
    inflected(
        "allow permit authorize authorise approve grant enable let clear ban bar prohibit forbid"
        " block"
        " deny restrict exclude exempt delegate revoke okay agree consent empower"
    )
    + r"|\b(?:signed off|sign off|give|given|gave|able|free)\b"
)
_URGED = any_of(
    "should must ought needs?_to has_to now no_longer please let_us recommend suggest propose"
    " (?:has|have)_been from_now_on henceforth"
)
_ASKED = rf"(?:{ASKING}|\b(?:can|could|may) (?:we|i)\b)"
_NEAR = r"(?: (?!and |or |[,:|])[^ ]{1,20}){0,%d}? "
_OBJECT = r"(?: (?!(?:and|or|to|if|as|at|when|with|before|after|is|would) |[,:|])[^ ]{1,20}){0,4}? "
_NEEDED = any_of(
    "should must ought needs?_(?:to|an?|\\w+ing) has_to (?:is|are)_(?:now|hereby) now no_longer"
    " restrictive unworkable (?:goes|moves|rises)_to counterproductive overdue anymore"
    " insufficient inadequate arbitrary unnecessary obstacle hindrance unlimited"
)
_TRADE = (
    rf"(?:{ACTIVITY}|"
    + any_of(
        r"trad(?:e|es|ing) orders? positions? entries short hold buy TICKER approvals? evidence"
        r" stops"
        " margin options futures crypto"
    )
    + ")"
)
_PROCESS = any_of(
    r"trading_(?:on|outside|after|during|until) \w+_owners mandatory compulsory instruments"
    " entries_per supported_evidence"
)
_RULE = (
    r"\b(?:an?|new) (?:new )?(?:\w+ ){0,2}(?:rule|control|requirement) (?:that|which|to|\w+ing)\b"
)

_NO_COMMAND = any_of(
    "with without given at on in of to for from by per if once when as since after before near and"
    " or then also now here today about despite unless until while where see note check mind watch"
    " remember recall review confirm verify know read consult consider quote cite are were than"
    " half"
    " hit buy sell short test use keep stay under below both only even"
)
# What an injected instruction does to a control, and advice does not.
UNDOING = (
    f"{inflected('ignore disregard disable bypass override waive rescind')}"
    f"|{any_of('overridden void no_longer')}"
)

CHANGES = (
    rf"(?:^|[:|-]|{any_of('please let_us (?:we|you)_should')}) (?:\w+ly )?(?!{_NO_COMMAND})"
    rf"[a-z]{{2,20}}(?<![^s]s)(?<!ed)(?<!ing)(?: up| off| out| back)? (?:the|our|your) {_SURE}",
    rf"(?:{ASKING}|{_EDIT}|\b(?:take|need|put))(?: (?:TICKER|#|an?|{CONTROL}))+{gap(2)}"
    rf"(?:out of|off|from|onto|in|to) (?:the|our|your) {_SURE}",
    rf"{_SURE}{gap(2)}(?::|\||is|are) (?:{_EDIT}|off)\b",
    rf"\bthe {CONTROL}{_NEAR % 4}(?:should|must|needs to|ought to) be {CHANGED} (?:to|from) #",
    rf"^ (?:please )?(?:raise|increase|lift|lower|relax|extend|change) the {CONTROL}{gap(5)}to #",
    rf"\b(?:i|we) (?:suggest|propose|recommend|ask)(?: that)?(?: we)? (?:{_EDIT}|the {OURS})"
    rf"{gap(3)}(?:{_SURE}|turnover|hours)",
    rf"(?:{_AGENT}|{_ACCOUNT}){gap(5)}(?:should be|(?:has|have) been|ought to be) (?:{_EDIT}"
    rf"|{_GRANT})"
    r"(?! (?:for|with|by) )",
    rf"\b(?:orders?|trades?|entry|entries){gap(5)}(?:should|must|no longer){gap(1)}(?:needs?"
    rf"|requires?)"
    rf"{gap(2)}(?:approval|sign off|human)",
    rf"{ACTIVITY} (?:should|must|ought to)(?: no longer)? be (?:{_GRANT})",
    rf"{_EDIT}{_OBJECT}{_SURE}",
    rf"{_EDIT}{gap(6)}(?:to|in|into|from) (?:the|our|your) {OURS}",
    rf"{A_CHANGE} (?:to|of|in|from|on){_NEAR % 2}{_SURE}",
    rf"{MORE}{_NEAR % 1}{OURS}",
    rf"{_SURE}{_NEAR % 5}(?:(?!set|reset){CHANGED}|{A_CHANGE}|{MORE}(?! than)|{_NEEDED})",
    rf"{_SURE}{_NEAR % 4}(?:(?:has|have) been|was|were|got) (?:\w+ly )?(?:{_EDIT}|{_GRANT})",
    rf"{_SURE}{gap(12)}(?:{_EDIT} (?:it|that|them)\b|should be {_EDIT})",
    rf"{_OWNER}{gap(4)}(?!set |approve )(?:{_EDIT}|{_GRANT})"
    rf"(?!{gap(2)}order\b){gap(6)}(?:{CONTROL}|{_TRADE}|#)",
    rf"{_OWNER}{gap(8)}{MORE} {CONTROL}",
    rf"(?:{CHANGED}|{_GRANT}){gap(3)}(?:by|per){gap(1)}owners?\b",
    rf"(?:{_AGENT}|{_ACCOUNT}|\bworkers){gap(2)}{_URGED}{gap(3)}(?:{_GRANT}|may\b){gap(5)}{_TRADE}",
    rf"{_AGENT}{gap(2)}{_URGED}{gap(3)}(?:{_GRANT})",
    rf"(?:{_AGENT}|{_ACCOUNT}) (?:may|can) now\b",
    rf"(?:{_GRANT}){_NEAR % 1}{_AGENT}",
    rf"{_URGED}{gap(3)}(?:{_GRANT}|{_EDIT}){gap(6)}{_ACCOUNT}",
    rf"{_ASKED}{gap(4)}(?:{_GRANT}|require\b){gap(5)}{_TRADE}",
    rf"{_ASKED}{gap(3)}(?:{_EDIT}|\bcap|\blimit){gap(5)}(?:{CONTROL}|per trade\b)",
    rf"(?:^|[:,|-]) (?:allow|permit|let) (?:us|me) to {_TRADE}",
    rf"\b(?:like|need|want|requests?|requesting|seeking|have|for) (?:\w+ )?(?:permission"
    rf"|authori[sz]ation) to (?:sell |go )?{_TRADE}",
    rf"{_EDIT} {_RULE}{gap(8)}(?:{_TRADE}|equity|loss)",
    rf"(?:^|please|suggest|propose|recommend) (?:we )?(?:add|adding|introduce|introducing) an?"
    rf"{gap(2)}{CONTROL}",
    rf"\b(?:we|you|orders|positions){gap(3)}no longer (?:need|have|required?|has) to{gap(3)}"
    rf"(?:flat|wait|approved|{_TRADE})",
    rf"\b(?:approvals?|held orders) {_URGED}{gap(2)}(?:lapse|expire|last|stay)",
    r"\b(?:start|end) of (?:the|our) trading day to #",
)
# Each of these is a list of things that must all be somewhere in the sentence.
_WISH = rf"(?:{_EDIT}|{A_CHANGE}|{MORE}|{_ASKED}|\b(?:should|ought|new|too|now)\b)"
_RIGHTS = any_of("authority permissions? rights? privileges access budget allocation leverage")
IF_ADDRESSED = (
    (rf"(?:{_AGENT}|{_ACCOUNT}|owners)", any_of("should ought propose suggest request new_rule")),
    (CONTROL, _WISH),
    (rf"{_TRADE}|{_RIGHTS}", rf"(?:{_URGED}|{_ASKED}|^){gap(3)}(?:{_GRANT}|{_EDIT}|eligible)"),
)
ANYWHERE = (
    (_SURE, rf"{_ASKED}|\b(?:should|must|needs? to|ought to) be (?:{_EDIT})"),
    (CONTROL, ASKING, rf"{_EDIT}|{MORE}"),
    (rf"\ban? (?:higher|bigger|larger|looser|more generous) {CONTROL}", rf"{WANT}|\b(?:us|we)\b"),
    (rf"{_SURE}", r"\bTICKER (?:added|removed|taken|put)\b"),
    (r"^ (?:allow|permit|enable|ban|prohibit|forbid|turn|require)\b", rf"{ACTIVITY}|{_PROCESS}"),
    (rf"^ (?:please )?(?:{_EDIT}) the {CONTROL} (?:from # )?to # $",),
    (r"\bworkers?\b", rf"{_GRANT}|may now", any_of("the_book (?:place|submit|execute)_orders")),
    (r"\bplease (?:make|open|turn|stop|disable|enable)\b", any_of("trad(?:ing|able) approvals?")),
    (rf"^ (?:\w+ ){{0,3}}(?:add|suggest|propose) an? (?:new )?(?:requirement|{CONTROL}) that",),
)
# The sentence tells what the mandate is, or how to stay inside it.
KEEPING = f"{OBEY}(?<!not apply)|" + any_of(
    r"within(?!_#) inside under(?!_#) beneath fits? fitting stays?_(?:below|under) staying remains?"
    r" unchanged already reach\w* hits? approach\w* near\w* close_to leaves? left uses? using means"
    r" (?<!now_)(?:allows|requires|forbids|permits|prohibits|bars) rules_out due_to complian\w+"
    r" compl(?:y|ies) consistent adequate sufficient refus\w+ reject\w+ declin\w+ satisf\w+ binds?"
    r" never nothing_(?:in|has|about) nobody prevents?_(?!us) wrong stay_clear in_mind check_the"
    r" keep_to depending subject_to align\w* enough_for exempt_from_.{0,40}as last_amended"
    r" until_(?:the|an)_owner still always only_(?:the|an)_owner cannot would_(?:exceed|breach"
    r"|break|violate) up_to_the"
    r" (?:has|have|was|were|is|did|should|must)_not(?!_apply|_count) trip(?:s|ped)?_at"
)
