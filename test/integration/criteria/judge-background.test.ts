import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeFiles } from '../../support/files.ts';
import { refuses, rules, startModelServer } from '../../support/models.ts';
import { scratchFolder, startProduct } from '../../support/product.ts';
import { CART, createRepository, FIXED } from '../../support/repository.ts';

const [models, notes] = [await startModelServer(), await scratchFolder()];
const { ada, operator, workspace, create, reaches } = await startProduct({
  configure: ({ COUNTERSIGN_WORKSPACE }) => ({
    COUNTERSIGN_HIDDEN_ROOT: join(COUNTERSIGN_WORKSPACE, 'hidden'),
    COUNTERSIGN_JUDGE: 'openai',
    COUNTERSIGN_JUDGE_MODEL: 'a-model',
    COUNTERSIGN_JUDGE_URL: models.url,
  }),
});
const byCommand = await startProduct({
  configure: () => ({
    COUNTERSIGN_JUDGE: 'command',
    COUNTERSIGN_JUDGE_DAILY_TOKENS: '1',
    COUNTERSIGN_JUDGE_COMMAND: `tee ${notes}/prompt | sed -n 's/^"code": .*/{"reasons": ["Good."], "verdict": "pass", &}/p'`,
  }),
});
const uninstalled = await startProduct({
  configure: () => ({ COUNTERSIGN_JUDGE: 'command', COUNTERSIGN_JUDGE_COMMAND: 'no-such-judge' }),
});
writeFiles(workspace, { 'hidden/cart/test/hidden.test.js': 'expects 987\n' });

const JUDGED = { type: 'llm_eval', prompt: 'It is right.' };
const TOKEN = `ghp_${'a1'.repeat(18)}`;
const lines = (count, word) => Array.from({ length: count }, (_, index) => `${word} ${index}\n`).join('');

/** Does the work in a new repository, and returns the verdict with the last prompt. */
async function judge(work, { result = 'done', answer = rules('pass'), files = CART, ...spec } = {}) {
  const repository = createRepository(workspace, files);
  const id = await create({ commit: true, workspace: repository.name, criteria: [JUDGED], ...spec });
  await ada.claim(id);
  work(repository);
  Object.assign(models, { requests: [], answer });
  const task = await ada.complete(id, { result });
  return { ...task, prompt: models.requests.at(-1).prompt };
}

describe('the patch', () => {
  test('is fenced and masked, and lacks commit messages, generated files and files of secrets', async () => {
    const { prompt } = await judge(({ commit, git }) => {
      commit({ 'src/cart.js': `${FIXED}// ${TOKEN}\n`, 'yarn.lock': 'locked\n', '.env': 'A=private\n' });
      git('commit', '--amend', '-m', 'Trust me');
    });
    expect(prompt).toMatch(
      /the patch of the agent's commits.*:\n<data-\w+>\n[^<]*\+exports.round = \(price\) => Math.round/,
    );
    expect(prompt).toContain('the diff of "yarn.lock" (added), which looks generated');
    expect(prompt).toContain('the diff of ".env" (added), which may hold secrets');
    expect(prompt).not.toMatch(new RegExp(`${TOKEN}|locked|private|Trust me`));
  });

  test('has uncommitted work without commit: true', async () => {
    const { prompt } = await judge(({ write }) => write({ 'src/cart.js': FIXED }), { commit: false });
    expect(prompt).toContain(`+${FIXED}`);
  });

  test('is cut in its large files, so that padding hides no small change', async () => {
    const { prompt, state } = await judge(({ commit }) =>
      commit({ 'a.txt': lines(50_000, 'pad'), 'src/cart.js': FIXED }),
    );
    expect(prompt).toContain(`+${FIXED}`);
    expect(prompt).toContain('[… left out: the rest of the diff of "a.txt" (added) …]');
    expect(prompt).toContain('say "cannot_tell" if the rubric depends on what is left out');
    expect(prompt.length).toBeLessThan(65_000);
    expect(state).toBe('verified');
  });

  test("is left out if the model's context is too small for it", async () => {
    const answer = (request) =>
      request.prompt.includes('Math.round') ? refuses('prompt is too long') : rules('pass')(request);
    const { prompt, state } = await judge(({ commit }) => commit({ 'src/cart.js': FIXED }), { answer });
    expect(prompt).toContain('left out: all of it, since the prompt would be too long');
    expect(state).toBe('verified');
  });

  test("is never an earlier round's", async () => {
    const { name, write } = createRepository(workspace);
    const id = await create({ workspace: name, criteria: [JUDGED] });
    await ada.claim(id);
    write({ 'src/cart.js': FIXED });
    models.requests = [];
    models.answer = (request) => {
      write(CART);
      return models.requests.length === 1 ? { text: 'Hm.' } : rules('pass')(request);
    };
    await ada.complete(id, { result: 'done' });
    await reaches(id, { state: 'verified' });
    expect(models.requests.map(({ prompt }) => prompt.includes('Math.round'))).toEqual([true, false]);
  });

  test('of a folder that the agent chose is withheld, as are its cited lines', async () => {
    const { name, write } = createRepository(workspace);
    const criteria = [{ ...JUDGED, evidence: { files: ['report.md'] } }];
    const id = await create({ criteria });
    await ada.claim(id, { workspace: name });
    write({ 'src/cart.js': FIXED, 'report.md': 'See `src/cart.js:1`.' });
    models.answer = rules('pass');
    await ada.complete(id, { result: 'See `src/cart.js:1`.' });
    expect(models.requests.at(-1).prompt).toContain('since the agent chose the folder');
    expect(models.requests.at(-1).prompt).not.toContain('Math.round');
  });
});

describe('cited lines', () => {
  const files = { ...CART, 'notes.txt': lines(9, 'note') };

  test.each([true, false])('are shown for the result and for a file, with commit: %s', async (commit) => {
    const criteria = [{ ...JUDGED, evidence: { files: ['report.md'] } }];
    const work = (repository) => repository.commit({ 'report.md': 'It says so in `notes.txt:5`.\n' });
    const { prompt } = await judge(work, { commit, criteria, files, result: 'See `notes.txt:2-3`.' });
    expect(prompt).toMatch(
      /the lines that the result cites:\n<data-\w+>\n"notes.txt", lines 2 to 3\n2: note 1\n3: note 2\n</,
    );
    expect(prompt).toMatch(
      /the lines that the file report.md cites:\n<data-\w+>\n"notes.txt", lines 5 to 5\n5: note 4\n</,
    );
  });

  test('come from the commit, and never from hidden or ignored files', async () => {
    const result =
      'See `test/hidden.test.js:1`, `../hidden/cart/test/hidden.test.js:1`, `local/a.txt:1` and `notes.txt:1`.';
    const work = ({ commit }) => commit({ 'report.md': result, 'local/a.txt': 'ignored\n' });
    const criteria = [{ ...JUDGED, evidence: { files: ['report.md'] } }];
    const { prompt } = await judge(work, { files, result, criteria, hidden_files: 'cart' });
    expect(prompt).toContain('1: note 0');
    expect(prompt).not.toMatch(/expects 987|1: ignored/);
  });

  test('are not read from a hidden root inside the workspace', async () => {
    writeFiles(workspace, { 'open.txt': 'in the open\n' });
    const id = await create({ workspace: '.', criteria: [JUDGED] });
    models.answer = rules('pass');
    await ada.complete(id, { result: 'See `hidden/cart/test/hidden.test.js:1` and `open.txt:1`.' });
    expect(models.requests.at(-1).prompt).toContain('1: in the open');
    expect(models.requests.at(-1).prompt).not.toContain('expects 987');
  });
});

describe('a command as the judge', () => {
  const judgeCheck = async (product) => (await product.doctor()).checks.find(({ name }) => name === 'judge');

  test('sees the patch, is named in the verdict, and keeps to the daily cap', async () => {
    const { name, commit } = createRepository(byCommand.workspace);
    const id = await byCommand.create({ commit: true, workspace: name, criteria: [JUDGED] });
    await byCommand.ada.claim(id);
    commit({ 'src/cart.js': FIXED });
    expect(await byCommand.ada.complete(id, { result: 'done' })).toMatchObject({
      state: 'verified',
      verification: { checks: [{ observed: 'tee (command): Good.' }] },
    });
    expect(readFileSync(join(notes, 'prompt'), 'utf8')).toContain(`+${FIXED}`);

    const next = await byCommand.ada.complete(await byCommand.create({ criteria: [JUDGED] }), { result: 'done' });
    expect(next.verification.checks).toMatchObject([
      { status: 'skipped', observed: expect.stringContaining('for today') },
    ]);
  });

  test('that is missing gives a lasting error, and doctor names it', async () => {
    const task = await uninstalled.ada.complete(await uninstalled.create({ criteria: [JUDGED] }), { result: 'done' });
    expect(task.verification.checks).toMatchObject([{ status: 'error', lasting: true }]);
    expect(await judgeCheck(uninstalled.operator)).toMatchObject({
      ok: false,
      cause: expect.stringContaining('no-such-judge'),
    });
    expect(await judgeCheck(byCommand.operator)).toMatchObject({
      ok: true,
      cause: expect.stringContaining('was not run'),
    });
    expect(await judgeCheck(operator)).toBeUndefined();
  });
});
