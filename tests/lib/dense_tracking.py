"""The tracking metrics straight from their definitions, on dense matrices with SciPy's solver.

It shares no method with the product: no sweep, no sparse graph and no running tallies.
"""

from collections import Counter, defaultdict

import numpy as np
from scipy.optimize import linear_sum_assignment

EPS = 2.0**-52
ALPHAS = np.arange(0.05, 0.99, 0.05)
DISTRACTORS = {"MOT15": (), "MOT17": (2, 7, 8, 12), "MOT20": (2, 6, 7, 8, 12)}


def ious(truth, predictions):
    a, b = (np.array([r[2:6] for r in rows], float).reshape(-1, 4) for rows in (truth, predictions))
    a[:, 2:] += a[:, :2]
    b[:, 2:] += b[:, :2]
    sides = np.minimum(a[:, None, 2:], b[None, :, 2:]) - np.maximum(a[:, None, :2], b[None, :, :2])
    shared = sides.clip(0).prod(2)
    area_a, area_b = ((boxes[:, 2:] - boxes[:, :2]).prod(1) for boxes in (a, b))
    return shared / (area_a[:, None] + area_b[None, :] - shared)


def assign(scores):
    pairs = zip(*linear_sum_assignment(scores, maximize=True), strict=True)
    return [(i, j) for i, j in pairs if scores[i, j] > 0]


def cleaned_frames(truth, predictions, benchmark):
    """Yields the true ids, the predicted ids and the IoUs of each frame."""
    frames = defaultdict(lambda: ([], []))
    for side, rows in enumerate((truth, predictions)):
        for row in rows:
            frames[row[0]][side].append(row)
    for _, (true, predicted) in sorted(frames.items()):
        iou = ious(true, predicted)
        matches = assign(iou * (iou >= 0.5 - EPS))
        excused = {j for i, j in matches if true[i][7] in DISTRACTORS[benchmark]}
        rows = [i for i, r in enumerate(true) if r[6] and (benchmark == "MOT15" or r[7] == 1)]
        columns = [j for j in range(len(predicted)) if j not in excused]
        yield [true[i][1] for i in rows], [predicted[j][1] for j in columns], iou[rows][:, columns]


def clear(frames, lengths, threshold):
    last, previous, runs, matched, totals = {}, {}, Counter(), Counter(), Counter()
    for true, predicted, iou in frames:
        if not true or not predicted:
            continue
        continues = np.array([[previous.get(g) == p for p in predicted] for g in true])
        current = {}
        for i, j in assign((iou + 1000 * continues) * (iou >= threshold - EPS)):
            g, p = true[i], predicted[j]
            totals["switches"] += last.get(g, p) != p
            totals["iou"] += iou[i, j]
            runs[g] += g not in previous
            matched[g] += 1
            last[g] = current[g] = p
        previous = current
    return {
        "switches": totals["switches"],
        "iou": totals["iou"],
        "matches": matched.total(),
        "fragmentations": runs.total() - len(runs),
        "tracked": sum(matched[g] / n > 0.8 for g, n in lengths.items()),
        "lost": sum(matched[g] / n < 0.2 for g, n in lengths.items()),
    }


def summed_by_tracks(frames, values_of):
    """A matrix over all true and predicted ids, and each frame's place in it."""
    rows, columns = {}, {}
    places = [
        np.ix_(
            [rows.setdefault(g, len(rows)) for g in true],
            [columns.setdefault(p, len(columns)) for p in predicted],
        )
        for true, predicted, _ in frames
    ]
    sums = np.zeros((len(rows), len(columns)))
    for place, (_, _, iou) in zip(places, frames, strict=True):
        sums[place] += values_of(iou)
    return sums, places


def identity(frames, threshold):
    meetings, _ = summed_by_tracks(frames, lambda iou: iou >= threshold)
    return {"identified": sum(meetings[pair] for pair in assign(meetings))}


def hota(frames, lengths):
    def shares(iou):
        return iou / np.maximum(iou.sum(0)[None, :] + iou.sum(1)[:, None] - iou, EPS)

    together, places = summed_by_tracks(frames, shares)
    matches = defaultdict(list)
    for place, (true, predicted, iou) in zip(places, frames, strict=True):
        boxes = np.add.outer([lengths[0][g] for g in true], [lengths[1][p] for p in predicted])
        for i, j in assign(together[place] / (boxes - together[place]) * iou):
            matches[true[i], predicted[j]].append(iou[i, j])
    sums = np.zeros((3, len(ALPHAS)))
    for (g, p), values in matches.items():
        reached = np.array(values)[:, None] >= ALPHAS - EPS
        m = reached.sum(0)
        sums += [m, m * m / (lengths[0][g] + lengths[1][p] - m), np.array(values) @ reached]
    return {"hota": sums}


def tally(truth, predictions, benchmark, threshold):
    frames = list(cleaned_frames(truth, predictions, benchmark))
    lengths = [Counter(track for frame in frames for track in frame[side]) for side in (0, 1)]
    return (
        {"true": lengths[0].total(), "predicted": lengths[1].total()}
        | clear(frames, lengths[0], threshold)
        | identity(frames, threshold)
        | hota(frames, lengths)
    )


def score(sequences, benchmark, threshold=0.5):
    """Every metric of (truth, predictions) pairs of rows. Some box must match."""
    tallies = [tally(*sequence, benchmark, threshold) for sequence in sequences]
    t = {key: sum(each[key] for each in tallies) for key in tallies[0]}
    misses, false_positives = t["true"] - t["matches"], t["predicted"] - t["matches"]
    matches, association, iou = t["hota"]
    deta = matches / (t["true"] + t["predicted"] - matches)
    assa = association / np.maximum(matches, 1)
    return {
        "mota": 1 - (misses + false_positives + t["switches"]) / t["true"],
        "motp": 1 - t["iou"] / t["matches"],
        "motp_iou": t["iou"] / t["matches"],
        "id_switches": t["switches"],
        "false_positives": false_positives,
        "misses": misses,
        "fragmentations": t["fragmentations"],
        "mostly_tracked": t["tracked"],
        "mostly_lost": t["lost"],
        "idf1": 2 * t["identified"] / (t["true"] + t["predicted"]),
        "idp": t["identified"] / t["predicted"],
        "idr": t["identified"] / t["true"],
        "hota": np.sqrt(deta * assa).mean(),
        "deta": deta.mean(),
        "assa": assa.mean(),
        "loca": np.where(matches > 0, iou / np.maximum(matches, 1), 1).mean(),
    }
