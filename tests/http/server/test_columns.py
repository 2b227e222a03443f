"""A dry run that lists a table's columns."""

import pytest

PATH = "/v1/jobs?dry_run=true&columns=true"


def job_on(table, **options):
    return {"dataset": {"table": table, **options}, "metrics": ["regression.mae"]}


@pytest.mark.parametrize(
    ("job", "columns"),
    [
        (job_on({"text": ',sold,"a, b"\n0,1,2\n'}), ["", "sold", "a, b"]),
        (job_on({"text": "Sales by week\n\nsold;guess\n1;2\n3;4\n"}), ["sold", "guess"]),
        (job_on({"text": "1,2\n3,4\n"}, header=False), ["1", "2"]),
        (job_on({"rows": [{"y": 1}, {"y": 2, "guess": 3}]}), ["y", "guess"]),
    ],
)
def test_the_columns_are_those_that_a_job_would_find(service, job, columns):
    assert service.call("POST", PATH, job).json()["columns"] == columns


def test_columns_need_a_dry_run_and_one_table(service):
    table = {"text": "label,prediction\n1,2\n"}
    assert service.call("POST", "/v1/jobs?columns=true", job_on(table)).status == 400
    apart = {**job_on(table), "dataset": {"truth": table, "predictions": table}}
    assert 'one "table"' in service.call("POST", PATH, apart).json()["detail"]
