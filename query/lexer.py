"""Query text to tokens."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from multilist.model.errors import QueryError
from multilist.model.values import read_number
from multilist.model.wildcards import ANY, ONE, Gap, Pieces
from multilist.query import tree
from multilist.query.tree import MAX_LEVELS, MAX_TERMS, Node, Span

_QUOTES = '"“”„‟'
_QUOTED = rf"(?:[^{_QUOTES}\\]++|\\.)*+"
_SUFFIX = r"[\^@]-?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?"
_ITEM = re.compile(
    rf"""\s*+(?P<whole>
        (?P<joint>[()] | (?i:and|or|not)(?![^\s(){_QUOTES}])(?!\s*+[<>]))
      | (?P<two_words>RANK|ORDER)\s++BY(?![^\s{_QUOTES}])
      | (?=\S)
        (?: (?: (?P<name>[^\s(){_QUOTES}\\:<>]++) | [{_QUOTES}](?P<quoted_name>{_QUOTED})[{_QUOTES}] )
            (?: :(?!:) | \s*+(?P<operator>[<>]=?) ) (?P<gap>\s*+) )?
        (?: (?P<tilde>~)?[{_QUOTES}](?P<quoted>{_QUOTED})(?P<closed>[{_QUOTES}])?
          | (?P<bare>(?:[^\s(){_QUOTES}\\]++|\\.?)++) )?
    )""",
    re.VERBOSE | re.DOTALL,
)
_ONE_SUFFIX = re.compile(_SUFFIX, re.ASCII)
_SPECIAL = re.compile(r"[\\*?]")
_PIECE = re.compile(r"\\(.?)|\*\{([0-9]{1,9})\}|([*?])|([^\\*?]+)", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_PARAMETER = re.compile(r"\$([^\W\d]\w*)")
_REFERENCE = re.compile(r"#([0-9]{1,9})")
_PROXIMITY = re.compile(r"(NEAR|THEN)(?:/(.*))?")

_BOOLEAN = {"and": "_AND", "or": "_OR", "not": "_NOT"}
_JOINTS = {"(": "_OPEN", ")": "_CLOSE", **_BOOLEAN}
_CLAUSES = {"CUTOFF", "RANK_BY", "MIN", "ORDER_BY", "LIMIT", "OFFSET", "DISTINCT"}
_FUNCTIONS = {"ABOUT", "LIKE", "NODE"}
_EXPANSIONS = {"EXPLODE", "RELATED"}
_PREFIXES = {"_NOT", *_EXPANSIONS}
_KEYWORDS = {"CUTOFF", "MIN", "LIMIT", "OFFSET", "DISTINCT"} | _FUNCTIONS | _EXPANSIONS
_CLAUSE_WORDS = {"AUTO": "_AUTO", "PER": "_PER", "ASC": "ASC", "DESC": "DESC"}


@dataclass(slots=True)
class Token:
    """`kind` is a terminal of the grammar. `value` is what it stands for: a TERM's is a finished tree node."""

    kind: str
    value: Any
    span: Span


def is_keyword(word: str) -> bool:
    reserved = word in _KEYWORDS or word in _CLAUSE_WORDS or word in ("RANK", "ORDER")
    return reserved or word.lower() in _BOOLEAN or bool(_PROXIMITY.fullmatch(word))


def tokens(text: str) -> Iterator[Token]:
    """Raises QueryError on reaching what is not a token, having yielded all that comes before."""
    previous, in_clauses = "", False
    terms = depth = run = 0
    for item in _ITEM.finditer(text.rstrip()):
        span = item.span("whole")
        joint = item["joint"]
        for kind, value in [(_JOINTS[joint.lower()], None)] if joint else _read(text, item, span, previous, in_clauses):
            if kind == "TERM" or kind == "ARGUMENT":
                terms += 1
                if terms > MAX_TERMS + 20 * in_clauses:
                    raise QueryError(f"the query has more than {MAX_TERMS:,} terms", text, *span)
            elif kind == "_OPEN" or kind == "_CLOSE":
                depth += 1 if kind == "_OPEN" else -1
            elif kind in _CLAUSES:
                in_clauses = True
            run = run + 1 if kind in _PREFIXES else 0
            if depth > MAX_LEVELS or run > MAX_LEVELS:
                raise QueryError(f"the query nests more than {MAX_LEVELS} levels deep", text, *span)
            previous = kind
            yield Token(kind, value, span)


def _read(text: str, item: re.Match[str], span: Span, previous: str, in_clauses: bool) -> list[tuple[str, Any]]:
    _, _, two_words, name, quoted_name, operator, gap, tilde, quoted, closed, bare = item.groups()
    if two_words:
        return [(f"{two_words}_BY", None)]
    if quoted is not None and not closed:
        start = item.start("quoted") - 1
        raise QueryError("this quote is never closed", text, start, start + 1, 'Add a closing ", or write \\".')
    if quoted_name is not None:
        name = _unescaped(quoted_name)
    if name is None and bare is not None and (keyword := _keyword(text, bare, span, in_clauses)):
        return [keyword]
    suffixes: list[tuple[str, float]] = []
    if bare is not None and ("^" in bare or "@" in bare):
        bare, suffixes = _split_suffixes(text, bare, span[1])
        if not bare and name is None:
            return [("SUFFIX", suffixes)]
    if in_clauses or previous in _FUNCTIONS:
        written = quoted if name is None and quoted is not None else bare if name is None else item["whole"]
        assert written is not None
        parameter = _PARAMETER.fullmatch(written) if quoted is None and not in_clauses else None
        argument = tree.Parameter(parameter[1], span) if parameter else _unescaped(written)
        return [("ARGUMENT", argument), *([("SUFFIX", suffixes)] if suffixes else [])]
    if name is None:
        node = _term(bare, quoted, tilde, span)
    else:
        name_span = span[0], item.end("name") if quoted_name is None else item.end("quoted_name") + 1
        if quoted is None and not bare:
            if operator or suffixes or text[span[1] : span[1] + 1] != "(":
                raise QueryError(f"nothing follows the field {name!r}", text, *name_span, _AFTER_FIELD)
            return [("FIELD", tree.Name(name, name_span))]
        value_span = item.end("gap"), span[1]
        if bare and is_keyword(bare) and (gap or bare == "NOT" or bare in _FUNCTIONS or bare in _EXPANSIONS):
            remedy = f'Put brackets after the field, as in {name}:({bare} ...), or quote the word: "{bare}".'
            raise QueryError(f"{bare} cannot come straight after a field", text, *value_span, remedy)
        child = _term(bare, quoted, tilde, value_span)
        if operator:
            value = child if isinstance(child, tree.Parameter) else _unescaped(bare or quoted)
            child = tree.Comparison(operator, value, value_span)
        node = tree.Fielded(name, child, name_span)
    return [("TERM", with_suffixes(node, suffixes) if suffixes else node)]


_AFTER_FIELD = "Give it a term or a bracketed group. To search for text that ends in a colon, quote it."


def _keyword(text: str, word: str, span: Span, in_clauses: bool) -> tuple[str, Any] | None:
    if word in _KEYWORDS:
        return word, None
    if in_clauses and word in _CLAUSE_WORDS:
        return _CLAUSE_WORDS[word], None
    proximity = _PROXIMITY.fullmatch(word)
    if not proximity:
        return None
    if not re.fullmatch("0*[1-9][0-9]{0,8}", proximity[2] or ""):
        remedy = f'Write {proximity[1]}/3 for at most 3 positions apart, or quote the word: "{word}".'
        raise QueryError(f"{proximity[1]} needs a distance of 1 or more", text, *span, remedy)
    return proximity[1], int(proximity[2].lstrip("0"))


def _split_suffixes(text: str, bare: str, end: int) -> tuple[str, list[tuple[str, float]]]:
    """Takes weights and cutoffs off the end of a bare term that ends at `end` in the text."""
    suffixes = []
    stop, offset = len(bare), end - len(bare)
    for match in reversed(list(_ONE_SUFFIX.finditer(bare))):
        before = bare[max(0, match.start() - 64) : match.start()]
        if match.end() != stop or (len(before) - len(before.rstrip("\\"))) % 2:
            break
        stop, sign, number = match.start(), match[0][0], read_number(match[0][1:])
        value = math.inf if number is None else float(number)
        if not 0 <= value <= (1 if sign == "@" else 1e9):
            cause = "a cutoff must be from 0 to 1" if sign == "@" else "a weight must be from 0 to 1e9"
            remedy = f"If {sign} is part of the term, write \\{sign} or quote the term."
            raise QueryError(cause, text, offset + stop, offset + match.end(), remedy)
        suffixes.append((sign, value))
        if len(suffixes) > MAX_LEVELS:
            raise QueryError(f"the query nests more than {MAX_LEVELS} levels deep", text, offset + stop, end)
    return bare[:stop], suffixes[::-1]


def with_suffixes(node: Node, suffixes: list[tuple[str, float]]) -> Node:
    for sign, value in suffixes:
        node = tree.Weighted(node, value) if sign == "^" else tree.Cutoff(node, value)
    return node


def _term(bare: str | None, quoted: str, tilde: str | None, span: Span) -> Node:
    if bare is None:
        return tree.Term(pieces(quoted), bool(tilde), span)
    if bare[0] == "$" and (parameter := _PARAMETER.fullmatch(bare)):
        return tree.Parameter(parameter[1], span)
    if bare[0] == "#" and (reference := _REFERENCE.fullmatch(bare)):
        return tree.Reference(int(reference[1]), span)
    stemmed = bare[0] == "~" and len(bare) > 1
    return tree.Term(pieces(bare[stemmed:]), stemmed, span)


def pieces(written: str) -> Pieces:
    """A term's literal text and wildcards."""
    if not _SPECIAL.search(written):
        return (written,) if written else ()
    found: list[str | Gap] = []
    letters: list[str] = []
    for match in _PIECE.finditer(written):
        escaped, most, wildcard, plain = match.groups()
        if most is None and wildcard is None:
            letters.append(plain or escaped or "\\")
            continue
        gap = Gap(0, int(most)) if most else ANY if wildcard == "*" else ONE
        if letters:
            found.append("".join(letters))
            letters = []
        elif found and isinstance(last := found[-1], Gap):
            found.pop()
            gap = Gap(last.least + gap.least, None if last.most is None or gap.most is None else last.most + gap.most)
        found.append(gap)
    return (*found, "".join(letters)) if letters else tuple(found)


def _unescaped(written: str) -> str:
    return _ESCAPE.sub(r"\1", written)
