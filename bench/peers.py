"""Multilist beside Tantivy, Xapian, SQLite FTS5 and pyroaring: `make bench`, or `python -m bench.peers`.

A collection is `medline`, `real` (all the real ones together) or a number of synthetic records.
"""

import argparse
import gc
import os
import sys
import tempfile
from hashlib import blake2b
from typing import Any

import lmdb

import multilist
from bench import measuring, tables, targets, workloads
from bench.engines import ENGINES, Multilist
from bench.measuring import Times, folder_of, mean, worst
from bench.processes import apart, evict
from bench.workloads import QueryClass

# Each engine splits a few odd words its own way, so counts of text may differ by this share, and by two.
TEXT_TOLERANCE = 0.02


def answers(engine: str, collection: str, classes: list[QueryClass]) -> list[list[list[Any]]]:
    """For each class and query, what each of the engine's ways of running it answers."""
    opened = ENGINES[engine](folder_of(engine, collection))

    def ways(query: workloads.Query, work: str) -> list[Any]:
        if work not in opened.works:
            return []
        # Engines score by different formulas, so a ranking is compared by how many records it ranks.
        asked = "count" if work == "top" else work
        found = [job() for job in [*opened.prepared(query, asked), opened.from_text(query, asked)] if job]
        if work == "top":
            assert len(opened.prepared(query, work)[0]()) == min(found[0], 10)
        if work == "fetch":
            return [hash_of(sorted(record["id"] for record in records)) for records in found]
        return [[count for _, count in facets] for facets in found] if work == "facets" else found

    return [[ways(query, work) for query in queries] for _, work, queries in classes]


def hash_of(ids: list[str]) -> bytes:
    return blake2b("\n".join(ids).encode()).digest()


def agreed(engines: list[str], collection: str, classes: list[QueryClass]) -> list[QueryClass]:
    """The classes without the text queries whose words the engines define differently."""
    given = {engine: apart(answers, engine, collection, classes) for engine in engines}
    kept = []
    for at, found in enumerate(classes):
        queries = []
        for number, query in enumerate(found.queries):
            ours, *theirs = (answer for engine in engines for answer in given[engine][at][number])
            if query[0] in ("words", "phrase", "prefix"):
                queries += [query] * all(abs(count - ours) <= 2 + TEXT_TOLERANCE * ours for count in theirs)
            elif all(answer == ours for answer in theirs):
                queries.append(query)
            else:
                sys.exit(f"the answers to {Multilist.text(query)} differ: { {e: given[e][at][number] for e in given} }")
        if len(queries) < 0.8 * len(found.queries):
            sys.exit(f"the engines agree on only {len(queries)} queries of the class {found.name}")
        kept.append(found._replace(queries=queries))
    return kept


def timings(engine: str, collection: str, again: list[QueryClass], unseen: list[QueryClass]) -> tuple[Times, Times]:
    folder, kind = folder_of(engine, collection), ENGINES[engine]
    opened = kind(folder)
    gc.freeze()  # the collector should not walk the benchmark's own queries
    repeats, firsts = {}, {}
    for name, work, queries in again:
        if work in kind.works and work != "fetch" and opened.prepared(queries[0], work):
            repeats[name] = [min(map(measuring.repeated, opened.prepared(query, work))) for query in queries]
    for name, work, queries in unseen:
        if name in repeats and opened.from_text(queries[0], work):
            firsts[name] = [measuring.once(opened.from_text(query, work) or int) for query in queries]
    for name, work, queries in again:
        for query in queries if work == "fetch" and work in kind.works else ():
            del opened  # mapped pages cannot be evicted
            gc.collect()
            for path in folder.iterdir():
                evict(path)
            opened = kind(folder)
            repeats.setdefault(name, []).append(measuring.once(opened.prepared(query, work)[0]))
    return repeats, firsts


def never_seen(classes: list[QueryClass], seen: list[QueryClass]) -> list[QueryClass]:
    texts = {Multilist.text(query) for found in seen for query in found.queries}
    fresh = [(found, {Multilist.text(query): query for query in found.queries}) for found in classes]
    return [
        found._replace(queries=[query for text, query in queries.items() if text not in texts])
        for found, queries in fresh
        if found.work != "fetch"
    ]


def time_table(heading: str, classes: list[QueryClass], times: dict[str, Times]) -> str:
    times = {engine: found for engine, found in times.items() if found}
    rows = []
    for name, _, queries in classes:
        ours, *theirs = (found.get(name) for found in times.values())
        if ours:
            cells = [
                peer and f"{mean(peer):,.0f} / {worst(peer):,.0f} ({mean(peer) / mean(ours):.2f}×)" for peer in theirs
            ]
            rows.append([f"{name} ({len(queries)})", f"{mean(ours):,.1f} / {worst(ours):,.0f}", *cells])
    return tables.table(heading, "|".join(["Class (queries)", *times]), rows)


def bytes_a_posting(collection: str) -> float:
    """For records of descriptors alone: the pages that all but the stored records and their ids fill."""
    folder = folder_of("Multilist", collection)
    with multilist.open(folder, readonly=True) as db:
        postings = sum(facet.records for facet in db.facets("*", "subjects"))
    with (
        lmdb.open(str(folder), readonly=True) as whole,
        whole.begin() as reading,
        tempfile.TemporaryDirectory(dir=tables.OUT) as scratch,
        lmdb.open(scratch, map_size=1 << 36, sync=False) as index,
    ):
        with index.begin(write=True) as writing:
            rows = ((key, value) for key, value in reading.cursor() if key[1] and key[2:3] not in b"IRZ")
            writing.cursor().putmulti(rows, append=True)
        return os.path.getsize(f"{scratch}/data.mdb") / postings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--collections", nargs="+", default=["medline", "real", targets.LARGE, targets.HUGE])
    parser.add_argument("--peers", nargs="*", choices=list(ENGINES)[1:], help="all, or past a million Tantivy")
    parser.add_argument("--classes", nargs="+", help="only those whose names start so")
    parser.add_argument("--queries", type=int, default=100, help="in each class")
    parser.add_argument("--name", default="peers", help="of the table and the plot in bench/out/")
    parser.add_argument("--reuse", action="store_true", help="keep the databases of the last run, and their figures")
    arguments = parser.parse_args()
    report, panels, run = [], {}, {}
    for collection in arguments.collections:
        # The others would add over an hour there.
        usual = ["Tantivy"] if collection.isdigit() and int(collection) > int(targets.LARGE) else list(ENGINES)[1:]
        engines = ["Multilist", *(usual if arguments.peers is None else arguments.peers)]
        searchers = [engine for engine in engines if ENGINES[engine].works]
        title = workloads.title(collection)
        print(f"{title}: loading", file=sys.stderr)
        loads = {engine: measuring.built(engine, collection, arguments.reuse) for engine in engines}
        rows = [(engine, *built) for engine, built in loads.items()]
        report.append(tables.table(f"{title}: loading", "Engine|Seconds|Peak MB|MB on disk", rows))
        posting = apart(bytes_a_posting, collection) if collection == targets.LARGE else None
        run[collection] = targets.Measured(loads, {}, posting)
        again, unseen = (
            [found for found in classes if found.name.startswith(tuple(arguments.classes or [""]))]
            for seed in (0, 1)
            for classes in [workloads.query_classes(collection, arguments.queries, seed)]
        )
        print(f"{title}: comparing answers", file=sys.stderr)
        again, unseen = agreed(searchers, collection, again), agreed(searchers, collection, never_seen(unseen, again))
        print(f"{title}: timing", file=sys.stderr)
        measured = {engine: apart(timings, engine, collection, again, unseen) for engine in searchers}
        for at, (text, classes) in enumerate([("repeated", again), ("never-seen", unseen)]):
            heading = f"{title}: {text} text, µs as mean / 99th percentile (times as long as Multilist)"
            run[collection].times[text] = {engine: times[at] for engine, times in measured.items()}
            report.append(time_table(heading, classes, run[collection].times[text]))
        panels[title] = {
            name: {engine: mean(times[name]) for engine, (times, _) in measured.items() if name in times}
            for name, _, _ in again
        }
    tables.report(arguments.name, [*report, targets.table(run)])
    measuring.plot(arguments.name, panels)


if __name__ == "__main__":
    main()
