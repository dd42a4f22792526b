"""vjudge's public pages.

vjudge.add_group("uffs", {"ana": ["CodeForces-4A", "CSES-1068"], "bia": 3})  # a number makes up that many
vjudge.solve("bia", "CSES-1083")
vjudge.script("/user/", CHALLENGE)
"""

import html
import json
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from dinah.core.clock import Clock
from tests.fakes.server import FakeServer, Response

SAMPLES = Path(__file__).parents[1] / "samples/vjudge"
SAMPLE_GROUP = "uffs_progclub"
DAY = 86_400
REPORTED_ROBOTS = "User-agent: *\nDisallow: /user/\n"

CHALLENGE = Response(403, (SAMPLES / "challenge.html").read_bytes(), {"cf-mitigated": "challenge"})
LOGIN_WALL = Response(302, headers={"Location": "/?login=1"})

_NOT_FOUND = Response(404, b"<html><title>Not found</title></html>")
_CLOUDFLARE = "<script>window.__CF$cv$params={r:'0'};var probe='/cdn-cgi/challenge-platform/main.js';</script>"


@dataclass
class Account:
    """Times are epoch seconds, and a problem is `<judge>-<id>`."""

    handle: str
    nickname: str = ""
    last_seen: float | None = None
    solved: dict = field(default_factory=dict)
    """When each problem was solved."""
    failed: list = field(default_factory=list)
    rank: int | None = None


class FakeVjudge(FakeServer):
    def __init__(self, clock=None, latency=0.0):
        super().__init__()
        self.url = self.origin
        self.latency = latency
        self.robots = None
        """The text of robots.txt, or None for a 404."""
        self.accounts = {}
        self.groups = {}
        self.most_at_once = 0
        self._clock = clock or Clock()
        self._scripts = []
        self._connections = set()
        self._at_once = 0
        self._lock = threading.Lock()

    @property
    def connections(self):
        return len(self._connections)

    @property
    def paths(self):
        return [request.path for request in self.requests]

    def forget_traffic(self):
        self.requests.clear()
        self._connections.clear()
        self.most_at_once = 0

    def add_group(self, name, members, title=None):
        """`members` maps handles to their problems, which were solved long ago. All were last seen two days ago."""
        now = self._now()
        for handle, problems in members.items():
            problems = [f"CSES-{1000 + n}" for n in range(problems)] if isinstance(problems, int) else problems
            self.accounts[handle] = Account(handle, "", now - 2 * DAY, dict.fromkeys(problems, now - 100 * DAY))
        self.groups[name] = {"title": title or name, "handles": list(members), "contests": []}

    def add_contest(self, group, title, begins_in, lasts=3 * 3600):
        contests, begins = self.groups[group]["contests"], self._now() + begins_in
        contests.append([900_001 + len(contests), title, 0, _ms(begins), _ms(begins + lasts), 0])

    def add_samples(self):
        """Serves the sample files, as SAMPLE_GROUP."""
        routes = {"group": f"/group/{SAMPLE_GROUP}", "profile": "/user/", "solveDetail": "/user/solveDetail/"}
        for path in SAMPLES.iterdir():
            kind, _, handle = path.stem.partition("_")
            if kind in routes:
                self.script(routes[kind] + handle, Response(200, path.read_bytes()))

    def solve(self, handle, *problems, days_ago=0):
        account, at = self.accounts[handle], self._now() - days_ago * DAY
        account.solved |= dict.fromkeys(problems, at)
        account.last_seen = max(account.last_seen or 0, at)

    def script(self, prefix, response, times=None):
        """Answers paths that start so with this response, or with what this function of the request returns."""
        self._scripts.insert(0, {"prefix": prefix, "response": response, "times": times})

    def heal(self):
        self._scripts.clear()

    def handle(self, request):
        with self._lock:
            self._connections.add(threading.current_thread())  # the server gives each connection its own
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
            scripted = self._scripted(request.path)
        try:
            time.sleep(self.latency)
            return (scripted(request) if callable(scripted) else scripted) or self._page(request)
        finally:
            with self._lock:
                self._at_once -= 1

    def _scripted(self, path):
        for script in self._scripts:
            if path.startswith(script["prefix"]) and script["times"] != 0:
                script["times"] = script["times"] and script["times"] - 1
                return script["response"]
        return None

    def _page(self, request):
        if request.method != "GET":
            return Response(405)
        match [unquote(part) for part in request.path.split("/")[1:]]:
            case ["robots.txt"] if self.robots is not None:
                return Response(200, self.robots.encode())
            case ["group", name] if name in self.groups:
                return self._group(name)
            case ["user", "submissions"]:
                return Response(200, {"error": "Please login first"})
            case ["user", "solveDetail", handle] if handle in self.accounts:
                account = self.accounts[handle]
                return Response(200, {"acRecords": _by_judge(account.solved), "failRecords": _by_judge(account.failed)})
            case ["user", handle] if handle in self.accounts:
                return self._profile(self.accounts[handle])
            case ["problem", *_]:
                return LOGIN_WALL
        return _NOT_FOUND

    def _group(self, name):
        group = self.groups[name]
        briefs = [
            {"username": each.handle, "nickName": each.nickname, "role": 0, "lastSeenTime": _ms(each.last_seen)}
            for each in map(self.accounts.get, group["handles"])
        ]
        data = {"shortName": name, "name": group["title"], "memberBriefs": briefs, "contests": group["contests"]}
        return _html(f'<textarea style="display:none" name="dataJson">{html.escape(json.dumps(data))}</textarea>')

    def _profile(self, account):
        now, times = self._now(), account.solved.values()
        recent = [now - at for at in times if now - at < 30 * DAY]
        counts = {f"ac{days}d": sum(age < days * DAY for age in recent) for days in (1, 7, 30)}
        counts |= {"acAll": len(times), "attAll": len(times) + len(account.failed)}
        data = {"username": account.handle, "counts": counts, "ranks": {"all": account.rank} if account.rank else {}}
        return _html(f'<script type="application/json" id="profile-header-data">{json.dumps(data)}</script>')

    def _now(self):
        return self._clock.now().timestamp()


def _ms(seconds):
    return None if seconds is None else int(seconds * 1000)


def _by_judge(problems):
    records = {}
    for key in problems:
        judge, _, problem = key.partition("-")
        records.setdefault(judge, []).append(problem)
    return records


def _html(body):
    page = f"<!DOCTYPE html><html><head><title>Virtual Judge</title></head><body>{body}{_CLOUDFLARE}</body></html>"
    return Response(200, page.encode(), {"Content-Type": "text/html;charset=UTF-8"})
