import { expect, onTestFinished, test } from 'vitest';
import { asDryRun, inThread } from '../../criteria/thread.ts';

const validate = (schema, value, signal = new AbortController().signal) =>
  inThread('validate', [schema, value, true], signal);

test('forty jobs at once share a few threads, and each gets its own answer', async () => {
  let started = 0;
  const count = () => started++;
  process.on('worker', count);
  onTestFinished(() => void process.off('worker', count));

  const numbers = Array.from({ length: 40 }, (_, index) => index);
  const answers = await Promise.all(numbers.map((minimum) => validate({ type: 'number', minimum }, -1)));
  expect(answers).toEqual(numbers.map((minimum) => [`the value must be >= ${minimum}`]));
  expect(started).toBeLessThanOrEqual(4);
});

test('dry runs that never end keep no verdict waiting, and free their threads when they are stopped', async () => {
  const stop = new AbortController();
  const endless = () => validate({ type: 'string', pattern: '^(a+)+$' }, `${'a'.repeat(60)}!`, stop.signal);
  const dryRuns = Promise.allSettled(Array.from({ length: 8 }, () => asDryRun(endless)));
  expect(await validate({ type: 'number' }, 1)).toEqual([]);

  stop.abort();
  expect((await dryRuns).map(({ status }) => status)).toEqual(Array(8).fill('rejected'));
  expect(await asDryRun(() => validate({ type: 'number' }, 1))).toEqual([]);
});

test('a job that throws fails alone', async () => {
  await expect(validate({ $async: true }, 1)).rejects.toThrow('$async');
  expect(await validate({ type: 'number' }, 1)).toEqual([]);
});
