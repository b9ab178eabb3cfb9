import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { transition } from '../../core/rules/transition.ts';
import { CALLER_COMMANDS } from '../../core/task/commands.ts';
import { after, checked, freshTask, START, seen } from '../support/rules.ts';

const byAda = (type) => ({ type, actor: 'ada', reason: 'why', result: 'done', new_claim_id: 'claim' });
const byOlga = (type) => (task) => ({
  type,
  actor: 'olga',
  reason: 'why',
  agent: 'bob',
  criteria: freshTask({ criteria: [{ type: 'no_error' }] }).criteria,
  ...seen(task),
});
const submitted = (task, ...statuses) => after(task, byAda('complete'), (current) => checked(current, statuses));

const SITUATIONS = {
  '`pending`': freshTask(),
  '`pending`, a dependency unmet': freshTask({ depends_on: ['other'] }),
  '`pending`, blocked': after(freshTask(), byAda('claim'), byAda('block')),
  '`in_progress`': after(freshTask(), byAda('claim')),
  '`done`, imported with no criteria': { ...freshTask({ criteria: [] }), state: 'done', attempts: 1 },
  '`done`, imported with criteria': { ...freshTask(), state: 'done', attempts: 1 },
  '`pending_review`, being checked': after(freshTask(), byAda('complete')),
  '`pending_review`, waiting for a person': submitted(freshTask({ criteria: [{ type: 'human_review' }] }), 'skipped'),
  '`correcting`': submitted(freshTask(), 'pass', 'fail'),
  '`correcting`, no attempt left': submitted(freshTask({ max_attempts: 1 }), 'pass', 'fail'),
  '`verified`': submitted(freshTask(), 'pass', 'pass'),
  '`rejected`, with a fix': submitted(freshTask(), 'fail', 'fail'),
  '`rejected`, no fix left': submitted({ ...freshTask(), fix_number: 2 }, 'fail', 'fail'),
  '`failed`': after(freshTask(), byAda('claim'), byAda('fail')),
  '`cancelled`': after(freshTask(), byOlga('cancel')),
};

function cellFor(task, type) {
  const agentsTurn = ['claim', 'heartbeat', 'complete', 'fail', 'block'].includes(type);
  const decision = transition(task, agentsTurn ? byAda(type) : byOlga(type)(task), START);
  if (decision.refusal) return decision.refusal.code === 'wrong_state' ? '–' : `*${decision.refusal.code}*`;
  const state = decision.task.state === task.state ? 'stays' : `\`${decision.task.state}\``;
  return decision.correction ? `${state} + fix` : state;
}

function documentedCells() {
  const page = readFileSync(new URL('../../docs/tasks.md', import.meta.url), 'utf8');
  const cells = {};
  for (const [table] of page.matchAll(/^\| the task is (?:.*\n\|)+.*/gm)) {
    const [head, , ...rows] = table.split('\n').map((line) =>
      line
        .split('|')
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
    for (const [situation, ...row] of rows) {
      for (const [index, cell] of row.entries()) cells[`${situation} × ${head[index + 1]}`] = cell;
    }
  }
  return cells;
}

test('the state × command tables in docs/tasks.md are what the code does', () => {
  const actual = Object.entries(SITUATIONS).flatMap(([situation, task]) =>
    CALLER_COMMANDS.map((type) => [`${situation} × ${type}`, cellFor(task, type)]),
  );
  expect(documentedCells()).toEqual(Object.fromEntries(actual));
});
