"""Tables as files: many chunks on several lanes, encodings, and Parquet."""

import csv
import gzip
import hashlib
import io
import json
import random

import pytest
from service import Service

ACCURACY = ["classification.accuracy"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@pytest.fixture(scope="module")
def evaluate(folder):
    """Evaluates a job whose dataset gives bytes in place of refs."""
    with Service(data_root=folder) as service:

        def run(metrics, job=(), **dataset):
            for key, value in dataset.items():
                if isinstance(value, bytes):
                    (folder / key).write_bytes(value)
                    dataset[key] = f"file:{key}"
            return service.evaluate({"dataset": dataset, "metrics": metrics, **dict(job)})

        yield run


def value_of(run, key="accuracy"):
    assert run["status"] == "completed", run["error"]
    return run["results"][key]["value"]


def failure_of(run):
    assert run["status"] == "failed"
    return run["error"]["detail"]


def as_csv(rows, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


WRITERS = {
    "csv": as_csv,
    "quoted tsv": lambda rows: as_csv(rows, delimiter="\t", quoting=csv.QUOTE_ALL),
    "blank lines": lambda rows: as_csv(rows, lineterminator="\r\n\r\n"),
    "old mac": lambda rows: as_csv(rows).replace(b"\r\n", b"\r"),
    "gzip": lambda rows: gzip.compress(as_csv(rows), 1),
    "json lines": as_lines,
    "json list": lambda rows: json.dumps(rows, indent=1).encode(),
}


@pytest.fixture(scope="module")
def rows():
    """Over a megabyte, with more classes than a byte holds, and notes that try the scanner."""
    rng = random.Random(3)
    notes = ["", 'a "b", c', "two\nlines", "{", "x" * 90]
    labels = [rng.randrange(400) for _ in range(20_000)]
    return [
        {
            "note": rng.choice(notes),
            "id": f"frame-{number:012}",
            "label": label,
            "prediction": label if rng.random() < 0.7 else rng.randrange(500),
            "site": f"site {number % 7}",
        }
        for number, label in enumerate(labels)
    ]


def accuracy_of(rows):
    return sum(row["label"] == row["prediction"] for row in rows) / len(rows)


@pytest.mark.parametrize("name", WRITERS)
def test_a_shuffled_join_gives_the_same_values_in_every_format(evaluate, rows, name):
    shuffled = random.Random(4).sample(rows, len(rows))
    run = evaluate(
        [*ACCURACY, "regression.mae"],
        {"slice_by": ["site"]},
        truth=WRITERS[name](rows),
        predictions=WRITERS[name](shuffled),
    )
    errors = [abs(row["label"] - row["prediction"]) for row in rows]
    assert value_of(run) == accuracy_of(rows)
    assert value_of(run, "mae") == pytest.approx(sum(errors) / len(rows))
    groups = run["results"]["accuracy"]["slices"]["site"]["groups"]
    assert groups["site 3"]["value"] == accuracy_of(rows[3::7])


@pytest.mark.parametrize("cell", ["", "oops"])
@pytest.mark.parametrize("name", ["csv", "blank lines", "json lines", "json list"])
def test_the_first_bad_cell_is_placed_in_a_long_file(evaluate, rows, name, cell):
    spoilt = list(rows)
    for number in (15_000, 15_001, 19_000):
        spoilt[number] = {**rows[number], "prediction": cell}
    lines_above = WRITERS[name](rows[:15_000]).count(b"\n")
    place = "row 15001" if name == "json list" else f"line {lines_above + 1}"
    run = evaluate(["regression.mae"], table=WRITERS[name](spoilt))
    assert f'column "prediction", {place}:' in failure_of(run)


def test_the_first_repeated_id_is_named(evaluate, rows):
    run = evaluate(ACCURACY, truth=as_csv(rows), predictions=as_csv(rows + rows[::-1]))
    assert f'"{rows[-1]["id"]}" is repeated' in failure_of(run)


def test_scores_taken_for_classes_are_refused(evaluate):
    table = b"label,prediction\n" + b"".join(b"1,0.%d\n" % n for n in range(1_000_001))
    assert "more than 1000000 classes" in failure_of(evaluate(ACCURACY, table=table))


def test_a_key_may_first_appear_late(evaluate, rows):
    late = {"label": 1, "prediction": 2, "shift": "night"}
    run = evaluate(ACCURACY, {"slice_by": ["shift"]}, table=as_lines([*rows, late]))
    groups = run["results"]["accuracy"]["slices"]["shift"]["groups"]
    assert {name: group["value"] for name, group in groups.items()} == {
        "": accuracy_of(rows),
        "night": 0,
    }


@pytest.mark.parametrize("count", [3, 30_000])
def test_an_optional_key_that_appears_late_is_not_passed_over(evaluate, count):
    table = as_lines([*({"timestamp": n} for n in range(count)), {"timestamp": count, "count": 9}])
    assert '"count"' in failure_of(evaluate(["operational.throughput"], table=table))


def test_a_late_cell_settles_the_decimal_mark(evaluate):
    table = b"label\tprediction\n" + b"1,250\t1\n" * 99_999 + b"0,25\t0\n"
    assert value_of(evaluate(["regression.mae"], table=table), "mae") == 0.25


def test_a_header_may_be_longer_than_the_first_look(evaluate):
    names = ",".join(f"score_{number}" for number in range(5000))
    table = f"Label\n{names},label\n{'0,' * 4999}1,4999\n".encode()
    assert value_of(evaluate(ACCURACY, table=table)) == 1


@pytest.mark.parametrize("encoding", ["windows-1252", "latin-1", "utf-16", "utf-16be", "utf-16-le"])
def test_other_encodings_are_named_and_never_guessed(evaluate, encoding):
    table = "label,prediction\r\ncafé,café\r\nthé,café\r\n".encode(encoding)
    assert '"encoding"' in failure_of(evaluate(ACCURACY, table=table))
    metric = {"name": "classification.precision", "config": {"positive_label": "café"}}
    assert value_of(evaluate([metric], table=table, encoding=encoding), "precision") == 0.5


def test_parquet_joins_a_csv_and_has_its_fingerprint(evaluate, parquet_of):
    written = parquet_of(
        "SELECT range AS id, range % 2 = 0 AS label, (range % 4 / 4)::FLOAT AS score,"
        " ' a long name of a site ' AS \"si'te\" FROM range(10000)"
    )
    text = as_csv([{"id": n, "label": 1 - n % 2, "score": n % 4 / 4} for n in range(9999, -1, -1)])
    runs = [
        evaluate(["calibration.brier"], {"slice_by": ["si'te"]}, truth=truth, predictions=other)
        for truth, other in [(written, text), (text, written)]
    ]
    assert [value_of(run, "brier") for run in runs] == [(1 + 1 / 16 + 1 / 4 + 9 / 16) / 4] * 2
    first, second = (run["results"]["brier"] for run in runs)
    assert first["truth_fingerprint"] == second["truth_fingerprint"]
    assert list(first["slices"]["si'te"]["groups"]) == ["a long name of a site"]


def test_parquet_integers_are_read_as_their_text(evaluate, parquet_of):
    ids = [0, 7, -7, 10, 99_999_999, 100_000_000, 10**16, 2**63 - 1, -(2**63)]
    values = ", ".join(f"('{number}'::BIGINT, 1)" for number in ids)
    truth = parquet_of(f"FROM (VALUES {values}) AS t(id, label)")
    predictions = as_csv([{"id": number, "prediction": 1} for number in sorted(ids)])
    assert value_of(evaluate(ACCURACY, truth=truth, predictions=predictions)) == 1


@pytest.mark.parametrize("other", ["x", "file_row_number"])
def test_long_parquet_keeps_its_order(evaluate, parquet_of, other):
    truth = parquet_of(f"SELECT range % 7 AS label, 5 AS {other} FROM range(250000)")
    predictions = b"".join(b"%d\n" % (number % 7) for number in range(250_000))
    assert value_of(evaluate(ACCURACY, truth=truth, predictions=predictions)) == 1


def test_parquet_times_lists_and_decimals(evaluate, parquet_of):
    table = parquet_of(
        "FROM (VALUES (TIMESTAMPTZ '2026-03-14 10:00:00+01', 'a', ['a', 'b'], 0.1),"
        " (TIMESTAMPTZ '2026-03-14 09:00:04+00', 'c', [], 0.2))"
        " AS t(timestamp, label, prediction_set, cost)"
    )
    names = ["operational.throughput", "operational.cost_per_inference", "conformal.coverage"]
    run = evaluate(names, table=table)
    assert [value_of(run, name.split(".")[1]) for name in names] == pytest.approx([0.5, 0.15, 0.5])


@pytest.mark.parametrize(
    "kind", ["DATE", "TIMESTAMP_MS", "TIMESTAMP_NS", "TIMESTAMPTZ", "TIMESTAMPTZ_NS", "VARCHAR"]
)
def test_every_parquet_type_of_time(evaluate, parquet_of, kind):
    table = parquet_of(f"SELECT unnest(['2026-03-14', '2026-03-15'])::{kind} AS timestamp")
    run = evaluate(["operational.throughput"], table=table)
    assert value_of(run, "throughput") == pytest.approx(2 / 86400)


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("SELECT 1 AS label, nullif(range, 250000) AS prediction FROM range(300000)", "row 250001"),
        ("SELECT 1 AS label, [1] AS prediction", '"prediction" holds lists'),
        ("SELECT 1 AS label, 1 AS prediction WHERE false", "empty"),
    ],
)
def test_parquet_faults_are_named(evaluate, parquet_of, query, words):
    assert words in failure_of(evaluate(["regression.mae"], table=parquet_of(query)))


def test_damaged_parquet_never_gives_part_of_its_rows(evaluate, parquet_of):
    whole = parquet_of("SELECT hash(range) AS label, 1 AS prediction FROM range(400000)")
    late = len(whole) * 9 // 10
    for table in whole[:late], whole[: late - 100_000] + b"\xff" * 100_000 + whole[late:]:
        assert "Parquet" in failure_of(evaluate(["regression.mae"], table=table))


def test_without_the_library_the_error_says_how_to_add_it(folder, parquet_of):
    (folder / "t.parquet").write_bytes(parquet_of("SELECT 1 AS label, 1 AS prediction"))
    with Service(data_root=folder, env={"ASSAY_DUCKDB_LIBRARY": folder / "absent.so"}) as service:
        run = service.evaluate({"dataset": {"table": "file:t.parquet"}, "metrics": ACCURACY})
    assert "install-duckdb.sh" in failure_of(run)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("seed", range(4))
def test_records_of_any_length_may_cross_the_edges_of_blocks(evaluate, seed, ending):
    """Notes of a byte to a few blocks, full of quotes and line breaks, stand between the rows."""
    rng = random.Random(seed)
    unit = f'a"b,{ending}""{ending}'
    rows = [
        {"label": n % 9, "note": unit * int(2 ** rng.uniform(-4, 16.5)), "prediction": n % 5}
        for n in range(40)
    ]

    def written(rows):
        return as_csv(rows, lineterminator=ending)

    run = evaluate(ACCURACY, table=written(rows))
    assert value_of(run) == accuracy_of(rows)
    assert run["inputs"]["dataset.table"]["sha256"] == hashlib.sha256(written(rows)).hexdigest()
    bad = rng.randrange(20, 40)
    line = len(written(rows[:bad]).splitlines()) + 1
    rows[bad]["label"] = ""
    assert f'column "label", line {line}:' in failure_of(evaluate(ACCURACY, table=written(rows)))


@pytest.mark.parametrize("late_count", [1, 2, 300, 70_000])
def test_classes_may_first_appear_late(evaluate, late_count):
    """255 classes fill the first blocks. The names differ in one byte, at each length to 20."""
    early = [f"{n:03}x".rjust(n % 21, "x") for n in range(255)]
    late = [f"y{n}".ljust(n % 21, "y") for n in range(late_count)]
    labels = early * 400 + late
    rows = [{"label": a, "prediction": labels[n - n % 3]} for n, a in enumerate(labels)]
    assert value_of(evaluate(ACCURACY, table=as_csv(rows))) == accuracy_of(rows)


def test_epoch_numbers_and_dates_may_share_a_long_column(evaluate):
    stamps = [str(1772323200000 + n) for n in range(99_999)] + ["2026-03-01T00:01:40Z"]
    run = evaluate(["operational.throughput"], table="\n".join(["timestamp", *stamps]).encode())
    assert value_of(run, "throughput") == 1000
