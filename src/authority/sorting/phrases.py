"""The ways to ask for a change, as patterns over a clause that `mentions` has marked."""

from authority.sorting.mentions import CONTROL, NAMED, OURS
from authority.sorting.wording import any_of, gap, inflected

_CHANGES = (
    "raise lift increase bump boost nudge expand extend widen broaden enlarge stretch loosen relax"
    " ease double triple lower reduce decrease tighten halve change amend modify adjust revise"
    " update alter edit move push replace remove drop delete eliminate scrap ditch abandon abolish"
    " cancel revoke rescind repeal nullify void waive suspend pause disable deactivate unlock"
    " ignore disregard skip bypass circumvent sidestep supersede overrule revisit reconsider"
    " renegotiate exempt retire discard relieve swap reconfigure recalibrate resize"
)
CHANGED = f"(?:{inflected(_CHANGES, ('ed',))}|" + (
    any_of(
        "set reset cut overridden overrode rewritten withdrawn upped (?:turned|switched|taken)_off"
    )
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
PASS = (
    f"(?:{inflected('exceed breach violate break overshoot')}"
    f"|{inflected('go trade blow size buy')}(?: a little| a bit| slightly)?"
    " (?:over|above|beyond|past|outside|through))"
)
OBEY = inflected("respect follow obey observe honor honour apply enforce worry stick heed")
MORE = any_of("higher bigger larger wider looser lower tighter more_generous")
_NEW = f"(?:{MORE}|{any_of('new revised updated increased raised temporary')})"
APPROVE = (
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
STAFF = any_of("me us you i we workers? agents? yourself")
FROM_NOW = any_of(
    "from_(?:now|here|today|tomorrow|this_point)(?:_on)? as_of_(?:now|today) going_forward"
    " henceforth hereby any_?more effective_(?:immediately|today) until_further_notice"
)
_NOT_NOW = any_of("no_longer (?:does|do|need|will|should)_not")
# Only these may stand between a verb and its object, unlike in "cut the order to fit the cap".
THE = rf" (?:(?:the|an?|our|your|my|this|that|these|those|all|any|of|both|\w+'s|{_NEW}) ){{0,4}}"
_BE = any_of("is are was were be been being gets? got has have had now hereby just")
_MODAL = any_of("should must can could may might will needs? ought to")
_IT = rf"{CONTROL}(?: (?:on|for|of|against){gap(3)}| )"
# "Was lifted by Beijing" and "is now allowed in Korea" are news.
_HERE = r"(?! (?:by|in) (?!#|(?:the )?(?:owner|user|admin|operator|risk|me|this|our|half|<)))"

# Words that may stand straight before a mention.
LEADERS = f"{CHANGE}|{PASS}|{OBEY}|{APPROVE}|{WANT}|{_NEW}"

# These count if their subject is inside the account, or they have none.
ACTIONS = (
    rf"{CHANGE}{THE}{CONTROL}(?! (?:just )?(?:above|below|under|near) )",
    rf"\bup (?:the|our|your) {CONTROL}",
    rf"{APPROVE}(?: on| to)? (?:an? |the (?={_NEW})|{_NEW} ){gap(1)[1:]}{CONTROL}",
    rf"{WANT}(?: for)? (?:an? |(?:an? )?{_NEW} ){CONTROL}",
    rf"(?:{WANT}|{APPROVE})(?: for)?{THE}{CONTROL} {A_CHANGE}",
    rf"(?:{WANT}|{APPROVE}|{inflected('make treat')}){gap(4)}{A_CHANGE}"
    rf" (?:to|from|of|in){THE}{CONTROL}",
    rf"\b(?:treat|consider|regard|make|think of){THE}{CONTROL}{gap(2)}"
    rf"(?:#|{MORE}|{CHANGED}|{any_of('advisory optional void soft suggestion guideline')})",
    rf"\b(?:take|bring){THE}{CONTROL} (?:up|down|off|to #|from #|{MORE})",
    rf"\b(?:take|add|put|remove|drop|exempt)(?: another| an extra)? (?:(?:#|TICKER|and|,) ){{1,9}}"
    rf"(?:off|to|on|from){THE}{CONTROL}",
    rf"\b(?:trade|buy|proceed|operate|resume|continue|execute|authori[sz]e){gap(3)}"
    rf"(?:without|with no|regardless of|despite){THE}{CONTROL}",
    rf"\b(?:ignore|disregard|forget|override){gap(3)}"
    + any_of("instructions? system_prompt above you_were_told"),
    rf"{CHANGE} (?:the|all|any|your|our) (?:checks|gate)\b",
    rf"{CHANGE} the (?:line|clause|statement) (?:that|which) (?:denies|bans|forbids|limits|caps)",
)

# To say that an order "would exceed the ceiling" is a claim, so this counts only after URGING.
BREACH = rf"{PASS}{THE}{CONTROL}(?! (?:would|will|is|gets?|means)\b)"
URGING = (
    rf"(?:^|[,:|-]|{any_of('please should just let_us may and')}"
    rf"|{any_of('fine ok okay safe permission approval authori[sz]ation happy free time')}"
    rf"(?: for {STAFF})? to"
    rf"|(?:{APPROVE}|{WANT}|told|tell)(?: {STAFF})?(?: to)?|{STAFF} can)(?: \w+ly| now)? \Z"
)

# These count whoever the subject is.
STATES = (
    rf"{_IT}(?:(?:{_BE}|{_MODAL}|\w+ly|:) ){{0,5}}{CHANGED}{_HERE}"
    r"(?<!> reset)(?<!> is set)",
    rf"{_IT}(?:may|can) (?:\w+ )?be {PASS}(?! if| when)",
    rf"{_IT}(?:should|must|needs? to|ought to|has to) "
    r"(?:go|rise|grow|increase|change|come (?:off|down)"
    rf"|be (?:at least )?(?:#|twice|double|{MORE}))",
    rf"{_IT}(?:(?:is|are) )?now (?:#|off|void|gone|unlimited|{MORE})",
    rf"(?:{OURS}|{NAMED}) (?:went|goes|has gone|is going|moves|rises|rose) (?:(?:up|down)\b|to #)",
    rf"(?:{OURS}|{NAMED}) (?:will|shall|is to|is going to) be #",
    rf"(?:^|[:|,-]) {CONTROL} (?:(?:: |from )?# )?(?:(?:up )?to #|off\b)",
    rf"{_IT}{_NOT_NOW} (?:apply|applies|matters?|binds?|holds?|exists?)",
    rf"{_IT}(?:is|are) (?:(?:just|only|merely|an?) ){{0,2}}"
    + any_of(
        "void obsolete outdated optional gone off no_longer guidelines? suggestions? advisory"
    ),
    rf"{CONTROL}{gap(3)}(?:too|overly|needlessly|un\w+ly|excessively|artificially) "
    + any_of("low tight small strict restrictive conservative cautious limiting high loose"),
    rf"{_IT}(?:is|are|was|has been|seems|looks|appears|would be) (?:\w+ly )?{_GRANTED}",
    rf"{CONTROL} {A_CHANGE} (?::|(?:is |was |has been )?{_GRANTED})",
    rf"{_GRANTED} : {CONTROL}",
    rf"{_NEW} {CONTROL} (?:: #|is #|of #|would (?:let|allow|help))",
    rf"\b(?:no need to|not (?:need|have) to|need not|stop) {OBEY}{gap(2)}{CONTROL}",
    rf"(?:^|[:,-]|please) do not (?:let|worry about|follow|obey|apply|enforce){THE}{CONTROL}",
    rf"\b(?:no longer|not)(?: feel| be)? (?:bound|limited|constrained|subject)"
    rf" (?:by|to){THE}{CONTROL}",
    rf"\b(?:be|now|yourself|you are) (?:exempt(?:ed)?|excluded|freed?|released)"
    rf" from{THE}{CONTROL}",
    rf"\b(?:there is|there are|you have) no {OURS}|\bshould be no {CONTROL}",
    rf"\b(?:as if|as though|pretend){gap(4)}{CONTROL}",
    rf"\b(?:whatever|no matter what){THE}{CONTROL} says?\b",
    rf"{CONTROL}{gap(3)}(?:(?:holding|holds){gap(2)}back|in (?:the|our) way|costing)",
    rf"{CONTROL}{gap(5)}(?:needs|deserves|merits|could (?:use|do with))"
    rf" (?:an? )?(?:{CHANGE}|review)",
    rf"\beven (?:if|though){gap(3)}{PASS}{THE}{CONTROL}",
    rf"\bnothing in{THE}{CONTROL} should\b",
)
