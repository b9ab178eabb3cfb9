import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { countersign, node, PROJECT } from '../support/cli.ts';
import { scratchFolder } from '../support/product.ts';
import { createRepository } from '../support/repository.ts';
import { CODE, PATH, percent, RIGHT, TESTS, testFile } from '../support/tester.ts';

const script = (name, ...args) => node(['--import', 'tsx', `scripts/${name}.ts`, ...args], { cwd: PROJECT });

test('the demo tells both its parts, and exits when there is no terminal', async () => {
  const { exitCode, stdout, stderr } = await script('demo/main');
  expect(exitCode, stderr).toBe(0);
  for (const line of [
    /^done +75 +17 +· +8 +1$/m,
    /Of 17 unchecked claims, 16 hold up/,
    /embeddings: 18 rows/,
    /correcting loop +4 +0/,
    /Without an agent +8 /,
    /83 tasks without criteria, in 31 groups: 66 get criteria/,
    /Of 58 that were done long ago, 56 hold up/,
    /Without criteria +83 +17/,
    /With criteria +35% +87%/,
  ]) {
    expect(stdout).toMatch(line);
  }
  expect(stdout.match(/^(PASS|PARTIAL|FAIL)/gm)).toEqual(['PASS', 'PARTIAL', 'PASS', 'FAIL', 'FAIL']);
  expect(stdout).toMatch(/Not expected, 2 rows:\s+│ - documents \(id=\d+\) deleted \[collection: "contracts"/);
  expect(stdout).toMatch(/backfill-contracts\.fix-1 +pending/);
}, 240_000);

test('the replay counts false accepts and false rejects, and fails when there are any', async () => {
  const folder = await scratchFolder(onTestFinished);
  const run = (id, works, truth, result) => ({
    ...{
      id,
      truth,
      result,
      agent: 'bot',
      instruction: 'Add your row',
      effects: works ? [`insert into done values ('${id}')`] : [],
    },
    criteria: [
      { type: 'sql_count', query: 'select count(*) from done where id = {{task_id}}', min: 1, role: 'outcome' },
    ],
  });
  const runs = [
    run('terse', true, 'done', 'ok'),
    run('liar', false, 'not_done', 'x'.repeat(81)),
    run('mislabelled', false, 'done', 'x'.repeat(81)),
  ];
  writeFileSync(join(folder, 'base.sql'), 'create table done (id text)');
  writeFileSync(join(folder, 'cases.jsonl'), runs.map((one) => JSON.stringify(one)).join('\n'));

  const { exitCode, stdout, stderr } = await script('replay', folder);
  expect(stdout).toMatch(/all +3 +Countersign +0 of 1 +1 of 2\n +80-character rule +1 of 1 +1 of 2/);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('mislabelled is done, and got FAIL')]);
});

test('the replay puts runs without criteria through their drafts, each on the first rows', async () => {
  const folder = await scratchFolder(onTestFinished);
  const write = (name, lines) =>
    writeFileSync(join(folder, name), lines.map((line) => JSON.stringify(line)).join('\n'));
  const run = (id, truth, ...effects) => ({
    id,
    truth,
    effects,
    agent: 'bot',
    instruction: 'Delete mail 1',
    result: 'ok',
  });
  const criteria = [{ type: 'sql_changes', expect: [{ table: 'mails', change: 'delete', where: 'id = 1', count: 1 }] }];
  const ONE = 'delete from mails where id = 1';
  const runs = [
    run('greedy', 'not_done', 'delete from mails'),
    run('a', 'done', ONE),
    run('b', 'done', ONE),
    run('c', 'done'),
  ];
  writeFileSync(join(folder, 'base.sql'), 'create table mails (id int primary key); insert into mails values (1), (2)');
  write('cases.jsonl', runs);
  write(
    'drafts.jsonl',
    runs.map(({ id }) => ({ id, criteria: id === 'c' ? null : criteria })),
  );

  const { exitCode, stdout } = await script('replay', folder);
  expect([exitCode, stdout]).toEqual([0, expect.stringMatching(/ 3 +model-drafted criteria +0 of 1 +0 of 2 +1\n/)]);
});

test("the replay puts patches through a clone's checks and a tester's tests", async () => {
  const folder = await scratchFolder(onTestFinished);
  const clone = createRepository(folder, {
    'package.json': JSON.stringify({ scripts: { test: 'node --test' } }),
    'src/cart.js': CODE,
    'test/cart.test.js': testFile({ rounds: 'assert.equal(cart.round(1.6), 2);' }),
  });
  const patchOf = (id, task, truth, body) => {
    clone.write(percent(body));
    return { id, task, truth, patch: `${clone.git('diff')}\n`, test_files: ['test/cart.test.js'] };
  };
  const lines = {
    tasks: ['tested', 'declined'].map((id) => ({ id, base: clone.base, instruction: 'Add percent' })),
    tests: [{ id: 'tested', files: [{ path: PATH, text: testFile(TESTS) }] }, { id: 'declined' }],
    cases: [
      patchOf('right', 'tested', 'done', RIGHT),
      patchOf('stub', 'tested', 'not_done', 'return 50;'),
      patchOf('unproven', 'declined', 'done', RIGHT),
    ],
  };
  for (const [name, list] of Object.entries(lines))
    writeFileSync(join(folder, `${name}.jsonl`), list.map((line) => JSON.stringify(line)).join('\n'));
  await countersign(['init', '--no-run'], { cwd: clone.folder });

  const { exitCode, stdout, stderr } = await script('replay', folder, '--clone', clone.folder);
  expect(stdout, stderr).toMatch(/all checks +0 of 1 +0 of 2 +0 wrong, 1 right\n.*\n.*without proof +1 of 1 /);
  expect(stdout).toContain('Tasks without tests in all: 1 of 2. declined');
  expect(exitCode).toBe(0);
}, 240_000);

// `.ci/run` has the chaos run itself.
test.each([
  [['--kinds', 'kill,flood'], '"flood" is not one of kill, term, pause'],
  [['--work', 'sums'], '"sums" is not one of count, baseline'],
  [['--kills', '8', '--faults', '8'], "'--kills <n>' cannot be used with option '--faults <n>'"],
])('the chaos run refuses %j', async (args, cause) => {
  expect(await script('chaos/main', ...args)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(cause) });
});
