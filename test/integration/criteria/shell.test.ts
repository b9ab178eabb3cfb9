import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeFiles } from '../../support/files.ts';
import { refusal, startProduct } from '../../support/product.ts';

const { operator, ada, workspace, create, look } = await startProduct({
  configure: () => ({ COUNTERSIGN_ALLOW_COMMANDS: '1' }),
});
writeFiles(workspace, { 'failing.sh': 'echo 1 failed; exit 3', 'draft.txt': 'TODO' });
writeFiles(workspace, { 'src/a/b/c.js': 'TODO', 'src/a/d.js': '', 'lib/e.js': '' });
const command = (run, shell) => ({ type: 'command', run, shell });
const found = (status, observed = '') => ({ status, observed: expect.stringContaining(observed) });
const asks = (words) => ({ status: 'skipped', question: expect.stringContaining(words) });

describe('a failure that the shell hides counts', () => {
  test.each([
    [command('sh failing.sh 2>&1 | tee log'), found('fail', 'exit code 3 from "sh failing.sh 2>&1"')],
    [command('sh failing.sh; echo ran'), found('fail', 'exit code 3')],
    [command('! grep -q TODO draft.txt\ntest -f draft.txt', 'bash'), found('fail', '! grep')],
    [command('! grep -q TODO absent.txt'), found('fail', 'exit code 2')],
    [command('sh failing.sh | grep -q failed'), asks('"sh failing.sh" ended with exit code 3')],
    [command('sh failing.sh | grep -q failed; test -z "$(ls absent)"'), asks('code 3, and that "$(ls absent)" ended')],
    [command('sh failing.sh | grep -q "1 failed"'), asks('in "sh failing.sh | grep -q "1 failed""?')],
    [command('sh failing.sh; echo "code $?"'), asks('exit code 3')],
    [{ ...command('sh failing.sh; echo "code $?"'), output_contains: 'code 3' }, found('pass')],
    [command('find . -name failing.sh -exec sh {} \\;'), asks('"sh {}" ended with exit code 3')],
    [command('sleep 9 & p=$!; sleep 0.2; kill $p; wait $p'), found('fail', 'exit code 143')],
    [command('n=$(grep -c x draft.txt)\n[ "$n" -eq 0 ]'), found('pass')],
    [command('test -f draft.txt\ntest -f absent'), found('fail', 'exit code 1 at "test -f absent"')],
    [command('for i in 1 2; do sh failing.sh && break; sleep 0; done'), asks('done" used up its tries?')],
    [command('if sh failing.sh; then echo PASS; else echo FAIL; fi'), asks('"echo FAIL" ran, in "if sh')],
    [command('sh failing.sh || true'), found('pass')],
    [command('seq 999999 | grep -q 1', 'bash'), found('pass')],
    [command('yes | head -1', 'bash'), found('pass')],
    [{ ...command('sh failing.sh; exit 4'), exit_code: 4 }, found('pass')],
    [{ ...command('sh failing.sh; true'), exit_code: 3 }, found('fail')],
  ])('%j', async (criterion, expected) => expect(await look(criterion)).toMatchObject(expected));

  test('in the run line of junit too', async () => {
    const run = `echo '<testsuite><testcase name="a"/></testsuite>' > out.xml; sh failing.sh | tee log`;
    const id = await create({ criteria: [{ type: 'junit', run, report: 'out.xml' }] });
    await ada.claim(id);
    expect((await ada.check(id)).checks).toMatchObject([found('fail', 'exit code 3')]);
  });
});

test.each([
  'set -o pipefail\nsh failing.sh | cat',
  'source ./failing.sh',
  'if [[ -s draft.txt ]]; then exit 1; fi',
  'sh failing.sh &> log',
  'diff <(echo a) draft.txt',
  'if [ 1 == 1 ]; then exit 1; fi',
  '! grep -rq TODO {src,lib}',
  '! grep -q TODO src/**/*.js',
])('%j has the syntax of bash, and runs there', async (run) => {
  expect(await look(command(run))).toMatchObject({
    status: 'fail',
    observed: expect.stringMatching(/^exit code [13]/),
  });
});

describe("what the shell cannot run is the author's error, and never a verdict", () => {
  test.each([
    [command('if true; then'), found('error', 'cannot read this')],
    [command('! no-such-tool TODO draft.txt'), found('error', 'has no command no-such-tool')],
    [command('! no-such-tool TODO . >/dev/null 2>&1'), found('error', 'has no command no-such-tool')],
    [command('if no-such-tool 2>/dev/null; then exit 1; fi'), found('error', 'has no command no-such-tool')],
    [command('no-such-tool 2>&1 | tee log'), found('error', 'has no command no-such-tool')],
    [command('no-such-tool 2>/dev/null', 'bash'), found('error', 'has no command no-such-tool')],
    [command('if command -v no-such-tool; then exit 1; fi'), found('pass')],
    [command('no-such-tool || cat draft.txt'), found('pass')],
    [command(`sh -c 'exit 127'`), found('fail')],
    [command(`echo 'if (' > broken.sh && sh broken.sh`), found('fail', 'exit code 2')],
  ])('%j', async (criterion, expected) => expect(await look(criterion)).toMatchObject(expected));

  test('a shell that there is not is refused', () =>
    refusal(operator.create({ title: 'x', criteria: [command('true', 'zsh')] }), 'invalid', 'can only be bash'));
});

test("a command that another task's command has disturbed is run again alone", async () => {
  const waits = 'until test -e cleaned; do sleep 0.05; done';
  const building = look(command(`echo ours > shared; touch built; ${waits}; grep -q ours shared`));
  await expect.poll(() => existsSync(join(workspace, 'built'))).toBe(true);
  expect(await look(command('rm shared; touch cleaned'))).toMatchObject(found('pass'));
  expect(await building).toMatchObject(found('pass'));
});
