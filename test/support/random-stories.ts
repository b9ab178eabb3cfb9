import fc from 'fast-check';
import { transition } from '../../core/rules/transition.ts';
import { BUILT_IN } from '../../criteria/registry.ts';
import { checked, freshTask, START, seen } from './rules.ts';

export const HOUR = 3_600_000;

const criteria = fc.array(
  fc.record({
    type: fc.constantFrom('no_error', 'no_error', 'human_review'),
    critical: fc.constantFrom(false, false, false, true),
  }),
  { minLength: 1, maxLength: 3 },
);

// Each name acts both as an agent and as an operator, which is what impartiality has to withstand.
const move = fc.record({
  type: fc.constantFrom(
    ...['claim', 'complete', 'checked'].flatMap((type) => Array(6).fill(type)),
    ...[
      'heartbeat',
      'fail',
      'block',
      'approve',
      'approve',
      'reject',
      'retry',
      'retry',
      'reassign',
      'amend',
      'cancel',
      'tick',
      'sweep',
      'sweep',
      'supersede',
    ],
  ),
  actor: fc.constantFrom('ada', 'ada', 'bob', 'olga'),
  elapsed: fc.constantFrom(0, 0, 0, 2000, HOUR * 0.6, HOUR * 2),
  claim: fc.constantFrom('none', 'none', 'current', 'wrong'),
  statuses: fc.array(fc.constantFrom('pass', 'pass', 'fail', 'error'), { minLength: 3, maxLength: 3 }),
  stale: fc.constantFrom(false, false, false, true),
  flag: fc.boolean(),
  criteria,
});

export const story = fc.record({
  criteria,
  fix_number: fc.integer({ min: 0, max: 2 }),
  max_attempts: fc.integer({ min: 1, max: 3 }),
  moves: fc.array(move, { maxLength: 40, size: 'max' }),
});

/** A story that also has `within`, `redo: manual`, resubmissions and reopening. */
export const timingStory = fc.tuple(story, fc.boolean()).map(([{ criteria, moves, ...rest }, isManual]) => ({
  ...rest,
  redo: isManual ? 'manual' : 'auto',
  criteria: criteria.map((criterion, index) => (index === 0 ? { ...criterion, within: '1h' } : criterion)),
  moves: moves.map((move) => ({
    ...move,
    type: (move.flag && TIMING_MOVES[move.type]) || move.type,
    resubmission: move.flag,
  })),
}));

/** Either kind of story, in which some of the checks that would pass ask instead. */
export const askingStory = fc.tuple(fc.oneof(story, timingStory), fc.nat(2)).map(([{ moves, ...rest }, settled]) => ({
  ...rest,
  moves: moves.map((move) => ({
    ...move,
    statuses: move.statuses.map((status, index) => (status === 'pass' && index !== settled ? 'asks' : status)),
  })),
}));

const TIMING_MOVES = { tick: 'end_wait', heartbeat: 'end_wait', supersede: 'reopen' };

function commandFor(task, { type, actor, claim, statuses, stale, flag, criteria, resubmission }, index) {
  if (type === 'end_wait') return { type, actor: null, round: task.review?.round };
  if (type === 'retry' && resubmission) {
    const earlier = { task_id: task.id, attempt: task.attempts, agent: 'ada', result: 'done' };
    return {
      type,
      actor,
      reason: 'because',
      resubmission: { ...earlier, started_at: task.created_at, new_claim_id: `claim-${index}` },
    };
  }
  const staleness = stale ? { [flag ? 'attempt' : 'criteria_revision']: 99 } : {};
  if (['tick', 'sweep', 'supersede'].includes(type))
    return { type, actor: null, idle_before: task.updated_at, by: 'next' };
  if (type === 'checked') {
    const found = task.criteria.map(({ type }, position) => (type === 'human_review' ? 'skipped' : statuses[position]));
    return { ...checked(task, found), ...staleness };
  }
  return {
    ...{ type, actor, reason: 'because', result: 'done', new_claim_id: `claim-${index}`, ...seen(task), ...staleness },
    claim_id: type === 'claim' ? undefined : { current: task.claim?.id, wrong: 'wrong' }[claim],
    override: flag,
    agent: flag ? actor : null,
    workspace: flag ? `folder-${index}` : undefined,
    criteria: criteria.map(BUILT_IN.withTraits),
  };
}

/** Plays a story, going on in each correction task, and returns every decision with all that it was made from. */
export function play({ moves, fix_number, ...spec }, policy) {
  let [task, now] = [{ ...freshTask(spec), fix_number }, START];
  const worked = new Set();
  return moves.map((move, index) => {
    now += move.elapsed;
    const [before, command] = [task, commandFor(task, move, index)];
    const step = transition(before, command, now, policy);
    if (!step.refusal && ['claim', 'complete'].includes(command.type)) worked.add(command.actor);
    task = step.correctionStep?.task ?? step.correction ?? step.task ?? task;
    return { before, command, now, step, worked: [...worked] };
  });
}
