"""The query tree that every dialect produces. It names things as the user did, and knows no database.

`span` is where a node stands in the query's text, for error messages. Trees are cached: never change one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from multilist.model.wildcards import Pieces

Span = tuple[int, int]
Ranking = Literal["bm25", "tfidf", "weight", "probability"]
NOWHERE: Span = (0, 0)

MAX_QUERY_BYTES = 1024 * 1024
MAX_TERMS = 10_000
MAX_LEVELS = 200


@dataclass(slots=True)
class Term:
    """A word, phrase, label, number or id: the field decides which. `*` alone is "has a value"."""

    pieces: Pieces
    stemmed: bool = False
    span: Span = field(default=NOWHERE, compare=False)


@dataclass(slots=True)
class Parameter:
    name: str
    span: Span = field(default=NOWHERE, compare=False)


@dataclass(slots=True)
class Comparison:
    """Numbers or dates on one side of a value. It stands directly inside a Fielded."""

    operator: str
    value: str | Parameter
    span: Span = field(default=NOWHERE, compare=False)


@dataclass(slots=True)
class Fielded:
    """The innermost field holds. `NAME.words` looks within a descriptor field's labels.

    The name may list several fields (`field_lists.py`). If an `implied` one is lacking, no warning is due.
    """

    name: str
    child: "Node"
    span: Span = field(default=NOWHERE, compare=False)
    implied: frozenset[str] = field(default=frozenset(), compare=False)


@dataclass(slots=True)
class Weighted:
    child: "Node"
    weight: float


@dataclass(slots=True)
class Cutoff:
    child: "Node"
    cutoff: float


@dataclass(slots=True)
class Expansion:
    """Headings with everything narrower, or with their related terms."""

    relation: Literal["EXPLODE", "RELATED"]
    child: "Node"
    span: Span = field(default=NOWHERE, compare=False)


@dataclass(slots=True)
class Near:
    """At most `distance` positions apart within one value; neighbours are 1 apart."""

    left: "Node"
    right: "Node"
    distance: int
    ordered: bool
    span: Span = field(default=NOWHERE, compare=False)


@dataclass(slots=True)
class And:
    children: list["Node"]


@dataclass(slots=True)
class Or:
    children: list["Node"]


@dataclass(slots=True)
class Not:
    child: "Node"


@dataclass(slots=True)
class Function:
    """`ABOUT text`, `LIKE id` or `NODE number`."""

    name: Literal["ABOUT", "LIKE", "NODE"]
    argument: str | Parameter
    span: Span = field(default=NOWHERE, compare=False)


@dataclass(slots=True)
class Reference:
    """An earlier numbered search."""

    number: int
    span: Span = field(default=NOWHERE, compare=False)


Node = (
    Term | Parameter | Comparison | Fielded | Weighted | Cutoff | Expansion | Near | And | Or | Not
    | Function | Reference
)  # fmt: skip
_JOINS = And, Or
_WRAPPERS = Fielded, Weighted, Cutoff, Expansion, Not


class Values(NamedTuple):
    """What each outcome is worth to `CUTOFF AUTO`."""

    hit: float = 1
    noise: float = 1
    miss: float = 0
    reject: float = 0


class Name(NamedTuple):
    text: str
    span: Span = NOWHERE


@dataclass(slots=True)
class Query:
    """An expression with its clauses. `notes` are a dialect's warnings about its translation."""

    expression: Node
    text: str = field(default="", compare=False)
    cutoff: float | Values | None = None
    ranking: Ranking = "bm25"
    minimum: float | None = None
    order_by: Name | None = None
    descending: bool = False
    limit: int | None = None
    offset: int = 0
    per: tuple[int, Name] | None = None
    notes: tuple[str, ...] = ()
    distinct: bool = False
    restates_ranking: bool = False  # it writes out the default, which then replaces a numbered search's own

    @property
    def is_limited(self) -> bool:
        return self.limit is not None or self.offset > 0 or self.per is not None or self.distinct


def children(node: Node) -> list[Node]:
    if isinstance(node, _JOINS):
        return node.children
    if isinstance(node, Near):
        return [node.left, node.right]
    return [node.child] if isinstance(node, _WRAPPERS) else []


def walk(node: Node) -> list[Node]:
    """The node and everything below it."""
    nodes = [node]
    for found in nodes:
        nodes += children(found)
    return nodes


def size(query: Query, params: Mapping[str, str | tuple[str, ...]]) -> tuple[int, int]:
    """The terms that parameters add to a query, and its characters with them, counting every use."""
    sizes = {
        name: (1, len(value)) if isinstance(value, str) else (len(value), sum(map(len, value)))
        for name, value in params.items()
    }
    terms, characters = 0, len(query.text)
    for node in walk(query.expression) if params else ():
        given = node.argument if isinstance(node, Function) else node.value if isinstance(node, Comparison) else node
        if isinstance(given, Parameter) and given.name in sizes:
            terms, characters = terms + sizes[given.name][0], characters + sizes[given.name][1]
    return terms, characters


def with_children(node: Node, new: list[Node]) -> Node:
    """A copy with other children."""
    if isinstance(node, _JOINS):
        return replace(node, children=new)
    if isinstance(node, Near):
        return replace(node, left=new[0], right=new[1])
    return replace(node, child=new[0]) if isinstance(node, _WRAPPERS) else node
