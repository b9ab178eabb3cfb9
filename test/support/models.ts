import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll } from 'vitest';
import { unique } from './product.ts';

/**
 * Stands in for a model's server on loopback, in OpenAI's two protocols and in Anthropic's. No model runs: `answer` is
 * given the request, and returns `{text, cut, refused}`, `{calls: [[tool, input]]}`, `{vectors}`, `{status, headers, error}`,
 * or null to hang. For Chat Completions a reply may also set `message`, `finish` and `promptTokens`, and for Responses
 * `thought`, the encrypted reasoning.
 */
export async function startModelServer() {
  const models = { requests: [], answer: () => ({ status: 500 }), url: '' };
  const server = createServer(async (incoming, response) => {
    const body = await json(incoming);
    const texts = [
      body.system ?? [],
      (body.messages ?? (incoming.url === '/v1/responses' ? body.input : [])).map(({ content }) => content),
    ]
      .flat(2)
      .map((part) => part?.text ?? part);
    const [system = '', prompt = ''] = texts;
    const code = /"code": "(\w+)"/.exec(system)?.[1];
    const request = { path: incoming.url, headers: incoming.headers, body, system, prompt, code, at: Date.now() };
    models.requests.push(request);
    const answer = models.answer(request);
    if (!answer) return;
    const { status = 200, headers, error = refusal(incoming.headers) } = answer;
    const reply = status === 200 ? REPLIES[incoming.url](answer, body) : error;
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(reply));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterAll(() => server.close().closeAllConnections());
  models.url = `http://127.0.0.1:${server.address().port}/v1`;
  return models;
}

/** What a judge that follows its instructions would send. */
export const rules =
  (verdict, reason = 'For a reason.') =>
  ({ code }) => ({ text: JSON.stringify({ reasons: [reason], verdict, code }) });

export const refuses = (message, status = 400) => ({
  status,
  error: { type: 'error', error: { type: 'error', message } },
});

const refusal = (headers) => ({
  type: 'error',
  error: { type: 'error', message: `No, not with ${headers['x-api-key'] ?? headers.authorization}` },
});

const REPLIES = {
  '/v1/chat/completions': (
    { text, cut, refused, calls, message = toolCalls(calls), finish = cut ? 'length' : 'stop', promptTokens = 120 },
    { model },
  ) => ({
    model,
    choices: [
      {
        index: 0,
        message: { role: 'assistant', [refused ? 'refusal' : 'content']: text, ...message },
        finish_reason: finish,
      },
    ],
    usage: { prompt_tokens: promptTokens, completion_tokens: 30 },
  }),
  '/v1/responses': ({ text, cut, refused, calls, thought }, { model }) => {
    const content = [refused ? { type: 'refusal', refusal: text } : { type: 'output_text', text, annotations: [] }];
    const said = toolCalls(calls)?.tool_calls.map((call) => ({
      type: 'function_call',
      id: unique('fc'),
      call_id: call.id,
      ...call.function,
    })) ?? [{ type: 'message', role: 'assistant', id: unique('msg'), content }];
    const reasoning = thought ? [{ type: 'reasoning', id: unique('rs'), summary: [], encrypted_content: thought }] : [];
    return {
      model,
      created_at: 1_800_000_000,
      output: [...reasoning, ...said],
      incomplete_details: cut ? { reason: 'max_output_tokens' } : null,
      usage: { input_tokens: 120, output_tokens: 30 },
    };
  },
  '/v1/messages': ({ text, cut, refused, calls }, { model, tools }) => {
    const input = tools && parsed(text);
    const uses = (input ? [[tools[0].name, input]] : calls)?.map(([name, input]) => ({
      type: 'tool_use',
      id: unique('call'),
      name,
      input,
    }));
    return {
      type: 'message',
      model,
      content: uses ?? [{ type: 'text', text }],
      stop_reason: cut ? 'max_tokens' : refused ? 'refusal' : uses ? 'tool_use' : 'end_turn',
      usage: { input_tokens: 120, output_tokens: 30 },
    };
  },
  '/v1/embeddings': ({ vectors }) => ({ data: vectors.map((embedding, index) => ({ index, embedding })) }),
};

export function toolCalls(calls) {
  const toCall = ([name, input]) => ({
    id: unique('call'),
    type: 'function',
    function: { name, arguments: JSON.stringify(input) },
  });
  return calls && { tool_calls: calls.map(toCall) };
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
