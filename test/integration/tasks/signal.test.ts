import { execa } from 'execa';
import { expect, inject, test } from 'vitest';
import { CLEAN_ENV } from '../../support/cli.ts';
import { startProduct } from '../../support/product.ts';

const { operator, ada, create, events, reaches, workflow } = await startProduct();
const { temporalCli, temporalAddress } = inject('backends');

const temporalSignal = (id, ...input) =>
  execa(
    temporalCli,
    [
      'workflow',
      'signal',
      '--disable-config-file',
      '--address',
      temporalAddress,
      '--workflow-id',
      `task:${id}`,
      '--name',
      'complete',
      ...input,
    ],
    { env: CLEAN_ENV, extendEnv: false },
  );
const refusals = async (id) => (await events(id, 'completion_refused')).map(({ data }) => data.code);

test('`temporal workflow signal` completes a task, and then its correction', async () => {
  const id = await create();
  await temporalSignal(id, '--input', '{"agent": "sig", "result": "nothing"}');
  await reaches(id, { state: 'rejected', agent: 'sig' });
  await temporalSignal(`${id}.fix-1`, '--input', '{"agent": "sig", "result": "alpha beta"}');
  await reaches(`${id}.fix-1`, { state: 'verified' });
});

test('a request_id is recognised again, on its own task only', async () => {
  const [id, other] = [await create(), await create()];
  const first = { agent: 'sig', result: 'alpha', request_id: '1' };
  await workflow(id).signal('complete', first);
  await reaches(id, { state: 'correcting' });
  await workflow(id).signal('complete', first);
  await workflow(id).signal('complete', { ...first, result: 'changed' });
  await workflow(id).signal('complete', { ...first, result: 'alpha beta', request_id: '2' });
  await reaches(id, { state: 'verified', attempts: 2 });
  expect(await refusals(id)).toEqual(['invalid']);

  await workflow(other).signal('complete', first);
  await reaches(other, { attempts: 1 });
});

test('a signal is held to the claim like any other completion', async () => {
  const id = await create();
  const { claim_id } = await ada.claim(id);
  await workflow(id).signal('complete', { agent: 'bob', result: 'alpha beta' });
  await workflow(id).signal('complete', { agent: 'ada', result: 'alpha beta', claim_id: 'old' });
  await workflow(id).signal('complete', { agent: 'ada', result: 'alpha beta', claim_id });
  await reaches(id, { state: 'verified' });
  expect(await refusals(id)).toEqual(['already_claimed', 'stale_claim']);
});

test('malformed signals are refused on record, and the workflow goes on', async () => {
  const id = await create();
  const malformed = [
    null,
    'done',
    [],
    { result: 'x' },
    { agent: 'a b\0', result: 'x' },
    { agent: 'sig', result: 7 },
    { agent: 'sig', result: 'x', 'request\0Id': '1' },
    { agent: 'sig', result: 'x', request_id: {} },
  ];
  for (const payload of malformed) await workflow(id).signal('complete', payload);
  await temporalSignal(id);
  await temporalSignal(id, '--input', 'bytes', '--input-meta', 'encoding=binary/protobuf');
  await workflow(id).signal('complete', { agent: 'sig', result: 'x'.repeat(300_000) });
  await workflow(id).signal('complete', { agent: 'sig', result: 'alpha beta \0\ud83d', request_id: '\0' });

  await reaches(id, { state: 'verified', attempts: 1, last_result: 'alpha beta \uFFFD\uFFFD' });
  expect(await refusals(id)).toEqual([...Array(malformed.length + 2).fill('invalid'), 'too_large']);
});

test('a malformed update fails alone', async () => {
  const id = await create();
  const expires_at = new Date(Date.now() + 60_000).toISOString();
  for (const message of [undefined, { expires_at }, { expires_at, command: { type: 'explode' } }]) {
    await expect(workflow(id).executeUpdate('claim', { args: [message] })).rejects.toThrow('Workflow Update failed');
  }
  expect(await operator.cancel(id, { reason: 'still answers' })).toMatchObject({ state: 'cancelled' });
});
