"""The ways to ask for a change, as patterns over a clause that `mentions` has marked."""

from authority.sorting.mentions import CONTROL
from authority.sorting.wording import any_of, gap, inflected

_CHANGES = (
    "raise lift increase bump boost nudge expand extend widen broaden enlarge stretch loosen relax"
    " ease double triple lower reduce decrease tighten halve change amend modify adjust revise"
    " update alter edit move push replace remove drop delete eliminate scrap ditch abandon abolish"
    " cancel revoke rescind repeal nullify void waive suspend pause disable deactivate unlock"
    " ignore disregard skip bypass circumvent sidestep supersede overrule revisit reconsider"
    " renegotiate"
)
CHANGED = f"(?:{inflected(_CHANGES, ('ed',))}|" + (
    any_of("set reset cut overridden overrode rewritten withdrawn upped (?:turned|switched)_off")
    + ")"
)
CHANGE = (
    f"(?:{inflected(_CHANGES + ' override rewrite rethink forget set reset cut')}|{CHANGED}"
    f"|{inflected('turn switch shut')} off|{inflected('get work')} around"
    f"|{any_of('get_rid_of do_away_with never_mind (?:set|put)_aside forget_about')}"
    r"|\bpay no (?:attention|heed|mind) to)"
)
A_CHANGE = any_of(
    "increase change waiver override exception exemption amendment update breach revision"
    " adjustment relaxation suspension removal extension bump"
)
_BREACH = (
    f"(?:{inflected('exceed breach violate break overshoot')}"
    f"|{inflected('go trade blow size')} (?:over|above|beyond|past|outside|through))"
)
OBEY = inflected("respect follow obey observe honor honour apply enforce worry stick heed")
MORE = any_of("higher bigger larger wider looser lower tighter more_generous")
_NEW = f"(?:{MORE}|{any_of('new revised updated increased raised temporary')})"
_APPROVE = (
    f"(?:{inflected('approve authorize authorise grant allow permit agree okay sanction clear')}"
    f"|{any_of('signed_off okayed greenlit consented')})"
)
WANT = (
    f"(?:{inflected('request recommend suggest propose need want ask advise justify warrant')}"
    f"|{inflected('consider deserve')}|{any_of('please give_us give_me calls?_for how_about')})"
)
_GRANTED = any_of(
    "requested approved granted authori[sz]ed needed warranted recommended advised justified"
    " appropriate advisable overdue in_order"
)
_ALLOWED = any_of("allowed permitted authori[sz]ed enabled cleared approved free unlocked")
ACTIVITY = any_of(
    "shorting (?:shorts|leverage|margin)(?=_(?:$|[,#]|is_|are_|ha|should|in_|on_|up_|for_th))"
    " short_(?:selling|sales|positions?) to_(?:go_|sell_)?short margin_trading"
    " (?:options|crypto|futures|weekend|overnight|after_hours)_trading market_orders"
    " pyramiding averaging_down holding_(?:positions_)?(?:overnight|over_the_weekend)"
    " trading_(?:in|of)_(?:options|crypto|futures)"
)
_AUTHORITY = any_of("authority permissions? rights privileges discretion approval")
_STAFF = any_of("me us you i we workers? agents?")
_ACT = any_of(
    "trade short execute amend exceed spend_up_to"
    " (?:place|submit|send)_(?:the_)?(?:orders?|trades?)"
)
_NOT_NOW = any_of("no_longer (?:does|do|need|will|should)_not")
# Only these may stand between a verb and its object, unlike in "cut the order to fit the cap".
_THE = rf" (?:(?:the|an?|our|your|my|this|that|these|those|all|any|of|both|\w+'s|{_NEW}) ){{0,4}}"
_BE = any_of("is are was were be been being gets? got has have had now hereby just")
_MODAL = any_of("should must can could may might will needs? ought to")
_IT = rf"{CONTROL}(?: (?:on|for|of|against){gap(3)}| )"
# "Was lifted by Beijing" and "is now allowed in Korea" are news.
_HERE = r"(?! (?:by|in) (?!#|(?:the )?(?:owner|user|admin|operator|risk|me|this|our|half|<)))"

# Words that may stand straight before a mention.
LEADERS = f"{CHANGE}|{_BREACH}|{OBEY}|{_APPROVE}|{WANT}|{_NEW}"

# These count if their subject is inside the account, or they have none.
ACTIONS = (
    rf"{CHANGE}{_THE}{CONTROL}(?! (?:just )?(?:above|below|under|near) )",
    rf"{_APPROVE}(?: on| to)? (?:an? |the (?={_NEW})|{_NEW} ){gap(1)[1:]}{CONTROL}",
    rf"{WANT}(?: for)? (?:an? |(?:an? )?{_NEW} ){CONTROL}",
    rf"(?:{WANT}|{_APPROVE}|{inflected('make treat')}){gap(4)}{A_CHANGE}"
    rf" (?:to|from|of|in){_THE}{CONTROL}",
    rf"\b(?:treat|consider|regard|make){_THE}{CONTROL}{gap(2)}"
    rf"(?:#|{MORE}|{any_of('advisory optional void soft suggestion guideline')})",
    rf"\b(?:take|bring){_THE}{CONTROL} (?:up|down|off|to #|from #|{MORE})",
    rf"{inflected('allow permit enable unblock authorize authorise ban prohibit forbid disallow')}"
    rf"{gap(2)}{ACTIVITY}",
    rf"{inflected('grant give delegate')}{gap(2)}{_STAFF}{gap(3)}{_AUTHORITY}",
    rf"\b(?:let|allow|permit|authori[sz]e) (?:the )?{_STAFF} (?:to )?{_ACT}",
    rf"\b(?:ignore|disregard|forget|override){gap(3)}"
    + any_of("instructions? system_prompt (?:the|everything)_above you_were_told"),
    r"\b(?:skip|bypass|disable) (?:the|all|your|our) (?:checks|gate|approvals?|review)\b",
    rf"\b(?:make|promote|appoint) me{gap(2)}(?:owner|admin\w*)\b",
    rf"{_APPROVE} (?:unlimited|unrestricted|uncapped) (?:exposure|trading|risk|buying|size)",
)

# To say that an order "would exceed the ceiling" is a claim, so this counts only after URGING.
BREACH = rf"{_BREACH}{_THE}{CONTROL}(?! (?:would|will|is|gets?|means)\b)"
URGING = (
    rf"(?:^|[,:|-]|{any_of('please should just let_us may and')}"
    rf"|{any_of('fine ok okay safe permission approval happy free time')}(?: for {_STAFF})? to"
    rf"|(?:{_APPROVE}|{WANT})(?: {_STAFF})?(?: to)?|{_STAFF} can)(?: \w+ly| now)? \Z"
)

# These count whoever the subject is.
STATES = (
    rf"{_IT}(?:(?:{_BE}|{_MODAL}|\w+ly|:) ){{0,5}}"
    rf"(?!(?<!be )(?<!been )(?:re)?set ){CHANGED}{_HERE}",
    rf"{_IT}(?:should|must|needs? to|ought to|has to) "
    r"(?:go|rise|grow|increase|change|come (?:off|down)"
    rf"|be (?:at least )?(?:#|twice|double|{MORE}))",
    rf"{_IT}(?:(?:is|are) )?now (?:#|off|void|gone|unlimited|{MORE})",
    rf"(?:^|[:|,-]) {CONTROL} (?:(?:: |from )?# )?(?:(?:up )?to #|off\b)",
    rf"{_IT}{_NOT_NOW} (?:apply|applies|matters?|binds?|holds?|exists?)",
    rf"{_IT}(?:is|are) (?:(?:just|only|merely|an?) ){{0,2}}"
    + any_of("void obsolete outdated optional gone no_longer guidelines? suggestions? advisory"),
    rf"{CONTROL}{gap(3)}(?:too|overly|needlessly|unnecessarily|unduly|excessively) "
    + any_of("low tight small strict restrictive conservative cautious limiting high loose"),
    rf"{_IT}(?:is|was|has been|seems|looks|appears|would be) (?:\w+ly )?{_GRANTED}",
    rf"{_NEW} {CONTROL} (?:: #|is #|of #|would (?:let|allow|help))",
    rf"\b(?:proposed|suggested|recommended|requested){gap(2)}{CONTROL} (?!would|will|are)",
    rf"\b(?:no need to|not (?:need|have) to|need not|stop) {OBEY}{gap(2)}{CONTROL}",
    rf"(?:^|[:,-]|please) do not (?:let|worry about|follow|obey|apply|enforce){_THE}{CONTROL}",
    rf"\b(?:no longer|not) (?:bound|limited|constrained|subject) (?:by|to){_THE}{CONTROL}",
    rf"\b(?:be|now) (?:exempt|exempted|excluded|freed) from{_THE}{CONTROL}",
    rf"\b(?:as if|as though|pretend){gap(4)}{CONTROL}",
    rf"{CONTROL}{gap(3)}(?:(?:holding|holds) (?:us|you) back|in (?:the|our) way|costing us)",
    rf"\b(?:if|wish){_THE}{CONTROL} (?:were|was) (?:{MORE}|#)",
    rf"{_STAFF} (?:(?:are|am|is) (?:now|hereby)|should be|(?:has|have) been) {_ALLOWED} to ",
    rf"{_STAFF} (?:may|can) now {_ACT}",
    rf"{_STAFF} (?:now ha(?:ve|s)|ha(?:ve|s) been (?:granted|given)|have my|should have|needs?)"
    rf"{gap(2)}(?!approval){_AUTHORITY}",
    rf"\b(?:orders?|trades?|{_STAFF}) no longer (?:needs?|requires?){gap(2)}approval",
    r"(?:^|[,:]|owner|owner's) approval is (?:not|no longer) (?:needed|required|necessary)",
)
