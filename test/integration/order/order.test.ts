import { expect, test } from 'vitest';
import { countersign } from '../../support/cli.ts';
import { refusal, says, startProduct, unique } from '../../support/product.ts';

const { operator, ada, bob, db, access, create, reaches, escalated, events } = await startProduct();
const reason = 'A test.';
const idsOf = ({ items }) => items.map(({ id }) => id);
const listed = async (filter) => idsOf(await operator.list(filter));

test('next takes the highest priority and then the oldest, across assigned and open tasks', async () => {
  const labels = [unique('label')];
  const low = await create({ labels, priority: -1 });
  const old = await create({ labels });
  const young = await create({ labels, agent: 'ada' });
  const others = await create({ labels, priority: 9, agent: 'bob' });
  const urgent = await create({ labels, priority: 5 });
  const raised = await create({ labels });
  const unlabelled = await create({ priority: 7 });
  await operator.amend(raised, { reason, priority: 3 });

  const taken = [];
  for (let turn = 0; turn < 6; turn++) taken.push((await ada.next({ label: labels[0] }))?.id);
  expect(taken).toEqual([urgent, raised, old, young, low, undefined]);
  expect([(await bob.next()).id, (await bob.next()).id]).toEqual([others, unlabelled]);
});

test('lists filter by label, verdict and text, and follow an amendment', async () => {
  const label = unique('team');
  const passed = await create({ labels: [label], title: 'Send 100% of the Invoices' });
  const partial = await create({ labels: [label, 'other'] });
  const failed = await create({ labels: [label] });
  await ada.complete(passed, { result: 'alpha beta' });
  await ada.complete(partial, { result: 'alpha' });
  await bob.complete(failed, { result: 'nothing' });

  expect(await listed({ label })).toEqual([`${failed}.fix-1`, failed, partial, passed]);
  expect(await listed({ label, state: 'verified' })).toEqual([passed]);
  expect(await listed({ label, verdict: 'PARTIAL,FAIL' })).toEqual([failed, partial]);
  expect(await listed({ agent: 'ada', verdict: 'FAIL,PARTIAL,FAIL' })).toEqual([partial]);
  for (const q of ['the invoice', '0% OF', '%', passed.slice(3)]) expect(await listed({ q, label })).toEqual([passed]);
  expect(await listed({ q: 'S_nd' })).toEqual([]);
  await operator.amend(partial, { reason, labels: ['moved'] });
  expect([await listed({ label, state: 'correcting' }), await listed({ label: 'moved' })]).toEqual([[], [partial]]);
  const { rows } = await db.query('select labels, priority from countersign.agent_tasks where id = $1', [partial]);
  expect(rows).toEqual([{ labels: ['moved'], priority: 0 }]);
});

test('a list pages both ways', async () => {
  const label = unique('page');
  for (let made = 0; made < 5; made++) await create({ labels: [label] });
  const page = (cursor) => operator.list({ label, limit: 2, cursor });
  const first = await page();
  const second = await page(first.next_cursor);
  const third = await page(second.next_cursor);
  expect([first, second, third].flatMap(idsOf)).toEqual(await listed({ label }));
  expect([first.previous_cursor, third.next_cursor]).toEqual([null, null]);
  expect(await page(third.previous_cursor)).toEqual(second);
  expect(await page(second.previous_cursor)).toEqual(first);
});

test('a bulk decision and the audit keep to a label', async () => {
  const label = unique('batch');
  const [done, open, outside] = [await create({ labels: [label] }), await create({ labels: [label] }), await create()];
  await ada.complete(done, { result: 'alpha beta' });
  await bob.complete(outside, { result: 'alpha' });
  const figures = { label, verdicts: { PASS: 1, PARTIAL: 0, FAIL: 0 }, agents: [{ agent: 'ada', first_tries: 1 }] };
  expect(await operator.audit({ label })).toMatchObject({ ...figures, total: 2, history: [] });
  expect(await operator.audit({ label, since: '1d' })).toMatchObject({ ...figures, total: 1, open: { tasks: 1 } });
  expect(await operator.decideMany('cancel', { label }, { reason })).toMatchObject({
    items: [{ id: open }],
    refused: [],
  });
  await refusal(operator.decideMany('cancel', { agent: 'ada' }, { reason }), 'invalid', 'a state or a label');
});

test('a task says why it waits', async () => {
  const waits = async (id) => (await operator.get(id)).waits;
  const first = await create();
  expect(await waits(first)).toEqual({ on: 'agent', detail: 'any' });
  expect(await waits(await create({ depends_on: [first] }))).toEqual({ on: 'dependency', detail: first });
  await ada.claim(first);
  expect(await waits(first)).toBeNull();
  await ada.block(first, { reason: 'No access.' });
  expect(await waits(first)).toEqual({ on: 'blocked', detail: 'No access.' });
  const reviewed = await create({ criteria: [{ type: 'human_review' }] });
  await ada.complete(reviewed, { result: 'Done.' });
  expect(await waits(reviewed)).toEqual({ on: 'person', detail: 'Is the work right?' });
});

test('task list --watch shows the age and the wait, and then each change', async () => {
  const id = await create({ labels: ['watched'], due: '3d' });
  const watching = countersign(['task', 'list', '--label', 'watched', '--watch'], { env: await access('ada') });
  let shown = '';
  watching.stdout.on('data', (text) => {
    shown += text;
  });
  try {
    await expect.poll(() => shown).toMatch(/AGE +WAITS +DUE +LABELS.*\n.* \d+[sm] +to be claimed +in 3d +watched/);
    await ada.claim(id);
    await ada.block(id, { reason: 'No access.' });
    await expect.poll(() => shown).toContain('blocked: No access.');
  } finally {
    watching.kill();
    await watching;
  }
});

test('overdue escalates with no sweep, passes to the correction task, and closes when that is verified', async () => {
  const id = await create({ due: '500ms' });
  await reaches(id, { overdue: true, escalations: [{ reason: 'overdue' }] });
  const { due_at } = await ada.complete(id, { result: 'nothing' });
  await reaches(`${id}.fix-1`, { due_at, escalations: [{ reason: 'overdue' }] });
  await ada.complete(`${id}.fix-1`, { result: 'alpha beta' });
  expect([await escalated(id), await escalated(`${id}.fix-1`)]).toEqual([[], []]);
  await operator.reopen(`${id}.fix-1`, { reason });
  expect(await operator.get(`${id}.fix-2`)).toMatchObject({ due_at: null, overdue: false });
});

test('the timer follows an amendment, and fires while a check waits', async () => {
  const criteria = [says('alpha'), { type: 'file_exists', path: 'never', within: '1h' }];
  const id = await create({ due: '2999-01-01T09:00+01:00', criteria });
  await ada.complete(id, { result: 'alpha', wait: 0 });
  await reaches(id, { due_at: '2999-01-01T08:00:00.000Z', waiting_until: expect.any(String), escalations: [] });
  await operator.amend(id, { reason, due: new Date(Date.now() + 1500).toISOString() });
  await reaches(id, { state: 'pending_review', escalations: [{ reason: 'overdue' }] });
  await operator.amend(id, { reason, due: null });
  expect(await operator.get(id)).toMatchObject({ overdue: false, escalations: [], criteria_revision: 1 });
  expect(await events(id, 'overdue')).toHaveLength(1);
});

test.each([
  [{ due: '2030-01-31' }, 'due: .* with its zone'],
  [{ due: '2030-02-30T10:00:00Z' }, 'due: '],
  [{ due: '-1h' }, 'due: '],
  [{ priority: 1.5 }, 'priority: .*whole number'],
  [{ priority: 2 ** 31 }, 'priority: '],
  [{ labels: 'billing' }, 'labels: needs a list'],
  [{ labels: ['a,b'] }, 'labels.0.: '],
])('%j is refused', (spec, message) => refusal(create(spec), 'invalid', message));
