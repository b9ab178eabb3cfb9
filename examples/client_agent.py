"""An agent on the Python client. It is careless at first, and learns from the feedback."""

import sys
from pathlib import Path

from countersign import Countersign, Task


def work(task: Task) -> str:
    """Your model goes here."""
    Path("report.md").write_text("# Findings\n\nAll is well.\n" if task["feedback"] else "To do\n")
    return "Wrote the report"


with Countersign() as countersign:
    claim = countersign.next()
    if claim is None:
        sys.exit("No task is ready. examples/README.md shows how to create one.")
    with claim:
        while claim.active:
            task = claim.complete(work(claim.task))
            print(task["state"], task["feedback"])

sys.exit(0 if claim.task["state"] == "verified" else 1)
