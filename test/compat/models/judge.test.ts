import { describe, expect, test } from 'vitest';
import { startProduct } from '../../support/product.ts';
import { CHAT_MODEL, startLlamaServer, startOllama } from './servers.ts';

const CRITERIA = [{ type: 'llm_eval', prompt: 'It names the cause.', timeout: '3m' }];
const SLOW = { timeout: 600_000 };

describe.each([
  ['llama-server', startLlamaServer, /exceeds the available context size \(1024 tokens\).*larger context/],
  ['Ollama', startOllama, /the server read only 1024 tokens.*larger context/],
])('with %s', async (_, start, tooLong) => {
  const url = await start(CHAT_MODEL);
  const { ada, operator, create, escalated } = await startProduct({
    configure: () => ({
      COUNTERSIGN_JUDGE: 'openai',
      COUNTERSIGN_JUDGE_MODEL: 'tiny',
      COUNTERSIGN_JUDGE_URL: url,
      COUNTERSIGN_RECHECK_AFTER: '1h',
    }),
  });
  async function judged(result) {
    const id = await create({ title: 'Explain the outage', criteria: CRITERIA });
    await ada.complete(id, { result });
    await expect.poll(async () => (await operator.get(id)).verification, SLOW).not.toBeNull();
    return operator.get(id);
  }

  // Which verdict a model this small gives is chance, and now and then it miscopies the request's code.
  test('a verdict is read, with its reasons and tokens', { ...SLOW, retry: 4 }, async () => {
    const [check] = (await judged('The certificate expired.')).verification.checks;
    expect(check.status, check.observed).not.toBe('error');
    expect(check.judge.reasons).not.toEqual([]);
    expect(check.judge.input_tokens).toBeGreaterThan(250);
    expect(check.judge.output_tokens).toBeGreaterThan(10);
  });

  test('a prompt that does not fit is an error, and costs no attempt', SLOW, async () => {
    const task = await judged('The certificate of the proxy expired. '.repeat(400));
    expect(task).toMatchObject({
      attempts_left: 3,
      verification: { verdict: null, checks: [{ status: 'error', observed: expect.stringMatching(tooLong) }] },
    });
    expect(await escalated(task.id)).toEqual(['check_error']);
  });

  test('so is a prompt that is only a little too long', SLOW, async () => {
    const { verification } = await judged('The certificate of the proxy expired. '.repeat(120));
    expect(verification).toMatchObject({ verdict: null, checks: [{ status: 'error' }] });
  });
});
