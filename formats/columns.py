"""What the cells of a table's column mean. A column is judged whole, so row order changes nothing."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from jiter import from_json

from multilist.formats import dates
from multilist.formats.citation import LISTS, split
from multilist.model.errors import RecordError, UsageError
from multilist.model.feed import Kind

# The start of a cell that a spreadsheet would run, after any apostrophes that guard it.
_FORMULA = r"'*\s*[=+\-@＝＋－＠]|'*[\t\r\n]"
# A spreadsheet that expects semicolons or tabs starts a new cell at each, and at a line end, quoted or not.
# There a sign is guarded only before what could call a function or a program, since lists start with "-".
_INNER = r"""'*"*(?:=|[+\-@][^;\t\r\n(|!]*[(|!])"""
_TO_GUARD = re.compile(rf"^(?={_FORMULA})|(?<=[;\t\r\n])(?={_INNER})")
_GUARDS = re.compile(rf"^'(?={_FORMULA})|(?<=[;\t\r\n])'(?={_INNER})")
SEPARATORS = (";", "|", "\n")

_LIST_NAME = re.compile(r"(?:.*[ _])?(?:subjects|keywords|tags|labels|topics|categories|descriptors|terms)")
_LABEL_NAMES = frozenset({"subject", "keyword", "tag", "label", "topic", "category", "author", "language"})
_PEOPLE = frozenset({"authors", "editors"})
_CODES = frozenset({"id", "pmid", "doi", "isbn", "issn", "title"})
_MISSING = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "?", "\\n"})
_MISSING |= {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
_BOOLEANS = {"true": True, "false": False}
_PHONE = r"\+(?:\d ?){7,15}\Z"
_NUMBERS = {
    mark: re.compile(
        rf"(?!{_PHONE})[-+−]?(?:(?:0|[1-9]\d{{0,17}}|[1-9]\d{{0,2}}(?:[{group} \u00a0\u202f'’]\d{{3}}){{1,5}})"
        rf"(?:[{mark}]\d+)?|[{mark}]\d+)(?:[eE](?:[-+]?\d\d?|-\d\d\d))?",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}
_AS_TEXT = re.compile(r'="(\d+)"')


def holds_labels(name: str) -> bool:
    """Whether the name alone says that each cell is a list."""
    return (name in LISTS and name not in ("type", "language")) or bool(_LIST_NAME.fullmatch(name.lower()))


def may_hold_labels(name: str) -> bool:
    """Whether a cell is a list if it has a separator in it."""
    return name.lower() in _LABEL_NAMES or holds_labels(name)


def guard(cell: str) -> str:
    return _TO_GUARD.sub("'", cell)


def unguard(cell: str) -> str:
    """Undoes the two ways to stop a spreadsheet from interpreting a cell: '=text and ="007"."""
    if "'" in cell:
        return _GUARDS.sub("", cell)
    return found[1] if cell[:1] == "=" and (found := _AS_TEXT.fullmatch(cell)) else cell


def check_options(options: Mapping[str, str]) -> None:
    for name, allowed in (("decimal_mark", (".", ",")), ("date_order", ("dmy", "mdy"))):
        if options.get(name, allowed[0]) not in allowed:
            raise UsageError(f"--{name.replace('_', '-')} takes '{allowed[0]}' or '{allowed[1]}'")


class _Readings:
    """The conventions under which every cell so far is a value, and the first cell that they disagree on."""

    def __init__(self, read: Callable[[str], Mapping[str, Any]], *conventions: str) -> None:
        self.read, self.possible = read, set(conventions)
        self.used = False
        self.doubt: tuple[str, str] | None = None
        self.proof: tuple[str, str] | None = None  # the first cell that ruled a convention out

    def observe(self, cell: str, origin: str) -> None:
        if self.possible and cell.lower() not in _MISSING:
            values = self.read(cell)
            if not self.proof and len(values) < len(self.possible):
                self.proof = cell, origin
            self.possible &= values.keys()
            self.used = True
            if not self.doubt and len(set(values.values())) > 1:
                self.doubt = cell, origin

    @property
    def proven(self) -> set[str]:
        return self.possible if len(self.possible) == 1 else set()

    def converter(self, convention: str) -> Callable[[str], Any]:
        return lambda cell: None if cell.lower() in _MISSING else self.read(cell)[convention]


class Column:
    """Is shown every cell that is not empty, and then gives the function that turns one into a value."""

    def __init__(self, name: str, kind: Kind | None, is_id: bool) -> None:
        self.name, self.kind = name, kind
        self._verbatim = is_id or kind == "text" or (kind is None and name in _CODES)
        self._listed = not self._verbatim and kind in (None, "descriptor") and holds_labels(name)
        self._labels = not self._verbatim and (kind == "descriptor" or (kind is None and may_hold_labels(name)))
        plain = not self._verbatim and not self._labels
        self.numbers = _Readings(read_numbers, *(".," if plain and kind in (None, "number") else ()))
        self.dates = _Readings(_read_dates, *(("dmy", "mdy") if plain and kind in (None, "date") else ()))
        self._cells = self._booleans = self._structures = 0
        self._all_json = not self._verbatim
        self._separators: Counter[str] = Counter()
        self._comma: tuple[str, str] | None = None

    @property
    def structured(self) -> bool:
        return self._all_json and self._structures > 0

    def observe(self, cell: str, origin: str) -> None:
        self._cells += 1
        self._booleans += len(cell) < 6 and cell.lower() in _BOOLEANS
        self.numbers.observe(cell, origin)
        self.dates.observe(cell, origin)
        if not (self._all_json or self._labels):
            return
        value = _parse(cell)
        self._all_json &= value is not None
        if isinstance(value, list | dict):
            self._structures += 1
        elif self._labels:
            self._separators.update(separator for separator in SEPARATORS if separator in cell)
            if not self._comma and "," in cell:
                self._comma = cell, origin

    def converter(self, table: list["Column"], options: Mapping[str, str], usual_mark: str) -> Callable[[str], Any]:
        """The other columns of `table` show its conventions. Raises RecordError if that leaves a doubt."""
        if self._verbatim:
            return str
        if self._booleans == self._cells:
            return lambda cell: _BOOLEANS[cell.lower()]
        if self._labels:
            return self._label_converter(options.get("label_separator", ""))
        if self.structured:
            return _parse
        if self.numbers.used and self.numbers.possible:
            mark = self._given(self.numbers, options, "decimal_mark") or _agreed([column.numbers for column in table])
            if not mark and self.numbers.doubt and "." in self.numbers.doubt[0]:
                mark = usual_mark
            question = "a fraction or thousands; give --decimal-mark . or --decimal-mark ,"
            return self._settle(self.numbers, mark, question)
        if self.dates.used and self.dates.possible:
            order = self._given(self.dates, options, "date_order") or _agreed([column.dates for column in table])
            question = "day first or month first; give --date-order dmy or --date-order mdy"
            return self._settle(self.dates, order, question)
        return str

    def _given(self, readings: _Readings, options: Mapping[str, str], option: str) -> str:
        """One stray cell must not turn the others against what the user said."""
        given = options.get(option, "")
        if given and given not in readings.possible and readings.doubt and readings.proof:
            cell, origin = readings.proof
            raise RecordError(
                f"'{cell}' in the column '{self.name}' does not fit --{option.replace('_', '-')} {given}, "
                f"and the other reading would change '{readings.doubt[0]}'; correct the cell or the option",
                origin,
            )
        return given

    def _settle(self, readings: _Readings, preferred: str, question: str) -> Callable[[str], Any]:
        if preferred in readings.possible:
            return readings.converter(preferred)
        if readings.doubt and not readings.proven:
            cell, origin = readings.doubt
            raise RecordError(f"'{cell}' in the column '{self.name}' could be {question}", origin)
        return readings.converter(min(readings.possible))

    @property
    def separator(self) -> str:
        """What most often stands between labels, if anything does."""
        return max(self._separators, key=lambda s: (self._separators[s], s == ";"), default="")

    def as_text(self, cell: str) -> str:
        """In a column named like labels, we write a text that could be split as a list of one."""
        value = _parse(cell) if self._labels else None
        return value[0] if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str) else cell

    def _label_converter(self, separator: str) -> Callable[[str], Any]:
        separator = separator or self.separator
        in_doubt = (self._listed and self.name not in _PEOPLE) or (self.kind and self.name != "journal")
        if not separator and self._comma and in_doubt:
            cell, origin = self._comma
            raise RecordError(
                f"'{cell[:60]}' in the column '{self.name}' could be one label or several; "
                "give --label-separator , or --label-separator none",
                origin,
            )
        splits = separator not in ("", "none")

        def labels(cell: str) -> Any:
            if isinstance(value := _parse(cell), list | dict):
                return value
            return split([cell], re.escape(separator)) if splits else [cell] if self._listed else cell

        return labels


def _agreed(columns: list[_Readings]) -> str:
    proven = set().union(*(readings.proven for readings in columns))
    return proven.pop() if len(proven) == 1 else ""


def read_numbers(cell: str) -> dict[str, int | float]:
    """The number that `cell` is under each decimal mark. One with a leading zero is a code, as is a phone's."""
    numbers: dict[str, int | float] = {}
    for mark, pattern in _NUMBERS.items():
        if pattern.fullmatch(cell):
            text = (
                cell if cell.isdigit() else re.sub(rf"[^-+\deE{mark}]", "", cell.replace("−", "-")).replace(mark, ".")
            )
            numbers[mark] = int(text) if text.lstrip("+-").isdigit() else float(text)
    return numbers


def _read_dates(cell: str) -> Mapping[str, str]:
    # 2024.5 is a number, and eight digits may be anything.
    return {} if len(cell) > 40 or re.fullmatch(r"\d{8}|\d+\.\d+", cell) else dates.readings(cell)


def _parse(cell: str) -> Any:
    """A cell of JSON, or of a list or dict as pandas prints one; otherwise None."""
    try:
        value = from_json(cell.encode(), catch_duplicate_keys=True)
    except ValueError:
        if not cell.startswith(("['", "{'", '["')) or len(cell) > 2**20:
            return None
        try:
            value = ast.literal_eval(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return None
        parts = [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else [None]
        return value if all(isinstance(part, str | int | float) for part in parts) else None
    return value
