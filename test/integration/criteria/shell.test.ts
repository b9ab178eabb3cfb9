import { readFileSync } from 'node:fs';
import { execaSync } from 'execa';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { scriptWarnings } from '../../../criteria/command/shell-script.ts';
import { writeFiles } from '../../support/files.ts';
import { withoutProbe } from '../../support/probe.ts';
import { refusal, startProduct } from '../../support/product.ts';

const { operator, workspace, look } = await startProduct({ configure: () => ({ COUNTERSIGN_ALLOW_COMMANDS: '1' }) });
writeFiles(workspace, { 'failing.sh': 'exit 1', 'draft.txt': 'TODO' });
const command = (run, shell) => ({ type: 'command', run, shell });
const found = (status, observed = '') => ({ status, observed: expect.stringContaining(observed) });

describe('a script that loses a failure gets a warning at creation', () => {
  test.each([
    ['sh failing.sh 2>&1 | tee log', 'only the last command of the pipe', 'fail'],
    ['sh failing.sh; echo ran', 'the commands after it still run', 'fail'],
    ['for f in failing.sh /dev/null; do sh $f; done', 'the commands after it still run', 'fail'],
    ['out=$(sh failing.sh; echo ran)', 'the commands after it still run', 'fail'],
    ['! grep -q TODO draft.txt\ntest -f draft.txt', 'add "|| exit 1"', 'pass'],
    ['sh failing.sh && echo good\ntest -f draft.txt', 'an early part', 'pass'],
    ['sh failing.sh || true', 'succeeds whatever happens', 'pass'],
    ['sh failing.sh &', 'in the background', 'pass'],
    ['test -z "$(sh failing.sh)"', 'assign it to a variable', 'pass'],
    ['set +e\nsh failing.sh\necho ran', 'the commands after it still run', 'pass'],
    ['{ sh failing.sh; echo ran; } && echo good\n', 'the commands after it still run', 'pass'],
    [`sh -c 'sh failing.sh | cat'`, 'only the last command of the pipe', 'pass'],
    [String.raw`find . -name failing.sh -exec sh {} \;`, 'end -exec with +', 'pass'],
  ])('%j', async (run, warning, underBash) => {
    const { warnings } = await operator.create({ title: 'Loses a failure', criteria: [command(run)] });
    expect(withoutProbe(warnings)).toEqual([expect.stringContaining(warning)]);
    expect((await look(command(run))).status).toBe('pass');
    // The strict shell catches it, or else the warning stays.
    expect((await look(command(run, 'bash'))).status).toBe(underBash);
    expect(scriptWarnings(command(run, 'bash')).length).toBe(underBash === 'pass' ? 1 : 0);
  });

  test.each([
    'npm test',
    'cd service && npm ci && npm test',
    'cd service\nnpm ci\nnpm test > log 2>&1',
    `grep -q 'a|b; c' file`,
    '! grep -q TODO draft.txt',
    '! grep -q TODO draft.txt || exit 1\nnpm test',
    'if grep -q TODO draft.txt; then exit 1; fi\nnpm test',
    'npm test > log; code=$?; cat log; exit $code',
    'set -e; npm ci; npm test',
    'export AT=$(pwd); echo "$AT" | grep -q src',
    'test "$(cat status)" = green',
    'out=$(git status --short)\ntest -z "$out"',
    'psql <<SQL\nselect 1; select a || b;\nSQL',
    `bash -eo pipefail -c 'npm test | tee log'`,
  ])('and %j gets none', (run) => expect(scriptWarnings(command(run))).toEqual([]));

  test("nor does any run line of the manual's", () => {
    const manual = readFileSync(new URL('../../../docs/tests-and-commits.md', import.meta.url), 'utf8');
    const criteria = [...manual.matchAll(/^```yaml\n(run:[^`]+)```/gm)].map(([, yaml]) => parse(yaml));
    expect(criteria.length).toBeGreaterThan(8);
    expect(criteria.flatMap(scriptWarnings)).toEqual([]);
  });

  test('the run line of junit is looked at too', async () => {
    const criteria = [{ type: 'junit', run: 'go test ./... | go-junit-report > out.xml', report: 'out.xml' }];
    expect((await operator.create({ title: 'Tests', criteria })).warnings.join()).toContain('add shell: bash');
  });
});

describe("what the shell cannot run is the author's error, and never a verdict", () => {
  const shIsBash = execaSync('/bin/sh', ['-c', 'echo $BASH_VERSION']).stdout !== '';

  test.each([
    ['set -o pipefail\nsh failing.sh | cat'],
    ['source ./failing.sh'],
    ['if [[ -s draft.txt ]]; then exit 1; fi'],
    ['sh failing.sh &> log'],
    ['diff <(echo a) draft.txt'],
    ['if [ 1 == 1 ]; then exit 1; fi'],
  ])('%j', async (run) => {
    expect(scriptWarnings(command(run)).join()).toContain('needs bash');
    const check = await look(command(run));
    // Some versions of /bin/sh have some of these.
    if (check.status !== 'fail' || !(shIsBash || run.includes('pipefail'))) {
      expect(check).toMatchObject(found('error', 'shell: bash'));
    }
    expect(check.observed).not.toMatch(/^exit code 2/);
    expect((await look(command(run, 'bash'))).status).toBe('fail');
  });

  test.each([
    [command('if true; then'), found('error', 'cannot read this')],
    [command('! no-such-tool TODO draft.txt'), found('error', 'has no command no-such-tool')],
    [command('! no-such-tool TODO . >/dev/null 2>&1'), found('error', 'has no command no-such-tool')],
    [command('if ! no-such-tool 2>/dev/null; then cat draft.txt; fi'), found('pass')],
    [command('no-such-tool 2>&1 | tee log'), found('error', 'has no command no-such-tool')],
    [command('no-such-tool 2>/dev/null', 'bash'), found('error', 'has no command no-such-tool')],
    [command('yes | head -1', 'bash'), found('error', 'stopped reading')],
    [command('no-such-tool || cat draft.txt'), found('pass')],
    [command(`sh -c 'exit 127'`), found('fail')],
    [command(`echo 'if (' > broken.sh && sh broken.sh`), found('fail', 'exit code 2')],
  ])('%j', async (criterion, expected) => expect(await look(criterion)).toMatchObject(expected));

  test.each(['! grep -rq TODO {src,lib}', '! grep -q TODO src/**/*.js'])(
    '%s needs bash to see the files',
    async (run) => {
      writeFiles(workspace, { 'src/a/b/c.js': 'TODO', 'src/a/d.js': '', 'lib/e.js': '' });
      expect(scriptWarnings(command(run)).join()).toContain('needs bash');
      expect((await look(command(run, 'bash'))).status).toBe('fail');
    },
  );

  test('a shell that there is not is refused', () =>
    refusal(operator.create({ title: 'x', criteria: [command('true', 'zsh')] }), 'invalid', 'can only be bash'));
});
