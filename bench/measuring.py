"""Timing jobs, and building an engine's database in a process of its own."""

import json
import shutil
import statistics
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench import workloads
from bench.engines import ENGINES, Job
from bench.processes import apart
from bench.tables import OUT

# For each class, each query's microseconds.
Times = dict[str, list[float]]


class Built(NamedTuple):
    seconds: float
    peak_megabytes: float
    megabytes: float


def once(job: Job) -> float:
    """Microseconds."""
    began = time.perf_counter_ns()
    job()
    return (time.perf_counter_ns() - began) / 1000


def repeated(job: Job) -> float:
    """The median of 3 to 21 runs after a first; a job of over 30 ms gets one."""
    first = once(job)
    times = [once(job)]
    while len(times) < 21 and (sum(times) < 3000 or (len(times) < 3 and min(first, *times) < 30_000)):
        times.append(once(job))
    return statistics.median(times)


def mean(times: list[float]) -> float:
    return statistics.geometric_mean(times)


def worst(times: list[float]) -> float:
    return float(np.percentile(times, 99))


def folder_of(engine: str, collection: str) -> Path:
    return OUT / "databases" / f"{collection}-{engine}"


def built(engine: str, collection: str, reuse: bool) -> Built:
    folder = folder_of(engine, collection)
    note = folder.with_suffix(".json")
    if not (reuse and note.exists()):
        note.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(json.dumps(apart(_build, engine, folder, workloads.source(collection))))
    return Built(*json.loads(note.read_text()))


def _build(engine: str, folder: Path, source: Path) -> Built:
    seconds = once(lambda: ENGINES[engine].build(folder, source)) / 1e6
    # Unlike getrusage's, this peak is not inherited from the parent. It counts mapped pages of files too.
    peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024
    size = sum(path.stat().st_size for path in folder.iterdir())
    ENGINES[engine].equip(folder)
    return Built(seconds, peak / 1e6, size / 1e6)


def plot(name: str, panels: dict[str, dict[str, dict[str, float]]]) -> None:
    """A panel for each collection, a row for each query class, and a mark for each contender."""
    from matplotlib.figure import Figure

    rows = [len(classes) for classes in panels.values()]
    figure = Figure(figsize=(9, 1 + 0.6 * len(rows) + 0.24 * sum(rows)), layout="constrained")
    axes = figure.subplots(len(rows), 1, sharex=True, squeeze=False, height_ratios=rows)[:, 0]
    names = list(dict.fromkeys(one for classes in panels.values() for times in classes.values() for one in times))
    styles = zip(names, ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#555555"), "os^Dx", strict=False)
    for contender, colour, marker in styles:
        for axis, (heading, classes) in zip(axes, panels.items(), strict=True):
            times = [found.get(contender, np.nan) for found in classes.values()]
            axis.plot(times, list(classes), marker, color=colour, label=contender if axis is axes[0] else None)
            axis.set(xscale="log", ylim=(len(classes) - 0.5, -0.5), yticks=range(len(classes)))
            axis.set_title(heading, loc="left", fontsize=10, fontweight="bold")
            axis.grid(True, color="#e5e5e5")
    axes[-1].set_xlabel("Microseconds a query, geometric mean, repeated text (left is quicker)")
    figure.legend(loc="outside upper center", ncols=len(names), frameon=False)
    figure.savefig(OUT / f"{name}.png", dpi=100)
