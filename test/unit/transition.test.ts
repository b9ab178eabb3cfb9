import fc from 'fast-check';
import { expect, test } from 'vitest';
import { STATES } from '../../core/contract/enums.ts';
import { nextDeadline, transition } from '../../core/rules/transition.ts';
import { causesForEscalation } from '../../core/task/escalations.ts';
import { DEFAULT_POLICY } from '../../core/task/policy.ts';
import { asks, openQuestions } from '../../core/task/questions.ts';
import { isFinal, NEXT_STATES } from '../../core/task/states.ts';
import { attemptsLeft, awaitsApproval, liveClaim } from '../../core/task/task.ts';
import { isOverridden } from '../../core/task/verdict.ts';
import { askingStory, HOUR, play, story, timingStory } from '../support/random-stories.ts';
import { freshTask, START, seen } from '../support/rules.ts';

const POLICY = { ...DEFAULT_POLICY, retry_delays_ms: [1000], max_claim_ms: HOUR / 2 };
const PARAMETERS = { seed: 20_300_101, numRuns: 300 };
const STORIES = [story, timingStory, askingStory];

function forEveryStep(check) {
  for (const stories of STORIES)
    fc.assert(
      fc.property(stories, (story) => {
        for (const played of play(story, POLICY)) if (!played.step.refusal) check(played);
      }),
      PARAMETERS,
    );
}

test('the stories reach every state, every escalation and the last fix, so the properties below have teeth', () => {
  const steps = STORIES.flatMap((stories) => fc.sample(stories, PARAMETERS))
    .flatMap((story) => play(story, POLICY))
    .map(({ step }) => step)
    .filter((step) => !step.refusal);
  expect(new Set(steps.flatMap(({ events }) => events.map((event) => event.to_state)))).toEqual(new Set(STATES));
  expect(steps.flatMap(({ events }) => events.map(({ type }) => type))).toEqual(
    expect.arrayContaining(['wait_started', 'wait_ended', 'reopened']),
  );
  expect(steps.some(({ correctionStep }) => correctionStep)).toBe(true);
  expect(new Set(steps.flatMap(({ opened }) => opened.map(({ reason }) => reason)))).toEqual(
    new Set([
      'attempts_exhausted',
      'unclaimed',
      'stuck_correcting',
      'fixes_exhausted',
      'stalled',
      'check_error',
      'needs_review',
      'blocked',
      'failed',
      'redo_manual',
    ]),
  );
});

test('it is pure: its input is untouched, and its answer is the same after a trip through JSON', () => {
  forEveryStep(({ before, command, now, step }) => {
    const saved = JSON.stringify(before);
    const copy = JSON.parse(saved);
    expect(JSON.stringify(transition(copy, command, now, POLICY))).toBe(JSON.stringify(step));
    expect(JSON.stringify(copy)).toBe(saved);
  });
});

test('events form an unbroken chain of legal transitions, and nothing leaves a final state', () => {
  forEveryStep(({ before, step }) => {
    let { state } = before;
    for (const { from_state, to_state } of step.events) {
      expect(from_state).toBe(state);
      expect([state, ...NEXT_STATES[state]]).toContain(to_state);
      state = to_state;
    }
    expect(step.task.state).toBe(state);
    expect(step.task.revision).toBe(before.revision + 1);
  });
});

test('verified needs every check passed, or the approval of somebody who did no work on it', () => {
  forEveryStep(({ before, command, step, worked }) => {
    if (command.type === 'amend' || command.type === 'approve') expect(worked).not.toContain(command.actor);
    if (step.task.state !== 'verified' || before.state === 'verified') return;
    expect(step.verification).toMatchObject({ verdict: 'PASS', ...seen(before) });
    if (command.type === 'approve' && command.override) return;
    expect(step.verification.checks.map((check) => check.status)).toEqual(before.criteria.map(() => 'pass'));
  });
});

test('a task that waits for approval has a question, and only an operator answers it', () => {
  let answers = 0;
  forEveryStep(({ before, command, step }) => {
    expect(openQuestions(step.task).length > 0).toBe(awaitsApproval(step.task));
    const decides = ['approve', 'reject'].includes(command.type);
    if (!decides) expect(step.verification?.checks.filter((check) => check.answered_by) ?? []).toEqual([]);
    if (!decides || !awaitsApproval(before)) return;
    const answer = { status: command.type === 'approve' ? 'pass' : 'fail', answered_by: command.actor };
    const expected = before.verification.checks.map((check) => (asks(check) ? { ...check, ...answer } : check));
    expect(step.verification.checks).toEqual(expected);
    expect(isOverridden(step.verification)).toBe(false);
    answers += expected.filter(({ type, question }) => question && type !== 'human_review').length;
  });
  expect(answers).toBeGreaterThan(0);
});

test('a stale verification or decision is never accepted', () => {
  forEveryStep(({ before, command }) => {
    if (['checked', 'approve', 'reject'].includes(command.type)) expect(command).toMatchObject(seen(before));
  });
});

test('an error gives no verdict and costs no attempt, short of a critical failure', () => {
  forEveryStep(({ before, command: { checks = [] }, step }) => {
    if (!checks.some((check) => check.status === 'error')) return;
    if (checks.some((check) => check.status === 'fail' && check.critical)) return;
    expect(step.task.state).toBe('pending_review');
    expect(step.verification.verdict).toBeNull();
    expect(attemptsLeft(step.task)).toBe(attemptsLeft(before));
  });
});

test('only a completion or a resubmission adds an attempt, and attempts and automatic fixes are bounded', () => {
  forEveryStep(({ before, command, step }) => {
    const resubmits = command.resubmission && !isFinal(before.state) && before.state !== 'pending_review';
    expect(step.task.attempts - before.attempts).toBe(command.type === 'complete' || resubmits ? 1 : 0);
    expect(step.task.attempts).toBeLessThanOrEqual(step.task.max_attempts);
    if (step.correction && !['retry', 'reopen'].includes(command.type))
      expect(step.correction.fix_number).toBeLessThanOrEqual(2);
  });
});

test('with redo: manual, only an operator lets an agent claim work that may have been done', () => {
  forEveryStep(({ before, command, now, step }) => {
    if (before.redo !== 'manual' || ['retry', 'reopen'].includes(command.type)) return;
    expect(step.correction).toBeUndefined();
    const stopped = before.redo_cause || step.events.some(({ type }) => ['verdict', 'lease_ended'].includes(type));
    const claim = { type: 'claim', actor: step.task.assignee ?? 'ada', new_claim_id: 'new' };
    if (stopped) expect(transition(step.task, claim, now, POLICY).refusal).toBeDefined();
  });
});

test('a check with within is never failed by a round that began before its time was up', () => {
  forEveryStep(({ before: { review, criteria }, command, step }) => {
    if (command.type !== 'checked' || Date.parse(review.due_at) >= Date.parse(review.started_at) + HOUR) return;
    for (const [index, { within }] of criteria.entries()) {
      if (within) expect(step.verification.checks[index].status).not.toBe('fail');
    }
  });
});

test('no limbo: an unfinished task has a deadline, can be claimed, or is escalated', () => {
  forEveryStep(({ now, step: { task } }) => {
    if (['verified', 'cancelled'].includes(task.state) || task.correction_task_id) return;
    const claim = { type: 'claim', actor: task.assignee ?? 'newcomer', new_claim_id: 'new' };
    const ways = [
      nextDeadline(task, POLICY) !== null,
      !transition(task, claim, now, POLICY).refusal,
      causesForEscalation(task).length > 0,
    ];
    expect(ways).toContain(true);
  });
});

test('a tick at the deadline always moves it on, so the workflow cannot spin', () => {
  forEveryStep(({ step: { task } }) => {
    const deadline = nextDeadline(task, POLICY);
    if (isFinal(task.state)) expect(deadline).toBeNull();
    if (deadline === null || task.review) return;
    const ticked = transition(task, { type: 'tick', actor: null }, deadline, POLICY).task;
    expect(nextDeadline(ticked, POLICY) ?? Number.POSITIVE_INFINITY).toBeGreaterThan(deadline);
  });
});

test('a claim that still runs passes to nobody else but through an operator', () => {
  forEveryStep(({ before, command, now, step }) => {
    const held = liveClaim(before);
    if (!held || (held.expires_at && Date.parse(held.expires_at) <= now)) return;
    if (!['reassign', 'block'].includes(command.type))
      expect(step.task.claim).toMatchObject({ id: held.id, agent: held.agent });
    if (['complete', 'heartbeat', 'fail', 'block'].includes(command.type)) {
      expect(command.claim_id ?? command.actor).toBe(command.claim_id ? held.id : held.agent);
    }
  });
});

test('by default a claim escalates after a day of heartbeats, and not before', () => {
  let { task } = transition(freshTask({ lease: '2h' }), { type: 'claim', actor: 'ada', new_claim_id: 'c' }, START);
  const escalatedAtHour = [];
  for (let hour = 1; hour <= 26; hour++) {
    const step = transition(task, { type: 'heartbeat', actor: 'ada' }, START + hour * HOUR, DEFAULT_POLICY);
    if (step.opened.some(({ reason }) => reason === 'stalled')) escalatedAtHour.push(hour);
    task = step.task;
  }
  expect(escalatedAtHour).toEqual([24]);
});
