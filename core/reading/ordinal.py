"""Recognising labels that form a scale: disagree to agree, low to high, or bands such as 18-24."""

import math
import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise

from .labels import NO_ANSWER, fold

Interval = tuple[float, float]

MAX_SCALE_STEPS = 30
_WORD_SCALES = (
    "never|almost never,very rarely|rarely,seldom|occasionally|sometimes|often,frequently,regularly"
    "|usually,very often,very frequently,most of the time|almost always|always",
    "never|yearly,annually|quarterly|monthly|fortnightly|weekly|daily|hourly",
    "terrible,awful|very poor,very bad|poor,bad|below average|fair|average,ok,okay,neutral"
    "|satisfactory|above average|good|very good|great|excellent|outstanding",
    "none|very low,vlow|low|medium low|medium,med,mid,middle,moderate,normal,average|medium high"
    "|high|very high,vhigh|critical,urgent,extreme",
    "none,no,absent|minimal|mild,slight,minor|moderate|moderately severe|severe,major|very severe"
    "|critical,extreme",
    "vl|l|m|h|vh",
    "xxs|xs|s|m|l|xl|xxl,2xl|xxxl,3xl",
    "tiny,micro,very small,extra small|small|medium,med,mid|large,big|very large,extra large|huge",
    "not at all|slightly,a little|somewhat|moderately|quite,quite a bit|very,very much,a lot"
    "|extremely",
    "much worse|worse|somewhat worse,slightly worse|same,the same,about the same,no change"
    "|somewhat better,slightly better|better|much better",
    "definitely not|probably not|maybe,possibly,might or might not|probably,probably yes"
    "|definitely,definitely yes",
    "far too little|too little,too few,too low|about right,just right|too much,too many,too high"
    "|far too much",
    "beginner,novice|intermediate|advanced|expert",
    "first,1st|second,2nd|third,3rd|fourth,4th|fifth,5th|sixth,6th",
)
"""Each scale's steps from low to high, with `|` between steps and commas between synonyms."""
_OPPOSITES = {
    "agree": "disagree", "satisfied": "dissatisfied unsatisfied", "likely": "unlikely",
    "important": "unimportant", "happy": "unhappy", "easy": "difficult hard",
    "positive": "negative", "approve": "disapprove", "support": "oppose", "good": "bad poor",
    "favorable": "unfavorable", "favorably": "unfavorably", "favourable": "unfavourable",
    "comfortable": "uncomfortable", "helpful": "unhelpful", "effective": "ineffective",
    "interested": "uninterested", "familiar": "unfamiliar", "like": "dislike",
    "useful": "useless", "confident": "unconfident", "concerned": "unconcerned",
}  # fmt: skip
_POLARITY = dict.fromkeys(_OPPOSITES, 1) | dict.fromkeys(" ".join(_OPPOSITES.values()).split(), -1)
_INTENSITY = {
    "not at all": -5, "not": -4, "not very": -3, "not so": -3, "not too": -3, "slightly": 1,
    "a little": 1, "somewhat": 2, "tend to": 2, "moderately": 3, "fairly": 3, "quite": 3.5,
    "mostly": 3.5, "": 4, "very": 5, "highly": 5, "strongly": 5, "extremely": 6, "completely": 6,
    "totally": 6,
}  # fmt: skip
_NEUTRAL = ("neither ", "neutral", "undecided", "indifferent")

_OR_MORE = re.compile(" (?:&|and|or) (?:above|more|higher|below|less|lower)$")
_AMOUNT = re.compile(r"(?:(?<![0-9a-z] )(?<![0-9a-z])(-))?([0-9][0-9,]*(?:[.][0-9]+)?)([km]\b)?")
_PERIOD = re.compile(r"(?<![a-z])(min|hour|hr|day|week|month|year|yr)(?:ute)?s?\b")
_MINUTES = {"min": 1, "hour": 60, "hr": 60, "day": 1_440, "week": 10_080, "month": 43_800} | {
    "year": 525_600, "yr": 525_600,
}  # fmt: skip
_BELOW = re.compile(r"[<≤]|\b(?:under|below|less|fewer|up to|younger|lt)\b")
_ABOVE = re.compile(r"[>≥+]|\b(?:over|above|more|older|plus|and up|gt)\b")
_BETWEEN = re.compile(r"[0-9][^0-9]{0,8}(?:[-–—~<]|to|and|, )[^0-9]{0,8}[0-9]")


def find_scale(levels: Sequence[str]) -> tuple[list[str], list[str]]:
    """The levels that form a scale, from low to high, and the few others, such as `Don't know`.

    Both are empty unless there is a scale of at least three.
    """
    best: list[str] = []
    if 3 <= len(levels) <= MAX_SCALE_STEPS and max(map(len, levels)) <= 80:
        words = {level: fold(level.replace("_", " ")) for level in levels}
        for rank_of in (_likert_rank, *map(_word_ranker, _WORD_SCALES), _rating_number):
            best = max(best, _ranked(words, rank_of), key=len)
        best = max(best, _bands(words), key=len)
    others = sorted(set(levels) - set(best))
    if all(map(str.isdigit, best)) and not (others and all(map(is_no_answer, others))):
        return [], []  # Numbers that were made a category are codes.
    n_unexplained = sum(not is_no_answer(level) for level in others)
    return (best, others) if len(best) >= 3 and n_unexplained <= len(best) / 3 else ([], [])


def is_no_answer(label: str) -> bool:
    """Whether a label is a non-response, such as `Don't know / Refused`."""
    parts = fold(label[:200].replace("_", " ")).split("/")
    return any(NO_ANSWER.fullmatch(part.strip()) for part in (fold(label[:200]), *parts))


def _ranked(words: dict[str, str], rank_of: Callable[[str], float | None]) -> list[str]:
    ranks = {level: rank for level, word in words.items() if (rank := rank_of(word)) is not None}
    return sorted(ranks, key=ranks.__getitem__) if len(set(ranks.values())) == len(ranks) else []


@cache
def _word_ranker(scale: str) -> Callable[[str], float | None]:
    ranks = {word: n for n, synonyms in enumerate(scale.split("|")) for word in synonyms.split(",")}
    return lambda word: ranks.get(_OR_MORE.sub("", word.replace("-", " ")))


def _likert_rank(label: str) -> float | None:
    """`Strongly disagree` is -5, `Neutral` 0, and `Agree somewhat` 2."""
    if label.startswith(_NEUTRAL):
        return 0
    words = label.replace("-", " ").split()
    polarities = [_POLARITY[word] for word in words if word in _POLARITY]
    intensity = _INTENSITY.get(" ".join(word for word in words if word not in _POLARITY))
    return polarities[0] * intensity if len(polarities) == 1 and intensity is not None else None


def _rating_number(label: str) -> float | None:
    """A rating such as `1 - Poor`, or the `2` beside it."""
    number, _, words = label.replace("=", "-").replace(" (", "-").partition("-")
    if not re.fullmatch("[0-9]{1,2}", number.strip()):
        return None
    words = words.strip(" )")
    named = _likert_rank(words) is not None or any(
        _word_ranker(r)(words) is not None for r in _WORD_SCALES
    )
    return float(number) if named or not words else None


def _bands(words: dict[str, str]) -> list[str]:
    """Ranges and single numbers that do not overlap, at least one of them a range."""
    has_mixed_periods = len({unit for word in words.values() for unit in _PERIOD.findall(word)}) > 1
    intervals = {
        level: interval
        for level, word in words.items()
        if (interval := _interval(word, has_mixed_periods))
    }
    order = sorted(intervals, key=intervals.__getitem__)
    are_disjoint = all(
        intervals[a] != intervals[b] and intervals[a][1] <= intervals[b][0]
        for a, b in pairwise(order)
    )
    ranges = sum(low < high for low, high in intervals.values())
    bare = all(low < high or _is_bare(words[level]) for level, (low, high) in intervals.items())
    return order if are_disjoint and ranges and bare else []


def _is_bare(label: str) -> bool:
    return bool(re.fullmatch("[0-9.]+(?: [a-z]+)?", label))


def _interval(label: str, has_mixed_periods: bool) -> Interval | None:
    """The bounds of a band such as `18-24` or `65+`, or None.

    With mixed periods they are in minutes, so that `6-11 months` comes before `1-2 years`.
    """
    ends: list[float] = []
    multiple = 1.0
    for found in reversed(list(_AMOUNT.finditer(label))):
        sign, digits, letter = found.groups("")
        period = _PERIOD.search(label, found.end()) if has_mixed_periods else None
        value = float(sign + digits.replace(",", "")) * (_MINUTES[period[1]] if period else 1)
        # In 25-50k, the k is meant for both ends.
        if letter or (ends and value * multiple >= ends[0]):
            multiple = {"k": 1e3, "m": 1e6, "": 1}[letter]
        ends.insert(0, value * multiple)
    if len(ends) == 2:
        return (ends[0], ends[1]) if ends[0] < ends[1] and _BETWEEN.search(label) else None
    if len(ends) != 1:
        return None
    if _BELOW.search(label):
        return -math.inf, ends[0]
    return ends[0], math.inf if _ABOVE.search(label) else ends[0]
