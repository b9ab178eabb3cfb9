import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { watchScript } from '../../criteria/command/watched-script.ts';
import { writeFiles } from '../support/files.ts';

const cwd = mkdtempSync(join(tmpdir(), 'watched-'));
afterAll(() => rmSync(cwd, { recursive: true }));
writeFiles(cwd, { bad: 'echo 1 failed; exit 3', draft: 'TODO\n', clean: 'fine\n' });

function execute(text, [program, ...flags]) {
  const stdio = ['ignore', 'pipe', 'pipe', 'ignore', 'ignore', 'ignore', 'pipe'];
  const { status, output } = spawnSync(program, [...flags, '-c', text], { cwd, stdio, encoding: 'utf8' });
  return { status, printed: output[1], reports: output[6] };
}
const SHELLS = { sh: ['sh'], lines: ['sh', '-e'], bash: ['bash', '-e', '-o', 'pipefail'] };

async function outcomeOf(run, shell) {
  const { text, listen } = watchScript({ run, shell, goesByExitCode: true });
  const { status, reports } = execute(text, SHELLS[shell ?? (run.includes('\n') ? 'lines' : 'sh')]);
  const stream = Readable.from([...reports], { objectMode: false });
  const sightings = listen(stream);
  await once(stream, 'end');
  const seen = { ...sightings, doubt: sightings.doubts[0], failure: status !== 0 || sightings.failure };
  return ['missing', 'failure', 'doubt'].find((kind) => seen[kind]) ?? 'pass';
}

const CASES = {
  failure: [
    'sh bad 2>&1 | tee log',
    'sh bad | tee log || exit 1',
    'echo first\nsh bad | tail -1',
    'seq 99999 | sh -c "cat; exit 3" | head -1',
    'sh bad > log; cat log; rm log',
    'sh bad\n[ $? -eq 2 ]',
    'sh bad\necho "code $?"',
    'sh bad\nif [ $? -ne 0 ]; then echo broken; fi',
    'sh bad\ncode=$?\nif [ $code != 0 ]; then echo broken; fi\ntest -f draft',
    'sh bad\ncode=$?\nrm -f log\nexit $code',
    'out=$(sh bad)\ntouch "$out.txt"\ntest -f draft',
    'set -e\nsh bad\n[ $? -eq 3 ]',
    'n=$(grep -c TODO draft)\n[ "$n" -eq 0 ]',
    `sleep 5 &\np=$!\ntrap 'kill $p; wait $p' EXIT\nsh bad`,
    `trap 'code=$?; rm absent; exit $code' EXIT\nsh bad`,
    'out=$(sh bad); echo "$out"',
    'sleep 5 & s=$!; sh bad & p=$!; kill $s; wait $p; echo ran',
    '[ -f bad ] && sh bad; test -f draft',
    'sh bad; echo ran',
    'for f in bad /dev/null; do sh $f; done',
    'out=$(sh bad; echo ran)',
    '! grep -q TODO draft\ntest -f draft',
    'sh bad && echo good\ntest -f draft',
    '{ sh bad; echo ran; } && echo good\n',
    '(set -e; sh bad; echo ran); echo on',
    'check() { sh bad; echo ran; }; check',
    'sh bad & sh /dev/null & wait',
    `sh -c 'sh bad | cat'`,
    '! grep -q TODO absent',
    '! ./absent.sh',
    '! cat absent | grep -q TODO',
    'sh <<END | tee log\nexit 3\nEND',
  ],
  doubt: [
    'grep -q absent draft | tee log',
    'test -f absent; test -f draft',
    'test -f absent && grep -q x absent; test -f draft',
    'out=$(sh bad 2>&1); echo "$out" | grep -q failed',
    'sh bad 2>&1 | grep -q failed',
    'sh bad | tee log; grep -q failed log',
    'grep TODO absent > hits; test ! -s hits',
    'sh bad; echo "exit code: $?"',
    'cat clean | grep -q hello && echo OK || echo FAILED',
    'for f in bad /dev/null; do sh $f || echo "bad $f"; done',
    'sh bad || echo failed >&2; test -f draft',
    'no-such-tool || echo skipped',
    'if grep -q hello clean; then echo PASS; else echo FAIL; fi',
    'grep -q TODO draft && echo "Error: a TODO is left" || echo fine',
    'for i in 1 2; do sh bad && break; sleep 0; done',
    'for i in 1 2; do\n  if sh bad; then break; fi\n  sleep 0\ndone\necho ran',
    'out=$(sh bad)\necho "$out" | grep -q failed',
    'n=$(grep -c TODO absent)\ntest -z "$n"',
    'find . -name bad -exec sh {} \\;',
    'sh bad | grep -q failed',
    'test -z "$(sh bad >/dev/null)"',
    'test -z "`grep TODO absent`"',
    'if grep -q TODO absent; then exit 1; fi',
    'grep -q TODO absent && exit 1 || exit 0',
    '! grep -qs TODO absent',
    'rm absent 2>/dev/null; true',
    'test -f absent && echo there\ntrue',
  ],
  missing: [
    '! no-such-tool >/dev/null 2>&1',
    'if no-such-tool 2>/dev/null; then exit 1; fi',
    'true\nno-such-tool "$(pwd)"',
    'no-such-tool | tee log',
    'test -z "$(no-such-tool)"',
  ],
  pass: [
    'n=$(grep -c TODO clean); [ "$n" -eq 0 ]',
    'hits=$(grep -n TODO clean); test -z "$hits"',
    'n=$(grep -c TODO clean)\n[ "$n" -eq 0 ]',
    'sh bad\n[ $? -eq 3 ]',
    'sh bad\nif [ $? -ne 3 ]; then exit 1; fi',
    'out=$(sh bad); code=$?\necho "$out" | grep -q failed\n[ "$code" -eq 3 ]',
    `sleep 5 &\np=$!\ntrap 'kill $p; wait $p' EXIT\ntest -f draft`,
    'sleep 5 &\np=$!\nstop() { kill $p; wait $p; }\ntrap stop EXIT\ntest -f draft',
    'sleep 5 &\np=$!\nkill $p\nwait $p\ntest -f draft',
    'for i in 1 2 3; do [ $i = 2 ] && break; sleep 0; done',
    'for f in clean bad; do if grep -q TODO $f; then exit 1; fi; done; echo "no errors"',
    'grep -n TODO clean > hits; test ! -s hits',
    'grep TODO clean | tee hits; test ! -s hits',
    'for f in clean bad; do grep TODO $f; done > hits; test ! -s hits',
    'sleep 5 & p=$!; test -f draft; r=$?; kill $p; wait $p; exit $r',
    'sleep 1 & test -f draft; r=$?; kill %1; exit $r',
    '[ -d tmp ] && rm -r tmp; grep -q fine clean',
    'which no-such-tool >/dev/null 2>&1 && no-such-tool --check .; grep -q fine clean',
    'test -z "$(echo clean | xargs grep -l TODO)"',
    'ls *.bak 2>/dev/null | wc -l | grep -qx 0',
    '{ sh bad || true; } 2>&1 | grep -q failed',
    '[ -f absent ] || echo "no settings"; test -f draft',
    'grep -q TODO clean && exit 1 || echo clean',
    '(sh bad; echo "code $?") | grep -q "code 3"',
    'find . -name clean -exec grep -q fine {} \\;',
    'test -z "$(find . -name clean -exec grep -l TODO {} \\;)"',
    'sh bad || true',
    'sh bad | tee log || true',
    'set +e\nsh bad\necho ran',
    'sh bad > log; code=$?; cat absent; test $code = 3',
    'no-such-tool || cat draft',
    'if command -v no-such-tool; then exit 1; fi',
    'test -f absent && . ./absent\ntrue',
    '! grep -q TODO clean',
    '! sh bad',
    'test "$(grep TODO clean | wc -l)" -eq 0',
    'test -z "$(grep TODO clean | head -1)"',
    'test "$(sh bad)" = "1 failed"',
    'seq 999999 | grep -q 1',
    `node -e 'for (let n = 0; n < 1e5; n++) console.log(n)' | grep -q 1`,
    'yes | head -1',
    'for f in bad /dev/null; do sh $f && break; done',
    'rm -f up; until grep -q on up; do echo on > up; done',
    'sleep 5 >/dev/null 2>&1 6>&- & kill $!',
    'exec 6>log; echo 0 1 >&6',
  ],
};

test.each(Object.entries(CASES).flatMap(([outcome, runs]) => runs.map((run) => [run, outcome])))(
  '%j: %s',
  async (run, outcome) => expect(await outcomeOf(run)).toBe(outcome),
);

test.each([
  ['seq 999999 | grep -q 1', 'pass'],
  ['! seq 999999 | grep -q 1', 'failure'],
  ['yes | grep -q y', 'pass'],
  ['! sh bad | grep -q failed', 'doubt'],
  ['if sh bad | tee log; then exit 1; fi', 'pass'],
  ['sh bad | tee log || test $? = 3', 'pass'],
  ['cat <(sh bad)', 'doubt'],
])('under bash, %j: %s', async (run, outcome) => expect(await outcomeOf(run, 'bash')).toBe(outcome));

test('the probes change neither the output nor the exit code of any script', () => {
  const { list } = fc.letrec((tie) => {
    const join = (part, ...separators) =>
      fc.tuple(tie(part), fc.constantFrom(...separators), tie(part)).map((parts) => parts.join(''));
    const inside = (...forms) =>
      fc.tuple(fc.constantFrom(...forms), tie('list')).map(([form, inner]) => form.replace('%', () => inner));
    const simple = fc.constantFrom(
      'sh bad',
      'cat draft',
      'false',
      'echo $?',
      'grep TODO clean',
      'exit 4',
      'a=1',
      'echo no',
      'cat<draft',
    );
    const forms = [
      '( % )',
      '{ %; }',
      'if %; then echo y; else echo n; fi',
      'for n in 1 2; do %; done',
      'echo "$( % )"',
      'a=$( % )',
      'a=$(sh bad|sort;%)',
    ];
    return {
      command: fc.oneof({ maxDepth: 2 }, simple, inside(...forms, '{ f() { %; }; f; }')),
      pipe: fc.oneof(
        tie('command'),
        tie('command').map((one) => `${one} | sort`),
        tie('command').map((one) => `! ${one}`),
      ),
      chain: fc.oneof(tie('pipe'), join('pipe', ' && ', '||')),
      list: fc.oneof(tie('chain'), join('chain', '; ', '\n', ' # note\n')),
    };
  });
  fc.assert(
    fc.property(list, fc.constantFrom(...Object.keys(SHELLS)), (run, name) => {
      const { text } = watchScript({ run, shell: name === 'bash' ? name : undefined, goesByExitCode: true });
      // Where a script of several lines judges a failure, it goes on, as the cases above show.
      fc.pre(name !== 'lines' || !/\bexit|grep/.test(run) || !run.includes('\n'));
      const [plain, watched] = [run, text].map((script) => execute(script, SHELLS[name]));
      expect([watched.status, watched.printed]).toEqual([plain.status, plain.printed]);
    }),
    { seed: 20270102, numRuns: 300 },
  );
}, 120_000);
