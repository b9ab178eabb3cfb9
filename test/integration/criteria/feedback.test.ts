import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LIMITS } from '../../../core/limits.ts';
import { storedSize } from '../../../core/shortening.ts';
import { briefing } from '../../../core/task/briefing.ts';
import { PROJECT } from '../../support/cli.ts';
import { writeFiles } from '../../support/files.ts';
import { startProduct, unique } from '../../support/product.ts';

const { ada, workspace, create } = await startProduct({
  configure: () => ({ COUNTERSIGN_ALLOW_COMMANDS: 'true', COUNTERSIGN_SANDBOX: 'off' }),
});

async function attempt(files, criteria) {
  const folder = join(workspace, unique('project'));
  writeFiles(folder, files);
  const id = await create({ workspace: folder, criteria });
  await ada.claim(id);
  return ada.complete(id, { result: 'Done.', wait: 60 });
}

test("the briefing has the compiler's first error, and each test's message and place", async () => {
  const files = {
    'cart.ts': Array.from({ length: 200 }, (_, n) => `export const a${n}: string = ${n};`).join('\n'),
    'cart.test.cjs': `require('node:test')('adds', () => {\n  require('node:assert').deepStrictEqual({ sum: 6 }, { sum: 4 });\n});`,
  };
  const tests = 'node --test --test-reporter=junit --test-reporter-destination=junit.xml';
  const task = await attempt(files, [
    { name: 'cart', type: 'file_exists', path: 'cart.ts' },
    { name: 'types', type: 'command', run: `${PROJECT}node_modules/.bin/tsc --noEmit cart.ts` },
    { name: 'tests', type: 'junit', run: tests, report: 'junit.xml' },
  ]);
  const [, feedback] = briefing(task).split('\n\n');
  expect(feedback).toMatch(
    /fail +types: exit code \d:\n +│ cart.ts\(1,14\): error TS2322.*left out.*cart.ts\(200,14\)/s,
  );
  expect(feedback).toMatch(
    /fail +tests: 0 tests passed; 1 failed\n +│ test > adds, at cart.test.cjs:2\n.*\+ +sum: 6\n.*- +sum: 4/s,
  );
  expect(feedback).toMatch(/\n +pass +cart\n.*task evidence .*\n.*check is wrong.*task block /);
});

test('100 commands that fail at length get a verdict, in which each keeps its start and its end', async () => {
  const files = { log: `first\n${'語'.repeat(60).concat('\n').repeat(300)}last` };
  const criteria = Array.from({ length: LIMITS.criteria }, (_, n) => ({
    type: 'command',
    run: `cat log; exit 1 # ${n}`,
  }));
  const { id, state, feedback } = await attempt(files, criteria);
  expect([state, feedback.length]).toEqual(['rejected', 100]);
  for (const { observed } of feedback) expect(observed).toMatch(/^exit code 1:\nfirst\n.*last$/s);
  expect(storedSize(feedback.map(({ observed }) => observed).join(''))).toBeLessThanOrEqual(LIMITS.roundObservedBytes);
  const { items: events } = await ada.events(id);
  expect(events.find(({ type }) => type === 'verdict').summary).toMatch(/^FAIL: .{100,700}; and 97 more$/);
}, 180_000);

test('a credential is masked before the cut that would hide its shape', async () => {
  const key = `-----BEGIN PRIVATE KEY-----\n${'MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n'.repeat(200)}-----END PRIVATE KEY-----`;
  const { feedback } = await attempt({ log: `one\n${key}` }, [{ type: 'command', run: 'cat log; false' }]);
  expect(feedback[0].observed).toBe('exit code 1:\none\n[secret]');
});
