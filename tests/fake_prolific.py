"""A local server that keeps to Prolific's published contract, and can be made to misbehave."""

import json
import re
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "prolific-secret-0123456789"
REQUIRED = (
    *("name", "description", "external_study_url", "prolific_id_option"),
    *("total_available_places", "estimated_completion_time", "reward", "completion_codes"),
)
TRANSITIONS = {
    ("PUBLISH", "UNPUBLISHED"): "ACTIVE",
    ("PAUSE", "ACTIVE"): "PAUSED",
    ("START", "PAUSED"): "ACTIVE",
    ("STOP", "ACTIVE"): "COMPLETED",
    ("STOP", "PAUSED"): "COMPLETED",
}
CHOICES = {
    "current-country-of-residence": {"0": "United Kingdom", "1": "United States", "2": "Ireland"},
    "fluent-languages": {"19": "English", "25": "French"},
}
SLOW = 0.5  # seconds, which is longer than the tests let the client wait


def refusal(status, detail):
    return status, {"error": {"status": status, "error_code": 1, "title": "No", "detail": detail}}


class FakeProlific:
    def __init__(self):
        self.studies, self.submissions, self.calls, self.faults = {}, {}, [], []
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, content = fake.handle(self.command, self.path, self.headers, sent)
                body = (content if isinstance(content, str) else json.dumps(content)).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None  # a client that has timed out has hung up
        self.url = f"http://127.0.0.1:{self.server.server_port}/api/v1/"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def fail(self, call, *faults):
        """Each is a (status, body), "slow" to act but answer late, or "lost" to do neither."""
        self.faults += [(call, fault) for fault in faults]

    def count(self, call):
        return sum(bool(re.fullmatch(call, made)) for made in self.calls)

    def arrive(self, status="ACTIVE", code=None, study=None):
        """Give someone a place, and return their submission."""
        submission = {
            "id": secrets.token_hex(12),
            "participant": secrets.token_hex(12),
            "study_id": study or list(self.studies)[-1],
            "status": status,
            "entered_code": code,
        }
        self.submissions[submission["id"]] = submission
        return submission

    def address(self, submission):
        """Where Prolific sends them."""
        url = self.studies[submission["study_id"]]["external_study_url"]
        names = {"PROLIFIC_PID": "participant", "STUDY_ID": "study_id", "SESSION_ID": "id"}
        return re.sub(r"\{\{%(\w+)%\}\}", lambda found: submission[names[found[1]]], url)

    def handle(self, method, target, headers, sent):
        parts = urlsplit(target)
        call = f"{method} {parts.path.removeprefix('/api/v1/')}"
        self.calls.append(call)
        if headers["Authorization"] != f"Token {TOKEN}":
            return 401, {"detail": f"Invalid {headers['Authorization']}"}
        due = next((each for each in self.faults if re.fullmatch(each[0], call)), None)
        fault = due and self.faults.pop(self.faults.index(due))[1]
        if isinstance(fault, tuple):
            return fault
        given = dict(parse_qsl(parts.query)) | json.loads(sent or "{}")
        reply = (500, "") if fault == "lost" else self.route(call, given)
        time.sleep(SLOW * bool(fault))
        return reply

    def route(self, call, given):
        match call.replace(" ", "/").split("/"):
            case ["GET", "users", "me", ""]:
                return 200, {"id": "me"}
            case ["GET", "filters", ""]:
                return 200, {
                    "results": [{"filter_id": f, "choices": c} for f, c in CHOICES.items()]
                }
            case ["POST", "study-cost-calculator", ""]:
                return 200, {
                    "total_cost": given["reward"] * given["total_available_places"] * 4 / 3
                }
            case ["POST", "studies", ""]:
                return self.create(given)
            case ["GET", "studies", ""]:
                return self.page(list(self.studies.values()), given)
            case ["GET", "studies", pk, ""] if pk in self.studies:
                return 200, self.studies[pk]
            case ["POST", "studies", pk, "transition", ""]:
                if not (status := TRANSITIONS.get((given["action"], self.studies[pk]["status"]))):
                    return refusal(400, "That transition is not allowed.")
                self.studies[pk]["status"] = status
                return 200, self.studies[pk]
            case ["GET", "submissions", ""]:
                own = [s for s in self.submissions.values() if s["study_id"] == given["study"]]
                names = {"participant": "participant_id", "entered_code": "study_code"}
                return self.page([{names.get(k, k): v for k, v in s.items()} for s in own], given)
            case ["GET", "submissions", pk, ""] if pk in self.submissions:
                return 200, self.submissions[pk]
            case ["POST", "submissions", pk, "transition", ""] if given["action"] == "APPROVE":
                if self.submissions[pk]["status"] not in ("AWAITING REVIEW", "APPROVED"):
                    return refusal(400, "The submission is not awaiting review.")
                self.submissions[pk]["status"] = "APPROVED"
                return 200, self.submissions[pk]
            case ["POST", "submissions", pk, "request-return", ""]:
                self.submissions[pk]["reasons"] = given["request_return_reasons"]
                return 200, self.submissions[pk]
        return refusal(404, "Not found.")

    def create(self, given):
        codes = [each["code"] for each in given.get("completion_codes", ())]
        if missing := {name: ["This is required."] for name in REQUIRED if not given.get(name)}:
            return refusal(400, missing)
        if len(set(codes)) < len(codes) or not isinstance(given["reward"], int):
            return refusal(400, "Codes are unique, and the reward is in cents.")
        study = given | {"id": secrets.token_hex(12), "status": "UNPUBLISHED"}
        self.studies[study["id"]] = study
        return 201, study

    def page(self, results, given):
        number, size = int(given.get("page", 1)), min(int(given.get("page_size", 20)), 100)
        if number > 1 and (number - 1) * size >= len(results):
            return refusal(404, "Invalid page.")
        following = f"{self.url}?page={number + 1}" if number * size < len(results) else None
        shown = results[(number - 1) * size : number * size]
        return 200, {"results": shown, "_links": {"next": {"href": following}}}
