"""The API's JSON, as far as an agent or an author needs it. A test holds these to the server's OpenAPI document."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

State = Literal[
    "pending", "in_progress", "done", "pending_review", "correcting", "verified", "rejected", "failed", "cancelled"
]
Verdict = Literal["PASS", "PARTIAL", "FAIL"]
ErrorCode = Literal[
    "invalid",
    "unauthenticated",
    "forbidden",
    "not_found",
    "already_exists",
    "already_claimed",
    "stale_claim",
    "claim_required",
    "not_ready",
    "wrong_state",
    "too_large",
    "too_many_requests",
    "internal",
    "unavailable",
]


class _RequiredSpec(TypedDict):
    title: str
    criteria: Sequence[Mapping[str, Any]]


class TaskSpec(_RequiredSpec, total=False):
    id: str
    description: str | None
    agent: str | None
    depends_on: Sequence[str]
    labels: Sequence[str]
    priority: int
    due: str | None
    max_attempts: int
    lease: str
    runner: str | None
    workspace: str | None
    params: Mapping[str, Any]
    redo: Literal["auto", "manual"]
    allow_no_work: bool
    commit: bool
    setup: str | None
    hidden_files: str | None


class Feedback(TypedDict):
    name: str
    expected: str
    observed: str


class Check(Feedback):
    type: str
    critical: bool
    status: Literal["pass", "fail", "error", "skipped"]


class Expectation(TypedDict):
    """A criterion in words, for a prompt."""

    name: str
    critical: bool
    expected: str
    detail: str | None


class DryRun(TypedDict):
    verdict: Verdict | None
    checks: list[Check]
    folder: str | None


class Verification(DryRun):
    attempt: int
    decided_by: str | None
    reason: str | None
    passed_before_work: bool
    heuristic: bool
    folder_chosen_by_agent: bool
    amended_by: list[str]
    at: str


class Escalation(TypedDict):
    id: str
    reason: str
    detail: str
    opened_at: str


class Task(TypedDict):
    id: str
    title: str
    description: str | None
    state: State
    agent: str | None
    holder: str | None
    lease: str
    lease_expires_at: str | None
    attempts: int
    attempts_left: int
    criteria: list[dict[str, Any]]
    expectations: list[Expectation]
    params: dict[str, Any]
    date: str
    waiting_for: list[str]
    labels: list[str]
    priority: int
    due_at: str | None
    redo: Literal["auto", "manual"]
    workspace: str | None
    stop_reason: str | None
    verification: Verification | None
    feedback: list[Feedback]
    root_id: str
    correction_task_id: str | None
    routine_id: str | None
    metadata: dict[str, Any]
    created_at: str
    updated_at: str
    started_at: str | None


class CreatedTask(Task):
    warnings: list[str]


class TaskDetail(Task):
    last_result: str | None
    escalations: list[Escalation]


class AwaitedTask(TaskDetail):
    ended: bool
