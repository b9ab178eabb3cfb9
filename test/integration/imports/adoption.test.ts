import { expect, test } from 'vitest';
import { countersign } from '../../support/cli.ts';
import { ALPHA_BETA, refusal, startProduct, unique } from '../../support/product.ts';

const { operator, ada, db, env, url, tokenFor, reaches, workflow } = await startProduct();
const cli = { env: { COUNTERSIGN_URL: url, COUNTERSIGN_TOKEN: await tokenFor('olga', 'operator') } };
const run = async (...args) => {
  const { exitCode, stdout } = await countersign([...args, '--json'], {
    ...cli,
    input: '- { type: result_contains, pattern: alpha }',
  });
  return { exitCode, ...JSON.parse(stdout) };
};

const prefix = unique('row');
const id = (name) => `${prefix}-${name}`;
const FIVE_DAYS_AGO = new Date(Date.now() - 5 * 86_400_000).toISOString();
const ROWS = {
  true: ['done', 'pending_review', { last_result: 'alpha beta' }],
  false: ['done', 'pending_review', { last_result: 'nothing' }],
  judged: ['done', 'pending_review', { acceptance_criteria: [{ type: 'llm_eval', prompt: 'Good?' }] }],
  verified: ['done', 'verified'],
  rejected: ['done', 'rejected'],
  claimed: ['claimed', 'none'],
  bare: ['pending', 'none', { acceptance_criteria: null, agent_name: null }],
  nightly: ['pending', 'correcting', { cron: '0 3 * * *' }],
  unseen1: ['done', 'none', { acceptance_criteria: null, last_result: 'alpha' }],
  unseen2: ['done', 'none', { acceptance_criteria: null, agent_name: 'bob' }],
  unseen3: ['done', 'none', { agent_name: 'Cleo Bot' }],
  broken: ['pending', 'none', { acceptance_criteria: [{ type: 'sql_count', query: 'selec', min: 1 }] }],
  odd: ['pending', 'verified'],
  mine: ['done', 'verified', { agent_name: 'olga' }],
};
await db.query(`create table agent_tasks (id text, title text, agent_name text, status text, verification_status text,
  acceptance_criteria jsonb, last_result text, updated_at timestamp, cron text, priority int)`);
await db.query('insert into agent_tasks select * from jsonb_populate_recordset(null::agent_tasks, $1)', [
  JSON.stringify(
    Object.entries(ROWS).map(([name, [status, verification_status, more]]) => ({
      ...{ id: id(name), title: name, status, verification_status, agent_name: 'ada', priority: 2 },
      ...{ acceptance_criteria: ALPHA_BETA, updated_at: FIVE_DAYS_AGO, ...more },
    })),
  ),
]);
const named = ({ findings }, kind) =>
  findings
    .find((finding) => finding.kind === kind)
    ?.task_ids.map((one) => one.replace(`${prefix}-`, ''))
    .sort();

// These build on each other, as the steps of an adoption do.
test('audit --from reads the table with a read-only role and no server', async () => {
  const { exitCode, stdout } = await countersign(
    ['audit', '--from', env.COUNTERSIGN_SOURCE_DEFAULT, '--json', '--fail-under', '9'],
    { env: { TZ: 'Asia/Tokyo' } },
  );
  const audit = JSON.parse(stdout);
  expect([exitCode, audit.total, audit.routines]).toEqual([1, 14, [{ id: id('nightly'), health: 'stuck' }]]);
  expect(['never_reviewed', 'awaiting_verdict', 'stuck_loops', 'no_agent'].map((kind) => named(audit, kind))).toEqual([
    ['unseen1', 'unseen2', 'unseen3'],
    ['false', 'judged', 'true'],
    ['nightly'],
    ['bare'],
  ]);
  // 6 of 9 done are unverified; 1 of 1 loop is stuck; 1 of 14 has no agent; 3 have no criteria and 9 weak ones.
  expect([audit.dimensions, audit.score]).toEqual([
    {
      verification: 3.3,
      correction: 0,
      ownership: 9.2,
      criteria: 4.6,
      first_try: null,
      routines: 0,
      surveillance: null,
    },
    3.4,
  ]);
  expect(await run('audit', '--from', env.DATABASE_URL, '--table', 'x; drop table agent_tasks')).toMatchObject({
    exitCode: 2,
  });
});

test('a dry run changes nothing, and says what would be refused and what needs a judge', async () => {
  const report = await run('import', env.DATABASE_URL, '--dry-run');
  expect(report.imported.filter((row) => row.needs_judge)).toMatchObject([{ id: id('judged') }]);
  expect([report.exitCode, report.imported.length, report.refused.map(({ cause }) => cause)]).toEqual([
    1,
    11,
    ['syntax error', 'contradicts', 'another operator'].map((part) => expect.stringContaining(part)),
  ]);
  expect([(await operator.list()).items, (await operator.routines()).items]).toEqual([[], []]);
});

test('an import is safe to repeat, and each row becomes what it was', async () => {
  expect((await run('import', env.DATABASE_URL)).imported).toHaveLength(11);
  expect(await run('import', env.DATABASE_URL)).toMatchObject({ imported: [], already_present: { length: 11 } });

  await reaches(id('true'), { state: 'verified', verification: { decided_by: null, imported: false } });
  await reaches(id('false'), { state: 'rejected', correction_task_id: `${id('false')}.fix-1` });
  await reaches(id('judged'), { state: 'pending_review', escalations: [{ reason: 'needs_review' }] });
  await reaches(id('verified'), {
    state: 'verified',
    imported: true,
    updated_at: FIVE_DAYS_AGO,
    metadata: { priority: 2 },
    verification: { decided_by: 'olga', imported: true },
  });
  await reaches(id('rejected'), {
    state: 'rejected',
    correction_task_id: null,
    escalations: [],
    verification: { verdict: 'FAIL', imported: true },
  });
  expect(Date.parse((await operator.get(id('claimed'))).lease_expires_at)).toBeGreaterThan(Date.now());
  expect(await ada.complete(id('claimed'), { result: 'alpha beta' })).toMatchObject({ state: 'verified' });
  expect(await operator.routine(id('nightly'))).toMatchObject({
    paused: true,
    cron: '0 3 * * *',
    current_state: 'correcting',
  });
});

test('rows keep their ages, so the first sweep and the audit find what is stuck', async () => {
  expect((await operator.sweep()).escalated.ids.sort()).toEqual([id('bare'), `${id('nightly')}.run-1`]);
  const audit = await run('audit');
  expect([named(audit, 'stuck_loops'), named(audit, 'no_criteria')]).toEqual([
    ['nightly.run-1'],
    ['bare', 'unseen1', 'unseen2'],
  ]);
  // Imported decisions are nobody's verdicts or first tries.
  expect([audit.verdicts, audit.agents]).toEqual([
    { PASS: 2, PARTIAL: 0, FAIL: 1 },
    [{ agent: 'ada', first_tries: 3, passed: 2, rate: 2 / 3 }],
  ]);
  expect((await countersign(['audit'], cli)).stdout).toMatch(
    new RegExp(`Stuck in a correcting loop: 1\n  ${id('nightly')}.run-1\n  → countersign task reassign`),
  );
});

test('a task imported without criteria is never verified by its own "done"', async () => {
  expect(await ada.complete(id('bare'), { result: 'all done' })).toMatchObject({
    state: 'pending_review',
    verification: { verdict: null },
  });
});

test('unreviewed rows rest with no workflow, under one escalation, until a filter deals with them', async () => {
  const open = async () => (await operator.escalations({ reason: 'imported_unverified' })).items;
  expect(await open()).toMatchObject([{ task_id: null, detail: expect.stringContaining('--state done') }]);
  await operator.resolveEscalations({ reason: 'imported_unverified' }, 'later');
  await db.query(
    `update countersign.escalations set closed_at = now() - interval '1 day' where reason = 'imported_unverified'`,
  );
  await operator.sweep();
  expect(await open()).toHaveLength(1);
  await expect(workflow(id('unseen1')).describe()).rejects.toThrow('not found');
  await refusal(ada.complete(id('unseen1'), { result: 'alpha' }), 'wrong_state');

  expect(
    (await run('task', 'amend', '--state', 'done', '--agent', 'ada', '--criteria', '-', '--reason', 'x')).items,
  ).toHaveLength(1);
  await reaches(id('unseen1'), { state: 'verified', verification: { decided_by: null } });
  // The third has criteria, which an approval would override.
  expect(await run('task', 'approve', '--state', 'done', '--reason', 'x')).toMatchObject({
    exitCode: 1,
    items: [{ id: id('unseen2'), state: 'verified' }],
    refused: [{ id: id('unseen3') }],
  });
  expect(await open()).toHaveLength(1);
  expect((await run('task', 'cancel', '--state', 'done', '--reason', 'x')).items).toMatchObject([
    { state: 'cancelled' },
  ]);
  expect(await open()).toEqual([]);
  expect((await operator.audit()).agents.map(({ agent }) => agent)).toEqual(['ada']);
});

test("another table's row with an id that is taken is refused, not passed over", async () => {
  const rows = [{ id: id('true'), title: 'Something else', status: 'pending' }];
  expect((await operator.importRows({ import_id: 'other', rows })).items).toMatchObject([
    { outcome: 'refused', cause: expect.stringContaining('another title') },
  ]);
});

test('rows that are hard to read do not flatter an audit', async () => {
  const audit = (input) =>
    countersign(['audit', '--from', '-', '--json', '--fail-under', '0'], {
      input: `id,title,status,acceptance_criteria,updated_at\n${input}`,
    });
  expect(JSON.parse((await audit('1,A,done,looks good,01/02/2026')).stdout)).toMatchObject({
    total: 1,
    criteria: { with_criteria: 0 },
  });
  expect(await audit('1,A,done,,\n2,B,finished,,')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('could not be read'),
  });
});

test('the history of the score gains an entry when it changes, and only then', async () => {
  const [first, second] = [await operator.audit(), await operator.audit()];
  expect(second.history).toEqual(first.history);
  expect(first.history[0].score).toBe(first.score);
  expect(first.history[0].dimensions.verification).toBeGreaterThan(first.history.at(-1).dimensions.verification);
});
