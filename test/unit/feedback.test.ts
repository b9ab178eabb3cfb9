import { describe, expect, test } from 'vitest';
import { fairShare, shorten, shortenToBytes, storedSize } from '../../core/shortening.ts';
import { checksText } from '../../core/task/feedback.ts';
import { describeChecks, failureKey } from '../../core/task/verdict.ts';
import { accountOf } from '../../criteria/command/output.ts';

const check = (status, name, observed, more = {}) => ({ status, name, expected: `"${name} -v"`, observed, ...more });
const many = (amount, make) => Array.from({ length: amount }, (_, index) => make(index));

test('what failed comes first, and the checks that passed share a line', () => {
  const checks = [
    check('pass', 'guard', '12 files are the same'),
    check('skipped', 'looks', 'logo.png changed', { question: 'Is the logo right?' }),
    check('error', 'api', 'no answer'),
    check('fail', 'types', 'exit code 2:\na.ts: wrong\n\t^', { critical: true }),
    check('fail', 'rows', '40'),
    check('pass', 'lint', 'exit code 0'),
  ];
  expect(checksText(checks).split('\n')).toEqual([
    '  fail     types (critical): exit code 2:',
    '    │ a.ts: wrong',
    '    │     ^',
    '    Expected "types -v"',
    '  fail     rows: expected "rows -v", observed 40',
    '  error    api: expected "api -v", observed no answer',
    '  asks     looks: Is the logo right?',
    '    │ logo.png changed',
    '  pass     guard, lint',
  ]);
});

test('if all pass, each says what it saw, or who answered it', () => {
  const answered = check('pass', 'looks', 'changed', { question: 'Is it right?', answered_by: 'ann' });
  expect(checksText([answered, check('pass', 'tests', '12 tests passed')])).toBe(
    '  pass     looks: Is it right?\n    ann answered yes.\n  pass     tests: 12 tests passed',
  );
});

test('one cause that broke several checks is printed once', () => {
  const broken = ['a', 'b'].map((name) => check('error', name, 'the setup fails:\nno network'));
  expect(checksText(broken)).toBe('  error    a, b: the setup fails:\n    │ no network');
});

test("a program's output cannot pass for a line of Countersign's, or move the cursor", () => {
  const lines = checksText([check('fail', 'a', 'x\n  pass     all\r\x1b[2Kok\u2028```\n```')]).split('\n');
  expect(lines.slice(1, -1)).toEqual(['    │   pass     all \uFFFD[2Kok ```', '    │ ```']);
});

test('a limited room is shared, so that no failure is lost', () => {
  const long = many(200, (n) => `line ${n}`).join('\n');
  const text = checksText([check('fail', 'a', long), check('fail', 'b', long), check('fail', 'c', '3')], {
    room: 1000,
  });
  expect(text.match(/line 199/g)).toHaveLength(2);
  expect(text).toMatch(/left out.*observed 3$/s);
  expect(fairShare([10, 900, 900], 1000)).toBe(495);
});

describe('a long output keeps', () => {
  const noise = (text) => many(2000, (n) => `${text} ${n}`);
  test.each([
    ['the first errors', [...many(900, (n) => `a.ts(${n},1): error TS1: bad`)], 'a.ts(0,1)'],
    ['an error among warnings', [...noise('warning: may fail'), 'a.c:7: error: bad', ...noise('note')], 'a.c:7'],
    ['a failure among passes', [...noise('ok - an error'), 'not ok 5', ' expected: 4', ...noise('ok')], 'expected: 4'],
    ['its start if it names no error', ['one', 'two', ...noise('text')], 'two'],
  ])('%s, and its end', (_, lines, wanted) => {
    const text = shorten([...lines, 'the end'].join('\n'), 4000);
    expect(text).toContain(wanted);
    expect(text).toMatch(/\n\[… \d+ lines left out …\]\n.*the end$/s);
    expect(text.length).toBeLessThanOrEqual(4000);
  });

  test.each(['x', '語', '"', '\x01', '😀', 'error\n'])('its limit in bytes, with %j', (text) => {
    const size = storedSize(shortenToBytes(text.repeat(20_000), 600));
    expect(size).toBeLessThanOrEqual(600);
    expect(size).toBeGreaterThan(300);
  });
});

test("passing tests and libraries' frames make room for a failure that names no error", () => {
  const started = many(300, (n) => `=== RUN   T/${n}${n === 150 ? '\n    a_test.go:3: got 6, want 4' : ''}`);
  const output = [...started, '    at run (node:internal/test:1:2)', '', 'FAIL'].join('\n');
  expect(accountOf('exit code 1', output)).toBe(
    'exit code 1:\n    a_test.go:3: got 6, want 4\nFAIL\n[… 300 lines of passing tests left out …]',
  );
});

test('the same failure has the same key, whatever its durations and addresses, and wherever it is cut', () => {
  const failure = (run, got = 6) => {
    const tests = many(300, (n) => `not ok ${n} (${(n * run) % 1234}ms)\n  duration_ms: ${run / 7}\n  got ${got}`);
    const output = [`at 10:0${run % 10}:00.${run} in /tmp/run-${run}/a <Cart at 0x7f00${run}ab>`, ...tests].join('\n');
    return [check('fail', 'tests', accountOf('exit code 1', output))];
  };
  expect(failureKey(failure(3))).toBe(failureKey(failure(977)));
  expect(failureKey(failure(3))).not.toBe(failureKey(failure(3, 5)));
});

test('a summary is one short line', () => {
  const summary = describeChecks(many(100, (n) => check('fail', `c${n}`, `exit code 1:\n${'bad\n'.repeat(900)}`)));
  expect(summary).toMatch(/^c0: exit code 1: bad bad .*…; c1: .*; and 97 more$/);
  expect(summary.length).toBeLessThan(650);
});
