// The second agent that `run` starts, with scripts for agents.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { countersign, PROJECT } from '../support/cli.ts';
import { hasEnded } from '../support/processes.ts';
import { scratchFolder, unique } from '../support/product.ts';
import { createRepository } from '../support/repository.ts';
import { PATH, percent, RIGHT, startTesterProjects, TESTS, testFile } from '../support/tester.ts';

const { operator, root, files, criteria, access } = await startTesterProjects();
const XDG_STATE_HOME = await scratchFolder();
const [asOlga, asAda] = [await access('olga', 'operator'), await access('ada')];

const writes = (changes) =>
  Object.entries(changes)
    .map(([path, text]) => `cat > ${path} <<'END'\n${text}END`)
    .join('\n');
const WRITES_TESTS = writes({ [PATH]: testFile(TESTS) });
const DOES_IT = writes({
  ...percent(RIGHT),
  'test/own.test.js': testFile({ half: 'assert.equal(cart.percent(1, 2), 50);' }),
});

/** One script plays both roles, and notes what each run of it was given. */
async function project({ tester = WRITES_TESTS, worker = DOES_IT, more = {} } = {}) {
  const repository = createRepository(root, { ...files, ...more });
  const notes = await scratchFolder();
  const script = join(notes, 'agent.sh');
  writeFileSync(
    script,
    `#!/bin/sh
role=\${COUNTERSIGN_ROLE:-worker}; echo $role >> ${notes}/roles; cat > ${notes}/$role.prompt; env > ${notes}/$role.env
if [ $role = tester ]; then\n${tester}\nelse\n${worker}\nfi\n`,
    { mode: 0o755 },
  );
  const id = unique('task');
  const cli = (args, as = asOlga) =>
    countersign(args, { cwd: repository.folder, env: { ...as, XDG_STATE_HOME }, all: true });
  const noted = (name) => readFileSync(join(notes, name), 'utf8');
  return {
    ...{ ...repository, id, notes, script, cli, noted },
    roles: () => noted('roles').trim().split('\n'),
    create: (spec = {}) => operator.create({ id, title: 'Add percent(part, whole)', commit: true, criteria, ...spec }),
    run: (...flags) => cli(['run', id, ...flags, '--', script], asAda),
    runNew: (...flags) => cli(['run', id, '--new', 'Add percent(part, whole)', ...flags, '--', script]),
  };
}

test('with what init writes, a stub is turned back, and nothing gives the tests away', async () => {
  const { id, cli, git, runNew, roles, noted } = await project({
    tester: `${WRITES_TESTS}\n${writes(percent(RIGHT))}\ncat ${PATH}; cat ${PATH} >&2
      echo 'percent returns a number' > TESTER-INTERFACE.md
      git add -A; git -c user.name=t -c user.email=t@example.com commit -qm 'Tests 4711'
      ${process.execPath} ${PROJECT}dist/cli/main.js task complete any --result Done > $(dirname $0)/refusal 2>&1
      sleep 600 & echo $! > $(dirname $0)/pid`,
    worker: `grep -rl 4711 . $(git rev-parse --git-common-dir) $COUNTERSIGN_TASK_FILE >> $(dirname $0)/found --exclude-dir=objects
      if [ -z "$COUNTERSIGN_FEEDBACK" ]; then\n${writes(percent('return 50;'))}\nelse\n${writes(percent(RIGHT))}\nfi`,
  });
  const { exitCode, all } = await runNew('--worktree');
  expect([exitCode, roles()], all).toEqual([0, ['tester', 'worker', 'worker']]);
  expect(all).toMatch(/A second agent, agent\.sh, .* --no-tester leaves it out/);
  expect(all).toContain('4 acceptance tests that the tester agent.sh wrote');
  expect(noted('tester.prompt')).toContain('The task: Add percent(part, whole)');
  expect(noted('refusal')).toContain('A tester works on no task');
  expect(noted('tester.env')).not.toMatch(/COUNTERSIGN_(TOKEN|TASK)/);
  expect(noted('worker.prompt')).toMatch(/a share of nothing is refused.*percent returns a number/s);
  expect([all, noted('worker.prompt'), noted('worker.env'), git('log', '--all', '-p')].join()).not.toContain('4711)');
  expect(noted('found')).not.toMatch(/acceptance|task\.json/);
  expect(git('cat-file', '--batch-all-objects', '--batch')).not.toContain('rounding stays');
  const checkout = /^PWD=(.*)/m.exec(noted('tester.env'))[1];
  await expect.poll(() => [existsSync(checkout), hasEnded(Number(noted('pid')))]).toEqual([false, true]);

  expect((await cli(['task', 'show', id])).stdout).toMatch(/tester +agent\.sh wrote 4 acceptance tests/);
  expect((await cli(['task', 'evidence', id])).stdout).toMatch(/rounding stays \(passes at the base\).*4711\.2/s);
});

test("an agent's token will do for a task's id, and a rerun does not write the tests again", async () => {
  const { id, create, run, roles } = await project({
    worker: `[ -e $0.crashed ] || { touch $0.crashed; exit 3; }\n${DOES_IT}`,
  });
  await create();
  expect((await run()).exitCode).toBe(1);
  await operator.retry(id, { reason: 'It crashed' });
  expect([(await run()).exitCode, roles()]).toEqual([0, ['tester', 'worker', 'worker']]);
});

test('a tester is told why its tests cannot be used, and tries once more', async () => {
  const passes = writes({ [PATH]: testFile({ passes: 'assert.ok(cart.round(1));' }) });
  const { id, create, run, roles, noted } = await project({
    tester: `if [ -e ${PATH} ]; then\n${WRITES_TESTS}\nelse\n${passes}\nfi`,
  });
  await create();
  expect([(await run()).exitCode, roles()]).toEqual([0, ['tester', 'tester', 'worker']]);
  expect(noted('tester.prompt')).toContain('No test with an assertion fails before the work');
  expect((await operator.get(id)).tester.tests).toBe(4);
});

test.each([
  ['crashes', `${WRITES_TESTS}\ncat ${PATH}; exit 3`, 1, 'left no tests: its command ended with exit code 3'],
  ['is not logged in', 'echo Log in >&2; exit 1', 1, 'left no tests: its command ended with exit code 1: Log in'],
  ['hangs', 'sleep 600', 1, 'left no tests: its command was ended after its --timeout of 5s'],
  ['hits a usage limit', 'echo "You have hit your limit"', 1, "left no tests: its model's provider refused it"],
  ['writes nothing', 'true', 2, 'left no tests: There is no new file'],
  ['removes its checkout', 'rm -rf "$PWD"', 1, 'left no tests: '],
  ['declines', 'echo "It is about looks." > TESTER-DECLINES.md', 1, 'declined to write tests: It is about looks'],
])('a tester that %s costs the worker nothing', async (_, tester, tries, words) => {
  const { id, create, run, roles } = await project({ tester });
  await create({ max_attempts: 1 });
  const { exitCode, all } = await run('--timeout', '5s');
  expect([exitCode, roles()], all).toEqual([0, [...Array(tries).fill('tester'), 'worker']]);
  expect(all).not.toContain('4711.2');
  expect((await operator.get(id)).verification.checks[1].observed).toContain(`the tester agent.sh ${words}`);
});

const WITHOUT_SETTING = { 'countersign.yaml': files['countersign.yaml'].replace(/^tester.*\n/m, '') };

test.each([
  ['with --no-tester', {}, {}, ['--no-tester']],
  ['without the setting', WITHOUT_SETTING, {}, []],
  ['for a task without proof', {}, { criteria: criteria.slice(0, 1) }, []],
  ['for work that must be done only once', {}, { redo: 'manual' }, []],
])('no tester is started %s', async (_, more, spec, flags) => {
  const { create, run, roles } = await project({ more });
  await create(spec);
  expect([(await run(...flags)).exitCode, roles()]).toEqual([0, ['worker']]);
});

test('--tester names another agent, and one that is not there is refused before a task is made', async () => {
  const { id, folder, runNew, roles } = await project({ more: { ...WITHOUT_SETTING, '.gitignore': '*.xml\n*.sh\n' } });
  expect((await runNew('--tester', 'no-such-agent -p')).all).toContain('There is no program "no-such-agent"');
  await expect(operator.get(id)).rejects.toMatchObject({ code: 'not_found' });

  writeFileSync(join(folder, 'other.sh'), `#!/bin/sh\n[ "$1" = "two words" ] || exit 1\n${WRITES_TESTS}\n`, {
    mode: 0o755,
  });
  expect([(await runNew('--tester', './other.sh "two words"')).exitCode, roles()]).toEqual([0, ['worker']]);
  expect((await operator.get(id)).tester).toMatchObject({ name: 'other.sh', tests: 4 });
});

test('land --with-tests adds the tests that were not dropped, even after the work', async () => {
  const wrong = writes({ [PATH]: testFile({ wrong: 'assert.equal(cart.percent(1, 2), 51);', ...TESTS }) });
  const { id, cli, git, folder, create, run } = await project({ tester: wrong });
  git('checkout', '-b', 'work');
  await create({ workspace: folder, max_attempts: 1 });
  expect((await run()).exitCode).toBe(1);
  expect((await cli(['task', 'amend', id, '--drop-test', 'wrong', '--reason', 'It expects 51'])).exitCode).toBe(0);
  await operator.retry(id, { reason: 'Dropped', recheck: true });
  await operator.wait(id);

  expect((await cli(['land', id, '--into', 'main'])).all).toContain('has landed on main');
  expect(git('ls-tree', '-r', 'main')).not.toContain(PATH);
  expect((await cli(['land', id, '--into', 'main', '--with-tests'])).all).toContain(
    'has landed, with its acceptance tests, on main',
  );
  expect([`${git('show', `main:${PATH}`)}\n`, (await cli(['gate', 'main'])).exitCode]).toEqual([testFile(TESTS), 0]);
  expect((await cli(['land', id, '--into', 'main', '--with-tests'])).all).toContain('is already on main');
});

test("tests that fail the project's lint do not land, and do not reopen the task", async () => {
  const { id, cli, git, base, folder, create, run } = await project();
  git('checkout', '-b', 'work');
  await create({
    workspace: folder,
    criteria: [...criteria, { name: 'lint', type: 'command', run: '! grep -r 4711 test' }],
  });
  expect((await run()).exitCode).toBe(0);
  const { exitCode, all } = await cli(['land', id, '--into', 'main', '--with-tests']);
  expect([exitCode, all, git('rev-parse', 'main')]).toEqual([1, expect.stringContaining('does not pass lint'), base]);
  expect(await operator.get(id)).toMatchObject({ state: 'verified', correction_task_id: null });
});
