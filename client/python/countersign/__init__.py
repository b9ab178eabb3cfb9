"""A typed client for Countersign, which checks an agent's "done"."""

from ._claim import Claim
from ._client import Countersign
from ._transport import CountersignError
from ._types import (
    AwaitedTask,
    Check,
    CreatedTask,
    DryRun,
    ErrorCode,
    Escalation,
    Evidence,
    Expectation,
    Feedback,
    State,
    Task,
    TaskDetail,
    TaskSpec,
    Verdict,
    Verification,
)

__all__ = [
    "AwaitedTask",
    "Check",
    "Claim",
    "Countersign",
    "CountersignError",
    "CreatedTask",
    "DryRun",
    "ErrorCode",
    "Escalation",
    "Evidence",
    "Expectation",
    "Feedback",
    "State",
    "Task",
    "TaskDetail",
    "TaskSpec",
    "Verdict",
    "Verification",
]
