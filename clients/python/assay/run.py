"""The result of a job."""

import html
from typing import Any, Literal
from urllib.parse import quote

from .errors import AssayError, VerdictError
from .transport import Transport


class Run:
    """A job that has ended. `json` is the whole run, as the server's API describes it."""

    def __init__(self, transport: Transport, json: dict[str, Any]) -> None:
        self._transport = transport
        self.json = json
        self.id: str = json["id"]
        self.verdict: Literal["pass", "fail", "na"] = json["verdict"]
        self.checks: list[dict[str, Any]] = json["checks"]
        self.warnings: list[dict[str, Any]] = json["warnings"]
        self.values: dict[str, float | None] = {
            key: result["value"] for key, result in json["results"].items()
        }

    @property
    def url(self) -> str:
        """The run on the server's web page."""
        return f"{self._transport.url}/#/run/{self.id}"

    def raise_for_verdict(self) -> None:
        """Raises VerdictError unless the verdict is "pass"."""
        if self.verdict == "pass":
            return
        if self.json["error"]:
            reasons = [f"the job {self.json['status']}: {self.json['error']['detail']}"]
        elif not self.checks:
            reasons = ["the job has no thresholds, so nothing was checked"]
        else:
            unpassed = (check for check in self.checks if check["verdict"] != "pass")
            reasons = [f"{check['verdict']}: {check['reason']}" for check in unpassed]
        raise VerdictError("\n  ".join([f"the verdict is {self.verdict} ({self.url})", *reasons]))

    def promote(self, alias: str = "champion", reason: str | None = None) -> None:
        """Points an alias of the run's model at this run.

        Under a policy the server decides, and a waived check does not stand in the way. With no
        policy the server would allow any run, so one that did not pass raises VerdictError.
        """
        if not self.json.get("policy"):
            self.raise_for_verdict()
        model = self.json["model"]
        if not model:
            raise AssayError('an alias belongs to a model, and the job has no "model"')
        path = f"/v1/models/{quote(model, safe='')}/aliases/{quote(alias, safe='')}"
        self._transport.json("PUT", path, {"run": self.id} | ({"reason": reason} if reason else {}))

    def report(self) -> str:
        """The report, as one HTML page that needs no server."""
        return self._transport.send("GET", f"/v1/runs/{self.id}/report.html").decode()

    def __repr__(self) -> str:
        return f"<Run {self.id}: {self.verdict} {self.values}>"

    def _repr_html_(self) -> str:
        """The sandbox keeps the report's script and styles away from the notebook's."""
        return (
            f'<iframe sandbox="allow-scripts" title="Assay run: {self.verdict}" '
            f'style="width: 100%; height: 36rem; border: 0" srcdoc="{html.escape(self.report())}">'
            "</iframe>"
        )
