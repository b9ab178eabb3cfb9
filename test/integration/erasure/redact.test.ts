import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { finishRedactions } from '../../../operations/erasure/redact.ts';
import { track } from '../../../operations/journal/track.ts';
import { countersign } from '../../support/cli.ts';
import { copiesInLedger, copiesInTemporal } from '../../support/copies.ts';
import { signIn } from '../../support/dashboard.ts';
import { ALPHA_BETA, refusal, says, startProduct, unique } from '../../support/product.ts';
import { createRepository } from '../../support/repository.ts';
import { CUSTOMERS, changes } from '../../support/tracked-source.ts';

const product = await startProduct({ configure: () => ({ COUNTERSIGN_ALLOW_COMMANDS: '1' }) });
const { operator, ada, bob, db, env, workspace, create, events, reaches } = product;
await db.query(CUSTOMERS);
await track(env.DATABASE_URL, { tables: ['customers'] });

const newPassword = () => `pw${randomBytes(8).toString('hex')}`;
const keyed = () => ({ idempotencyKey: unique('key') });
const redact = (id) => operator.redact(id, { reason: 'A password was pasted' }, keyed());
const kindsOf = (runs) => [...new Set(runs.map(({ type }) => type))].sort();
const verdicts = async (root) =>
  (
    await db.query(
      `select task_id, attempt, verdict, decided_by, created_at, jsonb_path_query_array(checks, '$[*].status') as checks
       from countersign.agent_task_verifications where starts_with(task_id, $1) order by id`,
      [root],
    )
  ).rows;

async function expectNoCopy(password, ids, known) {
  expect(await copiesInLedger(product, password)).toEqual([]);
  for (const id of ids) await expect.poll(() => events(id, 'history_deleted'), { timeout: 80_000 }).not.toEqual([]);
  expect(await copiesInTemporal(product, password, known)).toEqual([]);
}

test('a password in every text of a task is gone from the ledger and from Temporal, and the verdicts stay', async () => {
  const password = newPassword();
  const text = (words) => `${words} ${password}`;
  const repository = createRepository(workspace, { [`${password}.txt`]: 'guarded', 'notes.txt': 'a' });
  repository.git('switch', '--quiet', '--create', password);
  const criteria = [
    { ...says('alpha'), name: text('named') },
    { type: 'command', run: `echo ${password}; grep -q fixed notes.txt`, holds_for: '1d' },
    { type: 'files_unchanged', paths: [`${password}.txt`] },
    changes([{ table: 'customers', change: 'update', where: `owner = '${password}'`, columns: ['owner'] }]),
  ];
  const id = unique('task');
  const fix = `${id}.fix-1`;
  const spec = { title: text('Title'), description: text('Use'), params: { [password]: password }, criteria };
  await operator.create({ id, ...spec, workspace: repository.name }, keyed());
  await operator.probe({ task_id: id });
  await ada.claim(id, {}, keyed());
  await ada.block(id, { reason: text('Cannot log in with') }, keyed());
  await operator.acknowledgeEscalations({ task_id: id }, keyed());
  await operator.resolveEscalations({ task_id: id }, text('Try'), keyed());
  await operator.retry(id, { reason: text('Again with') }, keyed());
  await operator.amend(id, { reason: text('Amended'), criteria: [...criteria, says(password)] }, keyed());
  await operator.reassign(id, { reason: text('Yours'), agent: 'ada' }, keyed());
  await ada.claim(id, {}, keyed());
  await db.query(`update customers set owner = '${password}' where id = 1`);
  repository.write({ [`new-${password}.txt`]: 'new' });
  const { checks } = await ada.check(id, { result: text('dry') }, keyed());
  const failed = checks.map(({ name, expected, observed }) => ({ name, expected, observed }));
  await ada.turnBack(id, { result: text('early'), failed }, keyed());
  await product.workflow(id).signal('complete', { [password]: 1 });
  await db.query(`select countersign.complete_task($1, $2, 'ada')`, [id, text('in SQL')]);
  await reaches(id, { state: 'correcting' });
  await operator.reject(id, { reason: text('No') }, keyed());
  await ada.claim(fix, {}, keyed());
  repository.write({ 'notes.txt': 'fixed' });
  await product.workflow(fix).signal('complete', { agent: 'ada', result: text('alpha') });
  await reaches(fix, { state: 'verified' });
  repository.write({ 'notes.txt': 'broken again' });
  await operator.sweep();
  await reaches(fix, { rechecks: { status: 'regressed' } });
  const found = async () => (await bob.search(text('alpha'))).items.map(({ task_id }) => task_id);
  await expect.poll(found).toContain(fix);

  const tables = new Set((await copiesInLedger(product, password)).map((place) => place.split('.')[0]));
  expect([...tables]).toEqual(
    expect.arrayContaining('escalations events rechecks requests snapshots submissions tasks verifications'.split(' ')),
  );
  const runs = await copiesInTemporal(product, password);
  expect(kindsOf(runs)).toEqual(['baseline', 'dryRun', 'probe', 'rechecks', 'task']);
  const before = await verdicts(id);

  const answer = await redact(id);
  expect(answer).toMatchObject({ state: 'rejected', title: '[redacted]', redacted: [id, fix], unfinished: [] });
  await expectNoCopy(password, [id, fix], runs);
  expect(await verdicts(id)).toEqual(before);
  expect(before.map(({ verdict }) => verdict)).toEqual(['PARTIAL', 'FAIL', 'PASS']);
  expect(await events(fix, 'redacted')).toMatchObject([{ actor: 'olga', data: { reason: 'A password was pasted' } }]);

  // A sweep embeds what lacks a vector, and rechecks what has to hold.
  await db.query('update countersign.embedding_models set accounted_for = false');
  expect((await operator.audit()).memory.missing).toBe(0);
  expect(await operator.sweep()).toMatchObject({ verified: true, rechecks: { regressed: 0 } });
  expect(await found()).toEqual([]);
  expect(await operator.get(fix)).toMatchObject({ state: 'verified', escalations: [], last_result: '[redacted]' });
  expect(await operator.diff(fix)).toMatchObject({ files: null, databases: [] });
  expect(await (await signIn(product)).read(`/tasks/${fix}`)).toContain('Redacted by olga');
}, 240_000);

test('a verdict on a commit still opens the gate, and its dry run and set-up are gone', async () => {
  const password = newPassword();
  const repository = createRepository(workspace, { 'a.txt': 'a' });
  const criteria = [{ type: 'command', run: `echo ${password}; test -f b.txt` }];
  const id = await create({ criteria, commit: true, setup: `echo ${password}`, workspace: repository.name });
  await ada.claim(id);
  const commit = repository.commit({ 'b.txt': 'b' });
  await ada.check(id);
  await ada.complete(id, { result: 'done', wait: 60 });
  expect(await copiesInLedger(product, password)).toEqual(expect.arrayContaining(['dry_runs.checks', 'tasks.setup']));
  await redact(id);
  expect(await copiesInLedger(product, password)).toEqual([]);
  expect(await operator.gate({ commit })).toMatchObject({ passes: true, verified: [{ base: repository.base }] });
});

test('unfinished work loses what was said about it, and goes on in a new workflow', async () => {
  const password = newPassword();
  const id = await create();
  const fix = `${id}.fix-1`;
  const first = [id, { result: `alpha ${password}` }, keyed()];
  await ada.complete(...first);
  await operator.reject(id, { reason: `It shows ${password}` });
  const { claim_id } = await ada.claim(fix, {}, keyed());
  await expect.poll(async () => (await copiesInTemporal(product, password)).length).toBe(2);
  const runs = await copiesInTemporal(product, password);

  const command = await countersign(['task', 'redact', id, '--reason', 'A password'], {
    env: await product.access('olga', 'operator'),
  });
  expect(command).toMatchObject({ exitCode: 0, stdout: expect.stringContaining(`${fix} is unfinished`) });
  await expectNoCopy(password, [id, fix], runs);
  expect((await product.workflow(fix).describe()).status.name).toBe('RUNNING');
  expect(await operator.get(fix)).toMatchObject({ title: 'A task', holder: 'ada', redacted_at: null });

  await refusal(ada.complete(...first), 'wrong_state', 'has been redacted');
  await refusal(operator.retry(fix, { reason: 'x', recheck: true }), 'wrong_state', 'redacted');
  expect(await ada.complete(fix, { result: 'alpha beta', claim_id })).toMatchObject({ state: 'verified' });
  expect(await redact(fix)).toMatchObject({ title: '[redacted]', unfinished: [] });
  expect(await events(id, 'redacted')).toHaveLength(2);
}, 180_000);

test('redact says what stays, and the rest goes when the work has ended', async () => {
  const name = newPassword();
  const id = await create({ title: `Delete the account of ${name}`, description: name, labels: ['gdpr'] });
  const { stdout } = await countersign(['task', 'redact', id, '--reason', 'Asked to be forgotten'], {
    env: await product.access('olga', 'operator'),
  });
  expect(stdout).toContain('They are removed when the work ends');
  expect(stdout).toContain(`What stays for good: the id ${id}, the labels gdpr,`);

  // The correction task copies the terms, and the work is not over until that has ended.
  await ada.complete(id, { result: `nothing for ${name}` });
  await product.age(id, `${id}.fix-1`);
  await finishRedactions(product.services);
  expect(await operator.get(`${id}.fix-1`)).toMatchObject({ description: expect.stringContaining(name) });

  expect(await ada.complete(`${id}.fix-1`, { result: `alpha beta ${name}` })).toMatchObject({ state: 'verified' });
  await reaches(id, { title: '[redacted]', description: null });
  await expectNoCopy(name, [`${id}.fix-1`]);
  expect(await events(id, 'redacted')).toMatchObject([{ actor: 'olga' }, { actor: 'olga' }]);
  expect((await db.query('select from countersign.pending_redactions where root_id = $1', [id])).rowCount).toBe(0);
}, 180_000);

test("the feedback that a routine's later runs took over goes too, and their own texts stay", async () => {
  const password = newPassword();
  const criteria = [says('alpha'), { type: 'no_error' }];
  const routine = { id: unique('routine'), title: 'Tidy up', criteria, cron: '@yearly', paused: true };
  const { id } = await operator.createRoutine(routine);
  await operator.triggerRoutine(id);
  await ada.complete(id, { result: `Error: cannot log in with ${password}` });
  for (const _ of [2, 3]) await operator.triggerRoutine(id, keyed());
  expect(JSON.stringify((await ada.claim(id, {}, keyed())).feedback)).toContain(password);

  await refusal(redact(id), 'invalid', 'is a routine');
  await redact(`${id}.run-1`);
  await expectNoCopy(password, [`${id}.run-1`, `${id}.run-1.fix-1`, `${id}.run-2`, `${id}.run-3`]);
  expect(await ada.complete(id, { result: 'alpha' })).toMatchObject({ title: 'Tidy up', state: 'verified' });
}, 180_000);

test("an imported row's other columns go, and so does an answer that an earlier version stored", async () => {
  const password = newPassword();
  const row = { id: unique('row'), title: password, status: 'failed', last_result: password, metadata: { password } };
  await operator.importRows({ import_id: 'old', rows: [row] }, keyed());
  await db.query(`insert into countersign.requests values ('ada', 'api:old', 'x', $1, null, false)`, [
    { answer: { verdict: 'FAIL', checks: [{ observed: password }] } },
  ]);
  await redact(row.id);
  expect(await copiesInLedger(product, password)).toEqual([]);
});

test('the differences that apply answered with go too', async () => {
  const password = newPassword();
  const entry = { id: unique('task'), title: 'A task', criteria: ALPHA_BETA };
  await operator.apply({ tasks: [{ ...entry, description: password }] }, keyed());
  await operator.apply({ tasks: [entry] }, keyed());
  await operator.cancel(entry.id, { reason: 'Not needed' });
  expect(await copiesInLedger(product, password)).toContain('requests.outcome');
  await redact(entry.id);
  expect(await copiesInLedger(product, password)).toEqual([]);
});

test('another task keeps its texts, and the snapshot that it shares', async () => {
  const criteria = [{ type: 'sql_unchanged', query: 'select id from customers' }];
  const [id, other] = [await create({ id: 'twin', criteria }), await create({ id: 'twin-2', criteria })];
  await Promise.all([ada.claim(id), bob.claim(other)]);
  await ada.fail(id, { reason: 'No' });
  await redact(id);
  expect(await bob.complete(other, { result: 'mine' })).toMatchObject({ title: 'A task', state: 'verified' });
});

test('it is refused to an agent, without a reason, and while a result waits for its verdict', async () => {
  const id = await create({ criteria: [...ALPHA_BETA, { type: 'human_review' }] });
  await ada.complete(id, { result: 'alpha beta' });
  await refusal(ada.redact(id, { reason: 'x' }), 'forbidden');
  await refusal(operator.redact(id, { reason: ' ' }), 'invalid', 'reason');
  await refusal(redact('no-such-task'), 'not_found');
  await refusal(redact(id), 'wrong_state', 'no verdict yet');
  expect((await operator.get(id)).last_result).toBe('alpha beta');
});

test('nothing checks or continues a task whose criteria are gone', async () => {
  const [verified, failed] = [await create(), await create()];
  await ada.complete(verified, { result: 'alpha beta' });
  await ada.claim(failed);
  await ada.fail(failed, { reason: 'No' });
  await Promise.all([redact(verified), redact(failed)]);
  for (const attempt of [
    () => operator.reopen(verified, { reason: 'x' }),
    () => operator.retry(failed, { reason: 'x' }),
    () => ada.check(verified, { result: 'x' }),
    () => operator.probe({ task_id: verified }),
  ]) {
    await refusal(attempt(), 'wrong_state', 'has been redacted');
  }
});

test('even while redacting, Postgres allows no other change to the past', async () => {
  const [redacted, untouched] = [await create(), await create()];
  for (const id of [redacted, untouched]) await ada.complete(id, { result: 'nothing' });
  await redact(redacted);
  for (const statement of [
    `update countersign.verifications set verdict = 'PARTIAL' where task_id = '${redacted}'`,
    `update countersign.submissions set result = 'alpha beta' where task_id = '${redacted}'`,
    `update countersign.events set actor = 'bob' where task_id = '${redacted}' and type = 'redacted'`,
    `delete from countersign.events where task_id = '${redacted}'`,
    `update countersign.submissions set result = '[redacted]', redacted = true where task_id = '${untouched}'`,
    `update countersign.tasks set state = 'verified' where id = '${redacted}'`,
    `update countersign.tasks set state = 'verified', redacted_at = now() where id = '${untouched}.fix-1'`,
  ]) {
    await expect(db.query(`set local countersign.redacting = 'on'; ${statement}`)).rejects.toThrow(
      /append-only|keep its outcome/,
    );
  }
});

test('each table that can hold text has been considered', async () => {
  const redacted =
    'acceptance_tests dry_runs embeddings escalations events evidence rechecks requests snapshots sql_requests submissions tasks unmasked_results verifications';
  const withoutTexts =
    'alert_channels alert_subscriptions audits awaited_runs counters definitions delegations embedding_models installation marked_tasks migrations pending_redactions surveillance sweeps task_table tokens workers';
  // Of the jobs only a completion has text, and it makes redaction wait. A routine's own fields are not a task's, and labels are kept.
  const others = 'jobs routines task_labels';
  const { rows } = await db.query(
    `select distinct table_name as name from information_schema.columns join pg_tables on (schemaname, tablename) = (table_schema, table_name)
     where table_schema = 'countersign' and data_type in ('text', 'jsonb', 'json', 'ARRAY', 'character varying')`,
  );
  const known = [redacted, withoutTexts, others].join(' ').split(' ');
  const unknown = rows.map(({ name }) => name).filter((name) => !known.includes(name));
  expect(unknown, "if it can hold a task's texts, clear them in store/redactions.ts; then list it here").toEqual([]);
});
