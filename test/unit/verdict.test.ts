import { expect, test } from 'vitest';
import { verdictOf } from '../../core/task/verdict.ts';

// A "!" marks a critical criterion.
test.each([
  ['pass pass', 'PASS'],
  ['pass fail', 'PARTIAL'],
  ['pass! fail', 'PARTIAL'],
  ['fail skipped', 'PARTIAL'],
  ['fail', 'FAIL'],
  ['fail fail', 'FAIL'],
  ['pass fail!', 'FAIL'],
  ['error fail!', 'FAIL'],
  ['pass error', null],
  ['fail error', null],
  ['pass error!', null],
  ['pass skipped', null],
  ['pass unheard-of', null],
  ['', null],
])('"%s" is %s', (statuses, verdict) => {
  const checks = statuses
    .split(' ')
    .filter(Boolean)
    .map((word) => ({ status: word.replace('!', ''), critical: word.endsWith('!') }));
  expect(verdictOf(checks)).toBe(verdict);
});
