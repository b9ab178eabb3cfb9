"""An agent on plain HTTP, with nothing but Python's standard library."""

import json
import os
import re
import sys
import time
import uuid
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

URL = os.environ["COUNTERSIGN_URL"]
# A server on this machine is reached directly, or the proxy in HTTP_PROXY would get the token.
IS_LOCAL = re.fullmatch(r"localhost|127(\.\d+){3}|0\.0\.0\.0|::1", urlsplit(URL).hostname)
opener = build_opener(ProxyHandler({} if IS_LOCAL else None))


def post(path, body):
    """Repeats under one key while the server is away, so that the request counts once."""
    headers = {"Content-Type": "application/json", "Idempotency-Key": str(uuid.uuid4())}
    request = Request(URL + path, json.dumps(body).encode(), headers)
    # urllib would send an ordinary header on to wherever a redirect leads.
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['COUNTERSIGN_TOKEN']}")
    for pause in (1, 2, 4):
        try:
            with opener.open(request) as response:
                return None if response.status == 204 else json.load(response)
        except HTTPError as error:
            if error.code != 503:
                sys.exit(json.load(error)["detail"])
        except (URLError, ConnectionError):
            pass
        time.sleep(pause)
    sys.exit("Countersign is not answering.")


def work(feedback):
    """Your model goes here. This one is careless at first, and learns from the feedback."""
    Path("report.md").write_text("# Findings\n\nAll is well.\n" if feedback else "To do\n")
    return "Wrote the report"


task = post("/v1/tasks/next", {})
if task is None:
    sys.exit("No task is ready. examples/README.md shows how to create one.")

claim_id = task["claim_id"]
while task["state"] in ("in_progress", "correcting") and task["attempts_left"] > 0:
    task = post(f"/v1/tasks/{task['id']}/complete", {"result": work(task["feedback"]), "claim_id": claim_id})
    print((task["verification"] or {}).get("verdict") or "No verdict yet", task["feedback"])

sys.exit(0 if task["state"] == "verified" else 1)
