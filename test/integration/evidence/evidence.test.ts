import { randomBytes } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { EVIDENCE_LIMITS } from '../../../core/limits.ts';
import { cleanEvidence, maskFor } from '../../../operations/checks/evidence.ts';
import { applyRetention } from '../../../operations/erasure/retention.ts';
import { deleteOldDryRuns } from '../../../store/commits.ts';
import { insertEvidence } from '../../../store/evidence.ts';
import { countersign, PROJECT } from '../../support/cli.ts';
import { writeFiles } from '../../support/files.ts';
import { refusal, says, scratchFolder, startProduct, unique } from '../../support/product.ts';
import { BUGGY, CART_TESTS, createRepository, FIXED, inFolder, testOf } from '../../support/repository.ts';
import { CUSTOMERS, changes } from '../../support/tracked-source.ts';

const SECRET = 'hunter2-of-the-worker';
const runnerRoot = await scratchFolder();
const { operator, ada, bob, as, access, db, env, services, workspace, create, reaches, age, addWorker } =
  await startProduct({
    worker: false,
    configure: ({ COUNTERSIGN_WORKSPACE }) => ({
      COUNTERSIGN_ALLOW_COMMANDS: 'true',
      COUNTERSIGN_HIDDEN_ROOT: join(COUNTERSIGN_WORKSPACE, 'hidden'),
      COUNTERSIGN_COMMAND_ENV: 'SHOP_KEY',
      SHOP_KEY: SECRET,
      COUNTERSIGN_PLUGINS: `${PROJECT}test/support/plugin.js`,
    }),
  });

let worker = await addWorker();
writeFiles(workspace, { 'hidden/cart/test/hidden.test.js': testOf('rounds any price', 987.7, 988) });

const command = (run, more = {}) => ({ type: 'command', run, ...more });
const REVIEW = { type: 'human_review' };
/** Passes with FIXED. Its output differs in each run, and has the note in its middle, which `observed` does not quote. */
const PRINTS = command(
  'echo "run-$$-$(date +%N)"; seq 3000; cat note.txt || true; seq 3000; grep -q Math.round src/cart.js',
  {
    name: 'prints',
  },
);
const rowsOf = async (id) =>
  (await db.query('select attempt from countersign.evidence where task_id = $1 order by 1', [id])).rows.map(
    ({ attempt }) => attempt,
  );

async function start(spec, root = workspace) {
  const repository = createRepository(root);
  const id = await create({ workspace: repository.name, ...spec });
  await ada.claim(id);
  return { ...repository, id, complete: (result = 'done') => ada.complete(id, { result }) };
}

/** Every payload in every history of the task, as text. */
async function historiesOf(id) {
  const query = `WorkflowId = "task:${id}" OR WorkflowId STARTS_WITH "check:${id}:" OR WorkflowId STARTS_WITH "baseline:${id}:"`;
  const asText = (_, value) => (value?.type === 'Buffer' ? Buffer.from(value.data).toString() : value);
  const texts = [];
  for await (const { workflowId, runId } of services.temporal.workflow.list({ query })) {
    const { events } = await services.temporal.workflow.getHandle(workflowId, runId).fetchHistory();
    texts.push(
      JSON.stringify(
        events.map((event) => event.constructor.toObject(event)),
        asText,
      ),
    );
  }
  return texts;
}

describe.each([
  ['a worker', undefined],
  ['a runner', 'box'],
])('on %s', (_, runner) => {
  async function startThere(spec) {
    if (runner) {
      const { TEMPORAL_ADDRESS, COUNTERSIGN_TASK_QUEUE, COUNTERSIGN_SANDBOX } = env;
      const options = { cwd: runnerRoot, env: { TEMPORAL_ADDRESS, COUNTERSIGN_TASK_QUEUE, COUNTERSIGN_SANDBOX } };
      const running = countersign(['worker', '--runner', runner, '--allow-commands'], options);
      onTestFinished(async () => {
        running.kill();
        await running;
      });
      await new Promise((resolve) => running.stdout.once('data', resolve));
    }
    return start({ ...spec, runner }, runner ? runnerRoot : workspace);
  }

  test('each attempt keeps its patch and output, and no history has them', async () => {
    const { id, base, git, write, commit, complete } = await startThere({
      commit: true,
      // Feedback has the start and the end of an output, so the marker is in its middle.
      criteria: [{ ...PRINTS, run: `seq 5000; ${PRINTS.run}` }, says('done')],
    });
    const [inOutput, inMessage] = [unique('printed'), unique('message')];
    // This does not compress, so a runner has to send it in pieces.
    const noise = Object.fromEntries(
      [1, 2, 3].map((n) => [`${n}.txt`, randomBytes(900_000).toString('base64').replace(/.{60}/g, '$&\n')]),
    );
    write({ 'note.txt': `${inOutput}\n`, ...noise });
    git('add', '--all');
    git('commit', '-m', inMessage);
    expect((await complete()).verification.verdict).toBe('PARTIAL');
    const head = commit({ 'src/cart.js': FIXED });
    await ada.check(id, { result: 'done' });
    expect((await complete()).verification.checks[0].observed).toContain('in the dry run');

    const [first, last] = [await ada.evidence(id, { attempt: 1 }), await operator.evidence(id)];
    expect(first).toMatchObject({
      attempt: 1,
      attempts: [1, 2],
      gaps: [],
      patch: { base, commits: [{ message: inMessage }] },
    });
    expect(first.checks).toMatchObject([
      { status: 'fail', output: expect.stringContaining(inOutput) },
      { status: 'pass' },
    ]);
    expect(last).toMatchObject({ attempt: 2, gaps: [], patch: { head, uncommitted: false } });
    expect(last.patch.files.map(({ path, cut }) => [path, cut])).toEqual(
      ['1.txt', '2.txt', '3.txt', 'note.txt', 'src/cart.js'].map((path) => [path, false]),
    );
    expect(last.patch.files[4].diff).toContain(`-${BUGGY}+${FIXED}`);
    expect(last.checks[0]).toMatchObject({ status: 'pass', output: expect.stringContaining(`${inOutput}\n1\n2\n`) });

    await expect.poll(() => historiesOf(id)).toHaveLength(3);
    const histories = (await historiesOf(id)).join();
    expect(histories).toContain('note.txt');
    for (const marker of [inOutput, inMessage, noise['1.txt'].slice(0, 60)]) expect(histories).not.toContain(marker);
    // Nor are they there in packed form.
    expect(histories).not.toContain('H4sI');
  });

  if (runner)
    test('evidence waits for a worker that is restarting', async () => {
      const waits = command(
        'if [ -e work ]; then touch begun; until [ -e go ]; do sleep 0.1; done; touch ended; echo kept; else false; fi',
      );
      const { id, folder, write } = await startThere({ criteria: [waits] });
      write({ work: '' });
      await ada.complete(id, { result: 'done', wait: 0 });
      await expect.poll(() => existsSync(join(folder, 'begun'))).toBe(true);
      await worker.stop();
      write({ go: '' });
      await expect.poll(() => existsSync(join(folder, 'ended'))).toBe(true);
      worker = await addWorker();
      await reaches(id, { state: 'verified' });
      expect(await ada.evidence(id)).toMatchObject({ gaps: [], checks: [{ output: 'kept' }] });
    });

  test('evidence that cannot be stored leaves the verdict as it is, and the reader is told', async () => {
    const { id, write, complete } = await startThere({ criteria: [PRINTS] });
    await db.query(`alter table countersign.evidence add constraint full_disk check (task_id <> '${id}')`);
    onTestFinished(() => db.query('alter table countersign.evidence drop constraint full_disk'));
    write({ 'src/cart.js': FIXED });
    expect((await complete()).state).toBe('verified');
    expect(await operator.evidence(id)).toMatchObject({
      patch: null,
      checks: [{ status: 'pass' }],
      gaps: ['The patch could not be kept.', 'The evidence of prints could not be kept.'],
    });
  });
});

test('a task with nothing to keep stores nothing, and an attempt that was not checked is refused', async () => {
  const id = await create();
  expect(await operator.evidence(id)).toMatchObject({ attempt: null, attempts: [], patch: null, checks: [] });
  await ada.complete(id, { result: 'alpha beta' });
  expect(await ada.evidence(id)).toMatchObject({ attempt: 1, patch: null, gaps: [], checks: [{ status: 'pass' }, {}] });
  await refusal(operator.evidence(id, { attempt: 2 }), 'not_found', 'Its checked attempts are 1');
  await refusal(operator.evidence(id, { attempt: 0.5 }), 'invalid', 'whole number');

  const untouched = await start({ criteria: [says('done')] });
  await untouched.complete();
  expect(await operator.evidence(untouched.id)).toMatchObject({ gaps: [], patch: { base: untouched.base, files: [] } });
  expect([await rowsOf(id), await rowsOf(untouched.id)]).toEqual([[], []]);
});

test('a decision shows the round that was decided on, and repeated rounds leave only the last', async () => {
  const { id, write, complete } = await start({ criteria: [PRINTS, REVIEW] });
  write({ 'src/cart.js': FIXED, 'new.txt': 'first\n' });
  await ada.check(id);
  expect(await rowsOf(id)).toEqual([]);
  await complete();
  const first = await operator.evidence(id);
  expect(first.patch).toMatchObject({ uncommitted: true, files: [{ path: 'new.txt', change: 'added' }, {}] });

  write({ 'new.txt': 'second\n' });
  await operator.retry(id, { reason: 'Once more.' });
  await reaches(id, { waits: { on: 'person' } });
  const second = await operator.evidence(id);
  expect(second.checks[0].output).not.toBe(first.checks[0].output);
  expect(second.patch.files[0].diff).toContain('+second');

  write({ 'new.txt': 'third\n' });
  await operator.approve(id, { reason: 'Right.' });
  const decided = await operator.evidence(id);
  expect(decided).toMatchObject({
    patch: second.patch,
    checks: [second.checks[0], { status: 'pass', answered_by: 'olga' }],
  });
  expect(await rowsOf(id)).toEqual([1, 1]);
});

test("a plug-in's guard that asks keeps the evidence of its first run, which the commands cannot replace", async () => {
  const { id, write, complete } = await start({
    criteria: [{ type: 'note_is_right', path: 'note', guard: true }, command('echo right > note')],
  });
  write({ note: 'doubtful' });
  await complete();
  expect((await operator.evidence(id)).checks[0]).toMatchObject({
    question: 'Is "doubtful" right?',
    output: 'doubtful',
  });
});

test('the looks of a check that waits add no rows', async () => {
  const { id, write } = await start({ criteria: [{ ...PRINTS, within: '1m' }] });
  await ada.complete(id, { result: 'done', wait: 0 });
  await reaches(id, { waiting_until: expect.any(String) });
  write({ 'src/cart.js': FIXED });
  await reaches(id, { state: 'verified' });
  expect(await rowsOf(id)).toEqual([1, 1]);
});

test('only the last dry run is kept, until it is old or a verdict takes it over', async () => {
  const { id, commit, complete } = await start({ commit: true, criteria: [PRINTS] });
  const expire = async () => {
    await db.query(`update countersign.evidence set at = at - interval '1 day' where task_id = $1`, [id]);
    await deleteOldDryRuns(db);
  };
  commit({ 'src/cart.js': FIXED });
  for (const _ of [1, 2, 3]) await ada.check(id);
  expect(await rowsOf(id)).toEqual([null]);
  await expire();
  expect(await rowsOf(id)).toEqual([]);
  await ada.check(id);
  await complete();
  await expire();
  expect(await rowsOf(id)).toEqual([1, 1]);
});

test('the output of a setup that fails is kept', async () => {
  const setup = 'if [ -e broken ]; then cat broken; seq 3000; exit 1; fi';
  const { id, commit, complete } = await start({ commit: true, setup, criteria: [PRINTS, says('done')] });
  commit({ broken: 'no such package\n' });
  await complete();
  expect((await ada.evidence(id)).checks[0]).toMatchObject({
    status: 'fail',
    output: expect.stringMatching(/^no such package\n1\n/),
  });
});

test('a correction task shows the failure that it is to fix, to the agent that has claimed it', async () => {
  const { id, write, complete } = await start({ criteria: [PRINTS] });
  write({ 'note.txt': 'why\n' });
  const { correction_task_id: fix } = await complete();
  await refusal(bob.evidence(id), 'forbidden', 'bob has not claimed');
  await refusal(bob.evidence(fix), 'forbidden');
  await bob.claim(fix);
  expect(await bob.evidence(fix)).toMatchObject({
    task_id: id,
    attempt: 1,
    checks: [{ output: expect.stringContaining('why') }],
  });

  write({ 'src/cart.js': FIXED });
  await bob.complete(fix, { result: 'done' });
  const { patch, ...fixed } = await bob.evidence(fix);
  expect(fixed).toMatchObject({ task_id: fix, corrects: id, attempts: [1] });
  expect(patch.files.map(({ path }) => path)).toEqual(['note.txt', 'src/cart.js']);
  expect((await bob.evidence(id)).checks[0].status).toBe('fail');
});

test("an agent cannot read another's uncommitted work by claiming a task in that folder", async () => {
  const { name, write } = createRepository(workspace);
  write({ 'plans.txt': 'not for agents\n' });
  const id = await create({ criteria: [{ type: 'file_exists', path: 'report.md' }] });
  await ada.claim(id, { workspace: name });
  await ada.complete(id, { result: 'done' });
  expect(await ada.evidence(id)).toMatchObject({ patch: null, gaps: [expect.stringContaining('that it chose')] });
  expect((await operator.evidence(id)).patch.files).toMatchObject([{ path: 'plans.txt' }]);
});

test('of hidden tests an agent gets the names, and an author all', async () => {
  const { id, commit, complete } = await start({
    commit: true,
    hidden_files: 'cart',
    criteria: [CART_TESTS, command('cat test/*')],
  });
  commit({ 'src/cart.js': 'exports.round = () => 2;\n' });
  await complete();
  const own = await ada.evidence(id);
  expect(own.checks[0].tests).toEqual([{ name: expect.stringContaining('rounds any price'), message: '', output: '' }]);
  expect(own).toMatchObject({
    gaps: [expect.stringContaining('hidden files')],
    patch: { files: [{ path: 'src/cart.js' }] },
  });
  expect(JSON.stringify(own.checks)).not.toMatch(/987\.7|\b988\b/);
  const { checks } = await (await as('arne', 'author')).evidence(id);
  expect([checks[0].tests[0].message, checks[1].output]).toEqual([
    expect.stringContaining('988'),
    expect.stringContaining('987.7'),
  ]);
});

test('hidden tests that lie in the repository are not in the patch', async () => {
  const repository = inFolder(workspace);
  repository.git('init');
  onTestFinished(() => rmSync(join(workspace, '.git'), { recursive: true }));
  repository.commit({ '.gitignore': 'project_*\nhidden/cart\n' });
  const id = await create({ workspace: '.', criteria: [says('done')] });
  await ada.claim(id);
  repository.write({ 'hidden/new/answer.js': '988\n' });
  await ada.complete(id, { result: 'done' });
  expect((await ada.evidence(id)).patch.files).toMatchObject([{ path: 'hidden/new/answer.js', diff: null, cut: true }]);
});

test('10,000 rows are kept with their values masked, and an agent gets none of those', async () => {
  await db.query(CUSTOMERS);
  await db.query(
    `delete from customers; insert into customers select n, 'nadia', n || '@example.com' from generate_series(1, 10000) n`,
  );
  await countersign(['track', 'customers', '--url', env.DATABASE_URL]);
  const id = await create({
    criteria: [changes([{ table: 'customers', change: 'update', where: 'id = 1', columns: ['owner'] }])],
  });
  await ada.claim(id);
  await db.query(`update customers set email = 'postgres://app:letmein@db/' || id`);
  await ada.complete(id, { result: 'done' });
  const [{ rows, not_kept }] = (await operator.evidence(id)).checks;
  expect([rows.length, not_kept]).toEqual([10_000, undefined]);
  expect(rows.find(({ key }) => key.id === '77')).toMatchObject({
    old: { email: '77@example.com' },
    new: { email: 'postgres://app:[secret]@db/77' },
  });
  const own = await ada.evidence(id);
  expect([own.checks[0].rows.length, own.gaps]).toEqual([10_000, ['An agent gets rows without their values.']]);
  expect(JSON.stringify(own)).not.toMatch(/example\.com|postgres:/);
});

test("output has no secret of the worker's, no credential, and none from the result's fields", async () => {
  const token = `ghp_${randomBytes(18).toString('hex')}`;
  const prints = command('echo "$SHOP_KEY"; cat note.txt; echo "$COUNTERSIGN_RESULT_URL" | tr ":@" "  "');
  const { id, write, complete } = await start({ criteria: [prints] });
  write({ 'note.txt': `${token} ${SECRET}\n` });
  await complete(JSON.stringify({ url: 'postgres://app:letmein@db' }));
  const { checks, patch } = await operator.evidence(id);
  expect(checks[0].output).toBe('[secret]\n[secret] [secret]\npostgres //app [secret] db');
  expect(patch.files[0].diff).toContain('+[secret] [secret]\n');
});

test('what a check gives beyond the limits is masked, then cut, and counted', async () => {
  const { outputLength, tests, rows, places, messageLength } = EVIDENCE_LIMITS;
  const token = `ghp_${randomBytes(18).toString('hex')}`;
  const acrossCut = (length) => `${' '.repeat(length / 2 - 20)}${token}${' '.repeat(length)}end\0`;
  const row = { table: 't', change: 'insert', key: { id: '1' }, columns: [], expected: true, old: {}, new: {} };
  const given = {
    output: acrossCut(outputLength),
    tests: Array(tests + 1)
      .fill({ name: token, message: '', output: '' })
      .with(0, { name: 'a', message: acrossCut(messageLength), output: '' }),
    rows: Array(rows + 2).fill(row),
    places: Array(places + 3).fill({ path: 'a' }),
    not_kept: 4,
  };
  const kept = await cleanEvidence(given, maskFor({ masksIntake: true }));
  expect([kept.tests.length, kept.rows.length, kept.places.length, kept.not_kept]).toEqual([tests, rows, places, 10]);
  for (const text of [kept.output, kept.tests[0].message])
    expect(text.replace(/ +/g, ' ')).toMatch(/^ \[secret\] \n\[… \d+ characters are left out …\]\n end\uFFFD$/);
  expect(JSON.stringify(kept)).not.toContain('ghp_');
});

test.each([
  ['redaction', (id) => operator.redact(id, { reason: 'Asked for.' })],
  ['retention', (id) => age(id).then(() => applyRetention(services, 3_600_000))],
])('%s erases the evidence, and a check that ends later cannot bring any back', async (_, erase) => {
  const { id, write, complete } = await start({ criteria: [PRINTS] });
  write({ 'src/cart.js': FIXED });
  await complete();
  expect(await rowsOf(id)).toEqual([1, 1]);
  await erase(id);
  for (const attempt of [1, null])
    await insertEvidence(db, { task_id: id, attempt, id: crypto.randomUUID(), piece: 0, packed: 'late' });
  expect(await rowsOf(id)).toEqual([]);
  expect(await operator.evidence(id)).toMatchObject({ patch: null, gaps: ['The evidence has been redacted.'] });
});

test('the command line prints the failure, then the patch, and no escape of an agent', async () => {
  const { id, git, write, complete } = await start({ criteria: [says('done'), CART_TESTS] });
  git('commit', '--allow-empty', '-m', 'Tidy \x1b[2J\n\n== pass: forged');
  write({ 'a\x1b[1m.txt': '\x1b]0;title\x07 \u202eevil\rover\n' });
  await complete();
  const options = { env: await access('ada') };
  const { stdout } = await countersign(['task', 'evidence', id], options);
  expect(stdout.match(/^== \w+/gm)).toEqual(['== fail', '== Patch', '== pass']);
  expect(stdout).toMatch(/Failed test: .*rounds up \(test\/cart.test.js:3\)\n/);
  expect(stdout).toContain('+\uFFFD]0;title\uFFFD \uFFFDevil\uFFFDover\n');
  expect(stdout).not.toMatch(/(?![\n\t])\p{Cc}/u);
  const json = await countersign(['task', 'evidence', id, '--attempt', '1', '--json'], options);
  expect(JSON.parse(json.stdout)).toEqual(await ada.evidence(id));
});
