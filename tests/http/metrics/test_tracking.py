"""Tracking over HTTP: random crowds against the definitions, and each way to package sequences."""

import gzip
import io
import random
import shutil
import tarfile
import zipfile

import dense_tracking
import pytest
from service import ROOT, Service

EXAMPLE = ROOT / "examples" / "tracking"


def crowd(rng, frames, people):
    """Jostling people of several classes, and a tracker that loses, renames and invents them."""
    truth, predictions = [], []
    names = iter(rng.sample(range(10**12), frames * people * 2))
    silent = set(rng.sample(range(1, frames + 1), 2))
    for person in range(people):
        x, y, name = rng.uniform(0, 90), rng.uniform(0, 60), next(names)
        # Boxes of one size would tie inside a larger prediction, and either may win a tie.
        size = rng.uniform(25, 35), rng.uniform(50, 70)
        label = (
            (1, 1) if person < 2 or rng.random() < 0.7 else (rng.random() < 0.2, rng.randint(1, 13))
        )
        for frame in range(rng.randint(1, frames // 2), rng.randint(frames // 2 + 3, frames + 1)):
            x, y = x + rng.gauss(0, 3), y + rng.gauss(0, 3)
            truth.append((frame, person, x, y, *size, int(label[0]), label[1], 1))
            name = next(names) if rng.random() < 0.05 else name
            for ident, chance in ((name, 0.85), (10**12 + person, 0.15)):
                if frame not in silent and rng.random() < chance:
                    box = (value + rng.gauss(0, 4) for value in (x, y, *size))
                    predictions.append((frame, ident, *box))
    rng.shuffle(truth)
    return truth, predictions


def text_of(rows):
    return "".join(",".join(map(repr, row)) + "\n" for row in rows)


def values_of(run):
    assert run["status"] == "completed", run["error"]
    return {key: result["value"] for key, result in run["results"].items()}


@pytest.mark.parametrize("seed", range(18))
def test_random_crowds_agree_with_the_definitions(service, seed):
    rng = random.Random(seed)
    benchmark = ("MOT15", "MOT17", "MOT20")[seed % 3]
    threshold = rng.choice((0.2, 0.5, 0.65))
    sequences = [crowd(rng, rng.randint(10, 90), rng.randint(3, 50)) for _ in range(1 + seed % 2)]
    expected = dense_tracking.score(sequences, benchmark, threshold)

    def config_of(name):
        is_hota = name in ("hota", "deta", "assa", "loca")
        return {"benchmark": benchmark} | ({} if is_hota else {"iou_threshold": threshold})

    truth = {f"s{i}/gt/gt.txt": text_of(rows) for i, (rows, _) in enumerate(sequences)}
    predictions = {f"s{i}.txt": text_of(rows) for i, (_, rows) in enumerate(sequences)}
    run = service.evaluate(
        {
            "dataset": {"truth": {"files": truth}, "predictions": {"files": predictions}},
            "metrics": [
                {"name": f"tracking.{name}", "config": config_of(name)} for name in expected
            ],
        }
    )
    assert values_of(run) == pytest.approx(expected, rel=1e-10)


def hota_job(truth, predictions):
    return {"dataset": {"truth": truth, "predictions": predictions}, "metrics": ["tracking.hota"]}


def test_archives_and_gzipped_files_give_the_folders_result(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    with zipfile.ZipFile(tmp_path / "truth.zip", "w") as archive:
        archive.writestr("train/dock/det/det.txt", "1,-1,0,0,9,9\n")
        for name in ("dock", "aisle"):
            archive.write(EXAMPLE / "truth" / name / "gt/gt.txt", f"train/{name}/gt/gt.txt")
    with tarfile.open(tmp_path / "clean.tar.gz", "w:gz") as archive:
        archive.add(EXAMPLE / "clean", "./tracker/data")
    (tmp_path / "packed").mkdir()
    for file in (EXAMPLE / "clean").iterdir():
        (tmp_path / "packed" / f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes()))
    with Service(data_root=tmp_path) as service:
        first, *others = (
            service.evaluate(hota_job(f"file:{truth}", f"file:{predictions}"))["results"]["hota"]
            for truth, predictions in (
                ("truth", "clean"),
                ("truth.zip", "clean.tar.gz"),
                ("truth", "packed"),
            )
        )
    assert 0.5 < first["value"] < 1
    assert others == [first, first]


def test_a_sequences_own_folder_pairs_with_a_zipped_file(service):
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.write(EXAMPLE / "clean/dock.txt", "results.txt")
    upload = service.call("POST", "/v1/datasets?name=dock-results", zipped.getvalue()).json()
    plain = hota_job(
        "file:examples/tracking/truth/dock/gt/gt.txt", "file:examples/tracking/clean/dock.txt"
    )
    packaged = hota_job("file:examples/tracking/truth/dock", upload["ref"])
    assert values_of(service.evaluate(packaged)) == values_of(service.evaluate(plain))


def test_a_file_of_many_chunks_keeps_every_row_and_its_line_numbers(service):
    rows = "".join(f"# frame {frame}\n{frame},1,0,0,10,10\n" for frame in range(1, 30001))
    job = hota_job({"text": rows}, {"text": rows})
    run = service.evaluate(job)
    assert (values_of(run), run["datasets"]["main"]["true_boxes"]) == ({"hota": 1}, 30000)
    job["dataset"]["predictions"] = {"text": rows + "oops\n"}
    assert "line 60001" in service.evaluate(job)["error"]["detail"]


def test_the_fingerprint_follows_the_boxes_and_not_their_spelling(service):
    def fingerprint(truth):
        run = service.evaluate(hota_job({"text": truth}, {"text": ""}))
        return run["results"]["hota"]["truth_fingerprint"]

    original = fingerprint("1,1,0,0,9,9\n2,3,5,0,9,9\n")
    assert fingerprint("# again\n2 3.0 5 -0 9 9 1\r\n1 1 0 0 9 9 1\r\n") == original
    for changed in ("2,1,5,0,9,9", "3,3,5,0,9,9", "2,3,5,0,9,8", "2,3,5,0,9,9,0"):
        assert fingerprint(f"1,1,0,0,9,9\n{changed}\n") != original


def test_the_run_shows_hota_over_alpha_and_the_worst_sequence(service):
    job = hota_job("file:examples/tracking/truth", "file:examples/tracking/night")
    run = service.evaluate(job | {"slice_by": ["sequence"]})
    result = run["results"]["hota"]
    curves = {line["name"]: line["points"] for line in run["details"]["hota_over_alpha"]["series"]}
    assert list(curves) == ["HOTA", "DetA", "AssA", "LocA"]
    assert sum(y for _, y in curves["HOTA"]) / 19 == pytest.approx(result["value"])
    assert result["protocol"]["benchmark_applied"] == "MOT17"

    worst = service.get(f"/v1/runs/{run['id']}/samples")["items"][0]
    by_sequence = result["slices"]["sequence"]
    assert worst["id"] == by_sequence["worst"]
    assert worst["facts"]["hota"] == by_sequence["groups"][worst["id"]]["value"]


SPELLINGS = {
    "CRLF": lambda line: line + "\r",
    "tabs": lambda line: line.replace(",", "\t"),
    "semicolons": lambda line: line.replace(",", ";"),
    "comma and space": lambda line: line.replace(",", ", "),
    "trailing comma": lambda line: line + ",",
    "quotes": lambda line: '"' + line.replace(",", '","') + '"',
    "comment": lambda line: line + ' # 5" nail, "open',
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
@pytest.mark.parametrize("first", [0, 700])
def test_rows_read_the_same_however_they_are_spelled_from_any_line_on(service, spell, first):
    def result(lines):
        text = {"text": "\n".join(lines)}
        run = service.evaluate(hota_job(text, text))
        return values_of(run), run["datasets"], run["results"]["hota"]["truth_fingerprint"]

    lines = [f"{1 + i // 9},{i % 9},{i / 7:.2f},-{i}e-1,30.5,60" for i in range(900)]
    assert result(lines[:first] + [spell(line) for line in lines[first:]]) == result(lines)


@pytest.mark.parametrize(
    "rows, line",
    [
        (["1,2,0", "0,9,9", "1,3,0,0,9,9,1,1,1", "1,4,0,0,9,9,1,1,1"], 301),
        (["1,2,0,0,9,9", "1,3,0,0,9,1e999"], 302),
        (["1,2,0,0,9,9", "1,3.5,0,0,9,9"], 302),
        (["1,9007199254740992,0,0,9,9", "2,9007199254740993,0,0,9,9"], 302),
    ],
)
def test_a_bad_row_among_plain_ones_is_found(service, rows, line):
    text = "".join(f"{frame},1,0,0,9,9\n" for frame in range(1, 301)) + "\n".join(rows)
    run = service.evaluate(hota_job({"text": text}, {"text": ""}))
    assert f"line {line}" in run["error"]["detail"]


def test_quotes_in_ignored_fields_do_not_join_rows(service):
    text = '1,1,0,0,9,9,"a\n2,1,0,0,9,9,b"\n3,1,0,0,9,9,c\n'
    run = service.evaluate(hota_job({"text": "1,1,0,0,9,9\n"}, {"text": text}))
    assert run["datasets"]["main"]["predicted_boxes"] == 3


@pytest.mark.parametrize("scale", [1, 1e5])
def test_boxes_with_few_decimals_score_to_the_bit_as_long_ones_do(service, scale):
    truth, predictions = (
        [(*row[:2], *(round(scale * value, 3) for value in row[2:6])) for row in rows]
        for rows in crowd(random.Random(5), 30, 12)
    )

    def loca(far_away):
        job = hota_job({"text": text_of(truth)}, {"text": text_of([*predictions, far_away])})
        return values_of(service.evaluate(job | {"metrics": ["tracking.loca"]}))

    assert loca((999, 1, 0.5, 0, 1, 1)) == loca((999, 1, 1 / 3, 0, 1, 1))


@pytest.mark.parametrize("first_x", [8, 12])
@pytest.mark.parametrize("tied_side", [0, 1])
def test_an_exact_tie_goes_to_the_first_row_as_in_scipy(service, first_x, tied_side):
    sides = [[(frame, 1, 10, 0, 20, 20, 1, 1, 1) for frame in (1, 2)] for _ in range(2)]
    sides[tied_side] = [
        (frame, ident, x, 0, 20, 20, 1, 1, 1)
        for frame, ident, x in ((1, 7, first_x), (1, 3, 20 - first_x), (2, 7, 10))
    ]
    expected = dense_tracking.score([sides], "MOT17")
    job = hota_job(*({"text": text_of(rows)} for rows in sides))
    run = service.evaluate(job | {"metrics": [f"tracking.{name}" for name in expected]})
    assert values_of(run) == pytest.approx(expected)


def test_a_silent_tracker_does_not_pass_on_the_errors_it_could_not_make(service):
    names = ("id_switches", "false_positives", "fragmentations", "misses")
    run = service.evaluate(
        hota_job({"text": "1,1,0,0,9,9\n"}, {"text": ""})
        | {
            "metrics": [f"tracking.{name}" for name in names],
            "thresholds": [{"metric": name, "max": 0} for name in names],
        }
    )
    assert [check["verdict"] for check in run["checks"]] == ["na", "na", "na", "fail"]


def walk(frames, shift=0, separator=","):
    rows = ((frame, 1, frame + shift, 0, 20, 40) for frame in frames)
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def gate(service, truth, predictions, metric, config=None, **limit):
    def ref(data):
        return {"files": data} if isinstance(data, dict) else {"text": data}

    return service.evaluate(
        {
            "dataset": {"truth": ref(truth), "predictions": ref(predictions)},
            "metrics": [{"name": f"tracking.{metric}", "config": config or {}}],
            "thresholds": [{"metric": metric, **limit}],
        }
    )


def outcome(run):
    return run["verdict"], [warning["code"] for warning in run["warnings"]]


FRAMES = range(1, 201)


@pytest.mark.parametrize(
    ("predictions", "metric", "limit", "expected"),
    [
        (walk(FRAMES[:190], 1), "id_switches", {"max": 0}, ("pass", [])),
        (walk(FRAMES[:100], 1), "id_switches", {"max": 0}, ("na", ["tracks_missing"])),
        (walk(FRAMES[:100], 1), "idp", {"min": 0.9}, ("na", ["tracks_missing"])),
        (walk([*FRAMES[:100], 200], 1), "motp", {"max": 0.2}, ("na", ["tracks_missing"])),
        (walk(range(1, 400), 1), "misses", {"max": 0}, ("na", ["unused_predictions"])),
        (walk(FRAMES[:100], 1), "mota", {"min": 0.9}, ("fail", [])),
        (walk(FRAMES, 99), "id_switches", {"max": 0}, ("na", ["tracks_match_nothing"])),
        (walk(FRAMES, 99), "false_positives", {"max": 0}, ("fail", [])),
        (walk(FRAMES, 17), "loca", {"min": 0.9}, ("na", ["tracks_match_nothing"])),
    ],
    ids=range(9),
)
def test_reporting_less_or_worse_earns_no_pass(service, predictions, metric, limit, expected):
    assert outcome(gate(service, walk(FRAMES), predictions, metric, **limit)) == expected


@pytest.mark.parametrize(
    ("benchmark", "expected"),
    [("auto", ("na", ["truth_not_scored"])), ("MOT17", ("pass", [])), ("MOT15", ("fail", []))],
)
def test_other_classes_are_dropped_only_when_asked(service, benchmark, expected):
    truth = "1,1,0,0,20,40,1,1,1\n1,2,90,0,20,40,1,3,1\n"
    run = gate(service, truth, "1,5,1,0,20,40\n", "mota", {"benchmark": benchmark}, min=0.9)
    assert outcome(run) == expected


def test_a_spare_sequence_means_that_the_truth_may_be_incomplete(service):
    predictions = {"a.txt": walk(FRAMES, 1), "b.txt": walk(FRAMES, 99)}
    run = gate(service, {"a/gt/gt.txt": walk(FRAMES)}, predictions, "mota", min=0.9)
    assert outcome(run) == ("na", ["unused_predictions"])


@pytest.mark.parametrize(
    "header",
    ["frame,id,bb_left,bb_top,bb_width,bb_height", "Run 3 of 4\n\nFrame;ID;X;Y;W;H", "0,1,2,3,4,5"],
)
def test_titles_and_headers_are_not_boxes(service, header):
    run = gate(service, walk(FRAMES), f"{header}\n{walk(FRAMES, 1)}", "mota", min=1)
    assert outcome(run) == ("pass", [])


@pytest.mark.parametrize(
    ("predictions", "words"),
    [
        ("frame,id,x1,y1,x2,y2\n" + walk(FRAMES), "width and height"),
        ("# frame id xmin ymin xmax ymax\n" + walk(FRAMES), "width and height"),
        ("frame,id,cx,cy,w,h\n" + walk(FRAMES), "width and height"),
        ("Traceback (most recent call last):\n  MemoryError\n", "line 1"),
        (walk(FRAMES, 0, " ") * 2 + "201 1 10,5 0 20 40\n", "line 401: found decimal commas"),
    ],
    ids=range(5),
)
def test_other_columns_are_refused(service, predictions, words):
    assert words in gate(service, walk(FRAMES), predictions, "mota", min=0.5)["error"]["detail"]


def test_hota_refuses_a_threshold_that_it_would_ignore(service):
    job = hota_job({"text": ""}, {"text": ""})
    job["metrics"] = [{"name": "tracking.hota", "config": {"iou_threshold": 0.75}}]
    reply = service.call("POST", "/v1/jobs", job)
    assert (reply.status, b"iou_threshold" in reply.body) == (422, True)


def test_the_truth_under_other_file_names_does_not_pass(service):
    copy = {"a.txt": walk(FRAMES, 0, " ")}
    run = gate(service, {"a/gt/gt.txt": walk(FRAMES)}, copy, "hota", min=0.9)
    assert outcome(run) == ("na", ["predictions_are_truth"])
