import { beforeEach, describe, expect, test } from 'vitest';
import { isFinal } from '../../../core/task/states.ts';
import { renewHolds } from '../../../operations/journal/holds.ts';
import { countersign } from '../../support/cli.ts';
import { rules, startModelServer } from '../../support/models.ts';
import { refusal, says, startProduct } from '../../support/product.ts';
import { CUSTOMERS, changes } from '../../support/tracked-source.ts';

const models = await startModelServer();
const { operator, ada, bob, as, access, tokenFor, create, db, env, url, services } = await startProduct({
  configure: () => ({
    COUNTERSIGN_JUDGE: 'openai',
    COUNTERSIGN_JUDGE_MODEL: 'a-model',
    COUNTERSIGN_JUDGE_URL: models.url,
  }),
});
await db.query(CUSTOMERS);
const tracked = await countersign(['track', 'customers', 'emails', '--url', env.DATABASE_URL]);

beforeEach(() =>
  db.query(`delete from customers; delete from emails;
    insert into customers select n, 'nadia', n || '@example.com' from generate_series(1, 40) n`),
);

const handOver = (id) =>
  changes([{ table: 'customers', change: 'update', where: `id = ${id} and owner = 'lena'`, columns: ['owner'] }]);
const handsOver = (id) => `update customers set owner = 'lena' where id = ${id}`;
const labelled = (label, sql) => db.query(`begin; set local countersign.task = '${label}'; ${sql}; commit`);
const verdictOf = async (agent, id) => (await agent.complete(id, { result: 'done' })).verification.verdict;

async function claimed(criteria, agent = ada) {
  const id = await create({ criteria });
  await agent.claim(id);
  return id;
}

describe('the command track', () => {
  test('lists what is tracked, and prints its SQL without a database', async () => {
    expect(tracked).toMatchObject({ exitCode: 0, stdout: 'Tracked: customers, emails' });
    expect((await countersign(['track', 'customers', '--print'])).stdout).toMatch(/^begin\b.*'customers'.*commit;$/s);
  });

  test.each([
    [['--url', env.DATABASE_URL], 'Name the tables'],
    [['customers', '--url', 'localhost'], '--url needs a URL'],
    [['customers', '--print', '--keep', 'long'], '--keep'],
    [['countersign.tasks', '--url', env.DATABASE_URL], 'belongs to Postgres or to Countersign'],
  ])('refuses %j', async (args, words) => {
    expect(await countersign(['track', ...args])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(words),
    });
  });
});

test('in a reopened task, an unexpected change is a question, and a missing one a failure', async () => {
  const id = await claimed([handOver(1)]);
  await db.query(handsOver(1));
  await ada.complete(id, { result: 'done' });
  const { correction_task_id: fix } = await operator.reopen(id, { reason: 'Look again' });
  await ada.claim(fix);
  await db.query(handsOver(2));
  expect((await ada.check(fix)).checks).toMatchObject([{ question: expect.stringContaining('others') }]);
  await db.query(`update customers set owner = 'nadia' where id = 1`);
  expect((await ada.check(fix)).checks).toMatchObject([{ status: 'fail' }]);
  await operator.cancel(fix, { reason: 'Seen' });
});

test('the damage is named, and a correction task that undoes it passes', async () => {
  const id = await claimed([handOver(1)]);
  await db.query(`${handsOver(1)}; delete from customers where id = 7`);
  const rejected = await ada.complete(id, { result: 'done' });
  expect(rejected.state).toBe('rejected');
  expect(JSON.stringify(rejected)).toContain('customers (id=7) deleted');
  expect(JSON.stringify([rejected, await bob.events(id), await ada.diff(id)])).not.toContain('@example.com');

  await ada.claim(`${id}.fix-1`);
  expect(await verdictOf(ada, `${id}.fix-1`)).toBe('FAIL');
  await ada.claim(`${id}.fix-2`);
  await db.query(`insert into customers values (7, 'nadia', '7@example.com')`);
  expect(await ada.complete(`${id}.fix-2`, { result: 'done' })).toMatchObject({ state: 'verified' });
});

test('a task that was never claimed has no baseline, and is not verified', async () => {
  const id = await create({ criteria: [changes([])] });
  await expect(ada.complete(id, { result: 'done' })).rejects.toThrow('Claim it');
});

describe('labels', () => {
  test('thirty agents on one table at once get thirty right verdicts', async () => {
    const numbers = Array.from({ length: 30 }, (_, index) => index + 1);
    const agents = await Promise.all(numbers.map((n) => as(`agent-${n}`)));
    const ids = await Promise.all(numbers.map((n) => claimed([handOver(n)], agents[n - 1])));
    // Of every five agents, one does nothing and one also deletes a row.
    const work = (n) =>
      [() => 'select', () => `${handsOver(n)}; delete from customers where id = ${31 + Math.floor(n / 5)}`][
        n % 5
      ]?.() ?? handsOver(n);
    const verdicts = await Promise.all(
      numbers.map(async (n) => {
        await labelled(ids[n - 1], work(n));
        return verdictOf(agents[n - 1], ids[n - 1]);
      }),
    );
    expect(verdicts).toEqual(numbers.map((n) => (n % 5 < 2 ? 'FAIL' : 'PASS')));
  });

  test("another task's work is not this task's, and a label counts only while its task is claimed", async () => {
    const [done, unclaimed] = [await claimed([says('done')], bob), await create()];
    const id = await claimed([handOver(1)]);
    await labelled(done, handsOver(1));
    await bob.complete(done, { result: 'done' });
    await labelled(done, 'delete from customers where id = 2');
    await labelled(unclaimed, 'delete from customers where id = 3');
    await labelled(id, 'delete from customers where id = 4');
    const [check] = (await ada.check(id, { result: '' })).checks;
    expect(check.observed).toMatch(/^Missing: found 0/);
    expect(check.changes).toMatchObject({ left_out: 1, rows: ['2', '3', '4'].map((id) => ({ key: { id } })) });
  });

  test("a root's id covers its correction task, and a routine's id its current run", async () => {
    const root = await claimed([says('never')], bob);
    await bob.complete(root, { result: 'done' });
    await bob.claim(`${root}.fix-1`);
    const routine = await operator.createRoutine({
      title: 'Yearly',
      cron: '@yearly',
      paused: true,
      criteria: [handOver(2)],
    });
    const id = await claimed([handOver(1)]);
    await operator.triggerRoutine(routine.id);
    await bob.claim(routine.id);

    await labelled(root, 'delete from customers where id = 9');
    await labelled(routine.id, handsOver(2));
    await labelled(id, handsOver(1));
    expect([await verdictOf(ada, id), await verdictOf(bob, routine.id)]).toEqual(['PASS', 'PASS']);
  });
});

describe('the summary of the changes', () => {
  const MARKUP = '<img src=x>\u001b[31m';

  async function damaged() {
    const id = await claimed([handOver(1)]);
    await db.query(`${handsOver(1)}; update customers set owner = '${MARKUP}', email = 'private' where id = 2`);
    await ada.complete(id, { result: 'done' });
    return id;
  }

  test('is kept as the check saw it, and only an author or an operator gets the other values', async () => {
    const id = await damaged();
    await db.query('delete from customers');
    const row = { key: { id: '2' }, expected: false, columns: ['owner', 'email'] };
    const rowsOf = async (client, query) => (await client.diff(id, query)).databases[0].changes.rows;

    expect(await ada.diff(id)).toMatchObject({ attempt: 1, databases: [{ changes: { tables: [{ updated: 2 }] } }] });
    for (const rows of [await rowsOf(operator), await rowsOf(operator, { limit: 500 })]) {
      expect(rows).toMatchObject([row, { expected: true }]);
      expect(rows[0].new).toEqual({ owner: MARKUP });
    }
    await refusal(ada.diff(id, { values: true }), 'forbidden');
    for (const client of [operator, await as('alma', 'author')]) {
      expect((await rowsOf(client, { values: true }))[0]).toMatchObject({
        old: { email: '2@example.com' },
        new: { email: 'private' },
      });
    }
  });

  test('has no rows for an agent that has not claimed the task, and no values for one that has', async () => {
    const id = await damaged();
    for (const [task, query] of [[id], [id, { limit: 500 }], [`${id}.fix-1`]]) {
      expect((await bob.diff(task, query)).databases).toMatchObject([
        { changes: null, cause: expect.stringContaining('bob has not claimed') },
      ]);
      const { rows } = (await ada.diff(task, query)).databases[0].changes;
      expect(rows.map((row) => [row.key.id, row.old, row.new])).toEqual([
        ['2', {}, {}],
        ['1', {}, {}],
      ]);
    }
  });

  test('has no values of a column that only `columns` names', async () => {
    const id = await claimed([changes([{ table: 'customers', change: 'update', columns: ['email'] }])]);
    await db.query(`update customers set email = 'new@example.com' where id = 1`);
    const { verification } = await ada.complete(id, { result: 'done' });
    expect(verification.checks[0].changes.rows).toMatchObject([{ columns: ['email'] }]);
    expect(JSON.stringify([await bob.get(id), await bob.events(id)])).not.toContain('@example.com');
  });

  test('shows the changes so far, or says why there are none to show', async () => {
    const id = await create({ criteria: [handOver(1)] });
    expect((await operator.diff(id)).databases).toMatchObject([{ cause: expect.stringContaining('not been claimed') }]);
    await ada.claim(id);
    await db.query(handsOver(1));
    expect(await ada.diff(id)).toMatchObject({ attempt: null, databases: [{ changes: { tables: [{ updated: 1 }] } }] });
    await ada.complete(id, { result: 'done' });
    await db.query('delete from countersign_journal_private.journal_entries');
    expect((await ada.diff(id)).databases).toMatchObject([{ changes: { tables: [{ updated: 1 }] } }]);
    expect((await operator.diff(id, { values: true })).databases).toMatchObject([
      { changes: null, cause: expect.stringContaining('pruned') },
    ]);
  });

  test('is text in task diff and in the dashboard', async () => {
    const id = await damaged();
    const { stdout } = await countersign(['task', 'diff', id, '--values'], { env: await access('olga', 'operator') });
    expect(stdout).toMatch(/NO +customers +id=2 +updated +owner: .*email: "2@example.com" → "private"/);
    expect(stdout).not.toContain('\u001b');

    const body = new URLSearchParams({ token: await tokenFor('bob', 'agent') });
    const signedIn = await fetch(`${url}/sign-in`, { method: 'POST', body, redirect: 'manual' });
    const headers = { cookie: signedIn.headers.get('set-cookie').split(';')[0] };
    const page = await (await fetch(`${url}/tasks/${id}`, { headers })).text();
    expect(page).toMatch(/Changed rows.*id=2.*not expected.*&lt;img src=x&gt;/s);
    expect(page).not.toMatch(/<img src=x|2@example.com/);
  });

  test("is among the judge's evidence", async () => {
    models.answer = rules('pass');
    const id = await claimed([handOver(1), { type: 'llm_eval', prompt: 'The result says what was changed.' }]);
    await db.query(handsOver(1));
    expect(await verdictOf(ada, id)).toBe('PASS');
    expect(models.requests.at(-1).prompt).toContain('customers (id=1) updated [owner: "nadia" → "lena"]');
  });
});

test('a short --keep takes what no open task needs, and the rest once that task has ended', async () => {
  const track = async (...args) => (await countersign(['track', 'emails', '--url', env.DATABASE_URL, ...args])).stdout;
  const left = async () => (await db.query('select from countersign_journal.changes')).rowCount;
  for (const { id, state } of (await operator.list({ limit: 200 })).items) {
    if (!isFinal(state)) await operator.cancel(id, { reason: 'Of an earlier test' });
  }
  await db.query('update countersign.escalations set closed_at = now() where closed_at is null');
  const id = await claimed([handOver(1)]);
  await db.query(handsOver(1));
  // A worker's hold also covers the last hour. With its trigger on, this update would count as a pruning.
  await db.query(`begin; alter table countersign_journal_private.journal_entries disable trigger note_update;
    update countersign_journal_private.journal_entries set at = at - interval '1 day';
    alter table countersign_journal_private.journal_entries enable always trigger note_update; commit`);

  await renewHolds(services);
  expect(await track('--keep', '1s')).toMatch(
    /every tracked table are now kept for 00:00:01 instead of 30 days.*\nOld entries removed: \d+\.$/,
  );
  expect(await verdictOf(ada, id)).toBe('PASS');

  expect(await left()).toBeGreaterThan(0);
  await expect
    .poll(() =>
      renewHolds(services)
        .then(() => track())
        .then(left),
    )
    .toBe(0);
});
