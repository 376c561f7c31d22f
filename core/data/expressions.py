"""SQL expressions as terms made of a few operations, and nothing else.

A user's text is never run. Its words are checked, sqlglot parses it, and each part of the parse is
turned into a `Term`, or refused. Most functions are spelled out in the operations, so that the
dashboard and every export need to agree only on those.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property, partial, reduce
from itertools import accumulate
from typing import Any, Literal

import sqlglot
from sqlglot import exp
from sqlglot.tokens import Token, TokenType

from ..errors import UserError
from ..wording import exact, listing
from .schema import DAY, EPOCH, HOUR, SECONDS_OF_YEAR_1, SECONDS_OF_YEAR_10000, Column

Type = Literal["number", "date", "label", "condition", "missing"]
Columns = Mapping[str, Column]

MAX_CHARACTERS = 2_000
MAX_TOKENS = 400
MAX_NESTED_BRACKETS = 8
MAX_TERM_SIZE = 3_000
MAX_TERM_HEIGHT = 60
"""The last two limit an expression once its functions are written out as operations."""

DAYS_IN_400_YEARS = 146_097

_NESTING = {"(": 1, "CASE": 1, ")": -1, "END": -1}
_BRACKETS = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}
_GRAMMAR = {
    *("+", "-", "*", "/", "%", "(", ")", ",", "=", "==", "<>", "!=", "<", "<=", ">", ">="),
    *("AND", "OR", "NOT", "IN", "IS", "NULL", "BETWEEN", "TRUE", "FALSE"),
    *("CASE", "WHEN", "THEN", "ELSE", "END"),
}
_PATTERN_MATCHES = {
    *(TokenType.LIKE, TokenType.ILIKE, TokenType.RLIKE, TokenType.GLOB, TokenType.SIMILAR_TO)
}
_TOO_COMPLEX = "It is too long or too deeply nested. Write a simpler one."


@dataclass(frozen=True, eq=False)
class Term:
    """A `column`, a `value`, or an operation on other terms. A date is in seconds since 1970."""

    operation: str
    type: Type
    parts: tuple["Term", ...] = ()
    value: Any = None

    def __post_init__(self) -> None:
        if self.size > MAX_TERM_SIZE or self.height > MAX_TERM_HEIGHT:
            raise UserError(_TOO_COMPLEX)

    @cached_property
    def size(self) -> int:
        return 1 + sum(part.size for part in self.parts)

    @cached_property
    def height(self) -> int:
        return 1 + max((part.height for part in self.parts), default=0)

    @cached_property
    def is_constant(self) -> bool:
        return self.operation != "column" and all(part.is_constant for part in self.parts)


MISSING = Term("value", "missing")


def parse(text: str, columns: Columns) -> tuple[Term, list[Column]]:
    """Return the term of a SQL expression, and the columns that it names."""
    named: dict[str, Column] = {}
    words = []
    for token, name in _tokens(text):
        if name is None:
            is_text = token.token_type == TokenType.STRING
            words.append(exp.Literal.string(token.text).sql() if is_text else token.text)
        elif token.token_type in _PATTERN_MATCHES and name.lower() not in map(str.lower, columns):
            raise UserError(
                f"{name.upper()} cannot be used, nor any other pattern. List the labels with IN, "
                "as in town IN ('Ayr', 'Ely')."
            )
        else:
            name = _resolve_name(name, columns)
            column = named.setdefault(name, columns[name])
            words.append(f"c{list(named).index(column.name)}")
    terms = {f"c{at}": _column_term(column) for at, column in enumerate(named.values())}
    try:
        return _build(sqlglot.parse_one(" ".join(words)), terms), list(named.values())
    except sqlglot.errors.SqlglotError:
        raise UserError("It is not a whole SQL expression. Check its signs and brackets.") from None
    except RecursionError:
        raise UserError(_TOO_COMPLEX) from None


def renamed(text: str, names: Mapping[str, str]) -> str:
    """Return an expression with its columns renamed. `names` maps every old name to the new."""
    for token, name in reversed(list(_tokens(text))):
        if name is None:
            continue
        old = _resolve_name(name, names)
        if names[old] != old:
            text = text[: token.start - 1] + quoted(names[old]) + text[token.end :]
    return text


def quoted(name: str) -> str:
    """Return a column's name as an expression must have it: in quotes, if it needs them."""
    plain = name.isascii() and name.isidentifier() and name.upper() not in _GRAMMAR
    return name if plain else exp.to_identifier(name, quoted=True).sql()


def conjuncts(text: str) -> list[str]:
    """The parts of a condition that must each hold: those between its outermost ANDs."""
    parts = []
    start = depth = 0
    in_between = False
    for token, name in _tokens(text):
        word = "" if name or token.token_type == TokenType.STRING else token.text.upper()
        depth += _NESTING.get(word, 0)
        if depth == 0 and word == "OR":
            return [text]
        if depth == 0 and word == "AND" and not in_between:
            parts.append(text[start : token.start - 1])
            start = token.end
        if depth == 0 and word in ("AND", "BETWEEN"):
            in_between = word == "BETWEEN"
    return [part.strip() for part in (*parts, text[start:])]


def _tokens(text: str) -> Iterator[tuple[Token, str | None]]:
    """Each token, with the name that it gives if it is a column. Positions count from 1.

    Any word outside the grammar is a name, so a column called `limit` or `date` needs no quotes.
    """
    if len(text) > MAX_CHARACTERS:
        raise UserError(_TOO_COMPLEX)
    try:
        tokens = sqlglot.tokenize(f"({text}")[1:]  # At the start, SHOW would be a command.
    except sqlglot.errors.SqlglotError:
        raise UserError("A quote is not closed. Close it.") from None
    depths = accumulate(_BRACKETS.get(token.token_type, 0) for token in tokens)
    if len(tokens) > MAX_TOKENS or max(depths, default=0) > MAX_NESTED_BRACKETS:
        raise UserError(_TOO_COMPLEX)
    for token, after in zip(tokens, [*(t.token_type for t in tokens[1:]), None], strict=False):
        word = token.text.upper()
        if token.token_type == TokenType.IDENTIFIER:
            yield token, token.text
        elif token.token_type in (TokenType.STRING, TokenType.NUMBER) or word in _GRAMMAR:
            yield token, None
        elif word in ("DATE", "TIME", "TIMESTAMP") and after == TokenType.STRING:
            continue
        elif not token.text[:1].isidentifier():
            raise UserError(
                f"“{token.text[:20]}” cannot be used. Put a column's name in double quotes, "
                "and a label in single quotes."
            )
        elif after == TokenType.L_PAREN and word not in FUNCTIONS:
            raise UserError(
                f"{token.text[:40]} is not among the functions: {listing(list(FUNCTIONS), 99)}."
            )
        else:
            yield token, None if after == TokenType.L_PAREN else token.text


def _resolve_name(name: str, names: Mapping[str, object]) -> str:
    alike = [other for other in names if other.casefold() == name.casefold()]
    if name not in names and len(alike) != 1:
        raise UserError(
            f"There is no column named {name}. Put a name with spaces in double quotes, and a "
            "label in single quotes."
        )
    return name if name in names else alike[0]


def _column_term(column: Column) -> Term:
    if column.formula:
        return as_value(parse(column.formula.sql, {c.name: c for c in column.formula.inputs})[0])
    kind: Type = "date" if column.kind == "date" else "number" if column.continuous else "label"
    return Term("column", kind, value=column)


def as_value(term: Term) -> Term:
    """Return a condition as a term that is 1 or 0, and any other term unchanged."""
    if term.type != "condition":
        return term
    return _if(term, _number(1), _if(_not(term), _number(0)))


def as_condition(term: Term) -> Term:
    """Return the term, or raise a `UserError` if it is not a condition."""
    if term.type != "condition":
        raise UserError(
            f"A condition is needed where it has a {term.type}. Compare it, as in x > 0."
        )
    return term


def within_calendar(term: Term) -> Term:
    """Return a date as missing outside the years 1 to 9999, and any other term unchanged."""
    if term.type != "date":
        return term
    first, last = _number(SECONDS_OF_YEAR_1), _number(SECONDS_OF_YEAR_10000)
    tests = [_compare("<", first, _seconds(term)), _compare("<", _seconds(term), last)]
    return _if(_joined("and", tests), term)


def _build(node: Any, columns: Mapping[str, Term]) -> Term:
    def built(*keys: str) -> list[Term]:
        given = [node.args.get(key) for key in keys]
        flat = (part for each in given for part in (each if isinstance(each, list) else [each]))
        return [_build(part, columns) for part in flat if part is not None]

    match node:
        case exp.Column() if node.name in columns:
            return columns[node.name]
        case exp.Literal():
            return Term("value", "label", value=node.name) if node.is_string else _number(node.name)
        case exp.Boolean():
            return _compare("=", _number(node.this), _number(1), spelled=str(node.this))
        case exp.Null():
            return MISSING
        case exp.Paren():
            return built("this")[0]
        case exp.Neg():
            inner = as_value(built("this")[0])
            is_plain = (inner.operation, inner.type) == ("value", "number")
            return _number(-inner.value) if is_plain else _numeric("-", _number(0), inner)
        case exp.Not():
            return _not(*built("this"))
        case exp.Is() if isinstance(node.expression, exp.Null):
            missing = Term("is missing", "condition", (as_value(built("this")[0]),))
            return _not(missing) if node.args.get("negate") else missing
        case exp.In() if node.expressions:
            subject, *options = built("this", "expressions")
            return _joined("or", [_compare("=", subject, option) for option in options])
        case exp.Between():
            subject, low, high = built("this", "low", "high")
            return _joined("and", [_compare("<=", low, subject), _compare("<=", subject, high)])
        case exp.And() | exp.Or():
            return _joined(node.key, [_build(part, columns) for part in node.flatten()])
        case exp.Case():
            subject_if_any, result = built("this"), next(iter(built("default")), MISSING)
            for branch in reversed(node.args["ifs"]):
                test, then = (_build(branch.args[key], columns) for key in ("this", "true"))
                test = _compare("=", subject_if_any[0], test) if subject_if_any else test
                result = _if(test, then, result)
            return result
        case exp.Binary() if node.key in _BINARY_OPERATORS:
            return _BINARY_OPERATORS[node.key](*built("this", "expression"))
        case exp.Func() if (name := _SQLGLOT_NAMES.get(node.key, node.sql_name())) in FUNCTIONS:
            counts, function = FUNCTIONS[name]
            parts = built(*(k for k in node.arg_types if not isinstance(node.args.get(k), bool)))
            if len(parts) not in counts:
                raise UserError(f"{name} cannot take {len(parts)} values. Check its brackets.")
            return function(*parts)
        case exp.Anonymous() if node.name.upper() in FUNCTIONS and len(node.expressions) == 1:
            return FUNCTIONS[node.name.upper()][1](*built("expressions"))
    raise UserError("It is not one plain SQL expression. Check for a missing sign or comma.")


def _number(value: Any) -> Term:
    try:
        if math.isfinite(number := float(value)):
            return Term("value", "number", value=number)
    except ValueError:
        pass
    raise UserError(f"“{value}” is not a number that can be used. Correct it.")


def _numeric(operation: str, *parts: Term | float) -> Term:
    terms = tuple(as_value(part) if isinstance(part, Term) else _number(part) for part in parts)
    if wrong := next((term for term in terms if term.type not in ("number", "missing")), None):
        what = wrong.value.name if wrong.operation == "column" else "a value"
        raise UserError(
            f"A number is needed, and {what} is a {wrong.type}. Use another, or retype it."
        )
    return Term(operation, "number", terms)


def _retyped(term: Term, kind: Type) -> Term:
    return Term(term.operation, kind, term.parts, term.value)


def _add_or_subtract(sign: str, left: Term, right: Term) -> Term:
    """Dates differ by days, and days can be added to a date."""
    if sign == "+" and right.type == "date":
        left, right = right, left
    if sign == "-" and {left.type, right.type} in ({"date"}, {"date", "label"}):
        dates = (_retyped(date, "number") for date in _common_type(left, right))
        return _numeric("/", _numeric("-", *dates), DAY)
    if left.type == "date":
        moved = _numeric(sign, _retyped(left, "number"), _numeric("*", right, DAY))
        return _retyped(moved, "date")
    return _numeric(sign, left, right)


def _common_type(left: Term, right: Term) -> tuple[Term, Term]:
    """Both terms in one type. A literal takes the type of the other term."""
    left, right = as_value(_cast_literal(left, right)), as_value(_cast_literal(right, left))
    if len({left.type, right.type} - {"missing"}) > 1:
        raise UserError(
            f"It mixes a {left.type} with a {right.type}. Write a label or a date in single "
            "quotes, as in 'yes' or '2024-12-31'."
        )
    return left, right


def _cast_literal(term: Term, other: Term) -> Term:
    column = other.value if other.operation == "column" else None
    literal = term.value if term.operation != "column" else None
    if literal is None or other.operation == "value":
        return term
    if other.type == "label" and column:
        label = exact(literal) if isinstance(literal, float) else literal
        alike = (level for level in column.levels if level.casefold() == label.casefold())
        known = label if label in column.levels else column.aliases.get(label) or next(alike, label)
        return Term("value", "label", value=known)
    try:
        if term.type == "label" and other.type == "date":
            seconds = (datetime.fromisoformat(literal) - EPOCH).total_seconds()
            return Term("value", "date", value=seconds)
        if term.type == "label" and column and column.kind == "time":
            on_epoch_day = datetime.combine(EPOCH, time.fromisoformat(literal.zfill(5)))
            return _number((on_epoch_day - EPOCH).total_seconds())
    except (ValueError, TypeError):
        raise UserError(f"“{literal}” cannot be read. Write '2024-12-31' or '17:30'.") from None
    return term


def _compare(sign: str, left: Term, right: Term, spelled: str | None = None) -> Term:
    """`spelled` is the word of TRUE or FALSE, which a column of labels may hold."""
    if "missing" in (left.type, right.type):
        raise UserError("Nothing equals NULL. Write IS NULL or IS NOT NULL.")
    parts = _common_type(left, right)
    if sign != "=" and parts[0].type == "label":
        raise UserError("Labels have no size. Compare them with =, <> or IN.")
    return Term(sign, "condition", parts, spelled)


def _not(term: Term) -> Term:
    return Term("not", "condition", (as_condition(term),))


def _joined(word: str, terms: list[Term]) -> Term:
    """Join conditions with `and` or `or`, as a balanced tree so that a long list stays shallow."""
    if (half := len(terms) // 2) == 0:
        return as_condition(terms[0])
    return Term(word, "condition", (_joined(word, terms[:half]), _joined(word, terms[half:])))


def _if(test: Term, then: Term, otherwise: Term = MISSING) -> Term:
    then, otherwise = _common_type(then, otherwise)
    kind = otherwise.type if then.type == "missing" else then.type
    return Term("if", kind, (as_condition(test), then, otherwise))


def _coalesce(first: Term, second: Term) -> Term:
    first, second = _common_type(first, second)
    return Term("coalesce", second.type if first.type == "missing" else first.type, (first, second))


def _extreme(operation: str) -> Callable[..., Term]:
    """Define LEAST or GREATEST. It is missing if any value is, on which databases differ."""

    def of_two(a: Term, b: Term) -> Term:
        a, b = _compare("<=", a, b).parts
        return Term(operation, a.type, (a, b))

    def function(*terms: Term) -> Term:
        missing = [Term("is missing", "condition", (as_value(term),)) for term in terms]
        return _if(_joined("or", missing), MISSING, reduce(of_two, terms))

    return function


def _macro(text: str, of: Type = "number", **steps: str) -> Callable[..., Term]:
    """Define a function of `x` and `y` in simpler SQL. `steps` are named intermediate values."""

    def function(x: Term, y: Term | None = None) -> Term:
        terms = {"x": _seconds(x) if of == "date" else x, "y": y or _number(0)}
        for name, step in steps.items():
            terms[name] = _build(sqlglot.parse_one(step), terms)
        return _build(sqlglot.parse_one(text), terms)

    return function


def _seconds(date: Term) -> Term:
    if date.type != "date" and getattr(date.value, "kind", None) != "time":
        raise UserError(f"A date is needed where it has a {date.type}. Set the column's kind.")
    return _retyped(date, "number")


def _calendar(part: Literal["year", "month"], date: Term) -> Term:
    """The calendar repeats every 400 years, so engines are asked only about those from 1970."""
    days = _numeric("floor", _numeric("/", _seconds(date), DAY))
    cycles = _numeric("floor", _numeric("/", days, DAYS_IN_400_YEARS))
    found = _numeric(part, _numeric("-", days, _numeric("*", cycles, DAYS_IN_400_YEARS)))
    return _numeric("+", found, _numeric("*", cycles, 400)) if part == "year" else found


def _guarded(operation: str, guard: str) -> Callable[..., Term]:
    """Define a function that is missing outside its domain, where databases raise an error."""

    def function(*parts: Term) -> Term:
        result = _numeric(operation, *parts)
        return _if(_macro(guard)(*result.parts), result)

    return function


_ONE, _TWO, _TWO_OR_MORE = range(1, 2), range(2, 3), range(2, 20)
FUNCTIONS: dict[str, tuple[range, Callable[..., Term]]] = {
    "ABS": (_ONE, lambda x: _numeric("abs", x)),
    "FLOOR": (_ONE, lambda x: _numeric("floor", x)),
    "CEIL": (_ONE, _macro("-FLOOR(-x)")),
    "ROUND": (
        range(1, 3),
        _macro("IF(x < 0, -1, 1) * FLOOR(ABS(x) * p + 0.5) / p", p="POWER(10, y)"),
    ),
    "SQRT": (_ONE, _guarded("sqrt", "x >= 0")),
    "LN": (_ONE, _guarded("ln", "x > 0")),
    "POWER": (_TWO, _guarded("power", "x > 0 OR x = 0 AND y > 0 OR x < 0 AND y = FLOOR(y)")),
    "LEAST": (_TWO_OR_MORE, _extreme("least")),
    "GREATEST": (_TWO_OR_MORE, _extreme("greatest")),
    "COALESCE": (_TWO_OR_MORE, lambda *terms: reduce(_coalesce, terms)),
    "NULLIF": (_TWO, lambda a, b: _if(_compare("=", a, b), MISSING, a)),
    "IF": (range(2, 4), _if),
    "YEAR": (_ONE, partial(_calendar, "year")),
    "MONTH": (_ONE, partial(_calendar, "month")),
    "WEEKDAY": (_ONE, _macro("d - 7 * FLOOR(d / 7) + 1", "date", d=f"FLOOR(x / {DAY}) + 3")),
    "HOUR": (_ONE, _macro(f"FLOOR(x / {HOUR}) - 24 * FLOOR(x / {DAY})", "date")),
}
"""Every function that a user may call, with the numbers of arguments that it takes."""
_SQLGLOT_NAMES = {"pow": "POWER"}
_BINARY_OPERATORS: dict[str, Callable[[Term, Term], Term]] = {
    "add": lambda a, b: _add_or_subtract("+", a, b),
    "sub": lambda a, b: _add_or_subtract("-", a, b),
    "mul": lambda a, b: _numeric("*", a, b),
    "div": lambda a, b: _numeric("/", a, b),
    "mod": _macro("x - y * IF(x / y < 0, -1, 1) * FLOOR(ABS(x / y))"),
    "eq": lambda a, b: _compare("=", a, b),
    "neq": lambda a, b: _not(_compare("=", a, b)),
    "lt": lambda a, b: _compare("<", a, b),
    "lte": lambda a, b: _compare("<=", a, b),
    "gt": lambda a, b: _compare("<", b, a),
    "gte": lambda a, b: _compare("<=", b, a),
}
