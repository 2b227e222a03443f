"""Localization beside evo: speed on long trajectories, and agreement on random settings."""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from evo.core import metrics, sync
from evo.core.units import Unit
from evo.tools import file_interface
from harness import Bench, Job, Peer, Service, time_peer
from scipy.spatial.transform import Rotation

Path3d = tuple[np.ndarray, np.ndarray, Rotation]  # times, positions and orientations

DATASET = {"truth": "file:truth.txt", "predictions": "file:estimate.txt"}
STATISTICS = ("rmse", "mean", "median", "std", "min", "max")


def drive(seed: int, count: int) -> tuple[Path3d, Path3d]:
    """A vehicle at 100 Hz, and an estimate in another world frame that drifts in heading, position
    and scale and has 2 ms of clock jitter."""
    rng = np.random.default_rng(seed)
    t = np.arange(count) / 100
    yaw = np.cumsum(0.3 * np.sin(t / 5 + rng.uniform(0, 6)) + rng.normal(0, 0.3, count)) / 100
    angles = np.column_stack([yaw, 0.05 * np.sin(t / 7), 0.03 * np.sin(t / 3)])
    steps = np.outer((2 + np.sin(t / 11)) / 100, (1, 0, 0))
    true_turns = Rotation.from_euler("ZYX", angles)
    angles[:, 0] += 0.7 + np.cumsum(rng.normal(2e-7, 6e-5, count))
    turns = Rotation.from_euler("ZYX", angles + rng.normal(0, 3e-4, (count, 3)))
    moves = 1.004 * turns.apply(steps) + rng.normal(0, 6e-4, (count, 3))
    return (
        (1.7e9 + t, np.cumsum(true_turns.apply(steps), axis=0), true_turns),
        (1.7e9 + t + rng.uniform(-0.002, 0.002, count), np.cumsum(moves, axis=0) + 12, turns),
    )


def write_tum(file: Path, path: Path3d, kept: Any = slice(None)) -> None:
    times, positions, turns = path
    rows = np.column_stack([times, positions, turns.as_quat()])[kept]
    np.savetxt(file, rows, fmt=["%.6f"] * 4 + ["%.9f"] * 4)


def write_kitti(file: Path, path: Path3d) -> None:
    np.savetxt(file, np.dstack([path[2].as_matrix(), path[1]]).reshape(-1, 12), fmt="%.6e")


def job_of(*wanted: tuple[str, str, dict[str, Any]]) -> Job:
    """From each metric's key, name and config."""
    listed = [
        {"name": f"localization.{name}", "config": {"metric_name": key, **config}}
        for key, name, config in wanted
    ]
    return {"dataset": DATASET, "metrics": listed}


def evo_ape(folder: Path) -> dict[str, float]:
    """The command as people run it. It keeps its settings in the home folder."""
    with tempfile.TemporaryDirectory() as home:
        command = [
            str(Path(sys.executable).with_name("evo_ape")),
            "tum",
            "truth.txt",
            "estimate.txt",
            "-a",
        ]
        printed = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | {"HOME": home},
            check=True,
            capture_output=True,
            text=True,
        ).stdout
    return {"ate": float(printed.split("rmse")[1].split()[0])}


def standard(bench: Bench) -> None:
    truth, estimate = drive(bench.seed, 100_000)
    write_tum(bench.scratch / "truth.txt", truth)
    write_tum(bench.scratch / "estimate.txt", estimate)
    timing = bench.time_job(job_of(("ate", "ate", {})))
    peer = time_peer("evo_ape", lambda: evo_ape(bench.scratch))
    # The command prints six decimals; random_settings compares every digit.
    bench.check("ATE", {"ate": round(timing.values["ate"] or 0, 6)}, peer.values)
    bench.report("ATE of 100,000 poses", timing, Peer(peer.name, peer.seconds), least_ratio=200)


def evo_value(folder: Path, name: str, config: dict[str, Any]) -> float:
    truth, estimate = sync.associate_trajectories(
        file_interface.read_tum_trajectory_file(folder / "truth.txt"),
        file_interface.read_tum_trajectory_file(folder / "estimate.txt"),
        max_diff=config["max_time_difference"],
        offset_2=config["time_offset"],
    )
    if config["alignment"] != "none":
        estimate.align(truth, correct_scale=config["alignment"] == "sim3")
    relations = metrics.PoseRelation
    part = relations.rotation_angle_deg if name == "rpe_rotation" else relations.translation_part
    if name == "ate":
        metric = metrics.APE(part)
    else:
        metric = metrics.RPE(
            part,
            config["delta"],
            Unit[config["delta_unit"]],
            all_pairs=config["all_pairs"],
            pairs_from_reference=config["pairs_from_truth"],
        )
    metric.process_data((truth, estimate))
    return float(metric.get_all_statistics()[config["statistic"]])


def random_config(rng: random.Random, name: str) -> dict[str, Any]:
    config = {
        "alignment": rng.choice(("se3", "sim3", "none")),
        "statistic": rng.choice(STATISTICS),
        "max_time_difference": rng.uniform(0.003, 0.03),
        "time_offset": rng.choice((0, rng.uniform(-0.05, 0.05))),
    }
    if name == "ate":
        return config
    unit, delta = rng.choice((("frames", rng.randint(1, 30)), ("meters", rng.uniform(0.2, 2))))
    flags = {flag: rng.random() < 0.5 for flag in ("all_pairs", "pairs_from_truth")}
    return config | flags | {"delta": delta, "delta_unit": unit}


def random_settings(bench: Bench) -> None:
    """Either file may be the shorter, and both have holes."""
    rng = random.Random(bench.seed)
    trials = 60
    with Service(data_root=bench.scratch) as service:
        for trial in range(trials):
            paths = drive(rng.getrandbits(32), 1500)
            for file, path in zip(("truth.txt", "estimate.txt"), paths, strict=True):
                kept = sorted(rng.sample(range(1500), rng.randint(500, 1500)))
                write_tum(bench.scratch / file, path, kept)
            name = rng.choice(("ate", "rpe_translation", "rpe_rotation"))
            config = random_config(rng, name)
            value = service.evaluate(job_of((name, name, config)))["results"][name]["value"]
            expected = evo_value(bench.scratch, name, config)
            bench.check(f"trial {trial}, {config}", {name: value}, {name: expected}, 1e-7)
    bench.figure("random settings compared with evo", trials, "jobs")


def million_timed_poses(bench: Bench) -> None:
    truth, estimate = drive(bench.seed, 1_000_000)
    write_tum(bench.scratch / "truth.txt", truth)
    write_tum(bench.scratch / "estimate.txt", estimate)
    bench.report("ATE of a million poses", bench.time_job(job_of(("ate", "ate", {}))))
    job = job_of(
        *(
            (f"{name}_{unit}", name, {"delta": 100, "delta_unit": unit, "all_pairs": True})
            for name in ("rpe_translation", "rpe_rotation")
            for unit in ("seconds", "meters")
        )
    )
    bench.report("RPE over all pairs, by seconds and by metres", bench.time_job(job))


def million_kitti_poses(bench: Bench) -> None:
    """The estimate is the truth at 101% of its size, so it drifts by 1% of each chord."""
    (times, positions, turns), _ = drive(bench.seed, 1_000_000)
    write_kitti(bench.scratch / "truth.txt", (times, positions, turns))
    write_kitti(bench.scratch / "estimate.txt", (times, 1.01 * positions, turns))
    names = ("kitti_translation_error", "kitti_rotation_error")
    timing = bench.time_job({"dataset": DATASET, "metrics": [f"localization.{n}" for n in names]})
    bench.report("KITTI drift of a million poses", timing)
    if not 0 < (timing.values["kitti_translation_error"] or 0) < 0.01001:
        bench.misses.append(f"KITTI drift: {timing.values}")


CASES = [standard, random_settings, million_timed_poses, million_kitti_poses]
