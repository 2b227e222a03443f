"""Localization over HTTP: one path in every format, and what the run holds for plotting."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

START_SECONDS = 1_400_000_000
METRICS = [
    "localization.ate",
    {"name": "localization.rpe_translation", "config": {"delta": 7, "all_pairs": True}},
    {"name": "localization.rpe_rotation", "config": {"delta": 7, "all_pairs": True}},
    {"name": "localization.kitti_translation_error", "config": {"alignment": "sim3"}},
    "localization.kitti_rotation_error",
]


def wander(seed, count=400):
    """A true path that is flat in y, and a noisy estimate of it in another world frame."""
    rng = np.random.default_rng(seed)
    positions = np.cumsum(rng.normal((1, 0, 0.5), (1, 0.01, 1), (count, 3)), axis=0)
    rotations = Rotation.from_rotvec(np.cumsum(rng.normal(0, 0.1, (count, 3)), axis=0))
    world = Rotation.from_rotvec(rng.normal(0, 1, 3))
    noise = Rotation.from_rotvec(rng.normal(0, 0.01, (count, 3)))
    estimated = world.apply(positions + rng.normal(0, 0.05, (count, 3))) + 20
    return (positions, rotations), (estimated, world * rotations * noise)


def text_of(rows, separator=" "):
    return {"text": "".join(separator.join(map(str, row)) + "\n" for row in rows)}


def tum(positions, rotations):
    poses = np.hstack([positions, rotations.as_quat()])
    return text_of((START_SECONDS + i, *pose) for i, pose in enumerate(poses))


def euroc(positions, rotations):
    poses = np.hstack([positions, -np.roll(rotations.as_quat(), 1, axis=1)])
    return text_of((((START_SECONDS + i) * 10**9, *p, 0, 0, 0) for i, p in enumerate(poses)), ",")


def kitti(positions, rotations):
    return text_of(np.dstack([rotations.as_matrix(), positions]).reshape(-1, 12))


def evaluate(service, truth, predictions):
    job = {"dataset": {"truth": truth, "predictions": predictions}, "metrics": METRICS}
    run = service.evaluate(job)
    assert run["status"] == "completed", run["error"]
    return run


def field_of(run, field):
    return {key: result[field] for key, result in run["results"].items()}


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


@pytest.mark.parametrize("seed", range(4))
def test_random_paths_agree_with_scipy(service, seed):
    truth, estimate = wander(seed)
    values = field_of(evaluate(service, tum(*truth), tum(*estimate)), "value")

    y, x = (positions - positions.mean(0) for positions, _ in (truth, estimate))
    best, _ = Rotation.align_vectors(y, x)
    moves = [r[:-7].inv().apply(p[7:] - p[:-7]) for p, r in (truth, estimate)]
    turns = [r[:-7].inv() * r[7:] for _, r in (truth, estimate)]
    expected = {
        "ate": rmse(np.linalg.norm(best.apply(x) - y, axis=1)),
        "rpe_translation": rmse(np.linalg.norm(moves[1] - moves[0], axis=1)),
        "rpe_rotation": rmse(np.degrees((turns[0].inv() * turns[1]).magnitude())),
    }
    assert {key: values[key] for key in expected} == pytest.approx(expected, rel=1e-9)


def test_every_format_gives_the_same_values(service):
    truth, estimate = wander(9)
    first, mixed, matrices = (
        evaluate(service, write_truth(*truth), write_estimate(*estimate))
        for write_truth, write_estimate in ((tum, tum), (euroc, tum), (kitti, kitti))
    )
    assert all(field_of(first, "value").values())
    assert field_of(mixed, "value") == pytest.approx(field_of(first, "value"), rel=1e-9)
    assert field_of(matrices, "value") == pytest.approx(field_of(first, "value"), rel=1e-9)
    assert field_of(mixed, "truth_fingerprint") == field_of(first, "truth_fingerprint")

    truth[0][17, 1] += 1e-6
    moved = evaluate(service, tum(*truth), tum(*estimate))
    assert field_of(moved, "truth_fingerprint") != field_of(first, "truth_fingerprint")


def test_the_run_holds_a_thinned_map_and_keeps_the_error_spike(service):
    truth, estimate = wander(3, count=3000)
    estimate[0][1234] += (0, 0, 9)
    details = evaluate(service, tum(*truth), tum(*estimate))["details"]

    chart = details["trajectories"]
    assert (chart["x_label"], chart["y_label"]) == ("x (m)", "z (m)")
    true_points, estimated_points = (np.array(line["points"]) for line in chart["series"])
    assert len(true_points) == 500
    assert true_points[[0, -1]] == pytest.approx(truth[0][[0, -1]][:, [0, 2]], rel=1e-3)
    assert np.median(np.abs(true_points - estimated_points)) < 0.2

    errors = details["position_error"]["series"][0]["points"]
    assert len(errors) == 200
    assert max(errors, key=lambda point: point[1]) == pytest.approx([1234, 9], abs=0.2)
    assert [row[0] for row in details["drift_by_length"]["rows"]][::7] == ["100 m", "800 m"]


@pytest.mark.parametrize("step, verdict", [(1, "pass"), (2, "na")])
def test_a_candidate_cannot_beat_the_champion_by_leaving_out_poses(service, step, verdict):
    (positions, rotations), estimate = wander(4)
    truth = tum(positions, rotations)
    job = {"dataset": {"truth": truth, "predictions": tum(*estimate)}, "metrics": METRICS[:1]}
    champion = "run:" + service.evaluate(job)["id"]
    better = tum(positions + 1, rotations)
    job["dataset"]["predictions"] = {"text": "\n".join(better["text"].splitlines()[::step])}
    limit = {"metric": "ate", "max_regression": 0}
    run = service.evaluate(job | {"compare_to": champion, "thresholds": [limit]})
    assert run["verdict"] == verdict


@pytest.mark.parametrize(
    ("header", "w_is_first", "extra"),
    [
        ("t,x,y,z,qx,qy,qz,qw", False, 0),
        ("Run of 3 May\nTime [s] tx ty tz qw qx qy qz", True, 0),
        ("# columns: stamp pos.x pos.y pos.z orientation.w orientation.x ori_y ori_z", True, 0),
        ("# t x y z qx qy qz qw and a covariance", False, 4),
        ("time x y z q_w q_x q_y q_z", True, 36),
    ],
)
def test_a_header_says_which_column_is_which(service, header, w_is_first, extra):
    truth, (positions, rotations) = wander(5)
    poses = np.hstack([positions, np.roll(rotations.as_quat(), w_is_first, axis=1)])
    rows = text_of((START_SECONDS + i, *pose, *[0.01] * extra) for i, pose in enumerate(poses))
    saved = evaluate(service, tum(*truth), {"text": f"{header}\n{rows['text']}"})
    clean = evaluate(service, tum(*truth), tum(positions, rotations))
    assert field_of(saved, "value") == field_of(clean, "value")


@pytest.mark.parametrize(
    "header", ["# t qx qy qz qw x y z", "t x y z roll pitch yaw speed", "n t x y z qx qy qz qw"]
)
def test_a_header_of_other_columns_is_refused(service, header):
    truth, estimate = wander(5)
    predictions = {"text": f"{header}\n{tum(*estimate)['text']}"}
    job = {"dataset": {"truth": tum(*truth), "predictions": predictions}, "metrics": METRICS}
    assert "a quaternion" in service.evaluate(job)["error"]["detail"]


@pytest.mark.parametrize(
    ("kept_in_truth", "kept_in_estimate", "verdict"),
    [(60, 3, "na"), (3, 3, "pass"), (60, 50, "pass")],
)
def test_holes_count_only_where_the_truth_has_poses(
    service, kept_in_truth, kept_in_estimate, verdict
):
    def bursts(trajectory, kept):
        lines = tum(*trajectory)["text"].splitlines(keepends=True)
        return {"text": "".join(line for i, line in enumerate(lines) if i % 60 < kept)}

    truth, estimate = wander(6, count=1203)
    dataset = {
        "truth": bursts(truth, kept_in_truth),
        "predictions": bursts(estimate, kept_in_estimate),
    }
    job = {"dataset": dataset, "metrics": METRICS[:1], "thresholds": [{"metric": "ate", "max": 1}]}
    assert service.evaluate(job)["verdict"] == verdict


@pytest.mark.parametrize("config", [{"time_offset": 2}, {"quaternion_order": "wxyz"}])
def test_a_setting_that_kitti_files_cannot_honour_is_an_error(service, config):
    truth, estimate = wander(7)
    dataset = {"truth": kitti(*truth), "predictions": kitti(*estimate)}
    job = {"dataset": dataset, "metrics": [{"name": "localization.ate", "config": config}]}
    assert next(iter(config)) in service.evaluate(job)["error"]["detail"]


def test_the_truth_in_another_format_does_not_pass(service):
    truth, _ = wander(8)
    dataset = {"truth": euroc(*truth), "predictions": tum(*truth)}
    job = {"dataset": dataset, "metrics": METRICS[:1], "thresholds": [{"metric": "ate", "max": 1}]}
    run = service.evaluate(job)
    assert (run["verdict"], run["warnings"][0]["code"]) == ("na", "predictions_are_truth")


@pytest.mark.parametrize("stated", ["kitti", "csv"])
def test_a_stated_format_that_no_input_is_in_is_an_error(service, stated):
    truth, estimate = wander(7)
    dataset = {"truth": tum(*truth), "predictions": tum(*estimate), "format": stated}
    run = service.evaluate({"dataset": dataset, "metrics": METRICS})
    assert f'format is "{stated}"' in run["error"]["detail"]


@pytest.mark.parametrize(("true_poses", "verdict"), [(350, "pass"), (200, "na")])
def test_a_truth_that_was_cut_short_does_not_pass(service, true_poses, verdict):
    (positions, rotations), estimate = wander(2)
    truth = tum(positions[:true_poses], rotations[:true_poses])
    job = {"dataset": {"truth": truth, "predictions": tum(*estimate)}, "metrics": METRICS[:1]}
    run = service.evaluate(job | {"thresholds": [{"metric": "ate", "max": 1}]})
    assert run["verdict"] == verdict
