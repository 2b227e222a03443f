"""Retakes the pictures in docs/images. Run it with tests/lib on PYTHONPATH."""

import tempfile
from pathlib import Path

from chromium import Chromium
from made_up import helmet_job_with_images, weld_job
from service import ROOT, Service

IMAGES = ROOT / "docs" / "images"
NOISE_BY_VERSION = [2.9, 2.7, 2.8, 2.4, 2.2, 2.3, 2.0, 1.9, 2.5, 1.8, 1.7, 1.7, 1.6]


def submit_history(service):
    for version, noise in enumerate(NOISE_BY_VERSION, 1):
        service.evaluate(
            weld_job(
                noise,
                model_version=str(version),
                variants={},
                thresholds=[{"metric": "recall", "min": 0.88}],
                sample={"size": 1000 if version < 6 else 2000, "seed": 1},
            )
        )


def main():
    browser = Chromium()
    try:
        with tempfile.TemporaryDirectory() as data_root, Service(data_root) as service:
            browser.prefer("light")
            submit_history(service)
            browser.resize(1180, 706)
            browser.open(f"{service.url}/#/model?name=weld-inspector&metric=recall")
            browser.driver.save_screenshot(str(IMAGES / "trend.png"))

            run = service.evaluate(helmet_job_with_images(Path(data_root)))
            browser.open(f"{service.url}/v1/runs/{run['id']}/report.html")
            second_row = browser.all("#failures .drawn-samples li")[2]
            browser.resize(1180, int(second_row.rect["y"]))
            browser.driver.save_screenshot(str(IMAGES / "report.png"))
    finally:
        browser.driver.quit()


if __name__ == "__main__":
    main()
