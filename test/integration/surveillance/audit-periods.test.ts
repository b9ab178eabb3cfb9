import { describe, expect, test } from 'vitest';
import { PERIOD_FACTS } from '../../../store/audit.ts';
import { transaction } from '../../../store/database.ts';
import { countersign } from '../../support/cli.ts';
import { refusal, startProduct, unique } from '../../support/product.ts';

const { operator, ada, bob, db, url, access, tokenFor, create } = await startProduct();
const env = await access('olga', 'operator');
const LIE = { result: 'Done.', failed: [{ name: 'tests', expected: 'a pass', observed: '1 failed' }] };
const PASS = { result: 'alpha beta' };
const OUTSIDE = [{ type: 'sql_count', query: 'select count(*) from pg_class', min: 1, name: 'tables' }];
const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString();
const named = ({ findings }) => Object.fromEntries(findings.map(({ kind, task_ids }) => [kind, task_ids]));

/** The ledger is append-only, so these statements run with its triggers off. */
const withoutTriggers = (work) => transaction(db, work, 'set local session_replication_role = replica');

/** Moves all that has happened so far into the past. */
const letDaysPass = (days) =>
  withoutTriggers((tx) =>
    tx.query(`
      update countersign.tasks set revision = revision + 1,
        updated_at = updated_at - interval '${days} days', idle_since = idle_since - interval '${days} days';
      update countersign.verifications set at = at - interval '${days} days';
      update countersign.events set at = at - interval '${days} days'`),
  );

// Three weeks of work: 18 days ago, 9 days ago, and now.
const [ancient, slow, stuck] = [await create(), await create(), await create()];
await ada.complete(ancient, PASS);
await letDaysPass(9);

const earlier = await create();
await bob.claim(earlier);
await bob.turnBack(earlier, LIE);
await bob.complete(earlier, PASS);
await ada.complete(slow, { result: 'alpha' });
await ada.complete(stuck, { result: 'alpha' });
const unseen = unique('row');
await operator.importRows({
  import_id: 'first',
  rows: [{ id: unseen, title: 'Never reviewed', status: 'done', updated_at: daysAgo(1) }],
});
await letDaysPass(9);

await ada.complete(slow, PASS);
await ada.complete(await create({ criteria: OUTSIDE, allow_no_work: true }), PASS);
await operator.cancel(await create(), { reason: 'Not needed' });
await create();
await operator.sweep();

test('a task is in the period in which its work ended, and a claim in the one in which it was answered', async () => {
  const audit = await operator.audit({ since: '7d' });
  expect(audit).toMatchObject({
    total: 3,
    verdicts: { PASS: 2, PARTIAL: 0, FAIL: 0 },
    agents: [{ agent: 'ada', first_tries: 1, passed: 1 }],
    false_claims: [{ agent: 'ada', claims: 2, false_claims: 0 }],
    open: { tasks: 2, stuck: 1 },
    previous: {
      total: 2,
      period: { to: audit.period.from },
      verdicts: { PASS: 1, PARTIAL: 2, FAIL: 0 },
      agents: [
        { agent: 'ada', first_tries: 2, passed: 0 },
        { agent: 'bob', first_tries: 1, passed: 0 },
      ],
      false_claims: [
        { agent: 'ada', claims: 2, false_claims: 2, turned_back: 0 },
        { agent: 'bob', claims: 2, false_claims: 1, turned_back: 1 },
      ],
    },
  });
  expect([audit, audit.previous].map(named)).toEqual([
    { only_own_words: [slow] },
    { never_reviewed: [unseen], no_agent: [unseen], no_criteria: [unseen], only_own_words: [earlier] },
  ]);
  expect([audit, audit.previous].map(({ score, dimensions }) => [score, dimensions])).toEqual([
    [9.3, { verification: 10, ownership: 10, criteria: 7.5, first_try: 10 }],
    [3.1, { verification: 5, ownership: 5, criteria: 2.5, first_try: 0 }],
  ]);
});

test('a period that holds everything agrees with the whole audit, and stays out of its history', async () => {
  const whole = await operator.audit();
  const { total, open, verdicts, agents, false_claims, previous } = await operator.audit({ since: '2000-01-01' });
  expect(whole).toMatchObject({ total: total + open.tasks, verdicts, agents, false_claims });
  expect(previous).toMatchObject({ total: 0, score: null, findings: [] });
  expect((await operator.audit()).history).toEqual(whole.history);
  for (const key of ['period', 'previous', 'open', 'markdown']) expect(whole).not.toHaveProperty(key);
});

test('a regression is in the period in which its task was verified', async () => {
  await db.query(
    `insert into countersign.rechecks (task_id, holds_until, status) values ($1, now() + '1 day', 'regressed')`,
    [earlier],
  );
  const audit = await operator.audit({ since: '7d' });
  expect([named(audit).regressed, named(audit.previous).regressed]).toEqual([undefined, [earlier]]);
});

test('the API takes a time zone and a date order, and says what it cannot read', async () => {
  const { period } = await operator.audit({ since: '01/02/2020', date_order: 'dmy', time_zone: 'Asia/Tokyo' });
  expect(period.from).toBe('2020-01-31T15:00:00.000Z');
  await refusal(operator.audit({ since: '7' }), 'invalid', 'since: "7" cannot be read');
  const headers = { authorization: `Bearer ${await tokenFor('ada', 'agent')}` };
  const answer = await fetch(`${url}/v1/audit?since=&markdown=true`, { headers });
  expect((await answer.json()).markdown).toMatch(/^# Countersign audit\n\n\*\*Score [\d.]+ of 10, over 8 tasks\*\*/);
});

describe('the command line', () => {
  test('prints both periods, and --fail-under reads this one', async () => {
    const { stdout, stderr, exitCode } = await countersign(['audit', '--since', '7d', '--fail-under', '9.5'], { env });
    expect([exitCode, stderr]).toEqual([1, 'The score, 9.3, is under 9.5.']);
    expect(stdout).toContain('Score 9.3 of 10, over 3 tasks (before: 3.1 of 10, over 2 tasks)');
    expect(stdout).toMatch(/^bob +n\/a +0 of 1 \(0%\) +n\/a +1 of 2 \(50%\) +n\/a +1$/m);
  });

  test('prints Markdown', async () => {
    const { stdout } = await countersign(['audit', '--since', '1w', '--markdown'], { env });
    expect(stdout.split('\n')).toEqual(
      expect.arrayContaining([
        '| criteria | 7.5 | 2.5 |',
        '| `ada` | 1 of 1 (100%) | 0 of 2 (0%) | 0 of 2 (0%) | 2 of 2 (100%) | 0 | 0 |',
        '| Done, and never reviewed | 0 | 1 |',
        `\`${slow}\``,
      ]),
    );
  });

  test('refuses an empty --since', async () => {
    const { exitCode, stderr } = await countersign(['audit', '--since', ''], { env });
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining('--since is empty')]);
  });
});

// Last, since it fills the ledger.
test('a period reads no row of the tasks that ended outside it', async () => {
  const copies = 5000;
  await withoutTriggers(async (tx) => {
    for (const table of ['tasks', 'submissions', 'verifications', 'events']) {
      const { rows } = await tx.query(
        `select column_name::text as name from information_schema.columns
         where (table_schema, table_name, is_identity, is_generated) = ('countersign', $1, 'NO', 'NEVER')`,
        [table],
      );
      const values = rows.map(({ name }) => (/^(task_|root_)?id$/.test(name) ? `'copy-' || n` : name));
      await tx.query(
        `insert into countersign.${table} (${rows.map(({ name }) => name)})
         select ${values} from countersign.${table}, generate_series(1, ${copies}) n
         where ${table === 'tasks' ? 'id' : 'task_id'} = $1`,
        [earlier],
      );
    }
  });
  await db.query('analyze');
  const { rows } = await db.query(`explain (analyze, format json) ${PERIOD_FACTS}`, [
    daysAgo(1),
    daysAgo(7),
    daysAgo(0),
  ]);
  const nodesOf = (node) => [node, ...(node.Plans ?? []).flatMap(nodesOf)];
  const nodes = nodesOf(rows[0]['QUERY PLAN'][0].Plan);
  expect(nodes.map((node) => node['Index Name'])).toEqual(
    expect.arrayContaining(['finished_by_time', 'verdicts_by_time', 'turn_backs_by_time']),
  );
  const rowsRead = nodes.map(
    (node) => (node['Actual Rows'] + (node['Rows Removed by Filter'] ?? 0)) * node['Actual Loops'],
  );
  expect(Math.max(...rowsRead)).toBeLessThan(100);
});
