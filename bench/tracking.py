"""Tracking: a crowd the size of MOT20 against TrackEval's recorded run, and awkward shapes.

TrackEval has no package to install, so freshly seeded shapes are checked against the tests' dense
implementation, or against what a relabelling or repetition of the crowd must give.
"""

import random
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import count
from pathlib import Path

from crowds import Scene, tracker_line, write_sequence
from harness import Bench, Job, Peer, time_peer

# TrackEval (commit 12c8791) on crowd(), on the two-core machine of docs/performance.md.
TRACKEVAL_SECONDS = 36
TRACKEVAL_SCORES = {
    "mota": 0.8117876455727614,
    "motp": 0.18332642003029997,
    "motp_iou": 0.8166735799697,
    "idf1": 0.6817226653722929,
    "idp": 0.7322104621703677,
    "idr": 0.6377482793204824,
    "hota": 0.5679197812627476,
    "deta": 0.6592657887546519,
    "assa": 0.489276982930137,
    "loca": 0.8369105462925793,
}
TRACKEVAL_COUNTS = {
    "id_switches": 3112,
    "false_positives": 32799,
    "misses": 182526,
    "fragmentations": 10734,
    "mostly_tracked": 1678,
    "mostly_lost": 1,
}
TRACKEVAL = TRACKEVAL_SCORES | TRACKEVAL_COUNTS

JOB: Job = {
    "dataset": {"truth": "file:gt", "predictions": "file:tracker"},
    "metrics": [f"tracking.{name}" for name in TRACKEVAL],
    "slice_by": ["sequence"],
}

Relabel = Callable[[int, int], tuple[int, int]]


@cache
def crowd() -> list[Scene]:
    """2.25 million boxes in four sequences."""
    shapes = [(429, 48), (2782, 58), (2405, 134), (3315, 198)]
    return [Scene(100 + index, frames, people) for index, (frames, people) in enumerate(shapes)]


def write_scenes(folder: Path, scenes: Iterable[Scene]) -> None:
    for index, scene in enumerate(scenes):
        write_sequence(folder, f"MOT20-{index}", scene.truth, scene.tracker)


def relabelled(lines: Iterable[str], relabel: Relabel) -> Iterator[str]:
    for line in lines:
        frame, ident, rest = line.split(",", 2)
        new_frame, new_ident = relabel(int(frame), int(ident))
        yield f"{new_frame},{new_ident},{rest}"


def dense_peer(sequences: Iterable[tuple[list[str], list[str]]]) -> Peer:
    import dense_tracking  # found through the path that harness sets

    def rows(lines: list[str]) -> list[list[float]]:
        return [[float(field) for field in line.split(",")] for line in lines]

    return time_peer(
        "dense SciPy",
        lambda: dense_tracking.score([(rows(a), rows(b)) for a, b in sequences], "MOT20"),
    )


def standard(bench: Bench) -> None:
    write_scenes(bench.scratch, crowd())
    peer = Peer("TrackEval, recorded", TRACKEVAL_SECONDS, TRACKEVAL)
    timing = bench.time_job(JOB)
    bench.report("2.25 million boxes, 16 metrics", timing, peer, least_ratio=100, most_mib=256)
    bench.report("the same on one core", bench.time_job(JOB, cores=1), peer)


def ten_times(bench: Bench) -> None:
    write_scenes(bench.scratch, crowd() * 10)
    timing = bench.time_job(JOB)
    bench.report("22.5 million boxes in 40 sequences", timing)
    counts = {name: 10 * value for name, value in TRACKEVAL_COUNTS.items()}
    bench.check("ten times", timing.values, TRACKEVAL_SCORES | counts)


def one_sequence_with_huge_labels(bench: Bench) -> None:
    """The four sequences one after another, with frames and ids near 2^53."""

    def joined(parts: list[list[str]]) -> Iterator[str]:
        for index, lines in enumerate(parts):
            yield from relabelled(lines, spread_out(index))

    def spread_out(index: int) -> Relabel:
        return lambda frame, ident: ((index << 51) + (frame << 36), (index << 51) + (ident << 32))

    truth = joined([scene.truth for scene in crowd()])
    write_sequence(bench.scratch, "MOT20", truth, joined([scene.tracker for scene in crowd()]))
    timing = bench.time_job(JOB)
    bench.report("2.25 million boxes in one sequence, huge labels", timing)
    bench.check("one sequence", timing.values, TRACKEVAL)


def new_id_for_every_box(bench: Bench) -> None:
    idents = count()
    for index, scene in enumerate(crowd()):
        tracker = relabelled(scene.tracker, lambda frame, _: (frame, next(idents)))
        write_sequence(bench.scratch, f"MOT20-{index}", scene.truth, tracker)
    timing = bench.time_job(JOB)
    bench.report("a new id for each of a million boxes", timing)
    # No prediction identifies more than one box, so every match but an object's first switches.
    if not 0 < (timing.values["idf1"] or 0) < 0.01 or (timing.values["mota"] or 0) >= 0:
        bench.misses.append(f"a new id for every box: {timing.values}")


def many_small_sequences(bench: Bench) -> None:
    scenes = [Scene(bench.seed + index, 60, 8) for index in range(800)]
    write_scenes(bench.scratch, scenes)
    peer = dense_peer((scene.truth, scene.tracker) for scene in scenes)
    bench.report("800 sequences of 60 frames", bench.time_job(JOB), peer)


def one_heap_of_boxes(bench: Bench) -> None:
    """Every box overlaps every other, most by more than the threshold."""
    rng = random.Random(bench.seed)

    def box() -> tuple[float, ...]:
        return tuple(centre + rng.uniform(-15, 15) for centre in (100, 100, 100, 200))

    places = [(frame, ident) for frame in (1, 2) for ident in range(2000)]
    truth = [f"{f},{i},{','.join(f'{n:.2f}' for n in box())},1,1,1\n" for f, i in places]
    tracker = [tracker_line(frame, ident, box(), 1) for frame, ident in places]
    write_sequence(bench.scratch, "MOT20", truth, tracker)
    peer = dense_peer([(truth, tracker)])
    bench.report("two frames of 2,000 boxes on one spot", bench.time_job(JOB), peer)


CASES = [
    standard,
    ten_times,
    one_sequence_with_huge_labels,
    new_id_for_every_box,
    many_small_sequences,
    one_heap_of_boxes,
]
