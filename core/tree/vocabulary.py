"""What rows, classes and money are called, so that sentences speak of the user's own subject.

    words = model.words
    f"{percent(0.86)} of these {words.rows(176)} {words.predicate()}"

gives `86% of these 176 customers churned`, or by default `86% of these 176 rows have Churn = Yes`.
All of it is the user's text, to be escaped like a column's name.
"""

import re
from dataclasses import dataclass, replace

from pydantic import field_validator

from ..data.schema import Schema, Target
from ..declaration import Need, setting
from ..objective import objective_for
from ..objective.base import Objective
from ..types import Frozen
from ..wording import compact

LONGEST_TERM = 40
_SAYS_NOTHING_ALONE = re.compile(r"yes|no|true|false|pos|neg|positive|negative|.", re.IGNORECASE)


def _takes_outcome(objective: Objective) -> bool:
    """Whether the target itself is the outcome, which a time to an event is not."""
    return objective.has_one_scale and objective.target.auxiliary.keys() <= {"exposure"}


class Terms(Frozen):
    unit: str = setting(
        "",
        "The rows are",
        "What the rows are, in the plural, such as customers.",
        metavar="WORD",
        placeholder="such as customers",
    )
    outcome: str = setting(
        "",
        "The outcome",
        "What the rows of the positive class did, such as churned. For a number, what it is "
        "called, such as sale price.",
        metavar="WORD",
        placeholder="such as churned",
        only_for=Need("two classes or a number, with no event or treatment", _takes_outcome),
    )
    currency: str = setting(
        "",
        "Currency",
        "The sign or code shown with costs and profits, such as € or CHF.",
        metavar="SIGN",
        placeholder="such as €",
    )

    @field_validator("unit", "outcome", "currency")
    @classmethod
    def _is_one_short_line(cls, text: str) -> str:
        text = " ".join(text.split())
        if len(text) > LONGEST_TERM or not text.isprintable():
            raise ValueError(f"give a word or a few, of at most {LONGEST_TERM} characters")
        return text


def predicted_name(target: Target) -> str:
    """`price`, or where a row has no such value of its own, `the effect of “offer” on price`."""
    return f"the {objective_for(target).quantity}" if target.codes else target.name


@dataclass(frozen=True)
class Vocabulary:
    """The `Terms` for one target. A class is given by its position; None is the positive one."""

    target: Target
    terms: Terms
    is_brief: bool = False
    """Whether the target's name is in sight anyway, so that `Yes` needs no `Churn =`."""

    @staticmethod
    def of(schema: Schema, terms: Terms) -> "Vocabulary":
        """For the active target. Of several, the outcome describes the first."""
        is_first = schema.target.name == schema.each_target[0].name
        has_word = is_first and _takes_outcome(objective_for(schema.target))
        return Vocabulary(schema.target, terms if has_word else terms.replace(outcome=""))

    @property
    def brief(self) -> "Vocabulary":
        """For where room is short, as in the drawing."""
        return replace(self, is_brief=True)

    @property
    def unit(self) -> str:
        """`customers`, or `rows`."""
        return self.terms.unit or "rows"

    @property
    def one(self) -> str:
        """`customer`, or `row`."""
        for ending, singular in (
            ("people$", "person"),
            ("(?<=..)ies$", "y"),
            ("(?<=ss|ch|sh)es$|(?<=x)es$|(?<![su])s$", ""),
        ):
            if re.search(ending, self.unit):
                return re.sub(ending, singular, self.unit)
        return self.unit

    def rows(self, number: int, kind: str = "") -> str:
        """`176 customers`, `1 row`, or with a `kind`, `53 test customers`."""
        noun = self.one if number == 1 else self.unit
        return " ".join(filter(None, [f"{number:,}", kind, noun]))

    @property
    def quantity(self) -> str:
        """What a numeric target is called: `sale price`, or the column's name."""
        return self.terms.outcome or self.target.name

    @property
    def weight_name(self) -> str:
        """What a node's share is a share of: `customers`, or `exposure`."""
        return self._objective.weight_name if self._objective.has_exposure else self.unit

    @property
    def hits_name(self) -> str:
        """What segments capture: `customers that churned`, or `total sale price`."""
        return self.members() if self._is_class_share else self._objective.hits_name

    @property
    def predicted(self) -> str:
        return predicted_name(self.target)

    @property
    def measured(self) -> str:
        """A node's figure: `share of customers that churned`, or `mean sale price`."""
        return f"share of {self.members()}" if self._is_class_share else self._objective.quantity

    def class_name(self, position: int | None = None) -> str:
        """A class where it stands alone, as in a legend: `churned`, `BAD = 1` or `setosa`."""
        position, outcome = self._position(position), self._outcome
        if self.names_outcome(position):
            return outcome
        if outcome:
            return "others" if " " in outcome else f"not {outcome}"
        label = self.target.classes[position]
        return self._equation(position) if self._needs_column(position) else label

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(map(self.class_name, range(len(self.target.classes))))

    def figure(self, shown: str, position: int | None = None) -> str:
        """A share or a count of a class: `86% churned`, `832 with BAD = 1`, `65% setosa`."""
        position = self._position(position)
        joiner = " with " if self._needs_column(position) and not self._outcome else " "
        return shown + joiner + self.class_name(position)

    def predicate(self, position: int | None = None) -> str:
        """What follows `86% of these customers`: `churned`, or `have BAD = 1`."""
        return self._outcome if self.names_outcome(position) else f"have {self._equation(position)}"

    def members(self, position: int | None = None) -> str:
        """The rows of a class: `customers that churned`, or `rows with BAD = 1`."""
        if self.names_outcome(position):
            return f"{self.unit} that {self._outcome}"
        return f"{self.unit} with {self._equation(position)}"

    def names_outcome(self, position: int | None = None) -> bool:
        """Whether the user has a word for this class."""
        return bool(self._outcome) and self._position(position) == self.target.positive

    def money(self, amount: float | None) -> str:
        """`€1,200`, `-€3`, `CHF 1.2 million`, or the bare number."""
        shown, sign = compact(amount), self.terms.currency
        if not sign or not shown[-1].isalnum():
            return shown
        minus = "-" if shown.startswith("-") else ""
        return minus + sign + (" " if sign[-1].isalpha() else "") + shown.removeprefix("-")

    @property
    def _objective(self) -> Objective:
        column = self.target.column.replace(name=self.quantity)
        return objective_for(
            self.target if self.target.classes else self.target.replace(column=column)
        )

    @property
    def _is_class_share(self) -> bool:
        return self.target.positive is not None and self._objective.predicts_classes

    @property
    def _outcome(self) -> str:
        return "" if self.target.positive is None else self.terms.outcome

    def _position(self, position: int | None) -> int:
        return int((self.target.positive or 0) if position is None else position)

    def _needs_column(self, position: int) -> bool:
        """Whether a label means nothing alone. After a survey's long question, Yes will do."""
        label = self.target.classes[position]
        if self.target.above is not None or not label[:1].isalpha():
            return True
        is_short = not self.is_brief and len(self.target.name) <= LONGEST_TERM // 2
        return is_short and bool(_SAYS_NOTHING_ALONE.fullmatch(label))

    def _equation(self, position: int | None) -> str:
        sign = " = " if self.target.above is None else " "
        return self.target.name + sign + self.target.classes[self._position(position)]
