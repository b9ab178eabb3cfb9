import os
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
from conftest import Create, Network, answer, lose_answer

from countersign import Countersign, CountersignError


@pytest.fixture
def pauses(monkeypatch: pytest.MonkeyPatch) -> list[float]:
    """The pauses between retries, which are skipped."""
    skipped: list[float] = []
    monkeypatch.setattr(time, "sleep", skipped.append)
    return skipped


def test_a_request_whose_answer_is_lost_counts_once(agent: Countersign, create: Create, network: Network) -> None:
    first, second = create(), create()
    network.faults = {"next": [lose_answer], "complete": [lose_answer, answer(502)]}
    claim = agent.next()
    assert claim
    task = claim.complete("alpha")
    assert (task["id"], task["state"], task["attempts"]) == (first, "correcting", 1)
    assert len(network.sent("complete")) >= 3
    assert agent.get(second)["state"] == "pending"


def test_retry_after_is_honoured(agent: Countersign, network: Network, pauses: list[float]) -> None:
    in_forty_seconds = formatdate(time.time() + 40, usegmt=True)
    network.faults["whoami"] = [answer(503, "soon"), answer(429, "7"), answer(503, in_forty_seconds)]
    assert agent.request("GET", "/v1/whoami")["role"] == "agent"
    assert pauses[0] <= 0.25
    assert pauses[1] == 7
    assert 10 < pauses[2] <= 40


def test_a_caller_past_its_quota_tries_again(agent: Countersign, network: Network, pauses: list[float]) -> None:
    headers = {"Retry-After": "3", "Content-Type": "application/problem+json"}
    problem = {"code": "too_many_requests", "detail": "At the limit."}
    network.faults["whoami"] = [lambda _: httpx.Response(429, headers=headers, json=problem)]
    assert agent.request("GET", "/v1/whoami")["role"] == "agent"
    assert pauses == [3]


def test_a_call_that_gave_up_can_be_repeated_with_its_key(agent: Countersign, create: Create, network: Network) -> None:
    network.faults["complete"] = [lose_answer, answer(503, "3600")]
    with pytest.raises(CountersignError) as caught, agent.claim(create()) as claim:
        claim.complete("alpha")
    error = caught.value
    assert (error.code, error.status, error.retry_after) == ("unavailable", 503, 3600)
    assert claim.complete("alpha", idempotency_key=error.idempotency_key)["attempts"] == 1
    assert claim.active


def test_retries_end(network: Network) -> None:
    network.faults["whoami"] = [lose_answer] * 100
    client = Countersign(retry_for=0.5, http=httpx.Client(transport=network))
    with pytest.raises(CountersignError, match=r"Cannot reach Countersign at .*: the connection broke"):
        client.request("GET", "/v1/whoami")
    assert 1 < len(network.requests) < 10


def test_a_token_is_not_made_twice(network: Network) -> None:
    network.faults["tokens"] = [lose_answer]
    client = Countersign(token=os.environ["OPERATOR_TOKEN"], http=httpx.Client(transport=network))
    with pytest.raises(CountersignError):
        client.request("POST", "/v1/tokens", {"name": "once", "role": "agent"})
    assert [token["name"] for token in client.request("GET", "/v1/tokens")["items"]].count("once") == 1


def test_a_refusal_names_its_cause_and_is_not_retried(agent: Countersign, pauses: list[float]) -> None:
    with pytest.raises(CountersignError, match=r"needs an author or operator token.*\[forbidden\]"):
        agent.create({"title": "Mine", "criteria": [{"type": "no_error"}]})
    for task_id in ("no/such?task", ".", ""):
        with pytest.raises(CountersignError, match=r"There is no task.*\[not_found\]"):
            agent.get(task_id)
    with pytest.raises(CountersignError, match=r"cannot be sent in a header"):
        agent.next(idempotency_key="two\nlines")
    with pytest.raises(CountersignError, match=r"\[unauthenticated\]"):
        Countersign(token="wrong").next()
    assert pauses == []


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "countersign.invalid"])
def test_only_another_machine_is_reached_through_the_proxy(host: str, monkeypatch: pytest.MonkeyPatch) -> None:
    proxied: list[str] = []

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            proxied.append(self.path)
            self.send_response(204)
            self.end_headers()

    url = os.environ["COUNTERSIGN_URL"].replace("127.0.0.1", host)
    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("no_proxy", "example.com")
        with Countersign(url) as client:
            caller = client.request("GET", "/v1/whoami")
        proxy.shutdown()
    if host.endswith(".invalid"):
        assert proxied == [f"{url}/v1/whoami"]
    else:
        assert (caller["role"], proxied) == ("agent", [])


@pytest.mark.parametrize("padding", [0, 965])
def test_a_password_in_an_exception_reaches_no_other_token(
    agent: Countersign, operator: Countersign, create: Create, padding: int
) -> None:
    task_id = create()
    with pytest.raises(OSError, match="postgres"), agent.claim(task_id):
        raise OSError(f"{'x' * padding} postgres://app:tulip-orbit-42@db/app")
    reason = str(operator.request("GET", f"/v1/tasks/{task_id}")["stop_reason"])
    assert reason.startswith("OSError")
    assert "tulip" not in reason


def test_missing_settings_are_named(monkeypatch: pytest.MonkeyPatch) -> None:
    with pytest.raises(ValueError, match="COUNTERSIGN_URL"):
        Countersign("countersign.example.com")
    monkeypatch.delenv("COUNTERSIGN_TOKEN")
    with pytest.raises(ValueError, match="COUNTERSIGN_TOKEN"):
        Countersign()
