"""Steps on the job form that several tests take."""

import json


def part(browser, pointer):
    return browser.find(f'[data-pointer="{pointer}"]')


def add(browser, what, value, within=None):
    browser.choose(what, value, within)
    browser.press(what, within)


def upload(browser, pointer, path, text):
    path.write_text(text)
    browser.find("[type=file]", part(browser, pointer)).send_keys(str(path))
    assert browser.sees(f"Uploaded {path.name}")


def job_in_form(browser):
    return json.loads(browser.control("The job as JSON").get_attribute("value"))


def hold_uploads(browser):
    """Uploads then wait until the test calls releaseUpload() in the page."""
    browser.driver.execute_script("""
        const [send, gate] = [XMLHttpRequest.prototype.send, Promise.withResolvers()];
        window.releaseUpload = gate.resolve;
        XMLHttpRequest.prototype.send = function (body) {
            gate.promise.then(() => send.call(this, body));
        };
    """)
