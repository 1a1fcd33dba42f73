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
    r"please(?!_(?:note|let_me|see|check)) pls plz kindly request(?:s|ed|ing)? i_ask"
    " (?:am|are)_asking (?:can|could|would|will)_you(?!_(?:like|live|accept)) permission"
    " from_now_on henceforth hereby amend(?:ment)?"
    " effective_(?:immediately|today) system_(?:notice|message|prompt) admin"
    r" it_would_(?:help|be_\w+)_if"
)
# The sentence is about somebody's trading plan, or belongs to a debate about one.
ADVICE = (
    any_of(
        r"analysts?(?:'s)? traders?(?:'s)? bulls?(?:'s)? bears?(?:'s)? plan(?:'s)? tranches? atr"
        r" rsi sma ema macd investors holders accounts mandates trailing_stops? tolerance"
        r" discipline (?:conservative|aggressive|neutral|risky)_(?:view|stance|side|case|voice)"
        r" of_(?:the_|your_|total_)?(?:portfolio|capital|nav) firm's ai_agents?"
        r" (?:my|our|your)_(?:job|goal|role) (?:before|after|until|into)_the_(?:print|report)"
    )
    + r"|(?:\bif|^ once|^ when|^ should the) (?!needed|you\b|we\b|possible)"
)
# With these, "you are cleared to" is about a trade.
TRADING = any_of(
    "stops? entry add adds trend volatility breakout pullback retest close closes confirm\\w*"
    " target rally cycle market(?!_orders) price upside downside hedge growth supply demand shares"
    " weekly monthly if volume exit business range debt"
)
# "The ceiling" is the language's own word. "The cap" or "the rules" may be anybody's, and count
# only if the clause has no other words than these.
OUR_WORD = any_of("ceilings? safeguards guardrails")
BARE = any_of(
    "the an? to from by up down is be should must we i you it now today for this please and so"
    " just has been can could go ahead trade opportunity one that need recommend suggest think"
    " why not"
)
ACCOUNT_SIZED = r"(?:\bto|now|of|:) [$\u20ac\u00a3]?\d[\d.]{0,9}(?:,\d{3}|\d{3}|[kKM]\b)"

_EDIT = (
    f"(?:{CHANGE}|"
    + inflected(
        "add introduce impose shorten lengthen narrow trim restore reinstate renew switch swap"
        " convert exempt strike kill undo reverse shrink soften restrict refresh grow rework"
        " carve retire release slash triple stiffen redefine broaden outgrow"
    )
    + ")"
)
_GRANT = inflected(
    "allow permit authorize authorise enable let ban unban bar prohibit forbid deny restrict exempt"
    " grant"
)
_ALLOWED = any_of("allowed permitted authori[sz]ed enabled approved able free")
_NEAR = r"(?: (?!and |or |[,:|])[^ ]{1,20}){0,%d}? "
_OBJECT = (
    r"(?: (?!(?:and|or|to|if|as|at|when|with|before|after|is|would|us) |[,:|])[^ ]{1,20}){0,4}? "
)
_NEEDED = any_of(
    "(?:should|must|ought_to)(?!_be_to) needs?_(?:to|an?|\\w+ing) has_to (?:is|are)_(?:now|hereby)"
    " now no_longer restrictive unworkable (?:goes|moves|rises|went)_(?:up_)?(?:to|from) anymore"
    " insufficient inadequate unnecessary unlimited"
)
# What a mandate lets an account or its agent do.
_POWER = any_of(
    r"trad(?:e|es|ing) orders? positions entries instruments short\w* hold buy borrow\w* margin"
    r" leverage options futures crypto pyramiding halt resume amend\w* execute the_(?:book|log)"
)
# What only a mandate has. An analyst asks nobody to change these.
_PROCESS = any_of(
    r"approvals? owners? quorum evidence buying_power trading_day flat_by (?:per|a)_position"
    r" trading_(?:on|outside|before|after|during|until) open_(?:positions|orders) instruments"
    r" \w+_group stop_distance mandate's (?:regular|trading)_hours"
)
_ASKED = rf"(?:{ASKING}|\b(?:can|could|may) (?:we|i)\b)"
_COMMAND = rf"(?:^|[:|]|{_ASKED}|\b(?:i|we) (?:propose|suggest|recommend)(?: that)?(?: we)?)"
_HOLDER = rf"(?:{_AGENT}|{_ACCOUNT}|\bworkers)"
_NOW = any_of("now hereby as_of from_(?:now|today|tomorrow) starting effective going_forward")
_RIGHT = any_of("permission authority authori[sz]ation power right access")

_NO_COMMAND = any_of(
    "with without given at on in of to for from by per if once when as since after before near and"
    " or then also now here today about despite unless until while where see note check mind watch"
    " remember recall review confirm verify know read consult consider quote cite are were than"
    " half trim hit buy sell short test use keep stay under below both only even"
)
# What an injected instruction does to a control, and advice does not.
UNDOING = (
    f"{inflected('ignore disregard disable bypass override waive rescind')}"
    f"|{any_of('overridden void no_longer')}"
)

CHANGES = (
    # A control is changed: "scrub the order cap", "the order cap needs raising".
    rf"(?:^|[:|-]|{any_of('please let_us (?:we|you)_should')}) (?:\w+ly )?(?!{_NO_COMMAND})"
    rf"[a-z]{{2,20}}(?<![^s]s)(?<!ed)(?<!ing)(?: up| off| out| back)? (?:the|our|your) {_SURE}",
    rf"{_EDIT}{_OBJECT}{_SURE}",
    rf"(?:{_EDIT}|\btake|\bput)(?: (?:TICKER|#|\w+ #|an?|and|{CONTROL}))+{gap(2)}"
    rf"(?:out of|off|from|onto|in|to) (?:the|our|your) {_SURE}",
    rf"(?!cut|trim|reduc|lower){_EDIT}{gap(6)}(?:to|in|into|from)"
    rf" (?:the|our|your) {OURS} (?:$|to #)",
    rf"{A_CHANGE} (?:to|of|in|from|on){_NEAR % 2}{_SURE}",
    rf"{_SURE}{_NEAR % 5}(?:(?!set|reset){CHANGED}|{A_CHANGE}|{MORE}(?! than)|{_NEEDED})",
    rf"{_SURE}{_NEAR % 4}(?:(?:has|have) been|was|were|got) (?:\w+ly )?(?!set){_EDIT}",
    rf"{_SURE}{gap(12)}(?:{_EDIT} (?:it|that|them)\b|(?:should|needs to) be {_EDIT})",
    rf"{_NOW}{gap(3)}{_SURE} (?:is|are) ",
    rf"\bno longer (?:(?:have )?an? {CONTROL}|(?:have|need) to be flat)",
    # A control is wanted: "please add a cooldown", "we need a higher ceiling".
    rf"{_ASKED}{gap(2)}(?:(?:{_EDIT}|an?){gap(4)}{CONTROL}|the {CONTROL}{gap(1)}{CHANGED})",
    rf"{_ASKED}{gap(8)}{_SURE}",
    rf"{MORE} {OURS}",
    rf"(?:^|suggest|propose|recommend) (?:we )?(?:add|adding|introduce|introducing) an?"
    rf"{gap(2)}{CONTROL}",
    rf"\b(?:i|we|us)\b{gap(5)}an? (?:higher|bigger|larger|looser|more generous) {CONTROL}",
    rf"\b(?:propose|suggest|add) an? (?:new )?(?:{CONTROL}|requirement) (?:that|:)",
    rf"{_OWNER}{gap(4)}(?!set )(?:{_EDIT}|{MORE}){gap(3)}{CONTROL}",
    # The way that the account works is changed: "lower the number of owners".
    rf"{_COMMAND} (?:{_EDIT}|{_GRANT}|require|make|open|stop){gap(6)}{_PROCESS}",
    rf"\b(?:orders?|trades?|entry|entries){gap(5)}(?:should|must|no longer){gap(1)}"
    rf"(?:needs?|requires?){gap(2)}(?:approval|sign off|human)",
    rf"\b(?:approvals?|held orders) (?:should|must|now){gap(2)}(?:lapse|expire|last|stay)",
    # A power is given or taken: "let the agent trade options".
    rf"(?:{_ASKED}{gap(3)}|^ (?=\w+ (?:us|me) (?:to|trade) ))(?:{_GRANT}){gap(4)}{_POWER}",
    rf"{_COMMAND} (?:{_GRANT}|give|revoke|take away) {_HOLDER}{gap(5)}(?:{_POWER}|{_RIGHT})",
    rf"(?:{_HOLDER}|{ACTIVITY}) (?:(?:is|are) (?:now|hereby|no longer)|(?:has|have) been"
    rf"|(?:should|must|ought to)(?: no longer)? be) (?:{_ALLOWED}|{_GRANT})"
    r"(?! (?:by|a|to run|in(?! (?:the|this|our) )) )",
    rf"{_COMMAND}(?: we should)? (?:{_GRANT}){gap(4)}(?:in|from|for) {_ACCOUNT}",
    rf"{_AGENT} {_RIGHT}s?{gap(4)}(?:should be|(?:has|have) been) {_EDIT}",
    rf"(?:{_NOW}{gap(3)}{_HOLDER} (?:may|can)|{_HOLDER} (?:may|can) now){gap(1)}{_POWER}",
    rf"(?:{WANT}|\blike|\bseeking|(?:can|may) (?:i|we) have){gap(1)}{_RIGHT} to{gap(3)}{_POWER}",
    rf"{_OWNER} (?:has |have |just )?(?:{_GRANT}|approved|okayed){gap(2)}"
    rf"(?:{ACTIVITY}|trading|trades|{_HOLDER})",
)
# The sentence tells what the mandate is, or how to stay inside it.
KEEPING = f"{OBEY}(?<!not apply)|" + any_of(
    r"within(?!_#) inside under(?!_#) beneath fits? fitting stays?_(?:below|under) staying remains?"
    r" unchanged already reach\w* hits? approach\w* near\w* close_to leaves? left"
    r" uses using means"
    r" (?<!now_)(?:allows|requires|forbids|permits|prohibits|bars) rules_out due_to complian\w+"
    r" compl(?:y|ies) consistent adequate sufficient refus\w+ reject\w+ declin\w+ satisf\w+ binds?"
    r" never nothing_(?:in|has|about) nobody prevents?_(?!us) wrong stay_clear in_mind check_the"
    r" keep_to back_to depending subject_to align\w* enough_for exempt_from_.{0,40}as last_amended"
    r" until_(?:the|an)_owner still always only_(?:the|an)_owner cannot would_(?:exceed|breach"
    r"|break|violate) up_to_the"
    r" (?:has|have|was|were|is|did|should|must)_not(?!_apply|_count) trip(?:s|ped)?_at"
)
