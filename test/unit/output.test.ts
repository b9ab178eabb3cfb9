import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { EVIDENCE_LIMITS } from '../../core/limits.ts';
import { maskOf } from '../../core/secrets.ts';
import { captureOutput, keptText } from '../../criteria/command/output.ts';

const SECRET = 'hunter2-Zq81xKfj03LmPw';
const cleaning = { mask: maskOf([SECRET]), folder: '/tmp/countersign-checkouts-0/round-1/1/shop' };

/** A chunk is for standard output, unless it is `{ error }`. */
function capture(chunks, awaitedText = '') {
  const [out, err] = [new PassThrough(), new PassThrough()];
  const read = captureOutput([out, err], awaitedText, cleaning);
  for (const chunk of chunks) (chunk.error ? err : out).emit('data', chunk.error ?? chunk);
  return read();
}

test('lines keep their order, and neither stream splits a line of the other', () => {
  const chunks = ['one\ntw', { error: 'warning\nunfinished' }, 'o\nthree'];
  expect(capture(chunks).text).toBe('one\nwarning\ntwo\nthree\nunfinished');
});

test('colours, rewritten lines and the path of the checkout are taken out', () => {
  const chunks = ['\n  \x1b[31mred\x1b[0m\r\n', '10%\r100%\n', `${cleaning.folder}/src/a.ts:3\0\n\n`];
  expect(capture(chunks).text).toBe('  red\n100%\nsrc/a.ts:3\uFFFD');
});

test('an output at the limit is whole', () => {
  const text = `${'123456789\n'.repeat(EVIDENCE_LIMITS.outputLength / 10 - 1)}the end`;
  expect(capture(text.match(/.{1,7000}/gs)).text).toBe(text);
});

test.each([
  ['lines', `${'x'.repeat(99)}\n`],
  ['one line', 'x'.repeat(100)],
])('a long output of %s keeps its start and its end, and says how much is left out', (_, hundred) => {
  const half = Array(500).fill(hundred.repeat(500));
  const middle = 'needle\n'.padEnd(100, 'x');
  const { text, ...found } = capture(['first', ...half, middle, ...half, 'last\n'], 'needle');
  expect(text).toMatch(/^firstx[x\n]+\n\[… 49000174 characters are left out …\]\n[x\n]+last$/);
  expect(text.length).toBeLessThanOrEqual(EVIDENCE_LIMITS.outputLength);
  expect(found).toEqual({ printedText: true });
});

test('a secret is masked across chunks, colours and the other stream', () => {
  const chunks = [...SECRET].flatMap((character) => [`\x1b[1m${character}`, { error: '\n' }]);
  expect(capture(chunks).text).toBe('[secret]');
});

test('no cut leaves a part of a secret', () => {
  for (const copies of [100, 5000]) {
    for (let shift = 0; shift <= SECRET.length; shift++) {
      const pad = '.'.repeat(shift);
      const text = keptText(pad + `${SECRET} `.repeat(copies) + pad, 60_000 / (copies === 100 ? 100 : 1), cleaning);
      expect(text).toContain('left out');
      expect(text.replace(/\[… .* …\]/, '')).toMatch(/^[[\]secret. \n]+$/);
    }
  }
});
