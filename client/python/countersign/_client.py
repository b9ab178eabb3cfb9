"""The client's entry point."""

import math
import os
import time
from collections.abc import Mapping
from typing import Any

import httpx

from ._claim import Claim
from ._transport import CHECKS_TIMEOUT, LONG_POLL, Transport, http_client_for, task_path, without_none
from ._types import AwaitedTask, CreatedTask, Evidence, TaskDetail, TaskSpec


class Countersign:
    """A connection to one server, under one token. Threads may share it.

    `url` and `token` default to COUNTERSIGN_URL and COUNTERSIGN_TOKEN. While the server is away, a call is repeated
    under one idempotency key for `retry_for` seconds. Pass `http` for a proxy or your own certificates.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        retry_for: float = 60,
        http: httpx.Client | None = None,
    ) -> None:
        url = url or os.environ.get("COUNTERSIGN_URL", "")
        token = (token or os.environ.get("COUNTERSIGN_TOKEN", "")).strip()
        if not url.startswith(("http://", "https://")):
            raise ValueError("Pass url, or set COUNTERSIGN_URL, to an address such as http://127.0.0.1:4680.")
        if not token:
            raise ValueError("Pass token, or set COUNTERSIGN_TOKEN. See: countersign token create --help")
        self._http = http or http_client_for(url)
        self._owns_http = http is None
        self._transport = Transport(url, token, retry_for, self._http)

    def next(
        self,
        *,
        workspace: str | os.PathLike[str] | None = None,
        only_assigned: bool | None = None,
        label: str | None = None,
        idempotency_key: str | None = None,
    ) -> Claim | None:
        """Claims the next task that is ready for this agent. None if there is none."""
        folder = workspace and os.fspath(workspace)
        body = without_none({"workspace": folder, "only_assigned": only_assigned, "label": label})
        task = self._transport.send(
            "POST", "/v1/tasks/next", body, idempotency_key=idempotency_key, wait=CHECKS_TIMEOUT
        )
        return None if task is None else Claim(self._transport, task, task["claim_id"])

    def claim(
        self,
        task_id: str | int,
        *,
        workspace: str | os.PathLike[str] | None = None,
        idempotency_key: str | None = None,
    ) -> Claim:
        """Claims one task. Do it before the work, since the first claim records the baseline."""
        path, body = task_path(task_id, "claim"), without_none({"workspace": workspace and os.fspath(workspace)})
        task = self._transport.send("POST", path, body, idempotency_key=idempotency_key, wait=CHECKS_TIMEOUT)
        return Claim(self._transport, task, task["claim_id"])

    def create(self, task: TaskSpec, *, idempotency_key: str | None = None) -> CreatedTask:
        created: CreatedTask = self.request("POST", "/v1/tasks", task, idempotency_key=idempotency_key)
        return created

    def get(self, task_id: str | int) -> TaskDetail:
        task: TaskDetail = self.request("GET", task_path(task_id))
        return task

    def evidence(self, task_id: str | int, *, attempt: int | None = None) -> Evidence:
        """What an attempt's checks saw: the patch, output, failed tests and rows. By default the last one checked."""
        evidence: Evidence = self.request("GET", task_path(task_id, "evidence"), without_none({"attempt": attempt}))
        return evidence

    def wait(self, task_id: str | int, *, timeout: float | None = None) -> AwaitedTask:
        """Returns the task or its last correction task once that has ended, or at the timeout with `ended` false."""
        until = time.monotonic() + (math.inf if timeout is None else timeout)
        while True:
            seconds = round(max(0, min(LONG_POLL, until - time.monotonic())), 3)
            task: AwaitedTask = self._transport.send("GET", task_path(task_id), {"wait": seconds}, wait=seconds)
            if task["ended"] or time.monotonic() >= until:
                return task
            # A routine's id may come to mean a later run.
            task_id = task["id"]

    def request(
        self,
        method: str,
        path: str,
        fields: Mapping[str, object] | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> Any:
        """Calls any route, such as ("POST", "/v1/tasks/7/cancel", {"reason": "…"}). A GET's fields are its query."""
        # The server cannot detect a repeat of this route, and would make a second token.
        retry = (method.upper(), path) != ("POST", "/v1/tokens")
        return self._transport.send(method.upper(), path, fields, idempotency_key=idempotency_key, retry=retry)

    def close(self) -> None:
        if self._owns_http:
            self._http.close()

    def __enter__(self) -> "Countersign":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
