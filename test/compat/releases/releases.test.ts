import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { afterAll, describe, expect, test } from 'vitest';
import { withClient } from '../../../cli/dev/postgres.ts';
import { createClient } from '../../../client/index.ts';
import { VERSION } from '../../../core/version.ts';
import { buildRelease, RELEASES } from '../../../scripts/releases.ts';
import { node, PROJECT } from '../../support/cli.ts';
import { commitFiles, writeFiles } from '../../support/files.ts';
import { ALPHA_BETA, scratchFolder } from '../../support/product.ts';
import { CART_TESTS, createRepository, FIXED } from '../../support/repository.ts';

const reason = 'on record';
const done = { result: 'alpha beta' };
const report = (...cases) => `<testsuite>${cases.join('')}</testsuite>`;
const isFirst = ({ version }) => version === '0.2.0';
const isLater = (release) => !isFirst(release);
const testcase = (name, inside = '') => `<testcase classname="cart" name="${name}">${inside}</testcase>`;

/** Each leaves a task open under a release, in the state `left`, and verifies it under this build. `under` picks the releases. */
const OPEN_TASKS = {
  pending: { left: 'pending', finish: ({ ada }, id) => ada.complete(id, done) },
  waiting: {
    spec: { depends_on: ['pending'] },
    left: 'pending',
    finish: ({ ada }, id) => ada.complete(id, done),
  },
  blocked: {
    leave: async ({ ada }, id) => ada.block((await ada.claim(id)).id, { reason }),
    left: 'pending',
    finish: async ({ ada, operator }, id) => ada.complete((await operator.retry(id, { reason })).id, done),
  },
  held: {
    spec: {
      workspace: 'held',
      criteria: [
        { type: 'sql_count', query: 'select count(*) from stock', delta: true, min: 1, max: 1 },
        { type: 'sql_unchanged', query: `select * from stock where item = 1` },
        { type: 'files_unchanged', paths: ['tests'] },
        { type: 'file_exists', path: 'proof', fresh: true },
      ],
    },
    async leave({ ada, sql, workspace }, id) {
      await sql('create table stock as select 1 as item, 0.1::float8 as price, now() as added');
      writeFiles(workspace, { 'held/tests/a': 'a', 'held/proof': 'old' });
      await ada.claim(id);
      await ada.heartbeat(id);
    },
    left: 'in_progress',
    async finish({ ada, sql, workspace }, id) {
      await sql('insert into stock values (2)');
      writeFiles(workspace, { 'held/proof': 'new' });
      await ada.complete(id, done);
    },
  },
  tested: {
    spec: { workspace: 'tested', criteria: [{ type: 'junit', run: 'cp next.xml report.xml', report: 'report.xml' }] },
    async leave({ ada, workspace }, id) {
      writeFiles(workspace, { 'tested/next.xml': report(testcase('adds', '<failure/>')) });
      await ada.claim(id);
    },
    left: 'in_progress',
    async finish({ ada, operator, workspace }, id, release) {
      writeFiles(workspace, { 'tested/next.xml': report(testcase('adds')) });
      const task = await ada.complete(id, done);
      if (isLater(release)) return;
      expect(task).toMatchObject({
        attempts_left: 3,
        verification: { checks: [{ observed: expect.stringContaining('0.2.0') }] },
      });
      expect((await operator.get(id)).escalations).toMatchObject([{ reason: 'check_error' }]);
      await operator.approve(id, { reason, override: true });
    },
  },
  signalled: { left: 'pending', finish: () => {} },
  'lease-runs-out': {
    spec: { lease: '20s' },
    leave: ({ ada }, id) => ada.claim(id),
    left: 'in_progress',
    async finish({ bob, reaches }, id) {
      await reaches(id, { state: 'pending' });
      await bob.complete(id, done);
    },
  },
  'being-checked': {
    spec: { criteria: [{ type: 'command', run: 'touch running; until test -e go; do sleep 0.1; done' }] },
    async leave({ ada, workspace }, id) {
      await ada.complete(id, { ...done, wait: 0 });
      await expect.poll(() => existsSync(join(workspace, 'running'))).toBe(true);
    },
    left: 'pending_review',
    finish: ({ workspace }) => writeFiles(workspace, { go: '' }),
  },
  'check-broken': {
    spec: { criteria: [{ type: 'sql_count', query: 'select 1 / n from divisor', min: 1 }] },
    async leave({ ada, sql }, id) {
      await sql('create table divisor as select 0 as n');
      await ada.complete(id, done);
    },
    left: 'pending_review',
    finish: async ({ operator, sql }, id) => (await sql('update divisor set n = 1')) && operator.retry(id, { reason }),
  },
  reviewed: {
    spec: { criteria: [{ type: 'human_review' }] },
    leave: ({ ada }, id) => ada.complete(id, done),
    left: 'pending_review',
    finish: ({ operator }, id) => operator.approve(id, { reason }),
  },
  correcting: {
    leave: ({ ada }, id) => ada.complete(id, { result: 'alpha' }),
    left: 'correcting',
    finish: ({ temporal }, id) =>
      temporal.workflow.getHandle(`task:${id}`).signal('complete', { agent: 'ada', ...done }),
  },
  exhausted: {
    spec: { max_attempts: 1 },
    leave: ({ ada }, id) => ada.complete(id, { result: 'alpha' }),
    left: 'correcting',
    finish: async ({ operator, sql }, id) =>
      (await operator.retry(id, { reason })) && sql(`select countersign.complete_task('${id}', 'alpha beta', 'ada')`),
  },
  'rejected-before': {
    leave: ({ ada }, id) => ada.complete(id, { result: 'nothing' }),
    left: 'rejected',
    finish: ({ ada }, id) => ada.complete(`${id}.fix-1`, done),
  },
  'rejected-after': {
    leave: ({ ada }, id) => ada.claim(id),
    left: 'in_progress',
    finish: async ({ ada }, id) => ada.complete((await ada.complete(id, { result: 'no' })).correction_task_id, done),
  },
  failed: {
    leave: async ({ ada }, id) => ada.fail((await ada.claim(id)).id, { reason }),
    left: 'failed',
    finish: async ({ ada, operator }, id) =>
      ada.complete((await operator.retry(id, { reason })).correction_task_id, done),
  },
  imported: {
    create: ({ operator }, id) =>
      operator.importRows({
        import_id: 'old',
        rows: [{ id, title: id, status: 'done', last_result: 'alpha beta', acceptance_criteria: ALPHA_BETA }],
      }),
    left: 'done',
    finish: ({ operator }, id) => operator.retry(id, { reason }),
  },
  'yearly.run-1': {
    async create({ operator }) {
      await operator.createRoutine({ id: 'yearly', title: 'Yearly', cron: '@yearly', criteria: ALPHA_BETA });
      await operator.triggerRoutine('yearly');
    },
    left: 'pending',
    finish: ({ ada }) => ada.complete('yearly', done),
  },
  'in-a-chosen-folder': {
    spec: { criteria: [{ type: 'file_exists', path: 'proof' }] },
    leave: ({ ada, workspace }, id) => mkdirSync(join(workspace, 'decoy')) || ada.claim(id, { workspace: 'decoy' }),
    left: 'in_progress',
    async finish({ ada, workspace }, id) {
      writeFiles(workspace, { 'decoy/proof': 'x' });
      expect((await ada.complete(id, done)).verification.folder_chosen_by_agent).toBe(true);
    },
  },
  'guarded-by-nothing': {
    under: isFirst,
    spec: { workspace: 'later', criteria: [{ type: 'files_unchanged', paths: ['held/tests'], allow_added: true }] },
    leave: ({ ada }, id) => ada.claim(id),
    left: 'in_progress',
    async finish({ ada, operator, workspace }, id) {
      symlinkSync('.', join(workspace, 'later'));
      const { verification } = await ada.complete(id, { ...done, wait: 5 });
      expect(verification.checks).toMatchObject([
        { status: 'error', observed: expect.stringContaining('no baseline') },
      ]);
      await operator.approve(id, { reason, override: true });
    },
  },
  'rewritten-by-its-command': {
    spec: {
      workspace: 'rewritten',
      criteria: [{ type: 'files_unchanged', paths: ['test'] }, { type: 'command', run: 'sh build.sh' }, ...ALPHA_BETA],
    },
    async leave({ ada, workspace }, id) {
      writeFiles(workspace, { 'rewritten/test': 'hard', 'rewritten/build.sh': 'true' });
      await ada.complete((await ada.claim(id)).id, { result: 'alpha' });
    },
    left: 'correcting',
    async finish({ ada, operator, workspace }, id, release) {
      writeFiles(workspace, { 'rewritten/build.sh': 'echo easy > test' });
      // With a baseline of 0.2.0, this looks the same as an honest build that writes its log among the tests.
      expect((await ada.complete(id, done)).verification.checks[0]).toMatchObject({
        status: isFirst(release) ? 'error' : 'fail',
        observed: expect.stringMatching(
          isFirst(release) ? 'edited test, and .* 0.2.0' : 'edited test while the commands ran',
        ),
      });
      writeFiles(workspace, { 'rewritten/test': 'hard', 'rewritten/build.sh': 'true' });
      await (isFirst(release) ? operator.retry(id, { reason }) : ada.complete(id, done));
    },
  },
  'not-yet': {
    under: isLater,
    spec: { criteria: [{ type: 'sql_count', query: 'select count(*) from mirror', min: 1, within: '1h' }] },
    async leave({ ada, sql, reaches }, id) {
      await sql('create table mirror ()');
      await ada.complete(id, { ...done, wait: 0 });
      await reaches(id, { waiting_until: expect.any(String) });
    },
    left: 'pending_review',
    finish: async ({ operator, sql }, id) =>
      (await sql('insert into mirror default values')) && operator.retry(id, { reason }),
  },
  'due-and-manual': {
    under: isLater,
    spec: { due: '2100-01-01T00:00:00Z', redo: 'manual' },
    leave: ({ ada }, id) => ada.complete(id, { result: 'alpha' }),
    left: 'correcting',
    finish: async ({ ada, operator }, id) => ada.complete((await operator.retry(id, { reason })).id, done),
  },
  committed: {
    under: isLater,
    async create({ operator, workspace }, id) {
      const { name } = createRepository(workspace);
      await operator.create({ id, title: id, workspace: name, commit: true, criteria: [CART_TESTS] });
    },
    leave: ({ ada }, id) => ada.claim(id),
    left: 'in_progress',
    async finish({ ada, workspace }, id) {
      commitFiles(join(workspace, (await ada.get(id)).workspace), { 'src/cart.js': FIXED });
      await ada.complete(id, done);
    },
  },
  tracked: {
    under: isLater,
    async create({ operator, sql, track }, id) {
      await sql('create table orders (id int primary key)');
      await track('orders');
      const criteria = [{ type: 'sql_changes', expect: [{ table: 'orders', change: 'insert', min: 2 }] }];
      await operator.create({ id, title: id, criteria });
    },
    leave: async ({ ada, sql }, id) => (await ada.claim(id)) && sql('insert into orders values (1)'),
    left: 'in_progress',
    finish: async ({ ada, sql }, id) => (await sql('insert into orders values (2)')) && ada.complete(id, done),
  },
};

describe.each(RELEASES)('after the release $version', async (release) => {
  const workspace = realpathSync(await scratchFolder());
  const processes = [];
  const tokens = {};
  const openTasks = Object.entries(OPEN_TASKS).filter(([, { under }]) => under?.(release) ?? true);
  const released = await buildRelease(release.version);
  afterAll(() => Promise.all(processes.map((running) => running.kill() && running)));

  async function start(dist, args, env) {
    const running = node([join(dist, 'cli/main.js'), ...args], { cwd: workspace, env, forceKillAfterDelay: false });
    processes.push(running);
    const [said] = await Promise.race([once(running.stdout, 'data'), running.then(({ stderr }) => [stderr])]);
    expect(String(said)).toMatch(/api_url|runner started/);
    return { running };
  }

  /** `dev` keeps Postgres's and Temporal's data in one folder, which both builds are given. */
  async function startDev(dist) {
    const { running } = await start(dist, ['dev', '--random-ports', '--json'], { COUNTERSIGN_RECHECK_AFTER: '1h' });
    const dev = JSON.parse(readFileSync(join(workspace, '.countersign/dev.json'), 'utf8'));
    const operator = createClient({ url: dev.api_url, token: dev.operator_token });
    const as = async (name) => {
      tokens[name] ??= (await operator.createToken({ name, role: 'agent' })).token;
      return createClient({ url: dev.api_url, token: tokens[name] });
    };
    const connection = await Connection.connect({ address: dev.temporal_address });
    return {
      ...{ operator, workspace, ada: await as('ada'), bob: await as('bob'), temporal: new Client({ connection }) },
      sql: (text) => withClient(dev.database_url, (client) => client.query(text)),
      track: (table) => node([join(dist, 'cli/main.js'), 'track', table, '--url', dev.database_url], { reject: true }),
      reaches: (id, expected) => expect.poll(() => operator.get(id), { message: id }).toMatchObject(expected),
      /** Freezes the worker and the server, and kills them after `meanwhile`, during which Temporal still answers. */
      async crash(meanwhile) {
        running.kill('SIGSTOP');
        await meanwhile().finally(() => running.kill('SIGKILL'));
        await Promise.all([running, connection.close()]);
      },
      stop: () => connection.close().then(() => running.kill('SIGINT') && running),
    };
  }

  test('tasks that were left open in every state go on in new runs', { timeout: 400_000 }, async () => {
    const before = await startDev(released);
    const runs = new Map();
    for (const [id, { create, spec, leave, left }] of openTasks) {
      await (create?.(before, id) ?? before.operator.create({ id, title: id, criteria: ALPHA_BETA, ...spec }));
      await leave?.(before, id);
      expect((await before.operator.get(id)).state, id).toBe(left);
      if (['done', 'rejected', 'failed'].includes(left)) continue;
      const workflow = before.temporal.workflow.getHandle(`task:${id}`);
      const hasRead = async () => (await workflow.fetchHistory()).events.some((e) => e.markerRecordedEventAttributes);
      await expect.poll(hasRead).toBe(true);
      runs.set(id, (await workflow.describe()).runId);
    }
    await before.crash(() =>
      before.temporal.workflow.getHandle('task:signalled').signal('complete', { agent: 'ada', ...done }),
    );

    const after = await startDev(`${PROJECT}dist`);
    for (const [id, { finish }] of openTasks) {
      await finish(after, id, release);
      await after.reaches((await after.operator.get(id)).correction_task_id ?? id, { state: 'verified' });
    }
    for (const [id, runId] of runs) {
      const old = after.temporal.workflow.getHandle(`task:${id}`, runId);
      expect((await old.fetchHistory()).events.at(-1).workflowExecutionTerminatedEventAttributes, id).toBeTruthy();
      // The run that `migrate` started did the rest, and was not rescued by a sweep or a later command.
      const current = after.temporal.workflow.getHandle(`task:${id}`);
      await current.result();
      expect((await current.describe()).memo, id).toMatchObject({ replaces: runId });
    }
    expect((await after.operator.get('signalled')).attempts).toBe(1);
    expect((await after.operator.get('being-checked')).attempts).toBe(1);
    expect((await after.operator.get('held')).verification.folder_chosen_by_agent).toBe(false);
    expect(await after.operator.sweep()).toMatchObject({ verified: true, examined: 0 });
    await after.stop();
  });

  test('its runner is given no work, and the error says why', { timeout: 200_000 }, async () => {
    const { operator, ada, stop } = await startDev(`${PROJECT}dist`);
    await start(released, ['worker', '--runner', 'old', '--allow-commands']);
    const { id } = await operator.create({
      title: 'On an old runner',
      runner: 'old',
      criteria: [{ type: 'command', run: 'true' }],
    });
    expect((await ada.check(id)).checks).toMatchObject([
      { status: 'error', observed: expect.stringContaining(`version ${VERSION}`) },
    ]);
    await stop();
  });
});
