"""An agent's hold on one task."""

import threading
from collections.abc import Mapping
from datetime import datetime
from types import TracebackType
from typing import Any

from ._transport import (
    CHECKS_TIMEOUT,
    LONG_POLL,
    TEMPORARY_CODES,
    CountersignError,
    Transport,
    log,
    task_path,
    without_none,
)
from ._types import DryRun, Task

# A heartbeat is also how an agent learns of a cancellation, so even a long lease gets one this often.
LONGEST_HEARTBEAT_PAUSE = 30.0
HEARTBEAT_RETRY_PAUSE = 1.0
REASON_LENGTH = 1000


class Claim:
    """A claimed task. Inside `with`, a thread renews its lease, and an exception reports the task as blocked."""

    def __init__(self, transport: Transport, task: Task, claim_id: str) -> None:
        self.task = task
        """As of the claim, or of the last call that changed it."""
        self.id = claim_id
        self._transport = transport
        self._pause = min(_lease_seconds(task) / 3, LONGEST_HEARTBEAT_PAUSE)
        self._lost_at: Task | None = None
        self._leaving = threading.Event()
        self._heartbeats: threading.Thread | None = None

    @property
    def active(self) -> bool:
        """Whether to work on: true after the claim, and after a PARTIAL that leaves an attempt."""
        return self.task["holder"] is not None and self.task["state"] != "pending_review" and not self.lost

    @property
    def lost(self) -> bool:
        """Whether a heartbeat was refused: the task was cancelled or reassigned, or the lease ran out."""
        # A refusal counts only for the state that it was sent in. One that crossed a verdict means nothing.
        return self._lost_at is self.task

    def check(self, result: str | None = None) -> DryRun:
        """Runs the checks. It changes nothing, and costs no attempt."""
        dry_run: DryRun = self._post("check", {"result": result}, wait=CHECKS_TIMEOUT)
        return dry_run

    def complete(self, result: str, *, wait: bool = True, idempotency_key: str | None = None) -> Task:
        """Says "done", and waits for the checks. The task stays in pending_review if it needs an operator."""
        body = {"result": result, "wait": LONG_POLL if wait else 0}
        self.task = self._post("complete", body, idempotency_key=idempotency_key, wait=LONG_POLL)
        checking = wait and self.task["state"] == "pending_review"
        while checking:
            query = {"wait": LONG_POLL, "rechecks": "true"}
            status = self._transport.send("GET", task_path(self.task["id"], "verdict"), query, wait=LONG_POLL)
            checking = status.pop("checking")
            self.task = status
        return self.task

    def block(self, reason: str, *, idempotency_key: str | None = None) -> Task:
        """Releases the claim, and asks for an operator. It costs no attempt."""
        self.task = self._post("block", {"reason": reason}, idempotency_key=idempotency_key)
        return self.task

    def fail(self, reason: str, *, idempotency_key: str | None = None) -> Task:
        """Gives up, which ends the task."""
        self.task = self._post("fail", {"reason": reason}, idempotency_key=idempotency_key)
        return self.task

    def __enter__(self) -> "Claim":
        if self._heartbeats:
            raise RuntimeError("This claim is in a `with` block already.")
        self._leaving.clear()
        self._heartbeats = threading.Thread(target=self._keep_alive, name="countersign-heartbeat", daemon=True)
        self._heartbeats.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._leaving.set()
        if self._heartbeats:
            self._heartbeats.join()
        self._heartbeats = None
        # After "unavailable" a completion may have been recorded, and the caller may want to repeat it.
        is_outage = isinstance(error, CountersignError) and error.code in TEMPORARY_CODES
        if isinstance(error, Exception) and not is_outage and self.active:
            try:
                self.block(_reason_for(error))
            except CountersignError as refusal:
                log.warning("%s could not be reported as blocked: %s", self.task["id"], refusal)

    def _keep_alive(self) -> None:
        pause = self._pause
        while not self._leaving.wait(pause):
            pause, task = self._pause, self.task
            if task is self._lost_at or task["holder"] is None:
                continue
            try:
                self._post("heartbeat", {}, retry=False)
            except CountersignError as error:
                if error.code in (*TEMPORARY_CODES, "internal"):
                    log.warning("The lease of %s could not be renewed yet: %s", task["id"], error)
                    pause = max(error.retry_after, min(pause, HEARTBEAT_RETRY_PAUSE))
                else:
                    self._lost_at = task

    def _post(self, action: str, body: Mapping[str, object], **options: Any) -> Any:
        path = task_path(self.task["id"], action)
        return self._transport.send("POST", path, without_none({**body, "claim_id": self.id}), **options)


def _reason_for(error: Exception) -> str:
    """A long message is cut between words, since the server would not recognise half of a credential."""
    reason = f"{type(error).__name__}: {error}"
    return reason if len(reason) <= REASON_LENGTH else reason[:REASON_LENGTH].rsplit(maxsplit=1)[0] + "…"


def _lease_seconds(task: Task) -> float:
    """From two of the server's times, so that this machine's clock does not matter."""
    claimed_at, expires_at = (
        # Python 3.10 cannot read the "Z".
        datetime.fromisoformat(time.replace("Z", "+00:00"))
        for time in (task["updated_at"], task["lease_expires_at"] or task["updated_at"])
    )
    return (expires_at - claimed_at).total_seconds()
