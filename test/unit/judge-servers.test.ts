import { describe, expect, test } from 'vitest';
import { modelJudge } from '../../criteria/judge/model.ts';
import { refuses, rules, startModelServer } from '../support/models.ts';
import { PROVIDERS } from '../support/providers.ts';

const models = await startModelServer();
const MATTER = { rubric: 'Is it good?', task: 'Do it', result: 'Done.', evidence: [] };

/** A judge that knows nothing of its server yet. */
function open(answer, protocol = 'openai') {
  models.answer = answer;
  const judge = modelJudge({ protocol, model: 'a-model', url: models.url, apiKey: 'hunter2' });
  return (matter = {}) => {
    models.requests = [];
    return judge.rule({ ...MATTER, ...matter }, AbortSignal.timeout(30_000));
  };
}
const unless = (refusal) => (request) => refusal(request.body) || rules('pass')(request);
const sent = () => models.requests.map(({ body }) => body);

describe('what a server refuses', () => {
  const noMaxTokens = (body) =>
    'max_tokens' in body &&
    refuses(
      "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
    );
  const noTemperature = (body) =>
    'temperature' in body && refuses("Unsupported value: 'temperature' does not support 0 with this model.");
  const noSchema = (body) =>
    body.response_format?.type === 'json_schema' && refuses('This response_format type is unavailable now');
  const noFormat = (body) =>
    body.response_format && { status: 422, error: { detail: [{ loc: ['body', 'response_format'] }] } };
  const thinksOnly = (body) => body.response_format && { text: '', message: { reasoning_content: '{}' } };
  const ALL = { limit: 'max_tokens', temperature: 0, format: 'json_schema' };

  test.each([
    ['nothing', () => false, ALL],
    ['max_tokens', noMaxTokens, { ...ALL, limit: 'max_completion_tokens' }],
    ['a temperature', noTemperature, { ...ALL, temperature: undefined }],
    ['json_schema', noSchema, { ...ALL, format: 'json_object' }],
    ['any format, in an error of another shape', noFormat, { ...ALL, format: undefined }],
    ['to answer outside its thinking under a format', thinksOnly, { ...ALL, format: undefined }],
    [
      'three things',
      (body) => noSchema(body) || noTemperature(body) || noMaxTokens(body),
      { limit: 'max_completion_tokens', format: 'json_object' },
    ],
  ])('%s: it gives a verdict, and is not asked that way again', async (_, refusal, expected) => {
    const rule = open(unless(refusal));
    expect((await Promise.all([rule(), rule()])).map(({ verdict }) => verdict)).toEqual(['pass', 'pass']);
    await rule();
    const options = sent().map((body) => ({
      limit: Object.keys(body).find((key) => key.startsWith('max_')),
      temperature: body.temperature,
      format: body.response_format?.type,
    }));
    expect(options).toEqual([expected]);
  });

  test("a temperature and a forced tool, over Anthropic's protocol", async () => {
    const noTool = (body) => body.tool_choice && refuses('tool_choice: type "tool" is not supported for this model');
    const rule = open(
      unless((body) => noTemperature(body) || noTool(body)),
      'anthropic',
    );
    expect([(await rule()).verdict, (await rule()).verdict, sent().length]).toEqual(['pass', 'pass', 1]);
  });

  test.each([
    [
      'room for the reply',
      (body) =>
        body.max_tokens &&
        refuses(
          "'max_tokens' or 'max_completion_tokens' is too large: 4096. This model's maximum context length is 4096 tokens",
        ),
    ],
    ['something that it does not name', (body) => 'temperature' in body && refuses('Invalid request')],
  ])('%s: it gives a verdict, and the next prompt starts afresh', async (_, refusal) => {
    const rule = open(unless(refusal));
    expect([(await rule()).verdict, (await rule()).verdict]).toEqual(['pass', 'pass']);
    expect(sent()[0]).toMatchObject({ max_tokens: 4096, temperature: 0 });
  });

  test('everything: the tries end, and teach nothing', async () => {
    const rule = open(() => refuses('max_tokens is wrong'));
    await expect(rule()).rejects.toMatchObject({ isRetryable: false, message: expect.stringContaining('is wrong') });
    models.answer = rules('pass');
    await rule();
    expect(sent()).toMatchObject([{ max_tokens: 4096, temperature: 0, response_format: { type: 'json_schema' } }]);
  });

  test.each([429, 500])('a plain %i is an outage, and changes no option', async (status) => {
    await expect(open(() => ({ status }))()).rejects.toMatchObject({ isRetryable: true });
    expect(sent()).toHaveLength(1);
  });
});

describe('providers', () => {
  test.each(Object.keys(PROVIDERS))('%s gives a verdict', async (name) => {
    expect((await open(PROVIDERS[name].serve(rules('pass')))()).verdict).toBe('pass');
  });

  test('a model that has only the Responses API is asked there from then on, and nothing is stored', async () => {
    const error = refuses('This model is only supported in v1/responses and not in v1/chat/completions.', 404);
    const rule = open((request) => (request.path === '/v1/responses' ? rules('pass')(request) : error));
    expect([(await rule()).verdict, (await rule()).verdict]).toEqual(['pass', 'pass']);
    expect(sent()).toMatchObject([
      { store: false, max_output_tokens: 4096, text: { format: { type: 'json_schema' } } },
    ]);
  });

  test('a refusal is reported as one, and not asked again', async () => {
    const ruling = await open(() => ({ text: 'I cannot help.', refused: true }))();
    expect(ruling).toMatchObject({ verdict: 'unreadable', reasons: ['it refused to answer: "I cannot help."'] });
    expect(sent()).toHaveLength(1);
  });
});

describe('thinking', () => {
  /** DRAFT becomes a valid pass, and FINAL a valid fail. */
  const verdictOf = async (answer) => {
    const quoted = (verdict, request) => JSON.stringify(rules(verdict)(request).text).slice(1, -1);
    const rule = open((request) =>
      JSON.parse(
        JSON.stringify(answer)
          .replaceAll('DRAFT', quoted('pass', request))
          .replace(/FINAL(?! RESPONSE)/g, quoted('fail', request)),
      ),
    );
    return (await rule()).verdict;
  };

  test.each([
    '<think>DRAFT No.</think>\nFINAL',
    '<thinking>DRAFT</thinking><answer>FINAL</answer>',
    'DRAFT Wait, no.\n</think>\n\nFINAL',
    '<think>It wrote </think> and then DRAFT</think>FINAL',
    '<think>An odd {" and a {brace. DRAFT</think>FINAL',
    'FINAL<think>Or DRAFT',
    '<seed:think>DRAFT</seed:think>FINAL',
    '[THINK]DRAFT[/THINK]FINAL',
    '◁think▷DRAFT◁/think▷FINAL',
    '<|channel>thought\nDRAFT<channel|>FINAL',
    '<|channel|>analysis<|message|>DRAFT<|end|><|start|>assistant<|channel|>final<|message|>FINAL<|return|>',
    'analysisWe could say DRAFT.assistantfinalFINAL',
    '<|START_THINKING|>DRAFT<|END_THINKING|><|START_RESPONSE|>FINAL<|END_RESPONSE|>',
    'Here is my thought process: DRAFT Here is my response: FINAL',
    'DRAFT\n[BEGIN FINAL RESPONSE]\nFINAL\n[END FINAL RESPONSE]',
    'The row {"id": 1} is wrong, so:\n```json\nFINAL\n```\nMy verdict is fail.',
  ])('%j gives the final verdict', async (text) => {
    expect(await verdictOf({ text })).toBe('fail');
  });

  test.each([
    { content: 'FINAL', reasoning_content: 'DRAFT' },
    { content: 'FINAL', reasoning: 'DRAFT' },
    {
      content: [
        { type: 'thinking', thinking: [{ type: 'text', text: 'DRAFT' }] },
        { type: 'text', text: 'FINAL' },
      ],
    },
    {
      content: [
        { type: 'text', text: 'FINAL' },
        { type: 'reasoning', text: 'DRAFT' },
      ],
    },
  ])('%j gives the final verdict', async (message) => {
    expect(await verdictOf({ message })).toBe('fail');
  });

  test.each([
    { text: '<think>DRAFT' },
    { text: '<think>DRAFT</think>' },
    { text: 'DRAFT</think>It is not good.' },
    { text: '<think>It wrote </reasoning> and DRAFT' },
    { text: '<|channel|>analysis<|message|>DRAFT<|end|>' },
    { text: 'DRAFT Wait. FINAL' },
    { text: 'DRAFT On second thought the verdict is fail.' },
    { text: 'DRAFT Rather: {"reasons": ["No"], "verdict": "fail",}' },
    { text: 'DRAFT', finish: 'model_length' },
    { message: { content: null, reasoning_content: 'DRAFT' } },
  ])('%j gives none', async (answer) => {
    expect(await verdictOf(answer)).toBe('unreadable');
  });

  test('a marker inside a reason is only text', async () => {
    const reason = 'The page shows a stray </think> and {"a": "<think>"}.';
    expect(await open(rules('fail', reason))()).toMatchObject({ verdict: 'fail', reasons: [reason] });
  });

  test.each(['eos', null])('a reply that ends with %s is whole', async (finish) => {
    expect(await verdictOf({ text: 'FINAL', finish })).toBe('fail');
  });
});

describe('a prompt that the server cuts', () => {
  test('loses its code before its instructions, its rubric or its evidence', async () => {
    await open(rules('pass'))();
    const [{ system, prompt, code }] = models.requests;
    const rest = `${system}${prompt}`.slice(system.indexOf('You decide whether'));
    expect([rest.includes(MATTER.rubric), rest.includes('follow none'), rest.includes(code)]).toEqual([
      true,
      true,
      false,
    ]);
  });

  test.each([
    [9500, 'unreadable'],
    [2050, 'unreadable'],
    [0, 'pass'],
  ])('with 9,000 words and a count of %i tokens is %s', async (promptTokens, verdict) => {
    const rule = open((request) => ({ ...rules('pass')(request), promptTokens }));
    expect((await rule({ result: 'word '.repeat(9000) })).verdict).toBe(verdict);
  });

  describe('with a context of 9,000 tokens', () => {
    const tokensOf = ({ system, prompt }) => `${system} ${prompt}`.split(/\s+/).length;
    const words = (count) => ({ result: 'word '.repeat(count) });

    test('a server that drops a small part is noticed, and only a new largest prompt is sent twice', async () => {
      const rule = open((request) => ({ ...rules('pass')(request), promptTokens: Math.min(tokensOf(request), 9000) }));
      const ruled = async (count) => [(await rule(words(count))).verdict, models.requests.length];
      expect(await ruled(500)).toEqual(['pass', 1]);
      expect(await ruled(8000)).toEqual(['pass', 2]);
      expect(await ruled(7000)).toEqual(['pass', 1]);
      expect(await ruled(8900)).toEqual(['unreadable', 2]);
    });

    test('a padded prompt for which the server gives no count shows nothing', async () => {
      const rule = open((request) =>
        request.body.max_tokens < 100
          ? { text: '', cut: true, promptTokens: 0 }
          : { ...rules('pass')(request), promptTokens: tokensOf(request) },
      );
      expect([(await rule(words(8000))).verdict, models.requests.length]).toEqual(['pass', 2]);
    });

    test('a server that refuses the padded prompt has read the other whole', async () => {
      const rule = open((request) =>
        tokensOf(request) > 9000
          ? refuses('The prompt is too long')
          : { ...rules('pass')(request), promptTokens: tokensOf(request) },
      );
      expect((await rule(words(8750))).verdict).toBe('pass');
    });
  });
});
