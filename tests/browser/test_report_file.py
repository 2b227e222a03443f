"""report.html, opened from a disk as an auditor would."""

import re

import pytest
from chromium import PHONE
from made_up import (
    MARKUP,
    accuracy_job,
    broken_job,
    helmet_job,
    helmet_job_with_images,
    markup_job,
    table,
    weld_job,
)
from selenium.webdriver import ActionChains
from service import Service

DRAWN_HTML = "document.querySelector('main').outerHTML"
GROUP_ROWS = '[aria-label="Groups"] .card:first-child tbody tr'
FAILURES = '[aria-label="Why it did not pass"]'
FAILING_ROWS = f"{FAILURES} .cards > .card:first-child tbody tr"


@pytest.fixture
def open_report(browser, service, tmp_path):
    def open_(job):
        run = service.evaluate(job)
        assert "id" in run, run
        path = tmp_path / f"{run['id']}.html"
        path.write_bytes(service.call("GET", f"/v1/runs/{run['id']}/report.html").body)
        browser.open(path.as_uri())
        return run

    return open_


def test_the_verdict_comes_first_and_the_digests_last(browser, open_report):
    run = open_report(weld_job())
    assert browser.texts("h2") == [
        "Fail",
        "Why it did not pass",
        "What was measured",
        "Robustness",
        "Plots",
        "Groups",
        "Classes",
        "Worst samples",
        "Protocol",
        "Inputs and digests",
    ]
    assert browser.texts(".reasons li")[0].startswith(f"Fail {run['checks'][1]['reason']}")
    assert browser.sees("degradation at most 20%", '[aria-label="What was measured"]')
    assert browser.sees(run["inputs"]["dataset.table"]["sha256"])
    assert browser.texts('[aria-label="Plots"] h3') == [
        detail["title"] for detail in run["details"].values()
    ]
    task, operational = browser.all('[aria-label="What was measured"] .cards > .card')
    assert task.rect["y"] == operational.rect["y"]
    assert len(browser.all(f"{GROUP_ROWS} .interval")) == 5
    assert browser.evaluate("performance.getEntriesByType('resource').length") == 0

    browser.resize(*PHONE)
    assert not browser.scrolls_sideways()


@pytest.mark.parametrize(
    ("metric", "degraded", "limit"),
    [("classification.accuracy", 6, 0.8 * 0.75), ("regression.mae", 6, 0.2 * 1.25)],
)
def test_a_degradation_limit_is_drawn_on_the_metrics_scale(
    browser, open_report, metric, degraded, limit
):
    variant = {"transform": "fog", "severity": 2, **accuracy_job(degraded)["dataset"]}
    thresholds = [{"metric": metric, "max_degradation_percent": 25}]
    open_report(accuracy_job(8, metrics=[metric], variants={"fog": variant}, thresholds=thresholds))
    top = float(browser.all(".tick.y", browser.find(".area"))[-1].text)
    level = float(browser.find(".area .limit").get_attribute("y1").removesuffix("%"))
    assert top * (1 - level / 100) == pytest.approx(limit, abs=1e-4)


def test_among_many_curves_the_worst_lead_and_any_can_be_picked(browser, open_report):
    variants = {
        f"t{correct}": {"severity": 1, **accuracy_job(correct)["dataset"]}
        for correct in range(9, 1, -1)
    }
    open_report(accuracy_job(10, variants=variants))
    names = '[aria-label="Robustness"] figure .legend li'
    assert browser.texts(names) == ["t2", "t3", "t4", "5 more"]
    browser.find(".picker select").send_keys("t9")
    assert browser.texts(names) == ["t2", "t3", "t4", "t9", "4 more"]
    ActionChains(browser.driver).move_to_element(browser.all(".dot.series-3")[-1]).perform()
    assert browser.sees("t9: Severity (0 is the clean data) 1, Accuracy 0.9", ".readout")


def test_na_differs_from_pass_in_word_sign_and_outline(browser, open_report):
    check = {"metric": "accuracy", "min": 0.5}
    open_report(accuracy_job(9, thresholds=[check, {**check, "min_samples": 100}]))
    assert browser.sees("1 of 2 checks could not be judged. This is not a pass.", ".banner")
    undecided, passed = (
        (
            badge.text,
            browser.find("path", badge).get_attribute("d"),
            badge.value_of_css_property("border-top-style"),
        )
        for badge in browser.all(".reasons .badge")
    )
    assert (undecided[0], passed[0]) == ("N/A", "Pass")
    assert all(one != other for one, other in zip(undecided, passed, strict=True))


def test_a_check_on_classes_within_a_pair_of_columns_marks_its_rows(browser, open_report):
    rows = [("F", "old", "a", "a"), ("F", "old", "b", "a"), ("M", "old", "c", "c")]
    open_report(
        {
            "dataset": {"table": table("sex,age,label,prediction", rows)},
            "slice_by": [["sex", "age"]],
            "metrics": ["classification.recall"],
            "thresholds": [
                {"metric": "recall", "class": "b", "slice": {"age": "*", "sex": "F"}, "min": 0.5}
            ],
        }
    )
    assert browser.texts(FAILING_ROWS)[0] == "F & old, b 0 1 Fail"


def test_a_check_on_the_class_true_marks_it(browser, open_report):
    rows = [(1, 1), (1, 0), (0, 0)]
    open_report(
        {
            "dataset": {"table": table("label,prediction", rows)},
            "metrics": ["classification.recall"],
            "thresholds": [{"metric": "recall", "class": True, "min": 0.9}],
        }
    )
    assert browser.texts(FAILING_ROWS)[0] == "1 0.5 2 Fail"


def test_the_tables_behind_a_failed_degradation_come_first_and_fit_a_phone(browser, open_report):
    open_report(helmet_job())
    titles = browser.texts(f"{FAILURES} h3")
    assert titles[:2] == ["mAP 50-95 by variant", "mAP 50-95 by class, under fog-3"]
    assert browser.sees("bare_head 0.3537 52.19% 44", f"{FAILURES} tr")

    for width in (320, 375):
        browser.resize(width, 700)
        assert browser.texts(FAILING_ROWS)[0] == "fog-3 0.3722 48.28% Fail"
        for holder in browser.all(".scrolls:has(.badge)"):
            assert holder.get_property("scrollWidth") == holder.get_property("clientWidth")
        assert not browser.scrolls_sideways()


def test_a_failed_check_leads_to_its_samples_drawn_clean_beside_corrupted(browser, open_report):
    run = open_report(helmet_job())
    browser.press(f"See {run['checks'][2]['samples_behind']} samples")
    assert browser.sees("Broken by fog-3", "h3:focus")
    clean, foggy = browser.all("figure", browser.find('[data-check="2"] .drawn-samples li'))
    assert clean.text.startswith("Clean")
    assert foggy.text.startswith("fog-3")
    assert clean.rect["y"] == foggy.rect["y"]
    errors = ".miss, .false_alarm"
    assert len(browser.all(errors, foggy)) > len(browser.all(errors, clean))


@pytest.mark.parametrize(
    ("family", "drawn"),
    [
        ("instance_segmentation", "path:not([d*=h])"),
        ("oriented_detection", "path:not([d*=h])"),
        ("keypoints", ".keypoints"),
    ],
)
def test_each_kind_of_shape_is_drawn_with_its_outcome(browser, service, open_report, family, drawn):
    job = service.get(f"/v1/metrics/{family}.map")["worked_example"]["job"]
    run = open_report({**job, "thresholds": [{"metric": "map", "min": 0.999}]})
    shapes = service.get(f"/v1/runs/{run['id']}/samples?check=0")["items"][0]["shapes"]
    groups = browser.all(".shape", browser.find(f"{FAILURES} .picture"))
    assert [group.get_attribute("class") for group in reversed(groups)] == [
        f"shape {shape['side']} {shape['outcome']}" for shape in shapes
    ]
    assert all(browser.all(drawn, group) for group in groups)


def test_shapes_lie_over_thumbnails_in_the_page_and_the_report(browser, tmp_path):
    with Service(tmp_path) as service:
        run = service.evaluate(helmet_job_with_images(tmp_path))["id"]
        for address in (f"/#/run?id={run}", f"/v1/runs/{run}/report.html"):
            browser.open(service.url + address)
            first = browser.find(f"{FAILURES} .drawn-samples li")
            images = browser.all("img", first)
            assert len({image.get_attribute("src") for image in images}) == 2
            assert browser.until(lambda image=images[1]: image.get_property("naturalWidth"))
            for image, shapes in zip(images, browser.all("svg", first), strict=True):
                assert image.rect == pytest.approx(shapes.rect, abs=1)


def test_intervals_of_one_width_are_one_point(browser, open_report):
    rows = [
        (
            row,
            round(row / 7 + 90 * (row % 9 == 0), 1),
            round(row / 7 + 21.34 + 90 * (row % 9 == 0), 1),
        )
        for row in range(200)
    ]
    dataset = {"table": table("label,lower,upper", rows)}
    open_report({"dataset": dataset, "metrics": ["conformal.coverage"], "explain": True})
    (plot,) = (card for card in browser.all('[aria-label="Plots"] .card') if "by size" in card.text)
    assert len(browser.all(".area .dot", plot)) == 1


def test_a_check_on_every_variant_counts_them_in_words(browser, empty_service):
    browser.open(empty_service.url)
    browser.press("Run the example")
    assert browser.sees("That is the worst of 2 variants; 1 failed", ".reasons")
    assert browser.sees("Sample 4 loss 2 → 4", "#failures .drawn-samples li")
    assert "Complete" not in browser.texts('[aria-label="What was measured"]')[0]


def test_a_pass_rate_is_shown_beside_its_limit(browser, open_report):
    rows = [
        (site, row % 2, row % 2 if site != "d" else 1 - row % 2)
        for site in "abcd"
        for row in range(4)
    ]
    limit = {"metric": "accuracy", "slice": {"site": "*"}, "min": 0.8, "min_pass_rate": 0.7}
    open_report(
        accuracy_job(0, dataset={"table": table("site,label,prediction", rows)}, thresholds=[limit])
    )
    assert browser.sees("pass rate at least 0.7 worst 0 pass rate 0.75 Pass", "tr")


def test_a_near_miss_is_not_rounded_onto_its_limit(browser, open_report):
    open_report(accuracy_job(2, of=3, thresholds=[{"metric": "accuracy", "min": 0.6667}]))
    assert browser.sees("at least 0.6667 0.66667 Fail", "tr")


def test_an_infinite_loss_is_shown_as_such(browser, open_report):
    dataset = {"table": table("label,prediction", [(0, 1), (2, 2)])}
    open_report({"dataset": dataset, "metrics": ["regression.mape"]})
    assert browser.texts('[aria-label="Worst samples"] strong')[0] == "∞"


def test_a_failed_job_gives_its_cause(browser, open_report):
    open_report(broken_job())
    assert browser.texts(".banner h2") == ["N/A"]
    assert browser.sees("line 3", ".cause")


def test_the_comparison_with_the_champion(browser, service, open_report):
    champion = service.evaluate(accuracy_job(9, model="challenged"))["id"]
    service.call("PUT", "/v1/models/challenged/aliases/champion", {"run": champion})
    open_report(accuracy_job(8, model="challenged", compare_to="alias:champion"))
    assert browser.sees("0.9 0.8 −0.1 worse", '[aria-label="Comparison with champion"] tr')


@pytest.mark.parametrize("scripts", [True, False])
def test_markup_in_names_stays_text(browser, open_report, scripts):
    browser.allow_scripts(scripts)
    run = open_report(markup_job())
    assert bool(browser.all(".plain")) != scripts
    assert browser.sees(MARKUP, "h1")
    assert MARKUP in browser.driver.title
    assert browser.sees(run["checks"][0]["reason"], "li")
    assert browser.all("img") == []


def test_without_scripts_the_verdict_reasons_and_values_remain(browser, open_report):
    browser.allow_scripts(False)
    run = open_report(accuracy_job(7))
    assert browser.texts("h2")[0] == "Verdict: ✗ Fail"
    assert browser.texts("li") == [f"✗ Fail: {run['checks'][0]['reason']}"]
    assert browser.texts("tr")[1] == "accuracy 0.7 10"
    open_report(broken_job())
    assert browser.sees("Verdict: ? N/A")
    assert browser.sees("line 3")


def test_each_family_is_drawn(browser, service, open_report):
    families = {manifest["family"]: manifest for manifest in service.get("/v1/metrics")["items"]}
    for manifest in families.values():
        run = open_report({**manifest["worked_example"]["job"], "explain": True})
        assert len(browser.all('[aria-label="Plots"] .card')) == len(run["details"])
        assert not re.search("NaN|Infinity|object Object", browser.evaluate(DRAWN_HTML))


def test_10000_groups_and_365_classes_are_drawn_in_steps(browser, open_report):
    rows = [(f"g{row}", f"c{row % 365}", f"c{row % 365 + (row == 7777)}") for row in range(10_000)]
    open_report(
        {
            "dataset": {"table": table("site,label,prediction", rows)},
            "slice_by": ["site"],
            "metrics": ["classification.recall"],
            "thresholds": [{"metric": "recall", "slice": {"site": "*"}, "min": 0.5}],
        }
    )
    assert browser.evaluate("document.querySelectorAll('*').length") < 3000
    assert browser.texts(FAILING_ROWS)[0] == "g7777 0 1 Fail"
    assert browser.sees("Showing 12 of 10,000", FAILURES)
    assert browser.sees("Showing 12 of 365", '[aria-label="Classes"]')

    groups = browser.find(FAILURES)
    browser.press("Show more", groups)
    assert len(browser.all(FAILING_ROWS)) == 132
    browser.control("Find by name", groups).send_keys("g9999")
    assert browser.texts(FAILING_ROWS) == ["g9999 1 1 Pass"]


def test_it_prints_whole_and_without_controls(browser, open_report):
    run = open_report(weld_job())
    pages = browser.printed_pages()
    assert "1 of 3 checks failed" in pages[0]
    assert "Evaluated by" in pages[-1]
    assert run["inputs"]["dataset.table"]["sha256"] in "".join(pages)
    assert "by class, under blur-5" in "".join(pages)
    assert "Show more" not in "".join(pages)
