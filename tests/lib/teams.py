"""A server with a token for each role of two teams, and a client for each token."""

import contextlib
import copy

from policies import POLICY, candidate
from service import Service

ROLES = ["reader", "submitter", "approver", "admin"]
TEAMS = {"fraud": "fraud-*,credit", "vision": "vision-*"}


def token_lines(refs=""):
    """Each token's secret is its name: ROLE for every model, or TEAM-ROLE for one team's."""
    lines = [f"{role} name={role} role={role}" for role in ROLES]
    for team, models in TEAMS.items():
        limit = f"models={models} refs=file:{team}/{refs.format(team=team)}"
        lines += [f"{team}-{role} name={team}-{role} role={role} {limit}" for role in ROLES]
    return "\n".join(lines) + "\n"


class Client(Service):
    """The same server, called with one token."""

    def __init__(self, service, token):
        self.__dict__ = copy.copy(service.__dict__)
        self.headers = {"Authorization": f"Bearer {token}"}

    def upload(self, text, name=None):
        query = f"?name={name}" if name else ""
        reply = self.call("POST", "/v1/datasets" + query, text.encode())
        assert reply.status == 201, reply.body
        return reply.json()["ref"]

    def write_policy(self, policy=POLICY, name="fraud"):
        reply = self.call("PUT", f"/v1/policies/{name}", policy)
        assert reply.status in (200, 201), reply.body
        return reply.json()

    def candidate(self, right, **fields):
        """The id of a completed run under the policy."""
        run = self.evaluate(candidate(right, **fields))
        assert run["status"] == "completed", run["error"]
        return run["id"]

    def promote(self, run, alias="champion", model="fraud-eu", **fields):
        return self.call("PUT", f"/v1/models/{model}/aliases/{alias}", {"run": run, **fields})

    def waive(self, run, check, reason="first release"):
        return self.call("POST", f"/v1/runs/{run}/waivers", {"check": check, "reason": reason})

    def events(self, query=""):
        return self.get(f"/v1/events?limit=2000&{query}")["items"]


class Teams:
    def __init__(self, service, tokens, data_root):
        self.service, self.tokens, self.data_root = service, tokens, data_root

    def __getitem__(self, token):
        return Client(self.service, token)


@contextlib.contextmanager
def serve_teams(folder, flags=(), refs=""):
    tokens, data_root = folder / "tokens", folder / "data"
    tokens.write_text(token_lines(refs))
    for team in TEAMS:
        (data_root / team).mkdir(parents=True)
    with Service(data_root, ["--token-file", tokens, *flags]) as service:
        yield Teams(service, tokens, data_root)
