"""The parser of Multilist's own query language.

Lark sees only a query's shape, which is the kinds of its tokens, and gives the steps that build its tree.
Queries of one shape share those steps, since parsing takes longer than most searches.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, get_args

import lark
from lark.parsers.lalr_interactive_parser import InteractiveParser

from multilist.model.errors import QueryError
from multilist.model.values import read_number
from multilist.query import lexer, tree
from multilist.query.lexer import Token
from multilist.query.tree import Name, Node, Query, Ranking, Values

Clause = tuple[Token, dict[str, Any]]
# A method of the builder, and where its parts stand among the tokens and what earlier steps built.
Step = tuple[Callable[[list[Any]], Any], list[int]]

_LONGEST_CACHED = 200  # tokens

_EXAMPLES = {
    "ABOUT": 'ABOUT "free text"',
    "LIKE": 'LIKE "id"',
    "NODE": "NODE 1.2",
    "CUTOFF": "CUTOFF 0.5 or CUTOFF AUTO",
    "RANK_BY": "RANK BY weight",
    "MIN": "MIN 2",
    "ORDER_BY": "ORDER BY year DESC",
    "LIMIT": "LIMIT 20",
    "OFFSET": "OFFSET 40",
    "_PER": "LIMIT 3 PER category",
}


def _wrong(token: Token, cause: str, remedy: str = "") -> QueryError:
    return QueryError(cause, "", *token.span, remedy)


def _number(token: Token, what: str, most: float) -> float:
    number = read_number(token.value)
    if number is None or not 0 <= number <= most:
        raise _wrong(token, f"{what} must be a number from 0 to 1" if most == 1 else f"{what} must be 0 or more")
    return float(number)


def _count(token: Token, what: str) -> int:
    number = read_number(token.value)
    if not isinstance(number, int) or number < 0:
        raise _wrong(token, f"{what} must be a whole number, 0 or more")
    return min(number, 1 << 40)


class _Builder:
    """A method for each rule of the grammar."""

    disjunction = staticmethod(tree.Or)
    conjunction = staticmethod(tree.And)

    def term(self, parts: list[Token]) -> Any:
        return parts[0].value

    def negated(self, parts: list[Node]) -> Node:
        return tree.Not(parts[0])

    def near(self, parts: list[Any]) -> Node:
        left, operator, right = parts
        return tree.Near(left, right, operator.value, operator.kind == "THEN", operator.span)

    def expansion(self, parts: list[Any]) -> Node:
        return tree.Expansion(parts[0].kind, parts[1], parts[0].span)

    def fielded(self, parts: list[Any]) -> Node:
        return tree.Fielded(parts[0].value.text, parts[1], parts[0].value.span)

    def function(self, parts: list[Any]) -> Node:
        return tree.Function(parts[0].kind, parts[1].value, parts[1].span)

    def suffixed(self, parts: list[Any]) -> Node:
        return lexer.with_suffixes(parts[0], parts[1].value)

    def cutoff(self, parts: list[Token]) -> Clause:
        return parts[0], {"cutoff": _number(parts[1], "a cutoff", 1)}

    def automatic(self, parts: list[Token]) -> Clause:
        given: dict[str, float] = {}
        written = " ".join(part.value for part in parts[1:]).replace(",", " ").replace("=", " = ").split()
        for at in range(0, len(written), 3):
            name, sign, value, *_ = [*written[at : at + 3], "", ""]
            number = read_number(value)
            if name not in Values._fields or name in given or sign != "=" or number is None or not 0 <= number <= 1e9:
                remedy = "Give each at most once, as 0 or more: CUTOFF AUTO(hit=3, noise=1, miss=0, reject=0)."
                raise QueryError("cannot read these values", "", parts[1].span[0], parts[-1].span[1], remedy)
            given[name] = float(number)
        if not any(Values(**given)):
            raise _wrong(parts[1], "one of hit, noise, miss and reject must be above 0")
        return parts[0], {"cutoff": Values(**given)}

    def ranking(self, parts: list[Token]) -> Clause:
        name = parts[1].value.lower()
        if name not in get_args(Ranking):
            raise _wrong(parts[1], f"unknown ranking {name!r}", f"Rank by one of: {', '.join(get_args(Ranking))}.")
        return parts[0], {"ranking": name, "restates_ranking": name == "bm25"}

    def minimum(self, parts: list[Token]) -> Clause:
        return parts[0], {"minimum": _number(parts[1], "MIN", float("inf"))}

    def order(self, parts: list[Token]) -> Clause:
        return parts[0], {"order_by": Name(parts[1].value, parts[1].span), "descending": parts[-1].kind == "DESC"}

    def limit(self, parts: list[Token]) -> Clause:
        count = _count(parts[1], "LIMIT")
        return parts[0], {"per": (count, Name(parts[2].value, parts[2].span))} if parts[2:] else {"limit": count}

    def offset(self, parts: list[Token]) -> Clause:
        return parts[0], {"offset": _count(parts[1], "OFFSET")}

    def distinct(self, parts: list[Token]) -> Clause:
        return parts[0], {"distinct": True}

    def start(self, parts: list[Any]) -> Query:
        clauses: dict[str, Any] = {}
        for keyword, settings in parts[1:]:
            if clauses.keys() & settings.keys():
                raise _wrong(keyword, f"{keyword.kind.replace('_', ' ')} is given twice", "Keep one of them.")
            clauses.update(settings)
        return Query(parts[0], **clauses)


@cache
def _grammar() -> lark.Lark:
    text = Path(__file__).with_name("native.lark").read_text(encoding="utf-8")
    return lark.Lark(text, parser="lalr", lexer="basic", maybe_placeholders=False)


def _fed(kinds: Iterable[str]) -> InteractiveParser:
    """A parser that has read these. Its tokens start at their own numbers."""
    parser = _grammar().parse_interactive("")
    for number, kind in enumerate(kinds):
        parser.feed_token(lark.Token(kind, "", number))
    return parser


def may_follow(tokens: Sequence[Token]) -> set[str]:
    """The kinds of token that can come next."""
    try:
        return set(_fed(token.kind for token in tokens).accepts())  # type: ignore[no-untyped-call]
    except lark.UnexpectedToken:
        return set()


def _steps(shape: tuple[str, ...]) -> list[Step]:
    parsed = _fed(shape).feed_token(lark.Token("$END", "", len(shape)))
    builder, steps, places = _Builder(), list[Step](), dict[int, int]()
    for rule in parsed.iter_subtrees():
        parts = [places[id(part)] if isinstance(part, lark.Tree) else part.start_pos for part in rule.children]
        places[id(rule)] = len(shape) + len(steps)
        steps.append((getattr(builder, rule.data), parts))
    return steps


_cached_steps = lru_cache(maxsize=1024)(_steps)


def _add_tokens(text: str, tokens: list[Token]) -> None:
    """Alternatives that fill a bracket become one term, so that their number is no part of the shape."""
    first, due = 0, ""
    for token in lexer.tokens(text):
        if token.kind == due:
            due = "_OR" if due == "TERM" else "TERM"
        elif token.kind == "_OPEN":
            first, due = len(tokens) + 1, "TERM"
        else:
            if token.kind == "_CLOSE" and due == "_OR" and len(tokens) > first + 1:
                either = tree.Or([term.value for term in tokens[first::2]])
                tokens[first:] = [Token("TERM", either, tokens[first].span)]
            due = ""
        tokens.append(token)


def parse(text: str) -> Query:
    built: list[Any] = []
    try:
        try:
            _add_tokens(text, built)
        except QueryError:
            _fed(token.kind for token in built)  # a mistake further left is the one to report
            raise
        shape = tuple([token.kind for token in built])
        for build, parts in (_cached_steps if len(shape) <= _LONGEST_CACHED else _steps)(shape):
            built.append(build([built[place] for place in parts]))
    except lark.UnexpectedToken as error:
        raise _explained(text, built, error.token.start_pos) from None
    except QueryError as error:
        raise QueryError(error.cause, text, error.start, error.end, error.remedy) from None
    query: Query = built[-1]
    query.text = text
    return query


def _explained(text: str, tokens: list[Token], unexpected: int) -> QueryError:
    at_end = unexpected == len(tokens)
    start, end = (len(text.rstrip()), len(text.rstrip()) + 1) if at_end else tokens[unexpected].span
    before = [token for token in tokens if token.span[0] < start]
    unclosed: list[Token] = []
    for earlier in before:
        if earlier.kind == "_OPEN":
            unclosed.append(earlier)
        elif earlier.kind == "_CLOSE":
            unclosed.pop()
    written = text[start:end][:40]
    last = text[slice(*before[-1].span)][:40] if before else ""
    quoting = f' To search for the word, quote it: "{written}".' if lexer.is_keyword(written) else ""
    if not before and at_end:
        return QueryError("the query is empty", remedy="Type a term, or * for every record.")
    if before and before[-1].kind in _EXAMPLES:
        remedy = f'Write {_EXAMPLES[before[-1].kind]}. To search for the word, quote it: "{last}".'
        return QueryError(f"{last} needs a value", text, start, end, remedy)
    if written == ")" and not unclosed:
        return QueryError("this bracket closes nothing", text, start, end, "Remove it, or add a ( before it.")
    if before and before[-1].kind in ("_AND", "_OR", "_NOT", "_OPEN", "NEAR", "THEN", "EXPLODE", "RELATED"):
        return QueryError(f"a term must follow {last}", text, start, end, f"Add one, or remove {last}.{quoting}")
    if not before:
        return QueryError(f"a query cannot start with {written}", text, start, end, f"Put a term first.{quoting}")
    if at_end and unclosed:
        return QueryError("this bracket is never closed", text, *unclosed[-1].span, "Add a ) after its last term.")
    remedy = "Clauses such as LIMIT and CUTOFF come last, after the whole expression and outside brackets."
    return QueryError(f"unexpected {written}", text, start, end, remedy + quoting)
