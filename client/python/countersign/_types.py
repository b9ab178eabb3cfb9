"""The API's JSON. Generated from core/contract/ by: npm test -- python-types --update"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

State = Literal[
    "pending",
    "in_progress",
    "done",
    "pending_review",
    "correcting",
    "verified",
    "rejected",
    "failed",
    "cancelled",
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


class _RequiredTaskSpec(TypedDict):
    title: str
    criteria: Sequence[Mapping[str, Any]]


class TaskSpec(_RequiredTaskSpec, total=False):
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


class CheckJudge(TypedDict):
    model: str
    input_tokens: int
    output_tokens: int
    reasons: list[str]


class CheckChangesTables(TypedDict):
    table: str
    inserted: int
    updated: int
    deleted: int
    truncated: bool
    unexpected: int


class CheckChangesRows(TypedDict):
    table: str
    change: Literal["insert", "update", "delete"]
    key: dict[str, Any]
    columns: list[str]
    expected: bool
    old: dict[str, Any]
    new: dict[str, Any]


class CheckChanges(TypedDict):
    tables: list[CheckChangesTables]
    rows: list[CheckChangesRows]
    left_out: int
    until: str


class _RequiredCheck(Feedback):
    type: str
    critical: bool
    status: Literal["pass", "fail", "error", "skipped"]


class Check(_RequiredCheck, total=False):
    question: str
    answered_by: str
    duration_ms: int
    judge: CheckJudge
    changes: CheckChanges
    shown_test: str
    lasting: bool
    permanent: bool
    unsandboxed: bool
    retry_after_ms: int


class Expectation(TypedDict):
    name: str
    critical: bool
    expected: str
    detail: str | None
    needs_baseline: bool


class DryRunGitDiffLeftOut(TypedDict):
    target: str
    total: int
    commits: list[str]


class DryRunGitDiffFiles(TypedDict):
    path: str
    change: Literal["added", "modified", "deleted"]
    added: int | None
    removed: int | None


class _RequiredDryRunGitDiff(TypedDict):
    base: str
    files: list[DryRunGitDiffFiles]
    total: int
    added: int
    removed: int


class DryRunGitDiff(_RequiredDryRunGitDiff, total=False):
    left_out: DryRunGitDiffLeftOut


class _RequiredDryRunGit(TypedDict):
    head: str | None
    branch: str | None
    dirty: bool


class DryRunGit(_RequiredDryRunGit, total=False):
    diff: DryRunGitDiff
    tree: str
    fresh_checkout: bool


class DryRun(TypedDict):
    verdict: Verdict | None
    checks: list[Check]
    git: DryRunGit | None
    folder: str | None
    folder_chosen_by_agent: bool


class _RequiredVerification(DryRun):
    attempt: int
    criteria_revision: int
    decided_by: str | None
    reason: str | None
    imported: bool
    passed_before_work: bool
    old_work: bool
    heuristic: bool
    at: str
    amended_by: list[str]


class Verification(_RequiredVerification, total=False):
    checked_by_author: bool


class EscalationSimilarFailuresEnded(TypedDict):
    task_id: str
    state: State
    heuristic: bool
    attempts: int
    decided_by: str | None
    account: str | None


class EscalationSimilarFailures(TypedDict):
    task_id: str
    attempt: int
    title: str
    agent: str
    at: str
    similarity: float
    verdict: Verdict | None
    heuristic: bool
    result: str
    feedback: list[Feedback]
    ended: EscalationSimilarFailuresEnded


class Escalation(TypedDict):
    id: str
    task_id: str | None
    subject: str | None
    reason: Literal[
        "attempts_exhausted",
        "fixes_exhausted",
        "stuck_correcting",
        "stalled",
        "check_error",
        "needs_review",
        "blocked",
        "failed",
        "redo_manual",
        "regressed",
        "unclaimed",
        "overdue",
        "dependency_failed",
        "sweep_error",
        "imported_unverified",
        "write_refused",
        "table_out_of_date",
        "routine_failing",
        "canary_failed",
        "surveillance_late",
        "no_workers",
        "alerts_dropped",
    ]
    detail: str
    opened_at: str
    acknowledged_at: str | None
    acknowledged_by: str | None
    closed_at: str | None
    closed_by: str | None
    resolution: str | None
    similar_failures: list[EscalationSimilarFailures]


class TaskWaits(TypedDict):
    on: Literal["blocked", "dependency", "person", "checks", "agent"]
    detail: str


class TaskBaselineStartsFrom(TypedDict):
    task_id: str
    commit: str


class TaskBaselineFailedLanding(TypedDict):
    cause: Literal["conflict", "failure", "question"]
    head: str


class _RequiredTaskBaseline(TypedDict):
    taken_at: str
    passed_before_work: bool
    warnings: list[str]


class TaskBaseline(_RequiredTaskBaseline, total=False):
    passed: list[bool | None]
    base_commit: str
    starts_from: list[TaskBaselineStartsFrom]
    target: str
    failed_landing: TaskBaselineFailedLanding


class _RequiredTaskTester(TypedDict):
    name: str
    outcome: Literal["wrote", "declined", "failed"]
    tests: int


class TaskTester(_RequiredTaskTester, total=False):
    reason: str
    interface: str


class _RequiredTask(TypedDict):
    id: str
    title: str
    description: str | None
    agent: str | None
    depends_on: list[str]
    labels: list[str]
    priority: int
    due: str | None
    max_attempts: int
    lease: str
    runner: str | None
    workspace: str | None
    params: dict[str, Any]
    redo: Literal["auto", "manual"]
    allow_no_work: bool
    commit: bool
    setup: str | None
    hidden_files: str | None
    state: State
    assignee: str | None
    holder: str | None
    lease_expires_at: str | None
    attempts: int
    attempts_left: int
    criteria: list[dict[str, Any]]
    expectations: list[Expectation]
    date: str
    placeholders: list[str]
    criteria_revision: int
    waiting_for: list[str]
    waits: TaskWaits | None
    due_at: str | None
    overdue: bool
    redo_cause: Literal["attempt_failed", "lease_ended"] | None
    worktree: str | None
    baseline: TaskBaseline | None
    stop_reason: str | None
    verification: Verification | None
    waiting_until: str | None
    feedback: list[Feedback]
    root_id: str
    correction_task_id: str | None
    routine_id: str | None
    imported: bool
    metadata: dict[str, Any]
    redacted_at: str | None
    dashboard_url: str
    workflow_url: str
    created_at: str
    updated_at: str
    started_at: str | None


class Task(_RequiredTask, total=False):
    regressed: bool
    tester: TaskTester


class CreatedTask(Task):
    warnings: list[str]


class TaskDetailRechecks(TypedDict):
    holds_until: str
    count: int
    checked_at: str | None
    status: Literal["holds", "regressed", "error"] | None
    checks: list[Check]


class TaskDetail(Task):
    last_result: str | None
    escalations: list[Escalation]
    rechecks: TaskDetailRechecks | None


class AwaitedTask(TaskDetail):
    ended: bool


class PatchCommits(TypedDict):
    id: str
    message: str


class _RequiredPatchFiles(TypedDict):
    path: str
    change: Literal["added", "modified", "deleted"]
    added: int | None
    removed: int | None
    generated: bool
    diff: str | None
    cut: bool


class PatchFiles(_RequiredPatchFiles, total=False):
    renamed_from: str


class Patch(TypedDict):
    base: str
    head: str
    workspace: str
    uncommitted: bool
    commits: list[PatchCommits]
    commits_not_kept: int
    files: list[PatchFiles]
    not_kept: int


class _RequiredCheckWithEvidenceTestsPlace(TypedDict):
    path: str


class CheckWithEvidenceTestsPlace(_RequiredCheckWithEvidenceTestsPlace, total=False):
    line: int


class _RequiredCheckWithEvidenceTests(TypedDict):
    name: str
    message: str
    output: str


class CheckWithEvidenceTests(_RequiredCheckWithEvidenceTests, total=False):
    place: CheckWithEvidenceTestsPlace


class CheckWithEvidence(Check, total=False):
    output: str
    tests: list[CheckWithEvidenceTests]
    rows: list[CheckChangesRows]
    places: list[CheckWithEvidenceTestsPlace]
    not_kept: int


class EvidenceAcceptanceTests(TypedDict):
    name: str
    path: str
    at_base: Literal["passes", "fails", "does not load", "does not finish"]
    dropped: bool


class EvidenceAcceptanceFiles(TypedDict):
    path: str
    text: str


class EvidenceAcceptance(TypedDict):
    tester: str
    tests: list[EvidenceAcceptanceTests]
    files: list[EvidenceAcceptanceFiles]


class _RequiredEvidence(TypedDict):
    task_id: str
    corrects: str | None
    attempt: int | None
    attempts: list[int]
    patch: Patch | None
    checks: list[CheckWithEvidence]
    gaps: list[str]


class Evidence(_RequiredEvidence, total=False):
    acceptance: EvidenceAcceptance
