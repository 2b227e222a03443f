"""Tables as files: many chunks on several threads, encodings, Parquet, parts and workbooks."""

import csv
import gzip
import hashlib
import io
import json
import random
import subprocess
import zipfile

import pytest
from service import Service
from workbook import DATE, DAYS, DURATION, raw, styled, workbook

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


@pytest.mark.parametrize("other", ["x", "file_row_group_number"])
def test_long_parquet_keeps_its_order(evaluate, parquet_of, other):
    truth = parquet_of(f"SELECT range % 7 AS label, 5 AS {other} FROM range(600000)")
    predictions = b"".join(b"%d\n" % (number % 7) for number in range(600_000))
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


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return out.getvalue()


@pytest.mark.parametrize("packing", ["folder", "zip"])
def test_parts_in_any_format_are_one_table(evaluate, folder, parquet_of, packing):
    parts = {
        "site=a%2Fb/part-0.csv": b"label,prediction\n1,1\n0,1\n",
        "site=a%2Fb/part-1.csv.gz": gzip.compress(b"prediction,x,label\n0,9,1\n"),
        "site=a%2Fb/part-2.csv": b"",
        "site=c/part-0.parquet": parquet_of("SELECT 0 AS prediction, 0 AS label"),
        "site=__HIVE_DEFAULT_PARTITION__/part-0.json": b'{"label": 2, "prediction": 2}',
        "_SUCCESS": b"",
        "_committed_1": b"{}",
    }
    for path, content in parts.items():
        (folder / "parts" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "parts" / path).write_bytes(content)
    table = "file:parts" if packing == "folder" else zipped(parts)
    run = evaluate(ACCURACY, {"slice_by": ["site"]}, table=table)
    groups = run["results"]["accuracy"]["slices"]["site"]["groups"]
    assert {name: group["value"] for name, group in groups.items()} == {"": 1, "a/b": 1 / 3, "c": 1}
    assert run["inputs"]["dataset.table"]["files"] >= 5


@pytest.mark.parametrize(
    ("path", "content", "words"),
    [
        ("b.csv", "label,x\n1,1", 'b.csv: this part has no column "score_0"'),
        ("b.csv", "label,score_0,score_1,score_2\n1,0,0,1", "the first part lacks it"),
        ("b.csv", "label,score_0,score_1\n1,0,1\n1,0,", 'b.csv: column "score_1", line 3'),
        ("_temporary/0/b.csv", "", "_temporary"),
        ("_delta_log/0.json", "", "_delta_log"),
    ],
)
def test_faults_of_parts_name_the_part(evaluate, path, content, words):
    files = {"a.csv": "label,score_0,score_1\n1,0.2,0.8", path: content}
    assert words in failure_of(evaluate(ACCURACY, table={"files": files}))


@pytest.mark.parametrize("marker", ["_temporary", "_delta_log"])
@pytest.mark.parametrize("place", ["{}/", "{}/0/", "day=1/{}/"])
def test_an_empty_marker_folder_is_named_too(evaluate, folder, tmp_path, marker, place):
    parts, rows = folder / tmp_path.name, b"label,prediction\n1,1\n"
    (parts / place.format(marker)).mkdir(parents=True)
    (parts / "part-0.csv").write_bytes(rows)
    for table in (f"file:{parts.name}", zipped({"part-0.csv": rows, place.format(marker): b""})):
        assert f"it has a {marker} folder" in failure_of(evaluate(ACCURACY, table=table))


def test_a_workbook_keeps_its_types(evaluate):
    rows = [
        ["Results"],
        [],
        [None, "start", "end", "label", "prediction", "note"],
        [None, styled(DATE, 46095), styled(DATE, 46095.5), True, raw("", "<f>A1</f><v>1</v>")],
        [
            None,
            "2026-03-15",
            styled(DATE, 46096.25),
            0.1,
            styled(DAYS, 0.1),
            raw('t="e"', "<v>#REF!</v>"),
        ],
        [
            None,
            "2026-03-16",
            "2026-03-16 09:00",
            'a "b",\nc',
            raw('t="inlineStr"', "<is><t>a</t></is>"),
            1,
            "aside",
        ],
    ]
    run = evaluate([*ACCURACY, "operational.mttr"], table=workbook({"Empty": [], "Data": rows}))
    assert (value_of(run), value_of(run, "mttr")) == (2 / 3, 9)
    mac = workbook(
        {"Data": [["start", "end"], [styled(DATE, 44633), "2026-03-14 02:00"]]}, 'date1904="1"'
    )
    assert value_of(evaluate(["operational.mttr"], table=mac), "mttr") == 2


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        (raw('t="e"', "<v>#DIV/0!</v>"), "line 3: the cell is the error #DIV/0!"),
        (raw("", "<f>A1</f><v></v>"), "line 3: the cell is a formula with no saved value"),
        (styled(DURATION, 1.5), 'line 3: expected a number, found "36:00:00.000"'),
        (None, "line 3: expected a number"),
        (raw('t="s"', "<v>99</v>"), "text is missing"),
        (raw("", "<v>"), "damaged"),
    ],
)
def test_a_workbook_names_its_bad_cell(evaluate, cell, words):
    table = workbook({"Data": [["note", "label", "prediction"], ["a\nb", 1, 1], ["c", 1, cell]]})
    assert words in failure_of(evaluate(["regression.mae"], table=table))


def test_one_of_several_sheets_must_be_named(evaluate):
    header = ["label", "prediction"]
    table = workbook({"Train": [header, [1, 1]], "Test": [header, [1, 0]]})
    assert '"sheet"' in failure_of(evaluate(ACCURACY, table=table))
    assert value_of(evaluate(ACCURACY, table=table, sheet="Test")) == 0
    assert '"Train", "Test"' in failure_of(evaluate(ACCURACY, table=table, sheet="Tset"))


@pytest.mark.parametrize(
    ("start", "name"),
    [
        (b"ARROW1\0\0", "Feather"),
        (b"\x93NUMPY\1\0", ".npy"),
        (b"\x80\x04\x95", "pickle"),
        (b"\xd0\xcf\x11\xe0", ".xls"),
    ],
)
def test_unread_formats_are_named(evaluate, start, name):
    assert name in failure_of(evaluate(ACCURACY, table=start + bytes(40)))


def test_gzip_within_zstd_has_its_checksum_checked(evaluate):
    def nested(packed):
        return subprocess.run(["zstd"], input=packed, capture_output=True, check=True).stdout

    packed = gzip.compress(b"label,prediction\n1,1\n")
    assert value_of(evaluate(ACCURACY, table=nested(packed))) == 1
    spoilt = packed[:-8] + bytes(4) + packed[-4:]
    assert "checksum" in failure_of(evaluate(ACCURACY, table=nested(spoilt)))


def test_without_a_header_columns_go_by_number(evaluate):
    columns = {"label": "3", "prediction": "2"}
    run = evaluate(ACCURACY, table=b"a;x;x\nb;x;y\n", header=False, columns=columns)
    assert value_of(run) == 0.5


def test_a_key_of_several_columns_compares_times_as_instants(evaluate, parquet_of):
    truth = b"shop,day,label\n1,14/03/2026,1\n1,03/04/2026,2\n2,14/03/2026,4\n"
    predictions = parquet_of(
        "FROM (VALUES (2, TIMESTAMPTZ '2026-03-13 23:00Z', 4),"
        " (1, TIMESTAMPTZ '2026-03-13 23:00Z', 1),"
        " (1, TIMESTAMPTZ '2026-04-02 22:00Z', 5)) AS t(shop, day, prediction)"
    )
    dataset = {"truth": truth, "predictions": predictions, "columns": {"id": ["shop", "day"]}}
    assert '"timezone"' in failure_of(evaluate(["regression.mae"], **dataset))
    assert value_of(evaluate(["regression.mae"], **dataset, timezone="Europe/Paris"), "mae") == 1


def test_pandas_index_joins_csv_and_parquet(evaluate, parquet_of):
    truth = parquet_of("SELECT range AS label, range AS __index_level_0__ FROM range(3)")
    run = evaluate(
        ACCURACY, truth=truth, predictions=b",prediction\n2,2\n0,0\n1,1", columns={"id": ""}
    )
    assert value_of(run) == 1


@pytest.mark.parametrize(
    "cells",
    [
        ["[0.25, 0.75]", "[1, 0]"],
        ["[0.25 0.75]", "[1. 0.]"],
        ["[np.float64(0.25), np.float64(0.75)]", "(2,[0],[1.0])"],
        [
            {"type": 1, "values": [0.25, 0.75]},
            {"type": 0, "size": 2, "indices": [0], "values": [1]},
        ],
    ],
)
def test_lists_and_vectors_give_scores(evaluate, cells):
    def brier(labels, **dataset):
        table = as_lines(
            {"label": label, "p": cell} for label, cell in zip(labels, cells, strict=True)
        )
        return value_of(evaluate(["calibration.brier"], table=table, **dataset), "brier")

    assert brier([1, 0], columns={"score": "p[1]"}) == 1 / 32
    by_index = brier([1, 0], columns={"score_": "p"})
    assert by_index == brier([0, 1], columns={"score_": "p"}, classes=["1", "0"]) == 1 / 32


@pytest.mark.parametrize("columns", [{"score": "p[1]"}, {"score_": "p"}])
def test_a_short_list_is_named(evaluate, columns):
    table = b'label,p\n1,"[0.2, 0.8]"\n0,[1]\n'
    assert 'column "p", line 3' in failure_of(evaluate(ACCURACY, table=table, columns=columns))


def test_a_bare_prefix_leaves_columns_that_have_a_role(evaluate):
    table = b"id,label,site,cat,dog\n1,cat,x,0.9,0.1\n2,cat,x,0.2,0.8\n"
    run = evaluate(ACCURACY, {"slice_by": ["site"]}, table=table, columns={"score_": ""})
    assert value_of(run) == 0.5


def test_long_parquet_cells_are_not_copied_for_each_row(folder, parquet_of):
    long = parquet_of("SELECT repeat('x', 100000) AS label, label AS prediction FROM range(1000)")
    (folder / "long.parquet").write_bytes(long)
    with Service(folder, ["--job-memory", "64MiB"]) as service:
        run = service.evaluate({"dataset": {"table": "file:long.parquet"}, "metrics": ACCURACY})
    assert value_of(run) == 1


@pytest.mark.parametrize("seed", range(3))
def test_numbers_mean_the_same_wherever_the_telling_cell_is(evaluate, seed):
    """All cells but one have two readings, over several chunks."""
    rng = random.Random(seed)
    labels = [rng.randrange(1000, 999_999) for _ in range(60_000)]
    lines = [f"{label // 1000}.{label % 1000:03};0" for label in labels]
    lines.insert(rng.randrange(len(lines)), "0,5;0,5")
    run = evaluate(["regression.mae"], table="\n".join(["label;prediction", *lines]).encode())
    assert value_of(run, "mae") == pytest.approx(sum(labels) / len(lines))
