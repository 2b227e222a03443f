"""Tokens, the keyboard, themes and the security policy."""

import signal

import pytest
from made_up import accuracy_job
from selenium.common.exceptions import JavascriptException
from selenium.webdriver.common.keys import Keys
from service import Service

TOKEN = "a-token-that-only-these-tests-use"


@pytest.fixture
def guarded_service(tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_text(f"{TOKEN}\n")
    with Service(flags=("--token-file", tokens)) as service:
        service.headers = {"Authorization": f"Bearer {TOKEN}"}
        yield service


def test_a_token_opens_a_shared_link_and_every_download(browser, guarded_service):
    run = guarded_service.evaluate(accuracy_job(9, model="guarded"))["id"]
    browser.open(f"{guarded_service.url}/#/run?id={run}")
    browser.type_keys("wrong", Keys.ENTER)
    assert browser.sees("did not accept that token")
    browser.control("Token").send_keys(f" {TOKEN} ", Keys.ENTER)
    assert browser.sees("guarded", "h1")

    for label, name in [
        ("Download report", "report.html"),
        ("JUnit", "junit.xml"),
        ("Markdown", "summary.md"),
    ]:
        served = guarded_service.call("GET", f"/v1/runs/{run}/{name}").body
        assert browser.download(label, f"*{name}").read_bytes() == served
    assert run in browser.download("JSON", "*.json").read_text()
    browser.press("History")
    assert run in browser.download("Download CSV", "*.csv").read_text()

    browser.press("New job")
    assert browser.sees("Bearer $ASSAY_TOKEN", "pre")
    assert TOKEN not in browser.driver.page_source + browser.driver.current_url
    assert browser.evaluate("localStorage.length") == 0
    browser.press("Sign out")
    assert browser.sees("Sign in", "h1")
    assert browser.evaluate("sessionStorage.length") == 0


def test_signing_out_clears_drafts_and_other_tabs_without_the_server(browser, guarded_service):
    guarded_service.evaluate(accuracy_job(9, model="secret-run"))
    browser.sign_in(f"{guarded_service.url}/#/new", TOKEN)
    browser.control("Name").send_keys("secret-draft")
    first_tab = browser.driver.current_window_handle
    browser.driver.switch_to.new_window("tab")
    browser.sign_in(f"{guarded_service.url}/#/history", TOKEN)
    assert browser.sees("secret-run")

    guarded_service.process.send_signal(signal.SIGSTOP)
    try:
        browser.press("Sign out")
        assert browser.sees("Sign in", "h1")
        assert "secret-run" not in browser.driver.page_source
    finally:
        guarded_service.process.send_signal(signal.SIGCONT)
        browser.driver.close()
        browser.driver.switch_to.window(first_tab)
    assert browser.sees("Sign in", "h1")
    assert browser.evaluate("sessionStorage.length") == 0
    browser.control("Token").send_keys(TOKEN, Keys.ENTER)
    assert browser.control("Name").get_attribute("value") == ""


def tab_to(browser, label):
    for _ in range(40):
        browser.type_keys(Keys.TAB)
        if browser.driver.switch_to.active_element.accessible_name == label:
            return
    pytest.fail(f"Tab never reached {label!r}")


def test_the_keyboard_alone_reaches_a_run_and_its_report(browser, empty_service):
    empty_service.evaluate(accuracy_job(5, model="failing"))
    empty_service.evaluate(accuracy_job(9, model="passing"))
    browser.open(f"{empty_service.url}/#/history")
    tab_to(browser, "Verdict")
    browser.type_keys("F")
    browser.until(lambda: len(browser.all("tbody tr")) == 1)
    assert browser.driver.switch_to.active_element == browser.control("Verdict")
    tab_to(browser, "failing")
    browser.type_keys(Keys.ENTER)
    assert browser.sees("failing", "h1:focus")
    tab_to(browser, "Download report")


def test_every_control_has_a_name(browser, service):
    run = service.evaluate(accuracy_job(9, model="named"))["id"]
    for view in ["history?model=named", f"new?from={run}", "model?name=named", "compare"]:
        browser.open(f"{service.url}/#/{view}")
        controls = browser.all("main :is(input, select, textarea, button):not([hidden])")
        assert controls
        assert all(control.accessible_name for control in controls), view


def is_dark(browser):
    red = browser.find("body").value_of_css_property("background-color").removeprefix("rgba(")
    return int(red.split(",")[0]) < 128


def test_the_theme_follows_the_system_until_one_is_chosen(browser, empty_service):
    browser.open(empty_service.url)
    assert not is_dark(browser)
    browser.prefer("dark")
    assert is_dark(browser)
    browser.choose("Theme", "light")
    browser.open(empty_service.url)
    assert not is_dark(browser)


def test_the_policy_admits_only_the_documents_own_code(browser, service):
    run = service.evaluate(accuracy_job(9))["id"]
    for path in ["/", f"/v1/runs/{run}/report.html"]:
        policy = service.call("GET", path).headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'; script-src 'sha256-")
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        browser.open(service.url + path)
        assert browser.all(".plain") == []
        assert browser.complaints() == []
        with pytest.raises(JavascriptException, match="TrustedHTML"):
            browser.evaluate("document.body.innerHTML = '<b>parsed</b>'")
        assert browser.complaints()
