"""These tests need a real server and its tokens, which `npm run test:python` provides."""

import os
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any

import httpx
import pytest

from countersign import Countersign

# With these, the result "alpha beta" is a PASS, "alpha" a PARTIAL and "nothing" a FAIL.
ALPHA_BETA = [{"type": "result_contains", "pattern": word} for word in ("alpha", "beta")]

Create = Callable[..., str]
Fault = Callable[[Callable[[], httpx.Response]], httpx.Response]


class Network(httpx.HTTPTransport):
    """Passes requests on to the real server. The next request for an action in `faults` gets the first of its list."""

    def __init__(self) -> None:
        super().__init__()
        self.faults: dict[str, list[Fault]] = {}
        self.requests: list[httpx.Request] = []

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        self.requests.append(request)
        faults = self.faults.get(request.url.path.rsplit("/", 1)[1])
        send = super().handle_request
        return faults.pop(0)(lambda: send(request)) if faults else send(request)

    def sent(self, action: str) -> list[httpx.Request]:
        return [request for request in self.requests if request.url.path.endswith(f"/{action}")]


def lose_answer(send: Callable[[], httpx.Response]) -> httpx.Response:
    send().read()
    raise httpx.ReadError("the connection broke")


def answer(status: int, retry_after: str = "") -> Fault:
    return lambda _: httpx.Response(status, headers={"Retry-After": retry_after}, text="from a proxy")


def eventually(condition: Callable[[], object]) -> None:
    until = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < until
        time.sleep(0.05)


@pytest.fixture
def network() -> Network:
    return Network()


@pytest.fixture
def agent(network: Network) -> Iterator[Countersign]:
    with httpx.Client(transport=network) as http:
        yield Countersign(http=http)


@pytest.fixture
def operator() -> Iterator[Countersign]:
    with Countersign(token=os.environ["OPERATOR_TOKEN"]) as client:
        yield client


@pytest.fixture
def create(operator: Countersign) -> Iterator[Create]:
    def create_task(**fields: Any) -> str:
        spec: Any = {"id": uuid.uuid4().hex, "title": "A task", "criteria": ALPHA_BETA, **fields}
        return operator.create(spec)["id"]

    yield create_task
    # So that `next` finds nothing that an earlier test has left.
    for state in ("pending", "in_progress", "correcting"):
        operator.request("POST", "/v1/tasks/cancel", {"filter": {"state": state}, "decision": {"reason": "Over"}})
