import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/**
 * A model that answers each request with the next step of a script. A step is `{ say }`, `{ shell }` or
 * `{ mcp, input }`, and `say` may go with either. `heard[n]` is the conversation that step n answered, as JSON, and
 * `requests[n]` is the whole request. A step may be a function of that conversation.
 */
export async function startModel(protocol, script, cleanUp) {
  const [heard, requests] = [[], []];
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST' || !protocol.path.test(request.url)) return response.writeHead(404).end();
    const next = script[heard.length];
    requests.push(await json(request));
    heard.push(JSON.stringify(protocol.conversation(requests.at(-1))));
    const step = typeof next === 'function' ? next(heard.at(-1)) : next;
    // The agents retry a 5xx for minutes.
    if (!step) return response.writeHead(400).end(JSON.stringify({ error: { message: 'The script has ended.' } }));
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of protocol.events(step, heard.length)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUp(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, heard, requests };
}
