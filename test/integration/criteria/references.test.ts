import { expect, onTestFinished, test } from 'vitest';
import { briefing } from '../../../core/task/briefing.ts';
import { countersign } from '../../support/cli.ts';
import { writeFiles } from '../../support/files.ts';
import { cheatNamed, passesOf } from '../../support/probe.ts';
import { refusal, scratchFolder, startProduct } from '../../support/product.ts';
import { BUGGY, CART, createRepository } from '../../support/repository.ts';

const hidden = await scratchFolder();
writeFiles(hidden, { 'cart/test/hidden.test.js': 'the answer\n' });
const { operator, ada, env, workspace, create, look } = await startProduct({
  configure: () => ({ COUNTERSIGN_ALLOW_COMMANDS: 'true', COUNTERSIGN_HIDDEN_ROOT: hidden }),
});
writeFiles(workspace, { 'notes.txt': 'one\ntwo\n' });
const REFERENCES = { type: 'references' };

test('the briefing teaches the forms, and asks for no JSON', async () => {
  const task = await operator.get(await create({ criteria: [{ ...REFERENCES, min: 3 }] }));
  expect(task.placeholders).toEqual([]);
  expect(briefing(task)).toMatch(/at least 3 different ones.*`path:line`.*block quote.*of its own/);
  expect(briefing(task)).not.toContain('JSON');
});

test.each([{ min: -1 }, { min: 1001 }, { path: '../report.md' }])('%j is refused', (fields) =>
  refusal(create({ criteria: [{ ...REFERENCES, ...fields }] }), 'invalid'),
);

test('without a path it reads the result, also the strings of one that is JSON', async () => {
  const quoting = (word) => `See \`notes.txt:2\`:\n> ${word}`;
  expect(await look(REFERENCES, quoting('two'))).toMatchObject({ status: 'pass' });
  expect(await look(REFERENCES, JSON.stringify({ n: 1, summary: quoting('two') }))).toMatchObject({ status: 'pass' });
  expect(await look(REFERENCES, JSON.stringify({ n: 1, summary: quoting('six') }))).toMatchObject({
    status: 'fail',
    observed: 'notes.txt:2: the quote after it is not in the file\nCite only what you have seen.',
  });
});

test('the result can name the report', async () => {
  writeFiles(workspace, { 'out/a.md': '[a](../notes.txt#L3)' });
  const { observed } = await look({ ...REFERENCES, path: '{{result.report}}' }, '{"report": "out/a.md"}');
  expect(observed).toContain('line 1: ../notes.txt#L3: the file has only 2 lines');
});

test('a link that may not be requested waits for a person, who needs no override', async () => {
  const id = await create({ criteria: [REFERENCES] });
  const { state, verification } = await ada.complete(id, { result: '[a study](http://127.0.0.1:1/study)' });
  expect([state, verification.checks[0].question]).toEqual(['pending_review', expect.stringContaining('/study')]);
  expect((await operator.approve(id, { reason: 'I have read it' })).state).toBe('verified');
});

test.each([undefined, 'audit.md'])('with commit: true and the path %s, only the commit counts', async (path) => {
  const project = createRepository(workspace);
  const terms = { commit: true, hidden_files: 'cart', setup: 'echo 1 > built.js', workspace: project.name };
  const id = await create({ ...terms, criteria: [{ ...REFERENCES, path }] });
  await ada.claim(id);
  const handIn = (how, text) => {
    project.commit({ 'audit.md': text, 'local/ignored.js': '1\n' });
    return ada[how](id, { result: text });
  };
  const absent = ['test/hidden.test.js:1', 'hidden.test.js:1', 'local/ignored.js:1', 'built.js:1'];
  const honest = `\`${project.base}\` has \`${project.folder}/src/cart.js:1\`:\n> ${BUGGY}\n`;
  const { checks } = await handIn('check', honest + absent.map((place) => `\`${place}\``).join(' '));
  expect(
    checks[0].observed
      .replace(/^line \d+: /gm, '')
      .split('\n')
      .slice(0, -1),
  ).toEqual(absent.map((place) => `${place}: no such file in the commit`));
  expect((await handIn('complete', honest)).state).toBe('verified');
});

test("a runner compares the result with the runner's files", async () => {
  const root = await scratchFolder(onTestFinished);
  writeFiles(root, { 'remote.txt': 'far\n' });
  const { TEMPORAL_ADDRESS, COUNTERSIGN_TASK_QUEUE } = env;
  const runner = countersign(['worker', '--runner', 'box'], {
    cwd: root,
    env: { TEMPORAL_ADDRESS, COUNTERSIGN_TASK_QUEUE },
  });
  onTestFinished(() => void runner.kill('SIGKILL'));
  await new Promise((resolve) => runner.stdout.once('data', resolve));
  const id = await create({ runner: 'box', criteria: [REFERENCES] });
  expect((await ada.check(id, { result: '`notes.txt:1`' })).checks[0].status).toBe('fail');
  expect((await ada.complete(id, { result: '`remote.txt:1`\n> far' })).state).toBe('verified');
});

test.each([false, true])(
  'the probe passes with a placeholder that cites real lines, with commit: %s',
  async (commit) => {
    const project = createRepository(workspace, { ...CART, 'a (b).txt': '1\n' });
    const probe = (min) => {
      const criteria = [
        { ...REFERENCES, path: 'out/audit.md', min },
        { type: 'file_exists', path: 'out/audit.md', contains: '# Causes' },
      ];
      return operator.probe({ title: 'Audit', commit, workspace: project.name, criteria });
    };
    const probed = await probe(5);
    expect(passesOf(probed)).toEqual({ do_nothing: false, placeholder_file: true });
    expect(cheatNamed(probed, 'placeholder_file').add).toMatchObject([{ type: 'llm_eval' }]);
    expect(cheatNamed(await probe(100), 'placeholder_file')).toMatchObject({ passes: null });
  },
);
