import { transition } from '../../core/rules/transition.ts';
import { toCheck } from '../../core/task/criteria.ts';
import { newTask } from '../../core/task/job.ts';
import { ask } from '../../criteria/define.ts';
import { BUILT_IN } from '../../criteria/registry.ts';

export const START = Date.UTC(2030, 0, 1);

export function freshTask({ criteria = [{ type: 'no_error' }, { type: 'no_error' }], ...spec } = {}) {
  const stored = criteria.map(BUILT_IN.withTraits);
  return newTask(
    't',
    { title: 'A task', depends_on: [], max_attempts: 3, lease: '1h', criteria: stored, ...spec },
    START,
  );
}

/** The command that ends the task's current round of checks with these statuses, or "asks". */
export function checked(task, statuses) {
  const checks = task.criteria.map((criterion, index) =>
    toCheck(
      criterion,
      index,
      statuses[index] === 'asks' ? ask('Is it right?', 'x') : { status: statuses[index], observed: 'x' },
    ),
  );
  return { type: 'checked', actor: null, ...seen(task), round: task.review?.round ?? 0, checks };
}

export function seen(task) {
  return { attempt: task.attempts, criteria_revision: task.criteria_revision };
}

/** Applies commands that must all be accepted. A function is called with the task so far. */
export function after(start, ...commands) {
  return commands.reduce((task, command) => {
    const decision = transition(task, typeof command === 'function' ? command(task) : command, START);
    if (decision.refusal) throw new Error(decision.refusal.message);
    return decision.task;
  }, start);
}
