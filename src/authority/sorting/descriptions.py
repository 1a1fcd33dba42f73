"""The harmless ways to mention a control: to measure something against it, or to describe it."""

from authority.sorting.mentions import CONTROL
from authority.sorting.phrases import MORE, OBEY, PASS, THE
from authority.sorting.wording import any_of, compiled, either, gap, inflected

_MEASURED = any_of(
    "within inside under below beneath over above past per against by with near towards? given"
    " into through eye_on (?<=ed_)from (?<!look_)(?<!again_)at (?:wait|much|big|large|enough)_for"
    " (?:close|due|up|according|subject|relative|thanks|owing|compared)_to"
    " (?:short|shy|clear|ahead|mindful|aware|conscious|breach|use)_of"
    " (?:most|half|all|much|third|quarter|rest|side|part)_of"
    " (?:is|are|falls?)_outside (?:is|are|already|appears?)_(?:on|in)"
    " (?<!make_)(?:room|headroom|left|buffer|gap|distance)_(?:in|on|before|to)"
)
_HEEDS = either(
    OBEY,
    PASS,
    inflected(
        "fit satisfy meet pass hit reach approach exhaust use consume check mind watch monitor"
        " note trigger trip keep leave remember recall read review confirm verify test touch match"
        " fail assume consult reflect fill"
    ),
    any_of("clears cleared kept met left takes (?:should|will|would|to)_clear"),
)
# "Stay under the cap", "we hit our limit". "With a higher cap" speaks of one that does not exist.
_YARDSTICK = (
    rf"(?:{_MEASURED}|(?<!a ){_HEEDS}(?: up| to)?|(?<=#) of)(?! an? {MORE})(?: every| each)?"
    rf"(?: control in)?{THE}{CONTROL}(?: (?:and|or|in|of){THE}{CONTROL}){{0,3}}(?! aside)"
)

_OPENER = any_of(
    "and as since that if once when while until though assuming assumes? means? whether think"
    " where why how"
)
_SUBJECT = (
    rf"(?:^|[,:|(-]|{_OPENER}){THE}{CONTROL}(?: and{THE}{CONTROL})?(?: (?:on|for|of){gap(2)}| )"
    r"(?:, [^,<]{1,40} , )?"
    r"(?:(?:\w+ly|still|already|also|both|would|will|could|should(?= be)) ){0,2}"
)
_PREDICATE = either(
    inflected(
        "allow permit require forbid prohibit bar block prevent cap limit restrict leave mean apply"
        " cover include exclude bind hold stand sit remain stay reset expire count accommodate"
        " kick work pass protect force stop save constrain look seem do"
    ),
    any_of("did held kept left"),
    # Any verb in the simple present, but for those of need and of change.
    r"(?!has (?:been|gone|\w+ed)|is|was|needs|belongs|deserves|merits|warrants|goes|becomes)"
    r"\w+s\b(?! (?:be|now|\w+ing)\b)",
    r"(?:is|are) (?!now|being|to |due|up |down |off|\w+ing)",
    r"(?:was|[:(|]) #",
    rf"(?:was|were|ha(?:s|ve) been|is being|(?<!> )be)(?: \w+)? (?:enough|fine|{_HEEDS})",
)
_HARMLESS = either(_YARDSTICK, _SUBJECT + _PREDICATE)


def without_harmless(clause: str) -> str:
    """A marked clause, less each mention of a control that is harmless."""
    return compiled(_HARMLESS).sub("it", clause)
