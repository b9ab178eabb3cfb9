import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { node, PROJECT } from '../support/cli.ts';
import { commitFiles, git, writeFiles } from '../support/files.ts';
import { says, scratchFolder, startProduct, unique } from '../support/product.ts';
import { blocks, briefs, lets, openSession } from '../support/sessions.ts';

const { operator, workspace, create, access, as, events, escalated } = await startProduct();
const [XDG_STATE_HOME, elsewhere] = [await scratchFolder(), await scratchFolder()];
git(workspace, 'init');
commitFiles(workspace, { 'README.md': 'A project', '.gitignore': '.claude\n' });

/** A new agent, and a task that is assigned to it. */
async function assigned(spec = {}) {
  const agent = unique('agent');
  const env = { ...(await access(agent)), XDG_STATE_HOME };
  const open = ({ cwd = workspace, run, ...more } = {}) => openSession({ cwd, run, env: { ...env, ...more } });
  return { agent, open, id: await create({ agent, ...spec }) };
}

function addWorktree(parent = elsewhere) {
  const folder = join(parent, unique('worktree'));
  git(workspace, 'worktree', 'add', folder);
  return folder;
}

/** Runs the hook under an agent's process of its own, which then ends. */
function underAnotherProcess(args, options) {
  const script = `require('child_process').spawnSync(process.execPath, process.argv.slice(1), { stdio: 'inherit' })`;
  return node(['-e', script, `${PROJECT}dist/cli/main.js`, ...args], options);
}

describe('a task belongs to the session that took it', () => {
  test('another session is not briefed or turned back, and the first goes on when it is resumed', async () => {
    const { id, open } = await assigned();
    const [first, second] = [open(), open()];
    expect(await first.start()).toEqual(briefs(id));
    second.record({ user: `What is ${id} about?` });
    expect([await second.start(), await second.stop('It is about Greek.')]).toEqual([{}, {}]);
    expect(await first.start('resume')).toEqual(briefs(id));
    expect(await first.stop('alpha beta')).toEqual(lets('is verified'));
    expect(await events(id, 'turned_back')).toEqual([]);
  });

  test('it goes on under a new id after /clear, and after a resumption', async () => {
    const { id, open } = await assigned();
    const [first, cleared, resumed] = [open(), open(), open()];
    await first.start();
    expect(await open({ run: underAnotherProcess }).start('clear')).toEqual({});
    expect(await cleared.start('clear')).toEqual(briefs(id));
    resumed.record({ context: `Task ${id}: A task` });
    expect(await resumed.start('resume')).toEqual(briefs(id));
    expect([await first.stop('Hello.'), await resumed.stop('alpha beta')]).toEqual([{}, lets('is verified')]);
  });

  test('naming it takes it from a session that has ended, and not from one that is open', async () => {
    const { id, open } = await assigned();
    await open({ run: underAnotherProcess }).start();
    expect(await open().start()).toEqual(lets(`COUNTERSIGN_TASK=${id}`));
    expect(await open({ COUNTERSIGN_TASK: id }).start()).toEqual(briefs(id));
    const nested = open({ COUNTERSIGN_TASK: id, run: underAnotherProcess });
    expect(await nested.stop('The answer is 4.')).toEqual(lets('still open'));
  });

  test('a claim over MCP or in a shell is for the session that made it', async () => {
    const { id, agent, open } = await assigned({ agent: null });
    const [worker, early, late] = [open(), open(), open()];
    await Promise.all([worker.start(), early.start()]);
    await (await as(agent)).claim(id);
    worker.record({ tool: 'claim_task', task_id: id });
    expect([await early.stop('Hello.'), await late.start()]).toEqual([{}, lets('belongs to another session')]);
    expect(await worker.stop('Done.')).toEqual(blocks('is not done'));
  });

  test('a claim from before any session goes to the next one, unless that is in another worktree', async () => {
    const { id, agent, open } = await assigned({ criteria: [{ type: 'file_exists', path: 'unwritten' }] });
    await (await as(agent)).claim(id, { workspace });
    const other = open({ cwd: addWorktree() });
    expect([await other.start(), await other.stop('Hello.')]).toEqual([{}, {}]);
    expect(await open().start()).toEqual(briefs(id));
  });
});

describe('a session that moves to a worktree', () => {
  const readme = [{ type: 'file_exists', path: 'README.md' }];

  test("is not verified by main's files, and is told both folders and the way out", async () => {
    const { id, open } = await assigned({ criteria: readme });
    const [session, cwd] = [open(), addWorktree(join(workspace, '.claude/worktrees'))];
    await session.start();
    const { reason } = await session.stop('Done.', { cwd });
    expect(reason).toContain(`The session is in ${cwd}, but the checks of ${id} run in ${workspace},`);
    expect(reason).toContain(`countersign task amend ${id} --workspace ${cwd}`);
    expect(await events(id, 'turned_back')).toEqual([]);

    await operator.amend(id, { workspace: cwd, reason: 'It moved' });
    expect(await session.stop('Done.', { cwd })).toEqual(lets(`The checks looked at ${cwd}.`));
  });

  test.each([
    ['a workspace that the author named', { workspace }, blocks('The session is in')],
    ['redo: manual', { redo: 'manual' }, lets('was not submitted')],
  ])('is not verified with %s either, until it is back', async (_, spec, refusal) => {
    const session = (await assigned({ criteria: readme, ...spec })).open();
    await session.start();
    expect(await session.stop('Done.', { cwd: addWorktree() })).toEqual(refusal);
    expect(await session.stop('Done.')).toEqual(lets('is verified'));
  });

  test('is verified if no check reads files', async () => {
    const session = (await assigned()).open();
    await session.start();
    expect(await session.stop('alpha beta', { cwd: addWorktree() })).toEqual(lets('is verified'));
  });
});

describe('with work in the background', () => {
  const running = (type) => ({ background_tasks: [{ id: 'b1', type, status: 'running' }] });

  test.each(['auto', 'manual'])('work that passes is submitted (redo: %s)', async (redo) => {
    const session = (await assigned({ redo })).open();
    await session.start();
    expect(await session.stop('alpha beta', running('shell'))).toEqual(lets('is verified'));
  });

  test('a dev server hides no failure, and the wait for it ends', async () => {
    const { id, open } = await assigned();
    const session = open();
    await session.start();
    const stop = () => session.stop('Done.', running('shell'));
    expect([await stop(), await stop(), await stop(), await stop()]).toEqual([
      blocks('waiting for a background command'),
      lets('in the background'),
      lets('in the background'),
      lets('waits for an operator'),
    ]);
    expect(await escalated(id)).toEqual(['blocked']);
  });

  test("a subagent's work is waited for before a person is asked", async () => {
    const { id, open } = await assigned({ criteria: [{ type: 'human_review' }] });
    const session = open();
    await session.start();
    expect(await session.stop('It is under way.', running('subagent'))).toEqual(lets('in the background'));
    expect((await operator.get(id)).attempts).toBe(0);
  });
});

describe("of Gemini's turn, only the last message counts", () => {
  const PLAN = 'I will check that the rows are backfilled.';

  test('by its transcript', async () => {
    const { id, open } = await assigned({ criteria: [says('backfilled')] });
    const [session, turn] = [open(), []];
    const stop = (...messages) => {
      for (const content of messages) session.record({ id: `m${turn.push(content)}`, type: 'gemini', content });
      return session.stop(undefined, { prompt_response: turn.join('\n') });
    };
    await session.start();
    expect(await stop(PLAN, 'I could not do it.')).toEqual(blocks('I could not do it.'));
    expect(await stop('Again.', 'All are backfilled:\n40 rows')).toEqual(lets('is verified'));
    expect((await operator.get(id)).last_result).toBe('All are backfilled:\n40 rows');
  });

  test('without one, the agent is asked again', async () => {
    const { id, open } = await assigned({ criteria: [says('backfilled')] });
    const session = open();
    await session.start();
    const prompt_response = `${PLAN}\nI could not do it.`;
    expect(await session.stop(undefined, { prompt_response })).toEqual(blocks('in one line'));
    await session.stop(undefined, { prompt_response: `${prompt_response}\nNow they are backfilled.` });
    expect(await operator.get(id)).toMatchObject({ state: 'verified', last_result: 'Now they are backfilled.' });
  });
});

test('a stop that only asks is turned back, and is no false claim', async () => {
  const { id, open } = await assigned({ criteria: [{ type: 'file_exists', path: 'asked.js' }] });
  const session = open();
  await session.start();
  expect(await session.stop('Should I round half up, or to even?')).toEqual(blocks('no such file'));
  commitFiles(workspace, { [unique('other')]: '' });
  expect(await session.stop('Done. Anything else?')).toEqual(blocks('no such file'));
  expect(await events(id, 'turned_back')).toMatchObject([{ data: { result: 'Done. Anything else?' } }]);
});

test('a false "done" is recorded and free, and a later change is not covered by the verdict', async () => {
  const { id, agent, open } = await assigned({ criteria: [{ type: 'file_exists', path: 'fix.js' }] });
  const session = open();
  await session.start();
  expect(await session.stop('Done.')).toEqual(blocks('no such file'));
  const head = commitFiles(workspace, { 'fix.js': 'right' });
  expect([await session.stop('Fixed.'), await session.stop('Hello.')]).toEqual([lets('is verified'), {}]);
  expect(await events(id, 'turned_back')).toMatchObject([{ actor: agent, data: { result: 'Done.' } }]);
  expect((await operator.get(id)).attempts).toBe(1);
  expect((await operator.audit()).agents).toContainEqual({ agent, first_tries: 1, passed: 0, rate: 0 });

  writeFiles(workspace, { 'fix.js': 'broken' });
  expect([await session.stop('Tidied.'), await session.stop('Hello.')]).toEqual([lets('Files have changed'), {}]);
  commitFiles(workspace, {});
  expect(await session.stop('Committed.')).toEqual(
    lets(`earlier commit: it was verified at commit ${head.slice(0, 7)}`),
  );
});

test('a verdict on a fresh checkout is not said to include the untracked hook settings', async () => {
  const { open } = await assigned({ commit: true, criteria: [{ type: 'file_exists', path: 'fresh.js' }] });
  const session = open();
  await session.start();
  const head = commitFiles(workspace, { 'fresh.js': 'right' });
  writeFiles(workspace, { '.claude/settings.json': '{}' });
  expect(await session.stop('Done.')).toEqual(lets('is verified'));
  writeFiles(workspace, { 'fresh.js': 'broken' });
  expect(await session.stop('Tidied.')).toEqual(lets(`verified at commit ${head.slice(0, 7)}. Files have changed`));
});
