import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { countersign, PROJECT } from '../support/cli.ts';
import { says, scratchFolder, startProduct } from '../support/product.ts';
import { createRepository } from '../support/repository.ts';
import { lets, openSession } from '../support/sessions.ts';

const { operator, ada, create, access, workspace } = await startProduct();
const env = { ...(await access('ada')), XDG_STATE_HOME: await scratchFolder() };
const AMENDED = 'terms were amended after the work began, by olga';

async function amendedTask(spec = {}, criteria = [says('alpha')]) {
  const id = await create(spec);
  await ada.claim(id);
  await operator.amend(id, { reason: 'Too strict.', criteria });
  return id;
}

test('run and gate pass a task with amended terms, and say so', async () => {
  const { name, folder: cwd, commit } = createRepository(workspace);
  const exists = (path) => [{ type: 'file_exists', path }];
  const id = await amendedTask({ commit: true, workspace: name, criteria: exists('hard') }, exists('easy'));
  commit({ easy: 'done' });
  const said = expect.stringContaining(AMENDED);
  expect(await countersign(['run', id, '--', 'echo', 'done'], { cwd, env })).toMatchObject({
    exitCode: 0,
    stderr: said,
  });
  expect(await countersign(['gate', 'HEAD'], { cwd, env })).toMatchObject({ exitCode: 0, stdout: said });
  const { stdout } = await countersign(['gate', 'HEAD', '--json'], { cwd, env });
  expect(JSON.parse(stdout).verified).toMatchObject([{ task_id: id, amended_by: ['olga'] }]);
});

test('task complete, show and list say so', async () => {
  const id = await amendedTask();
  const task = async (...args) => (await countersign(['task', ...args], { cwd: workspace, env })).stdout;
  expect(await task('complete', id, '--result', 'alpha')).toContain(AMENDED);
  expect(await task('show', id)).toContain(AMENDED);
  expect(await task('list')).toMatch(new RegExp(`${id} +verified +PASS \\(amended\\)`));
});

test('the stop hook says so', async () => {
  const session = openSession({ cwd: workspace, env: { ...env, COUNTERSIGN_TASK: await amendedTask() } });
  expect(await session.stop('alpha')).toEqual(lets(AMENDED));
});

test('MCP says so, of a failure too', async () => {
  const client = new Client({ name: 'test', version: '1' });
  const args = [`${PROJECT}dist/cli/main.js`, 'mcp'];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: workspace, env }));
  onTestFinished(() => client.close());
  const input = { task_id: await amendedTask(), result: 'nothing' };
  expect((await client.callTool({ name: 'complete_task', arguments: input })).structuredContent).toMatchObject({
    message: expect.stringContaining(AMENDED),
    task: { verdict: 'FAIL', amended_by: ['olga'] },
  });
});
