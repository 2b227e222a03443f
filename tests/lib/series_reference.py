"""The anomaly metrics as their definitions state them, slowly, for the tests to compare with."""

import itertools
import math

import numpy as np


def runs(marks):
    """Each longest run of true marks, as a range."""
    found, at = [], 0
    for mark, group in itertools.groupby(marks):
        length = len(list(group))
        if mark:
            found.append(range(at, at + length))
        at += length
    return found


def position_weight(bias, i, length):
    front = length - i + 1
    return {"flat": 1, "front": front, "back": i, "middle": i if i <= length / 2 else front}[bias]


def range_rewards(own, other, alpha=0.0, bias="flat", cardinality="one"):
    """The reward of each run of `own` marks for its overlap with the `other` marks."""
    rewards, others = [], runs(other)
    for run in runs(own):
        pieces = sum(1 for piece in others if set(piece) & set(run))
        weights = [position_weight(bias, i + 1, len(run)) for i in range(len(run))]
        share = sum(w for w, row in zip(weights, run, strict=True) if other[row]) / sum(weights)
        factor = 1 / pieces if pieces and cardinality == "reciprocal" else 1
        rewards.append(alpha * (pieces > 0) + (1 - alpha) * factor * share)
    return rewards


def point_adjusted(labels, flags):
    adjusted = np.array(flags)
    for event in runs(labels):
        adjusted[event.start : event.stop] |= adjusted[event.start : event.stop].any()
    return adjusted


def widened(events, reach, length):
    zones = []
    for event in events:
        start, stop = max(event.start - reach, 0), min(event.stop + reach, length)
        if zones and start < zones[-1][1]:
            zones[-1][1] = stop
        else:
            zones.append([start, stop])
    return zones


def vus_pr(labels, scores, window):
    n, events = len(labels), runs(labels)
    picks = [int(k * ((n - 1) / 249.0)) for k in range(249)] + [n - 1]
    flags = scores >= np.sort(scores)[::-1][picks, None]
    areas = []
    for width in range(window + 1):
        credit = np.zeros(n)
        for event, distance in itertools.product(events, range(1, width // 2 + 1)):
            for row in (event.start - distance, event.stop - 1 + distance):
                if 0 <= row < n and not labels[row]:
                    credit[row] += math.sqrt(1 - distance / width)
        buffer = flags @ np.minimum(credit, 1)
        found = (flags & labels).sum(axis=1) + buffer
        zones = [flags[:, a:b].any(axis=1) for a, b in widened(events, width // 2, n)]
        recall = np.minimum(1, found / (labels.sum() + buffer / 2)) * np.mean(zones, axis=0)
        areas.append(np.diff(recall, prepend=0) @ (found / flags.sum(axis=1)))
    return np.mean(areas)


def alerts_within_budget(scores, times, windows, budget):
    """Whether each row is among the `budget` highest scores of its window."""
    alerts = np.zeros(len(scores), dtype=bool)
    for window in set(windows):
        rows = [row for row in range(len(scores)) if windows[row] == window]
        alerts[sorted(rows, key=lambda row: (-scores[row], times[row], row))[:budget]] = True
    return alerts
