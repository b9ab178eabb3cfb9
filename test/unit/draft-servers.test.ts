// Every server here is a script on loopback.
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { preferredOptions } from '../../criteria/judge/chat.ts';
import { connect, providerAt } from '../../criteria/judge/providers.ts';
import { BUILT_IN } from '../../criteria/registry.ts';
import { runModelLoop } from '../../operations/drafts/model-loop.ts';
import { takeStep } from '../../operations/drafts/model-step.ts';
import { refuses, startModelServer } from '../support/models.ts';
import { PROVIDERS } from '../support/providers.ts';

const models = await startModelServer();
const SETTINGS = {
  protocol: 'openai',
  model: 'a-model',
  url: models.url,
  apiKey: 'hunter2',
  maxSteps: 25,
  maxTokens: 1e6,
};
const PROBES = { calls: [['probe_task', { title: 'Do it' }]] };
const SUBMITS = { calls: [['submit_draft', { title: 'Do it' }]] };

/** These replies in turn, and then the last one for ever. */
const inTurn =
  (...replies) =>
  () =>
    replies.length > 1 ? replies.shift() : replies[0];

function draft(answer, settings = {}, call = {}) {
  models.answer = answer;
  const review = async (task) => ({ task, cheats: [], warnings: [] });
  return runModelLoop(
    { services: { criteria: BUILT_IN }, ...call },
    { ...SETTINGS, ...settings },
    { text: 'Do it' },
    review,
  );
}

beforeEach(() => {
  models.requests.length = 0;
});

describe('providers', () => {
  // No request is made with these URLs.
  test.each([
    ['https://api.openai.com/v1', 'openai'],
    ['https://eu.api.openai.com/v1', 'openai'],
    ['https://api.groq.com/openai/v1', 'groq'],
    ['https://generativelanguage.googleapis.com/v1beta/openai', 'compatible'],
    ['https://gateway.example/api.openai.com/v1', 'compatible'],
    ['http://127.0.0.1:11434/v1', 'compatible'],
  ])('%s gets the package %s', (url, provider) => {
    expect(providerAt({ ...SETTINGS, url })).toBe(provider);
  });

  test.each([
    ['OpenAI', 1],
    ['Gemini', 0],
    ['Groq', 1],
  ])('%s behind a gateway drafts, after %i refused requests', async (name, refused) => {
    const { model, serve } = PROVIDERS[name];
    expect(await draft(serve(inTurn(PROBES, PROBES, SUBMITS)), { model })).toMatchObject({
      reviewed: { warnings: [] },
    });
    expect(models.requests).toHaveLength(3 + refused);
  });

  test('OpenAI stores nothing, gets its reasoning back, leaves fields optional, and causes no warning', async () => {
    const warnings = [vi.spyOn(console, 'warn'), vi.spyOn(process, 'emitWarning')];
    onTestFinished(() => vi.restoreAllMocks());
    await draft(PROVIDERS.OpenAI.serve(inTurn(PROBES, SUBMITS)), { model: PROVIDERS.OpenAI.model });
    const { store, input, tools } = models.requests.at(-1).body;
    expect(store).toBe(false);
    expect(input.slice(2).map(({ type }) => type)).toEqual(['reasoning', 'function_call', 'function_call_output']);
    expect(new Set(tools.map(({ strict }) => strict))).toEqual(new Set([false]));
    expect(warnings.flatMap(({ mock }) => mock.calls)).toEqual([]);
  });

  test("OpenAI drafts under a deployment's name, which hides that the model reasons", async () => {
    expect(await draft(PROVIDERS.OpenAI.serve(inTurn(PROBES, SUBMITS)))).toHaveProperty('reviewed');
  });

  test.each(['openai', 'groq', 'compatible'])(
    'the package %s takes no key from the environment, and can do without a limit',
    async (provider) => {
      vi.stubEnv('OPENAI_API_KEY', 'for-another-server').stubEnv('GROQ_API_KEY', 'for-another-server');
      onTestFinished(() => vi.unstubAllEnvs());
      models.answer = () => ({ text: 'Hello.' });
      const model = await connect({ ...SETTINGS, apiKey: undefined }, { provider, tokenLimit: null });
      await model.doGenerate({
        prompt: [{ role: 'user', content: [{ type: 'text', text: 'Hi' }] }],
        maxOutputTokens: 99,
      });
      expect(models.requests).toHaveLength(1);
      expect(JSON.stringify(models.requests)).not.toMatch(/for-another-server|max_\w*tokens/);
    },
  );
});

test("a credential in a tool's answer is masked", async () => {
  models.answer = inTurn(PROBES, SUBMITS);
  const review = async () => ({ cheats: [], warnings: ['postgres://app:s3cr3t@db/app'] });
  await runModelLoop({ services: { criteria: BUILT_IN } }, SETTINGS, { text: 'Do it' }, review);
  expect(models.requests[1].body.messages.at(-1).content).toContain('postgres://app:[secret]@db/app');
});

describe('a reply that cannot be used', () => {
  const onlyResponses = (answer) => (request) =>
    request.path === '/v1/responses' ? answer() : refuses('Use /v1/responses.');

  describe.each([
    ['Chat Completions', 'openai', (answer) => answer],
    ['Responses', 'openai', onlyResponses],
    ['Messages', 'anthropic', (answer) => answer],
  ])('in %s', (_, protocol, serve) => {
    test.each([
      [{ text: 'First I', cut: true }, /its reply was cut off \((length|max_\w*tokens)\)/],
      [{ ...SUBMITS, cut: true }, /its reply was cut off/],
      [{ text: 'I cannot help.', refused: true }, /it refused to answer: "I cannot help."/],
    ])('%j stops the draft at once', async (reply, cause) => {
      const outcome = await draft(serve(inTurn(reply)), { protocol });
      expect(outcome).toMatchObject({ cannotTell: expect.stringMatching(cause), usage: { steps: 1 } });
    });
  });

  test('plain text gets one reminder, and then stops the draft', async () => {
    const outcome = await draft(inTurn({ text: 'Let me see.' }, PROBES, { text: 'I will not.' }));
    expect(outcome).toMatchObject({ cannotTell: expect.stringMatching(/no tool.*"I will not."/), usage: { steps: 4 } });
  });

  test.each(['eos', null])('is not one that ends with %s', async (finish) => {
    expect(await draft(inTurn({ ...PROBES, finish }, { ...SUBMITS, finish }))).toHaveProperty('reviewed');
  });
});

describe('a busy server', () => {
  const limited = (seconds) => ({ ...refuses('Slow down.', 429), headers: seconds && { 'retry-after': seconds } });
  const HELLO = { text: 'Hello.' };

  /** Takes a step under a clock that only the waits move. Gives the waits in seconds, and the reply or the error. */
  async function step(...replies) {
    vi.useFakeTimers({ toFake: ['Date'], now: Date.parse('2030-01-01T00:00:00Z') });
    onTestFinished(() => vi.useRealTimers());
    models.answer = inTurn(...replies);
    const waits = [];
    const wait = async (ms) => {
      waits.push(ms / 1000);
      vi.setSystemTime(Date.now() + ms);
    };
    const request = { system: 'Be brief.', messages: [{ role: 'user', content: 'Hi' }], tools: {} };
    const outcome = await takeStep(SETTINGS, preferredOptions(SETTINGS), request, wait).catch((error) => error);
    expect(models.requests).toHaveLength(waits.length + 1);
    return [waits, outcome.text ?? `${outcome.code}: ${outcome.message}`];
  }

  test.each([
    ['60', [60]],
    ['Tue, 01 Jan 2030 00:01:30 GMT', [90]],
  ])('is waited for after Retry-After: %s', async (header, waits) => {
    expect(await step(limited(header), HELLO)).toEqual([waits, 'Hello.']);
  });

  test.each([
    ['3600', []],
    ['60', [60, 60, 60]],
  ])('that keeps asking for %s seconds is not waited for beyond the time of a step', async (seconds, waits) => {
    const message = `unavailable: The model a-model answered 429 and asks for a wait of ${seconds} seconds, which is more than is left of a step's four minutes: Slow down.`;
    expect(await step(limited(seconds))).toEqual([waits, message]);
  });

  test.each([
    [429, [2, 4, 8, 16, 32]],
    [503, [2, 4]],
    [401, []],
  ])('that answers %i without a Retry-After is retried after %j seconds', async (status, waits) => {
    expect(await step(refuses('No.', status))).toEqual([
      waits,
      `unavailable: The model a-model answered ${status}: No.`,
    ]);
  });

  test('is not waited for once the caller has hung up', async () => {
    const caller = new AbortController();
    const answer = () => {
      caller.abort(new Error('hung up'));
      return limited('200');
    };
    await expect(draft(answer, {}, { hungUp: caller.signal })).rejects.toThrow('hung up');
    expect(models.requests).toHaveLength(1);
  });
});
