import { execFileSync } from 'node:child_process';
import { existsSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { countersign } from '../../support/cli.ts';
import { commitFiles, git, writeFiles } from '../../support/files.ts';
import { isRunning, uniqueSleep } from '../../support/processes.ts';
import { refusal, says, scratchFolder, startProduct, unique } from '../../support/product.ts';

const {
  operator,
  ada,
  as,
  db,
  env,
  workspace: main,
  create,
  access,
  reaches,
} = await startProduct({
  configure: () => ({ COUNTERSIGN_ALLOW_COMMANDS: 'true', COUNTERSIGN_RECHECK_AFTER: '1h' }),
});
const mounted = await startProduct({ configure: () => ({ COUNTERSIGN_HOST_WORKSPACE: '/home/host/project' }) });
const elsewhere = realpathSync(await scratchFolder());
const done = { result: 'done' };
const green = [{ type: 'command', run: 'grep -q green status' }];

git(main, 'init', '--initial-branch', 'main');
commitFiles(main, { status: 'green', 'service/status': 'green' });

function brokenBranch() {
  const name = unique('branch');
  const folder = join(elsewhere, name);
  git(main, 'worktree', 'add', '-b', name, folder);
  return { name, folder, head: commitFiles(folder, { status: 'red', 'service/status': 'red' }) };
}

describe('a green main never verifies a broken branch', () => {
  test('the CLI sends its git top-level when it claims, and that stays', async () => {
    const { name, folder, head } = brokenBranch();
    const asAda = await access('ada');
    const id = await create({ criteria: green });
    await countersign(['task', 'claim', id], { cwd: join(folder, 'service'), env: asAda });
    for (const verb of ['check', 'complete']) {
      const fromMain = await countersign(['task', verb, id, '--result', 'done'], { cwd: main, env: asAda });
      expect(fromMain).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(`first claimed in ${folder}`) });
    }
    expect((await operator.get(id)).verification).toMatchObject({
      verdict: 'FAIL',
      git: { head, branch: name, dirty: false },
    });

    const fix = await ada.claim(`${id}.fix-1`, { workspace: main });
    expect(fix.workspace).toBe(folder);
    writeFiles(folder, { status: 'green' });
    expect((await ada.complete(fix.id, done)).verification).toMatchObject({
      verdict: 'PASS',
      git: { head, dirty: true },
    });
  });

  test("not with a dry run, a completion that is the first claim, or a workspace of the task's own", async () => {
    const { folder } = brokenBranch();
    const id = await create({ criteria: green, workspace: 'service' });
    expect((await ada.check(id)).verdict).toBe('PASS');
    expect((await ada.check(id, { workspace: folder })).verdict).toBe('FAIL');
    expect(await ada.complete(id, { ...done, workspace: folder })).toMatchObject({
      state: 'rejected',
      workspace: 'service',
    });
  });

  test('not when it was claimed in main, nor when the check of files comes by an amendment', async () => {
    const { folder } = brokenBranch();
    const [inMain, amended] = [await create({ criteria: green }), await create({ workspace: 'service' })];
    await ada.claim(inMain, { workspace: realpathSync(main) });
    const asAda = await access('ada');
    const refused = await countersign(['task', 'complete', inMain, '--result', 'done'], { cwd: folder, env: asAda });
    expect([refused.exitCode, (await operator.get(inMain)).attempts]).toEqual([1, 0]);

    await ada.claim(amended, { workspace: folder });
    await operator.amend(amended, { reason: 'A real check.', criteria: green });
    expect((await ada.complete(amended, done)).state).toBe('rejected');
  });

  test('not when the worktree is deleted', async () => {
    const { folder } = brokenBranch();
    const id = await create({ criteria: green, workspace: 'service' });
    await ada.claim(id, { workspace: folder });
    rmSync(folder, { recursive: true });
    expect((await ada.check(id)).checks).toMatchObject([
      { status: 'error', observed: expect.stringContaining('is gone') },
    ]);
  });

  test('not from a clone, which the worker may not enter', async () => {
    git(elsewhere, 'clone', main, 'clone');
    for (const workspace of [undefined, 'service']) {
      const id = await create({ criteria: green, workspace });
      await refusal(ada.claim(id, { workspace: join(elsewhere, 'clone') }), 'invalid', 'outside');
    }
    expect((await ada.claim(await create(), { workspace: join(elsewhere, 'clone') })).state).toBe('in_progress');
  });

  test('`next` leaves a correction to the worktree that its checks look at', async () => {
    const [{ folder }, agent] = [brokenBranch(), unique('agent')];
    const worker = await as(agent);
    const id = await create({ criteria: green, agent });
    await worker.complete(id, { ...done, workspace: folder });
    const drain = async (workspace) => {
      const claimed = await worker.next({ workspace });
      return claimed ? [claimed.id, ...(await drain(workspace))] : [];
    };
    expect(await drain(main)).not.toContain(`${id}.fix-1`);
    expect(await drain(folder)).toEqual([`${id}.fix-1`]);
  });
});

describe('a verdict names its folder', () => {
  test("and one that the agent chose is marked there, in SQL and in the audit, unless it is the root's or a worktree's", async () => {
    writeFiles(main, { '.cache/decoy/status': 'green' });
    onTestFinished(() => rmSync(join(main, '.cache'), { recursive: true }));
    symlinkSync('..', join(main, '.cache/link'));
    const { folder: worktree } = brokenBranch();
    writeFiles(worktree, { status: 'green' });
    const verify = async (workspace, spec) => {
      const id = await create({ criteria: green, ...spec });
      await ada.claim(id, { workspace });
      return { id, ...(await ada.complete(id, done)).verification };
    };
    const root = realpathSync(main);
    const clean = (folder) => ({ verdict: 'PASS', folder, folder_chosen_by_agent: false });
    for (const named of [undefined, '.', root]) expect(await verify(named)).toMatchObject(clean(root));
    expect(await verify(worktree)).toMatchObject(clean(worktree));
    expect(await verify('.cache/decoy', { workspace: 'service' })).toMatchObject(clean(join(root, 'service')));

    const marked = [
      await verify('.cache/decoy'),
      await verify(join(root, '.cache/decoy')),
      await verify('.cache/link'),
    ];
    const ids = marked.map(({ id }) => id);
    expect(marked[0]).toMatchObject({ folder: join(root, '.cache/decoy'), folder_chosen_by_agent: true });
    expect((await operator.audit()).findings.find(({ kind }) => kind === 'folder_chosen_by_agent').task_ids).toEqual(
      ids,
    );
    const { rows } = await db.query(
      'select task_id from countersign.agent_task_verifications where folder_chosen_by_agent order by id',
    );
    expect(rows.map(({ task_id }) => task_id)).toEqual(ids);
    const shown = await countersign(['task', 'show', ids[0]], { env: await access('ada') });
    expect(shown.stdout).toMatch(/folder +\S+decoy\n.*weak +the agent chose that folder/);
  });

  test('a dry run checks the folder that it is told to, or gives an error', async () => {
    const { folder } = brokenBranch();
    const [id, fixed] = [await create({ criteria: green }), await create({ criteria: green, workspace: main })];
    await ada.complete(id, { ...done, workspace: main });
    const options = { cwd: main, env: await access('ada') };
    expect(await countersign(['task', 'check', id, '--workspace', folder], options)).toMatchObject({
      exitCode: 1,
      stdout: expect.stringMatching(`FAIL[^]*folder +${folder}`),
    });

    const inWorktree = await create({ criteria: [{ type: 'command', run: 'grep -q red status' }] });
    await ada.complete(inWorktree, { ...done, workspace: folder });
    expect((await countersign(['task', 'check', inWorktree, '--workspace', '.'], options)).exitCode).toBe(1);
    expect(await ada.check(inWorktree)).toMatchObject({ verdict: 'PASS', folder });

    expect((await ada.check(fixed, { workspace: '.' })).verdict).toBe('PASS');
    expect((await ada.check(fixed, { workspace: folder })).checks).toMatchObject([
      { status: 'error', observed: expect.stringContaining(`is not in ${folder}`) },
    ]);
  });
});

test("as under Compose: the worker has the host's project at another path, and it belongs to another user", async () => {
  git(mounted.workspace, 'init');
  const head = commitFiles(mounted.workspace, { 'service/report.md': 'Findings' });
  if (process.getuid() === 0) execFileSync('chown', ['-R', '65534', mounted.workspace]);
  for (const spec of [{}, { workspace: '.' }, { workspace: '/home/host/project' }]) {
    const id = await mounted.create({ criteria: [{ type: 'file_exists', path: 'service/report.md' }], ...spec });
    await mounted.ada.claim(id, { workspace: '/home/host/project' });
    expect((await mounted.ada.complete(id, done)).verification).toMatchObject({
      verdict: 'PASS',
      git: { head },
      folder_chosen_by_agent: false,
    });
  }
});

test("a claim warns when the task's own workspace is out of the worker's reach", async () => {
  const { baseline } = await ada.claim(await create({ criteria: green, workspace: elsewhere }));
  expect(baseline.warnings).toEqual([expect.stringMatching(/cannot be checked now.*outside/)]);
});

test("reading a repository's state runs none of the programs that its configuration names", async () => {
  const [folder, proof] = [join(main, unique('nested')), join(elsewhere, 'ran')];
  git(main, 'init', folder);
  commitFiles(folder, { '.gitattributes': '* filter=own', file: 'a' });
  for (const key of ['core.fsmonitor', 'filter.own.clean']) git(folder, 'config', key, `touch ${proof}; cat`);
  git(folder, 'config', 'filter.own.required', 'true');
  writeFiles(folder, { file: 'b' });
  const dryRun = await ada.check(await create({ workspace: folder }));
  expect([dryRun.git?.dirty, existsSync(proof)]).toEqual([true, false]);
  rmSync(folder, { recursive: true });
});

test('a runner checks files that the worker cannot see, with no database; away, it costs no attempt', async () => {
  const folder = join(elsewhere, 'box');
  writeFiles(folder, { status: 'red', 'tests/a': 'a' });
  const { TEMPORAL_ADDRESS, COUNTERSIGN_TASK_QUEUE } = env;
  const startRunner = () => {
    const options = { cwd: folder, env: { TEMPORAL_ADDRESS, COUNTERSIGN_TASK_QUEUE } };
    const runner = countersign(['worker', '--runner', 'box', '--allow-commands'], options);
    onTestFinished(() => void runner.kill('SIGKILL'));
    return new Promise((resolve) => runner.stdout.once('data', () => resolve({ runner })));
  };
  const { runner } = await startRunner();
  const criteria = [
    ...green,
    { type: 'files_unchanged', paths: ['tests'] },
    { type: 'file_exists', path: 'status', fresh: true },
    { type: 'sql_count', query: 'select 1', min: 1 },
    says('done'),
  ];
  const id = await create({ runner: 'box', criteria });
  await ada.claim(id, { workspace: folder });
  writeFiles(folder, { 'tests/a': 'edited' });
  const statuses = ({ verification }) => verification.checks.map(({ status }) => status);
  expect(statuses(await ada.complete(id, done))).toEqual(['fail', 'fail', 'fail', 'pass', 'pass']);

  const sleep = uniqueSleep();
  const slow = await create({ runner: 'box', criteria: [{ type: 'command', run: `touch began; ${sleep}` }] });
  await ada.complete(slow, { ...done, wait: 0 });
  await expect.poll(() => existsSync(join(folder, 'began')) && isRunning(sleep)).toBe(true);
  runner.kill('SIGKILL');
  await expect.poll(() => isRunning(sleep)).toBe(false);
  await operator.cancel(slow, { reason: 'enough' });

  writeFiles(folder, { status: 'green', 'tests/a': 'a' });
  const away = await ada.complete(id, done);
  expect(statuses(away)).toEqual(['error', 'error', 'error', 'pass', 'pass']);
  expect(away).toMatchObject({ state: 'pending_review', attempts_left: 2 });
  expect(away.verification.checks[0].observed).toContain('the runner box is not responding');

  await startRunner();
  await operator.retry(id, { reason: 'It is back.' });
  await reaches(id, { state: 'verified', attempts: 2 });
});
