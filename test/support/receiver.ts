import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll } from 'vitest';

/** Stands in for a webhook's endpoint, Slack, a collector or Langfuse, on loopback. `answer` gives a status and headers, or null to hang. */
export async function startReceiver() {
  const receiver = { requests: [], answer: () => [200], url: '' };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const answer = receiver.answer(body);
    receiver.requests.push({
      path: request.url,
      headers: request.headers,
      body,
      json: request.headers['content-type'].includes('json') && JSON.parse(body),
      status: answer?.[0],
      at: Date.now(),
    });
    if (answer) response.writeHead(...answer).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterAll(() => server.close().closeAllConnections());
  receiver.url = `http://127.0.0.1:${server.address().port}/hook`;
  return receiver;
}

export const WEBHOOK_SECRET = `whsec_${Buffer.from('a secret for the tests alone').toString('base64')}`;
