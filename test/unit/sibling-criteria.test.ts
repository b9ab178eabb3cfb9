import { expect, test } from 'vitest';
import { BUILT_IN } from '../../criteria/registry.ts';
import { markLooksAtNothing } from '../../operations/checks/validation.ts';
import { siblingProposer } from '../../operations/drafts/worksheet/from-siblings.ts';
import { freshTask } from '../support/rules.ts';

const file = (path, more) => ({ type: 'file_exists', path, ...more });
const none = (query) => ({ type: 'sql_count', query, max: 0 });
const some = (query, min = 1) => ({ type: 'sql_count', query, min });
const UNLABELLED = none('select count(*) from mail where label is null');

const task = (id, title, more) => ({ ...freshTask({ title, criteria: [] }), id, root_id: id, state: 'done', ...more });
const sibling = (id, title, criteria, more) =>
  task(id, title, {
    state: 'verified',
    criteria: BUILT_IN.parse([criteria].flat()).map(BUILT_IN.withTraits),
    verification: { checks: [{ status: 'pass' }] },
    ...more,
  });
async function propose(siblings, target) {
  const marked = [siblings]
    .flat()
    .map(async (one) => ({ ...one, criteria: await markLooksAtNothing(BUILT_IN, one.criteria) }));
  return siblingProposer(BUILT_IN, await Promise.all(marked))(target);
}
const pair = (title, criteria, more) => ['a', 'b'].map((id) => sibling(`job-${id}`, title, criteria, more));

test.each([
  [
    'nothing is left',
    sibling('7', 'Label new mail, Monday', UNLABELLED),
    task('8', 'Label new mail (12 March)'),
    [UNLABELLED],
  ],
  [
    "the result's references",
    sibling('7', 'Review the logs, Monday', { type: 'references' }),
    task('8', 'Review the logs (12 March)'),
    [{ type: 'references' }],
  ],
  [
    'an id in a path',
    sibling('105', 'Write report 105', file('report-105.md', { name: 'report 105' })),
    task('3', 'Write report 3'),
    [file('report-{{task_id}}.md')],
  ],
  [
    'an id in a query',
    sibling('T-9', 'Log the call', some(`select count(*) from calls where task = 'T-9'`)),
    task('T-2', 'Log the call'),
    [some('select count(*) from calls where task = {{task_id}}')],
  ],
  [
    'a number that is the id of each',
    [17, 18].map((n) => sibling(`${n}`, 'Log the call', some(`select count(*) from calls where task = ${n} limit 17`))),
    task('2', 'Log the call'),
    [some('select count(*) from calls where task = {{task_id}} limit 17')],
  ],
  [
    'a param that the task has',
    sibling('x', 'Export', file('{{params.to}}'), { params: { to: 'a' } }),
    task('y', 'Export', { params: { to: 'b' } }),
    [file('{{params.to}}')],
  ],
  [
    'titles that differ in a name',
    ['Acme', 'Globex'].map((name) =>
      sibling(`s${name.length}`, `Write the summary of ${name}`, file('{{task_id}}.md')),
    ),
    task('z', 'Write the summary of Initech'),
    [file('{{task_id}}.md')],
  ],
  [
    'a baseline, before the work',
    sibling('x', 'Export', file('out.csv', { fresh: true })),
    task('y', 'Export', { state: 'pending' }),
    [file('out.csv', { fresh: true })],
  ],
  [
    'a sound sibling beside a weak one',
    [sibling('x', 'Label new mail', some('select 1')), sibling('y', 'Label new mail', UNLABELLED)],
    task('z', 'Label new mail'),
    [UNLABELLED],
  ],
])('handed on: %s', async (_, siblings, target, criteria) => {
  expect((await propose(siblings, target)).criteria).toEqual(criteria);
});

test.each([
  ['a fixed file', pair('Write the report', file('report.md')), task('3', 'Write the report'), "one task's own work"],
  [
    'any row at all',
    pair('Send the invoice', some('select count(*) from invoices')),
    task('3', 'Send the invoice'),
    "one task's own work",
  ],
  [
    'a test suite',
    pair('Fix bug 1', { type: 'command', run: 'npm test' }),
    task('3', 'Fix bug 2'),
    "one task's own work",
  ],
  [
    'a number of the title',
    sibling('a', 'Clear batch 17', none('select count(*) from jobs where batch < 17')),
    task('b', 'Clear batch 18'),
    '"17"',
  ],
  [
    'a bound from the title',
    sibling('a', 'Load 25 rows', some('select count(*) from r where t = {{task_id}}', 25)),
    task('b', 'Load 30 rows'),
    '"25"',
  ],
  [
    'values in another order',
    sibling('a', 'Move 3 to 5', none('select count(*) from boxes where shelf = 3')),
    task('b', 'Move 5 to 3'),
    '"3"',
  ],
  ['a month', pair('Close March', none('select count(*) from open_march')), task('b', 'Close April'), '"march"'],
  [
    'a date',
    pair('Clear the queue', none(`select count(*) from jobs where day < '2026-03-01'`)),
    task('b', 'Clear the queue'),
    '2026-03-01',
  ],
  [
    'a name in the description',
    sibling('x', 'Clear', none(`select count(*) from t where c = 'acme'`), { description: 'For Acme' }),
    task('y', 'Clear', { description: 'For Globex' }),
    '"acme"',
  ],
  [
    'a key from nowhere',
    sibling('x', 'Clear', none('select count(*) from t where customer = 4711')),
    task('y', 'Clear'),
    '4711',
  ],
  [
    'an id in a command',
    sibling('job7', 'Clear', [UNLABELLED, { type: 'command', run: 'test -f job7.log' }]),
    task('job8', 'Clear'),
    '"7"',
  ],
  ['an id by chance', sibling('2', 'Publish', file('api/2/index.html')), task('3', 'Publish'), 'by chance'],
  [
    'an id that the title contradicts',
    [1, 2].map((n) => sibling(`${n}`, `Write report ${n}`, file(`${n}.md`))),
    task('3', 'Write report 57'),
    'value in its title',
  ],
  [
    'criteria that vary',
    ['acme', 'globex'].map((c) => sibling(c[0], 'Clear', none(`select count(*) from t where c = '${c}'`))),
    task('y', 'Clear'),
    'differ from task to task',
  ],
  [
    'other work with a like title',
    pair('Label new mail', none('select count(*) from inbox where tag is null')),
    task('y', 'Delete new mail'),
    'only similar',
  ],
  [
    'a param that the task lacks',
    sibling('x', 'Export', file('{{params.to}}'), { params: { to: 'a' } }),
    task('y', 'Export'),
    'params.to',
  ],
  [
    'another day than the title',
    pair('Report of 2030-01-01', file('{{date}}.md')),
    task('y', 'Report of 2029-12-31'),
    '{{date}}',
  ],
  ['another workspace', pair('Export', file('{{task_id}}.csv'), { workspace: 'eu' }), task('y', 'Export'), 'workspace'],
  [
    'a wildcard beside the id',
    pair('Export', { type: 'file_exists', glob: 'out-{{task_id}}*.csv' }),
    task('1', 'Export'),
    'wildcard',
  ],
])('only suggested: %s', async (_, siblings, target, cause) => {
  const { criteria, suggestions, notes } = await propose(siblings, target);
  expect(criteria).toEqual([]);
  expect(suggestions).not.toEqual([]);
  expect(notes.join('\n')).toContain(cause);
});

test.each([
  ['select 1', pair('Job', none('select 0')), 'no criterion looks'],
  ['any count', pair('Job', some('select count(*) from t where id = {{task_id}}', 0)), 'no criterion looks'],
  ['an idle command', pair('Job', { type: 'command', run: 'echo "$COUNTERSIGN_TASK_ID"' }), 'no criterion looks'],
  ["the agent's words", pair('Job', { type: 'no_error' }), 'no criterion looks'],
  ['an override', pair('Job', UNLABELLED, { verification: { checks: [{ status: 'fail' }] } }), 'overrode'],
  [
    'a pass before the work',
    pair('Job', UNLABELLED, { verification: { checks: [], passed_before_work: true } }),
    'before any work',
  ],
  ['a baseline', pair('Job', file('{{task_id}}.md', { fresh: true })), 'needs a baseline'],
  ['a start', pair('Job', some('select count(*) from t where at >= {{started_at}}')), 'later work'],
  ['another title', pair('Something else', UNLABELLED), 'No verified task'],
])('not even suggested for finished work: %s', async (_, siblings, cause) => {
  expect(await propose(siblings, task('y', 'Job'))).toMatchObject({
    criteria: [],
    suggestions: [],
    notes: expect.arrayContaining([expect.stringContaining(cause)]),
  });
});

test('what is left out, or cannot be known to fit, is said', async () => {
  const criteria = [
    none(`select count(*) from t where state = 'open'`),
    { type: 'sql_unchanged', query: 'table t' },
    some('select 1'),
  ];
  const proposal = await propose(
    sibling('x', 'Job', criteria),
    task('y', 'Job', { state: 'in_progress', description: 'And mail it' }),
  );
  expect(proposal.criteria).toEqual([criteria[0]]);
  expect(proposal.notes.join('\n')).toMatch(
    /#2 needs a baseline.*#3 looks at nothing.*count of 0.*'open'.*descriptions differ/s,
  );
});
