"""Policies, waivers, promotion and events on the page."""

import pytest
from chromium import PHONE
from job_form import job_in_form, upload
from made_up import MARKUP, accuracy_job, table
from service import Service

TOKENS = {role: f"a-token-for-the-{role}-in-tests" for role in ("reader", "submitter", "approver")}
POLICY = {
    "models": ["fraud"],
    "description": MARKUP,
    "job": {
        "dataset": {"truth": table("id,label", [(row, row % 2) for row in range(10)])},
        "metrics": ["classification.accuracy"],
        "compare_to": "alias:champion",
        "thresholds": [
            {"name": "MRM-4.2", "metric": "accuracy", "min": 0.8},
            {"metric": "accuracy", "max_regression": 0.01},
        ],
    },
}
PREDICTIONS = table("id,prediction", [(row, row % 2 if row else 1) for row in range(10)])


@pytest.fixture
def gate(tmp_path):
    """A server with one policy. The test's own calls are the approver's."""
    tokens = tmp_path / "tokens"
    tokens.write_text(
        "".join(f"{token} name=the-{role} role={role}\n" for role, token in TOKENS.items())
    )
    with Service(flags=("--token-file", tokens)) as service:
        service.headers = {"Authorization": f"Bearer {TOKENS['approver']}"}
        assert service.call("PUT", "/v1/policies/cards", POLICY).status == 201
        yield service


def test_a_first_release_is_submitted_waived_and_promoted(browser, gate, tmp_path):
    browser.sign_in(f"{gate.url}/#/new", TOKENS["submitter"])
    browser.choose("Policy", "cards")
    upload(browser, "/dataset/predictions", tmp_path / "scores.csv", PREDICTIONS["text"])
    submitted = job_in_form(browser)
    browser.press("Submit")
    assert browser.sees("submitted by the-submitter", ".subtitle")
    assert browser.sees("policy cards, version 1", ".subtitle")
    assert browser.sees("Pass MRM-4.2: accuracy is 0.9", ".reasons")
    assert "Waive" not in browser.texts("button")
    address = browser.driver.current_url
    browser.press("Make champion")
    assert browser.sees("threshold 2 of 2", "dialog .problem")
    assert browser.texts("dialog button") == ["Close"]
    browser.press("Close")
    browser.press("Edit as a new job")
    assert job_in_form(browser) == submitted

    browser.sign_in(address, TOKENS["approver"])
    browser.press("Waive")
    browser.control("Reason").send_keys("There is no champion yet")
    browser.press("Waive the check")
    assert browser.sees("Waived by the-approver", ".reasons")
    assert browser.texts(".banner h2") == ["N/A"]
    browser.press("Make champion")
    browser.control("Reason (optional)").send_keys("First release")
    browser.press("Promote, though it did not pass")
    assert browser.sees("This run is the champion")

    browser.press("Over time")
    assert browser.sees("the-approver Set champion to run", '[aria-label="Events"] tr')
    for words in ("First release", "There is no champion yet", "Wrote policy cards, version 1"):
        assert browser.sees(words, '[aria-label="Events"]')
    browser.resize(*PHONE)
    assert browser.find(".events td:last-child").rect["width"] > PHONE[0] * 0.75


def test_a_token_for_some_models_is_not_offered_the_example(browser, tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_text(f"{TOKENS['submitter']} role=submitter models=fraud-*\n")
    with Service(flags=("--token-file", tokens)) as service:
        browser.sign_in(service.url, TOKENS["submitter"])
        assert browser.sees("Use your own files", ".welcome")
        assert "example" not in browser.texts(".welcome")[0]
        browser.press("Use your own files")
        browser.press("Submit")
        assert browser.sees('the job needs a "model" name', ".problem")


def test_a_policy_shows_its_versions_and_a_reader_is_offered_no_change(browser, gate):
    stricter = {**POLICY["job"], "thresholds": [{"metric": "accuracy", "min": 0.95}]}
    assert gate.call("PUT", "/v1/policies/cards", {**POLICY, "job": stricter}).status == 200
    browser.resize(*PHONE)
    browser.sign_in(f"{gate.url}/#/policies", TOKENS["reader"])
    assert browser.sees(MARKUP)
    browser.press("cards")
    assert browser.sees("min 0.95", '[aria-label="Rules"]')
    assert browser.sees("Version 2 current thresholds the-approver", "tr")
    assert "Submit predictions" not in browser.texts("a")
    browser.press("Version 1")
    assert browser.sees("Not the current version")
    assert browser.sees("MRM-4.2 accuracy min 0.8", "tr")
    assert not browser.scrolls_sideways()


def test_the_promotion_dialog_shows_the_verdict_of_the_whole_run(browser, empty_service):
    job = accuracy_job(9, model="mixed", metrics=["classification.accuracy", "classification.f1"])
    job["thresholds"].append({"metric": "f1", "min": 0.99})
    empty_service.evaluate(job)
    browser.open(f"{empty_service.url}/#/model?name=mixed&metric=accuracy")
    assert browser.all("main .badge.pass") == []
    browser.press("Make champion")
    assert browser.sees("Fail 1 of 2 checks failed", "dialog .banner")
