from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import Create, Network, answer, eventually

from countersign import Countersign, CountersignError


def test_an_agent_is_corrected_and_then_verified(agent: Countersign, create: Create) -> None:
    assert agent.next() is None
    task_id = create()
    claim = agent.next()
    assert claim
    results = iter(["alpha", "alpha beta"])
    with claim:
        assert claim.check("alpha")["verdict"] == "PARTIAL"
        seen = []
        while claim.active:
            task = claim.complete(next(results))
            seen.append((task["state"], len(task["feedback"])))
    assert seen == [("correcting", 1), ("verified", 0)]
    assert not claim.lost
    assert agent.get(task_id)["last_result"] == "alpha beta"
    assert agent.evidence(task_id)["attempt"] == 2
    assert [check["status"] for check in agent.evidence(task_id, attempt=1)["checks"]] == ["pass", "fail"]


def test_next_takes_the_highest_priority_with_a_label(agent: Countersign, create: Create) -> None:
    create(priority=9)
    create(labels=["billing"])
    urgent = create(labels=["billing"], priority=1, due="1d")
    assert agent.next(label="billing")
    task = agent.get(urgent)
    assert (task["state"], task["labels"], task["priority"]) == ("in_progress", ["billing"], 1)
    assert task["due_at"]


@pytest.mark.parametrize(
    ("fields", "result", "state"),
    [
        ({}, "nothing", "rejected"),
        ({"max_attempts": 1}, "alpha", "correcting"),
        ({"redo": "manual"}, "alpha", "correcting"),
        ({"criteria": [{"type": "human_review"}]}, "See for yourself", "pending_review"),
    ],
)
def test_a_claim_is_not_active_when_the_agent_may_not_go_on(
    agent: Countersign, create: Create, fields: dict[str, object], result: str, state: str
) -> None:
    with agent.claim(create(**fields)) as claim:
        assert claim.complete(result)["state"] == state
        assert not claim.active


def test_complete_returns_with_the_question_that_a_person_is_asked(agent: Countersign, create: Create) -> None:
    with agent.claim(create(criteria=[{"type": "human_review", "prompt": "Is it clear?"}])) as claim:
        task = claim.complete("See for yourself")
    assert task["waits"] == {"on": "person", "detail": "Is it clear?"}
    assert task["verification"]
    assert task["verification"]["checks"][0].get("question") == "Is it clear?"


def test_complete_waits_on_for_a_check_that_outlasts_its_request(
    agent: Countersign, create: Create, network: Network, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("countersign._claim.LONG_POLL", 0.2)
    criteria = [{"type": "file_exists", "path": "never.txt", "within": "3s"}]
    with agent.claim(create(criteria=criteria)) as claim:
        assert claim.complete("It is on its way")["state"] == "rejected"
    assert network.sent("verdict")


def test_the_lease_outlasts_its_length_and_a_failed_heartbeat(
    agent: Countersign, operator: Countersign, create: Create, network: Network
) -> None:
    task_id = create(lease="9s")
    network.faults["heartbeat"] = [answer(502)]
    with agent.claim(task_id) as claim:
        first_end = claim.task["lease_expires_at"]
        assert first_end
        eventually(lambda: operator.get(task_id)["updated_at"] > first_end)
        assert operator.get(task_id)["state"] == "in_progress"
        assert claim.active
    eventually(lambda: operator.get(task_id)["state"] == "pending")


def test_an_agent_learns_that_its_task_was_cancelled(agent: Countersign, operator: Countersign, create: Create) -> None:
    task_id = create(lease="9s")
    with agent.claim(task_id) as claim:
        operator.request("POST", f"/v1/tasks/{task_id}/cancel", {"reason": "Not needed"})
        eventually(lambda: claim.lost)
        assert not claim.active
        with pytest.raises(CountersignError, match=r"it is cancelled.*\[wrong_state\]"):
            claim.complete("alpha beta")


def test_an_exception_blocks_the_task_and_is_raised(agent: Countersign, create: Create) -> None:
    task_id = create()
    with pytest.raises(PermissionError), agent.claim(task_id):
        raise PermissionError("no access")
    task = agent.get(task_id)
    assert (task["stop_reason"], task["attempts"]) == ("PermissionError: no access", 0)


def test_an_interruption_keeps_the_claim(agent: Countersign, create: Create) -> None:
    with pytest.raises(KeyboardInterrupt), agent.claim(create()) as claim:
        raise KeyboardInterrupt
    assert claim.fail("Interrupted")["state"] == "failed"


def test_wait_follows_a_correction_task(agent: Countersign, operator: Countersign, create: Create) -> None:
    task_id = create()
    assert operator.wait(task_id, timeout=0.1)["ended"] is False
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(operator.wait, task_id, timeout=60)
        fix = agent.claim(task_id).complete("nothing")["correction_task_id"]
        assert fix
        agent.claim(fix).complete("alpha beta")
        task = waiting.result()
    assert (task["id"], task["state"], task["ended"]) == (fix, "verified", True)


def test_an_integer_id_any_text_and_a_null_arrive(agent: Countersign, operator: Countersign, create: Create) -> None:
    create(id="80", agent="somebody")
    assert operator.request("POST", "/v1/tasks/80/reassign", {"agent": None, "reason": "Anybody"})["agent"] is None
    agent.claim(80).complete("alpha beta é \udc80")
    assert agent.get(80)["last_result"] == "alpha beta é \ufffd"
