"""The targets for speed and size, judged on what one run of `bench.peers` measured."""

from collections.abc import Iterator
from typing import NamedTuple

from bench import tables
from bench.measuring import Built, Times, mean

LARGE, HUGE = "1000000", "10000000"
GIB = 2**30 / 1e6

# A collection, a class, its kind of text, and how many times as long Tantivy and the other peers should take.
SPEEDS = [
    (LARGE, "requests", "repeated", 4, 10),
    (LARGE, "rare AND wide OR", "repeated", 4, 10),
    (LARGE, "requests", "never-seen", 1.5, None),
    (LARGE, "a AND b", "repeated", 1.5, None),
    (LARGE, "top 10, descriptors", "repeated", 3, None),
    (LARGE, "facets", "repeated", 3, None),
    ("real", "top 10, BM25", "repeated", 1, 2),
    ("real", "phrase", "repeated", 1, 2),
    ("real", "prefix", "repeated", 1, 2),
    ("medline", "requests", "repeated", 1, None),
]


class Measured(NamedTuple):
    """One collection's figures, by engine. `times` is first by kind of text."""

    loads: dict[str, Built]
    times: dict[str, dict[str, Times]]
    bytes_a_posting: float | None


def _floors(run: dict[str, Measured]) -> Iterator[tuple[str, float, float]]:
    for collection, name, text, tantivy, others in SPEEDS:
        times = run[collection].times[text] if collection in run else {}
        for peer, least in ("Tantivy", tantivy), ("Xapian", others), ("FTS5", others):
            if least and name in times.get(peer, ()):
                ratio = mean(times[peer][name]) / mean(times["Multilist"][name])
                yield f"{name}, {text}, on {collection}: {peer} / Multilist", least, ratio


def _ceilings(run: dict[str, Measured]) -> Iterator[tuple[str, float, float]]:
    large, huge, real = (run[name].loads if name in run else {} for name in (LARGE, HUGE, "real"))
    for scheme, most in ("clasfy", 1), ("Multilist", 2):
        if scheme in large:
            yield f"load, {scheme}: GiB", 2, large[scheme].peak_megabytes / GIB
            if "Xapian" in large:
                yield f"load, {scheme}: share of Xapian's time", most, large[scheme].seconds / large["Xapian"].seconds
    if large:
        yield "descriptor index: bytes a posting", 8, run[LARGE].bytes_a_posting
    if "Xapian" in real:
        yield "size of real: share of Xapian's", 1, real["Multilist"].megabytes / real["Xapian"].megabytes
    if huge:
        yield "load of ten times the records: GiB", 8, huge["Multilist"].peak_megabytes / GIB
    if huge and large:
        yield "load of ten times the records: times as long", 13, huge["Multilist"].seconds / large["Multilist"].seconds
        before, after = (run[name].times["repeated"]["Multilist"] for name in (LARGE, HUGE))
        for name in after:
            yield f"{name}, ten times the records: times as long", 10, mean(after[name]) / mean(before[name])


def table(run: dict[str, Measured]) -> str:
    """A target whose collection, class or peer was not run is left out."""
    rows = [(work, f"at least {least}", found, found >= least) for work, least, found in _floors(run)]
    rows += [(work, f"at most {most}", found, found <= most) for work, most, found in _ceilings(run)]
    return tables.table("Targets", "Work|Target|Measured|", [(*row, "met" if met else "MISSED") for *row, met in rows])
