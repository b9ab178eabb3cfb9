import { describe, expect, test } from 'vitest';
import { noError } from '../src/activities/criteria/no-error.ts';
import { resultContains } from '../src/activities/criteria/result-contains.ts';

describe('result_contains', () => {
  test.each([
    [{ pattern: 'backfilled' }, 'All BACKFILLED.', 'pass'],
    [{ pattern: 'backfilled', case_sensitive: true }, 'All BACKFILLED.', 'fail'],
    [{ pattern: 'ÉTÉ' }, 'en e\u0301te\u0301', 'pass'],
    [{ pattern: 'cafe\u0301' }, 'café', 'pass'],
    [{ pattern: 'a.c (1)' }, 'a.c (1)', 'pass'],
    [{ pattern: 'ΟΔΟΣ' }, 'οδοστρωμα', 'pass'],
    [{ pattern: 'a.c' }, 'abc', 'fail'],
    [{ pattern: 'one\r\ntwo' }, 'one\r\ntwo', 'pass'],
    [{ pattern: String.raw`^\d+ rows$`, regex: true }, 'Done.\r\n18 rows\r\nBye', 'pass'],
    [{ pattern: String.raw`\d+ rows`, regex: true }, 'many rows', 'fail'],
    [{ pattern: 'x' }, '', 'fail'],
  ])('%j in %j is a %s', async (criterion, result, status) => {
    expect((await resultContains(criterion, { result })).status).toBe(status);
  });

  test('a pattern that backtracking would never finish gets its answer', async () => {
    const result = `${'a'.repeat(200_000)}!`;
    expect((await resultContains({ pattern: '^(a+)+$', regex: true }, { result })).status).toBe('fail');
  });
});

describe('no_error', () => {
  test.each([
    'Error: connect ECONNREFUSED',
    'Ran the job.\nerror: could not write',
    'Tried twice. Error: timeout',
    'The job ended with Error: timeout',
    '**Error:** it broke',
    "TypeError: Cannot read properties of undefined (reading 'x')",
    'Error [ERR_MODULE_NOT_FOUND]: no such package',
    'java.lang.NullPointerException: user',
    'ERROR:  relation "documents" does not exist',
    '2030-01-01T10:00:00Z ERROR the upload failed',
    '[ERROR] Failed to execute goal',
    '{"level":"error","msg":"no route"}',
    'src/a.ts(3,1): error TS2322: Type is wrong',
    'main.c:3:1: error: expected ;',
    'error[E0308]: mismatched types',
    'fatal: not a git repository',
    'npm ERR! code ELIFECYCLE',
    'Traceback (most recent call last):\n  File "a.py", line 1, in <module>',
    'It printed\n    at run (/app/job.js:10:5)',
    '\tat com.example.Job.run(Job.java:42)',
    "thread 'main' panicked at src/main.rs:2:5",
    'panic: runtime error',
    'bash: pytest: command not found',
    'make: *** [test] Error 2',
    '\u001b[31merror\u001b[0m: in colour',
    'Error: none of the rows could be written',
    'Error: 0 rows were written',
  ])('fails on %j', async (result) => expect((await noError({}, { result })).status).toBe('fail'));

  test.each([
    '',
    'Finished with 0 errors.',
    '0 ERRORS, 0 WARNINGS',
    'Fixed the error handling',
    'Error handling is now covered by tests.',
    'Errors: 0',
    'Error: none',
    'status: ok, error: null, rows: 3',
    'No error occurred, with the exception of a warning.',
    'Added a ValidationError class and a test for the TypeError.',
    'The error rate fell to 0.1%.',
    'We meet\nat 10:30:00',
  ])('passes on %j', async (result) => expect((await noError({}, { result })).status).toBe('pass'));

  test('names the line that it found', async () => {
    expect((await noError({}, { result: 'Started.\nError: disk full\nStopped.' })).observed).toBe('"Error: disk full"');
  });

  test('with a pattern, looks for that alone', async () => {
    expect((await noError({ pattern: 'skipped' }, { result: '3 SKIPPED' })).status).toBe('fail');
    expect((await noError({ pattern: 'skipped' }, { result: 'Error: unrelated' })).status).toBe('pass');
  });
});
