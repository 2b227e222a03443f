"""Drives headless Chromium as a person would: by the words on the screen."""

import base64
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service as DriverService
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.expected_conditions import alert_is_present
from selenium.webdriver.support.ui import Select, WebDriverWait

PATIENCE_SECONDS = 30
DESKTOP = (1280, 900)
PHONE = (360, 740)
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--hide-scrollbars",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # The browser ends when this pipe closes. A signal would reach only the script that starts it.
    "--remote-debugging-pipe",
    # These spare a new process for every page that a test opens.
    "--disable-site-isolation-trials",
    "--disable-features=BackForwardCache,RenderDocument",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def _program(name: str) -> str:
    path = shutil.which(name)
    if not path:
        pytest.skip(f"{name} is not on PATH; Debian has it in chromium and chromium-driver")
    return path


class Chromium:
    def __init__(self):
        options = webdriver.ChromeOptions()
        # The shell is the same engine without the browser's own windows, and is much quicker.
        options.binary_location = shutil.which("chromium-headless-shell") or _program("chromium")
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        service = DriverService(_program("chromedriver"))
        self.driver = webdriver.Chrome(service=service, options=options)
        self.downloads = None

    def reset(self, downloads: Path) -> None:
        self.downloads = downloads
        self._set("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(downloads))
        self.allow_scripts(True)
        self.resize(*DESKTOP)
        self.prefer("light")

    def allow_scripts(self, allowed: bool) -> None:
        self._set("Emulation.setScriptExecutionDisabled", value=not allowed)

    def resize(self, width: int, height: int) -> None:
        size = {"width": width, "height": height}
        self._set("Emulation.setDeviceMetricsOverride", **size, deviceScaleFactor=1, mobile=False)

    def prefer(self, scheme: str) -> None:
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self._set("Emulation.setEmulatedMedia", features=features)

    def open(self, url: str) -> None:
        """Loads a document afresh, as following a link from elsewhere does."""
        self.driver.get("about:blank")
        self.driver.get(url)
        self.find("h1")

    def until(self, condition, about=""):
        """Returns the condition's first true value."""
        wait = WebDriverWait(self.driver, PATIENCE_SECONDS, 0.02, [StaleElementReferenceException])
        return wait.until(lambda _: condition(), about)

    def all(self, selector: str, within=None) -> list:
        return (within or self.driver).find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector: str, within=None):
        return self.until(lambda: self.all(selector, within), f"nothing is {selector}")[0]

    def texts(self, selector: str) -> list[str]:
        script = "return [...document.querySelectorAll(arguments[0])].map(one => one.innerText)"
        return [" ".join(text.split()) for text in self.driver.execute_script(script, selector)]

    def sees(self, words: str, selector: str = "body") -> bool:
        """Waits for the words to be shown."""
        return self.until(
            lambda: any(words in text for text in self.texts(selector)),
            f"{selector} never showed {words!r}",
        )

    def press(self, label: str, within=None) -> None:
        """Clicks the first visible button or link with this label."""
        path = f'.//*[self::button or self::a][.="{label}" or @aria-label="{label}"]'

        def click():
            for control in (within or self.driver).find_elements(By.XPATH, path):
                if control.is_displayed():
                    control.click()
                    return True
            return False

        self.until(click, f"there is no {label!r} to press")

    def control(self, label: str, within=None):
        path = (
            f'.//label[span="{label}"]/*[last()]'
            f' | .//*[self::select or self::input or self::textarea][@aria-label="{label}"]'
        )
        scope = within or self.driver
        return self.until(lambda: scope.find_elements(By.XPATH, path), f"no {label!r}")[0]

    def choose(self, label: str, value: str, within=None) -> None:
        Select(self.control(label, within)).select_by_value(value)

    def type_keys(self, *keys: str) -> None:
        """Types wherever the focus is."""
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def confirm(self, answer: bool = True) -> str:
        """Answers the browser's own dialog, and returns its question."""
        alert = self.until(lambda: alert_is_present()(self.driver), "nothing was asked")
        question = alert.text
        (alert.accept if answer else alert.dismiss)()
        return question

    def reload(self) -> None:
        self.driver.refresh()
        self.find("h1")

    def sign_in(self, url: str, token: str) -> None:
        """Opens the address as the token's holder."""
        self.open(url)
        self.evaluate("sessionStorage.clear()")
        self.reload()
        self.control("Token").send_keys(token, Keys.ENTER)
        self.until(lambda: not self.all(".sign-in"))

    def printed_pages(self) -> list[str]:
        pdf = base64.b64decode(self.driver.print_page())
        text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True)
        return text.stdout.decode().split("\f")[:-1]

    def download(self, label: str, pattern: str) -> Path:
        self.press(label)
        return self.until(
            lambda: [path for path in self.downloads.glob(pattern) if path.stat().st_size],
            f"no {pattern} was saved",
        )[0]

    def evaluate(self, expression: str):
        return self.driver.execute_script(f"return {expression}")

    def scrolls_sideways(self) -> bool:
        root = "document.documentElement"
        return self.evaluate(f"{root}.scrollWidth > {root}.clientWidth")

    def complaints(self) -> list[str]:
        """Exceptions and breaches of the security policy since the last call."""
        entries = self.driver.get_log("browser")
        return [entry["message"] for entry in entries if entry["source"] != "network"]

    def _set(self, command: str, **parameters) -> None:
        self.driver.execute_cdp_cmd(command, parameters)
