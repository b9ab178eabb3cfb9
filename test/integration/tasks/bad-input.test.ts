import { expect, test } from 'vitest';
import { refusal, says, startProduct } from '../../support/product.ts';

const { operator, ada, create, events, look } = await startProduct();
const KIB = 1024;
const nested = (levels) => (levels === 0 ? 'x' : [nested(levels - 1)]);
const regex = (pattern) => ({ criteria: [{ ...says(pattern), regex: true }] });

test.each([
  ['no criteria', { criteria: undefined }, 'invalid', 'at least one criterion'],
  ['an empty list of criteria', { criteria: [] }, 'invalid', 'at least one criterion'],
  ['an unknown type', { criteria: [{ type: 'sql_cuont' }] }, 'invalid', 'criteria.0..type.*"sql_count"'],
  ['an unknown key', { max_attemps: 2 }, 'invalid', '"max_attemps".*"max_attempts"'],
  ['an unknown key in a criterion', { criteria: [{ ...says('x'), Critical: true }] }, 'invalid', '"critical"'],
  [
    'min above max',
    { criteria: [{ type: 'sql_count', query: 'select 1', min: 2, max: 1 }] },
    'invalid',
    'min is above max',
  ],
  [
    'neither min nor max',
    { criteria: [{ type: 'sql_count', query: 'select 1' }] },
    'invalid',
    'needs min, max or both',
  ],
  ['an empty pattern', { criteria: [says('')] }, 'invalid', 'pattern: must not be empty'],
  ['a malformed regular expression', regex('(a'), 'invalid', 'missing closing'],
  ['a lookahead', regex('(?=a)'), 'invalid', 'RE2'],
  [
    'a regular expression that is slow by sheer size',
    regex('(\\w{1,30} ){1,30}(\\d{1,30} ){1,30}'),
    'invalid',
    'repeats too much',
  ],
  ['a reserved id', { id: 'x.fix-1' }, 'invalid', 'reserved'],
  ['an id with a slash', { id: 'a/b' }, 'invalid', 'id: needs'],
  ['an id of dots', { id: '..' }, 'invalid', 'id: needs'],
  ['an id of 129 characters', { id: 'x'.repeat(129) }, 'invalid', 'at most 128'],
  ['a lease without a unit', { lease: 60 }, 'invalid', 'lease: needs a duration'],
  ['an empty lease', { lease: '' }, 'invalid', 'lease: needs a duration'],
  ['a NUL in the title', { title: 'a\0b' }, 'invalid', 'NUL'],
  ['half an emoji in a pattern', { criteria: [says('\ud83d')] }, 'invalid', 'surrogate'],
  ['101 criteria', { criteria: Array(101).fill(says('x')) }, 'too_large', '100 criteria'],
  ['21 attempts', { max_attempts: 21 }, 'too_large', '20 attempts'],
  ['a task over 256 KiB', { description: 'é'.repeat(128 * KIB) }, 'too_large', '256 KiB'],
  ['a request over 2 MiB', { description: 'x'.repeat(2049 * KIB) }, 'too_large', '2 MiB'],
  ['deep nesting', { description: nested(32) }, 'too_large', '32 levels'],
])('%s is refused', (_, spec, code, cause) => refusal(create(spec), code, cause));

test('a task at every limit is verified', async () => {
  const id = await create({
    max_attempts: 20,
    criteria: Array(100).fill(says('x'.repeat(1000))),
    description: '"'.repeat(70 * KIB),
  });
  expect(await ada.complete(id, { result: 'x'.repeat(256 * KIB) })).toMatchObject({ state: 'verified' });
});

test('NUL and half an emoji are stored as U+FFFD, in a result and in a reason', async () => {
  const id = await create();
  await ada.complete(id, { result: 'alpha \0 \ud83d' });
  expect(await operator.get(id)).toMatchObject({ state: 'correcting', last_result: 'alpha \uFFFD \uFFFD' });
  expect(await ada.block(id, { reason: 'a\0b\udc00' })).toMatchObject({ stop_reason: 'a\uFFFDb\uFFFD' });
});

test('cutting a result short for feedback does not leave half an emoji', async () => {
  const id = await create();
  for (const prefix of ['alpha', 'alpha ']) {
    expect(await ada.complete(id, { result: prefix + '😀'.repeat(2000) })).toMatchObject({ state: 'correcting' });
  }
});

test('a result over 256 KiB is refused on record, and costs no attempt', async () => {
  const id = await create();
  const result = `${'é'.repeat(128 * KIB)}x`;
  await refusal(ada.complete(id, { result }), 'too_large', '256 KiB');
  await refusal(ada.check(id, { result }), 'too_large', '256 KiB');
  expect(await events(id, 'completion_refused')).toMatchObject([{ data: { code: 'too_large' } }]);
  expect(await ada.complete(id, { result: 'alpha beta' })).toMatchObject({ state: 'verified', attempts: 1 });
});

test('the largest results that JSON can spell, several at once, do not wedge the workflow', async () => {
  const id = await create({ criteria: [{ type: 'human_review' }] });
  const result = '\u0001'.repeat(256 * KIB);
  const outcomes = await Promise.all(
    Array.from({ length: 5 }, () =>
      ada.complete(id, { result }).then(
        ({ state }) => state,
        ({ code }) => code,
      ),
    ),
  );
  expect(outcomes.sort()).toEqual(['pending_review', ...Array(4).fill('wrong_state')]);
  expect(await operator.approve(id, { reason: 'fine' })).toMatchObject({ state: 'verified' });
});

test('a regular expression that would keep the worker busy for seconds is ended at its timeout', async () => {
  const slow = { ...says(String.raw`\w{1,900}\b\d`), regex: true, timeout: '10ms' };
  expect(await look(slow, 'x'.repeat(256 * KIB))).toMatchObject({
    status: 'error',
    observed: 'the check timed out; raise its timeout, or check less',
  });
});
