import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { countersign } from '../../support/cli.ts';
import { ALPHA_BETA, refusal, says, scratchFolder, startProduct, unique } from '../../support/product.ts';

const { operator, ada, services, as, access, create, events, workspace } = await startProduct();
const task = (fields = {}) => ({ id: unique('task'), title: 'A task', criteria: ALPHA_BETA, ...fields });
const routine = (fields = {}) => task({ id: unique('routine'), cron: '@yearly', ...fields });
const actions = async (request) => (await operator.apply(request)).items.map(({ action }) => action);
const bare = ({ id, criteria }) => ({ id, title: 'Renamed', criteria });

const EXTRAS = {
  ...{ description: 'Long.', agent: 'ada', labels: ['a'], priority: 2, due: '1d', max_attempts: 5, lease: '5m' },
  ...{ runner: 'box', workspace: 'sub', params: { a: 1 }, redo: 'manual', allow_no_work: true },
  ...{ commit: true, setup: 'true', hidden_files: 'hidden' },
};

test('it creates, then changes nothing, then resets every field that was deleted', async () => {
  const needed = task();
  const [full, nightly] = [task({ ...EXTRAS, depends_on: [needed.id] }), routine({ ...EXTRAS, paused: true })];
  const files = { tasks: [full, needed], routines: [{ ...nightly, time_zone: 'Asia/Tokyo' }] };
  expect(await actions(files)).toEqual(['create', 'create', 'create']);
  expect(await actions(files)).toEqual(['unchanged', 'unchanged', 'unchanged']);
  expect(await events(full.id, 'amended')).toEqual([]);

  const stripped = { tasks: [bare(full)], routines: [{ ...bare(nightly), every: '300d' }] };
  const { items } = await operator.apply({ ...stripped, dry_run: true });
  expect(items[0].differences).toContainEqual({ field: 'description', from: 'Long.', to: null });
  expect(await operator.get(full.id)).toMatchObject(EXTRAS);

  expect(await actions({ ...stripped, reason: 'Commit 1a2b.' })).toEqual(['update', 'update']);
  const exported = await operator.export();
  expect(exported.tasks).toContainEqual(stripped.tasks[0]);
  expect(exported.routines).toContainEqual(stripped.routines[0]);
  expect(await events(full.id, 'amended')).toMatchObject([
    { data: { reason: 'Commit 1a2b.', before: { title: 'A task' }, after: { title: 'Renamed' } } },
  ]);
  const { state, spec } = await services.temporal.schedule.getHandle(`routine:${nightly.id}`).describe();
  expect([state.paused, spec.intervals.length]).toEqual([false, 1]);
  expect(await ada.complete(full.id, { result: 'alpha beta' })).toMatchObject({ state: 'verified', due_at: null });
});

test('it names every problem, and then writes nothing', async () => {
  const [good, stored] = [task(), await create()];
  const throughStored = await create({ depends_on: [stored] });
  const badQuery = [{ type: 'sql_count', query: 'selec 1', min: 1 }];
  const tasks = [good, task({ id: 'lost', depends_on: ['nowhere'] }), task({ id: 'typo', criteria: badQuery })];
  await refusal(operator.apply({ tasks }), 'invalid', 'Nothing was applied. lost: .*nowhere.* typo: criteria');
  const circle = [good, task({ id: stored, depends_on: [throughStored] })];
  await refusal(operator.apply({ tasks: circle }), 'invalid', 'goes in a circle');
  await refusal(operator.apply({ tasks: [good, good] }), 'invalid', 'two entries');
  await refusal(operator.apply({ tasks: [good], routines: [routine({ id: stored })] }), 'already_exists', 'a task');
  const author = await as('arne', 'author');
  await refusal(author.apply({ tasks: [good] }), 'forbidden');
  expect(await author.apply({ tasks: [good], dry_run: true })).toMatchObject({ items: [{ action: 'create' }] });
  await refusal(operator.get(good.id), 'not_found');
});

test('it warns of a cheat as a creation does, for new and changed tasks and routines', async () => {
  const criteria = [{ type: 'file_exists', path: 'report.md' }];
  const { warnings } = await operator.create(task({ criteria }));
  const cheat = warnings.find((warning) => warning.startsWith('the cheat placeholder_file passes'));
  expect(cheat).toBeDefined();
  const tasks = [task({ criteria }), task({ id: await create(), criteria })];
  const { items } = await operator.apply({ tasks, routines: [routine({ criteria })], dry_run: true });
  expect(items.map((item) => item.warnings.includes(cheat))).toEqual([true, true, true]);
});

test('it leaves a final task alone, and changes the correction task that carries on its work', async () => {
  const [verified, rejected] = [task(), task()];
  await operator.apply({ tasks: [verified, rejected] });
  await ada.complete(verified.id, { result: 'alpha beta' });
  await ada.complete(rejected.id, { result: 'nothing' });
  const read = () => Promise.all([verified, rejected].flatMap(({ id }) => [operator.get(id), events(id)]));
  const before = await read();
  const tasks = [verified, rejected].map((entry) => ({ ...entry, criteria: [says('gamma')] }));
  expect((await operator.apply({ tasks })).items).toMatchObject([
    { id: verified.id, action: 'final', differences: [{ field: 'criteria' }] },
    { id: `${rejected.id}.fix-1`, action: 'update' },
  ]);
  expect(await read()).toEqual(before);
  expect((await operator.export()).tasks).toContainEqual(tasks[1]);
  expect(await ada.complete(`${rejected.id}.fix-1`, { result: 'gamma' })).toMatchObject({ state: 'verified' });
});

test('it shows no difference for a redacted task, and so does not store its texts again', async () => {
  const entry = task({ title: unique('private') });
  await operator.apply({ tasks: [entry] });
  await ada.complete(entry.id, { result: 'alpha beta' });
  await operator.redact(entry.id, { reason: 'Personal data.' });
  expect((await operator.apply({ tasks: [entry] })).items).toMatchObject([{ action: 'final', differences: [] }]);
  const copies = 'select key from countersign.requests where strpos(outcome::text, $1) > 0';
  expect((await services.db.query(copies, [entry.title])).rows).toEqual([]);
});

test("it keeps a claim, the claim's folder, granted attempts and the baseline", async () => {
  const guard = { type: 'sql_unchanged', query: 'select count(*) from pg_roles where rolname = {{params.who}}' };
  const entry = task({ max_attempts: 1, params: { who: 'a' }, criteria: [...ALPHA_BETA, guard] });
  await operator.apply({ tasks: [entry] });
  await ada.claim(entry.id, { workspace });
  const changed = (fields) => operator.apply({ tasks: [{ ...entry, ...fields }] });
  await refusal(changed({ params: { who: 'b' } }), 'wrong_state', 'baseline');
  await refusal(changed({ commit: true }), 'wrong_state', 'has begun');
  await refusal(changed({ criteria: [{ ...guard, query: 'select 2' }] }), 'invalid', 'task amend .* --rebaseline');
  await changed({ title: 'Renamed', agent: 'bob' });
  expect(await operator.get(entry.id)).toMatchObject({ holder: 'ada', workspace, criteria_revision: 1 });

  await ada.complete(entry.id, { result: 'alpha' });
  await operator.retry(entry.id, { reason: 'Once more.' });
  await changed({});
  expect(await operator.get(entry.id)).toMatchObject({ title: 'A task', assignee: null, attempts_left: 1 });
});

test('prune removes only what an earlier apply made, and nothing that is still needed', async () => {
  const [kept, dropped, byHand, adopted, remade] = [routine(), routine(), routine(), routine(), routine()];
  await operator.createRoutine(byHand);
  await operator.createRoutine(adopted);
  await operator.apply({ routines: [kept, dropped, remade, { ...adopted, title: 'Adopted' }], prune: true });
  await operator.deleteRoutine(remade.id);
  await operator.createRoutine(remade);
  const run = await operator.triggerRoutine(dropped.id);

  const needy = { ...kept, depends_on: [dropped.id] };
  await refusal(operator.apply({ routines: [needy], prune: true }), 'invalid', 'would be pruned');
  expect(await actions({ routines: [kept] })).toEqual(['unchanged']);
  expect(await actions({ routines: [kept], prune: true, dry_run: true })).toEqual(['unchanged', 'delete']);
  expect(await actions({ routines: [kept], prune: true })).toEqual(['unchanged', 'delete']);
  const left = (await operator.routines()).items.map(({ id }) => id);
  expect(left).toEqual([kept, byHand, adopted, remade].map(({ id }) => id).sort());
  await expect(services.temporal.schedule.getHandle(`routine:${dropped.id}`).describe()).rejects.toThrow();
  expect(await operator.get(run.id)).toMatchObject({ state: 'pending' });
});

test("an operator's pause lasts until a file says paused: false", async () => {
  const entry = routine();
  await operator.apply({ routines: [entry] });
  await operator.pauseRoutine(entry.id);
  const { items } = await operator.apply({ routines: [{ ...entry, title: 'Renamed' }] });
  expect(items[0].warnings).toContainEqual(expect.stringContaining('stays paused'));
  expect(await operator.routine(entry.id)).toMatchObject({ title: 'Renamed', paused: true });
  await operator.apply({ routines: [{ ...entry, paused: false }] });
  expect(await operator.routine(entry.id)).toMatchObject({ paused: false });
});

test('the command applies its own export without a change, in a project with defaults', async () => {
  const cwd = await scratchFolder();
  const env = await access('olga', 'operator');
  const run = (args, input) => countersign(args, { cwd, env, input });
  await writeFile(join(cwd, 'countersign.yaml'), 'defaults: { lease: 5m, criteria: [{ type: no_error }] }');
  const entries = [task({ labels: ['git'], description: 'Two\nlines\n\n' }), routine({ id: '007', labels: ['git'] })];
  await writeFile(join(cwd, 'fleet.yaml'), JSON.stringify(entries));
  expect((await run(['apply', 'fleet.yaml', '--dry-run'])).stdout).toContain('  + lease: "5m"');
  expect((await run(['apply', 'fleet.yaml'])).stdout).toContain('2 created.');

  const { stdout } = await run(['export', '--label', 'git']);
  expect(parse(stdout).map(({ id }) => id)).toEqual(['007', entries[0].id]);
  expect((await run(['apply', '-'], stdout)).stdout).toBe('2 unchanged.');
  expect(await run(['apply', '-', '--prune'], '')).toMatchObject({ exitCode: 2 });
});
