// The rules here are from the providers' references and error reports. No provider is called.
import { Client } from '@modelcontextprotocol/client';
import { InMemoryTransport } from '@modelcontextprotocol/server';
import { Ajv } from 'ajv';
import { afterAll, expect, test } from 'vitest';
import { z } from 'zod';
import { createRegistry } from '../../criteria/registry.ts';
import { runModelLoop } from '../../operations/drafts/model-loop.ts';
import { createMcpServer } from '../../server/mcp/tools.ts';
import { startModelServer } from '../support/models.ts';

const tree = z.object({ name: z.string(), children: z.array(z.lazy(() => tree)) });
/** A plug-in may use any of Zod. */
const fields = {
  word: z.string().regex(/^\p{L}+$/u),
  mail: z.email(),
  level: z.literal([1, 2]),
  share: z.number().gt(0).multipleOf(0.5),
  pair: z.tuple([z.string(), z.int()]),
  either: z
    .union([z.literal('all'), z.array(z.unknown())])
    .nullable()
    .describe('Which.'),
  counts: z.record(z.enum(['a', 'b']), z.int()),
  nothing: z.null(),
  anything: z.unknown(),
  tree,
};
const CRITERION = {
  type: 'exotic',
  word: 'Zoë',
  mail: 'zoe@example.com',
  level: 2,
  share: 1.5,
  pair: ['a', 1],
  either: null,
  counts: { a: 1, b: 2 },
  nothing: null,
  anything: [{ a: 1 }],
  tree: { name: 'a', children: [{ name: 'b', children: [] }] },
};
const criteria = createRegistry([{ type: 'exotic', fields }]);

const requests = [];
const api = { criterion: criteria.schema, request: async (_, { input }) => Promise.reject(requests.push(input)) };
const [near, far] = InMemoryTransport.createLinkedPair();
await createMcpServer(api, 'operator').connect(far);
const client = new Client({ name: 'test', version: '1' });
await client.connect(near);
afterAll(() => client.close());

const models = await startModelServer();
const replies = [{ calls: [['cannot_tell', { reason: 1 }]] }, { calls: [['cannot_tell', { reason: 'No.' }]] }];
models.answer = () => replies.shift();
const settings = { protocol: 'openai', model: 'a-model', url: models.url, maxSteps: 2, maxTokens: 1e6 };
const drafted = await runModelLoop({ services: { criteria } }, settings, { text: 'Do it' });

const SCHEMAS = Object.fromEntries([
  ...(await client.listTools()).tools.map(({ name, inputSchema }) => [`MCP ${name}`, inputSchema]),
  ...models.requests[0].body.tools.map(({ function: { name, parameters } }) => [`draft ${name}`, parameters]),
]);

/** The fields of Vertex's `Schema` for each of its types, without `pattern` and `format`. */
const KEYWORDS = {
  string: ['enum', 'minLength', 'maxLength'],
  number: ['minimum', 'maximum'],
  integer: ['minimum', 'maximum'],
  boolean: [],
  array: ['items', 'minItems', 'maxItems'],
  object: ['properties', 'required', 'additionalProperties'],
};

function faultsIn(schema, path) {
  const { anyOf, type, items, properties = {}, required = [] } = schema;
  const own = typeof type === 'string' ? KEYWORDS[type] : undefined;
  const allowed = anyOf ? ['anyOf'] : ['type', 'description', 'default', 'nullable', ...(own ?? [])];
  const faults = [
    !anyOf && !own && 'no single type',
    type === 'array' && !items && 'no items',
    schema.enum?.some((value) => typeof value !== 'string') && 'an enum of other than strings',
    required.some((name) => !(name in properties)) && 'a required field that is not listed',
    ...Object.keys(properties).filter((name) => !/^[a-z_]\w{0,63}$/i.test(name)),
    ...Object.keys(schema).filter((keyword) => !allowed.includes(keyword)),
  ];
  const parts = Object.entries({ ...anyOf, ...properties, ...(items && { '[]': items }) });
  return [
    ...faults.filter(Boolean).map((fault) => `${path}: ${fault}`),
    ...parts.flatMap(([name, part]) => faultsIn(part, `${path}.${name}`)),
  ];
}

test('every tool, on MCP and in a draft, has a schema that OpenAI and Vertex take', () => {
  expect(Object.keys(SCHEMAS)).toEqual(
    expect.arrayContaining(['MCP next_task', 'MCP create_task', 'draft submit_draft']),
  );
  for (const [name, schema] of Object.entries(SCHEMAS)) {
    expect(schema, name).toMatchObject({ type: 'object', properties: expect.any(Object) });
    expect(faultsIn(schema, name)).toEqual([]);
  }
});

test.each(['MCP create_task', 'MCP probe_task', 'draft submit_draft'])(
  '%s allows a valid task, and not any',
  (name) => {
    const allows = new Ajv().compile(SCHEMAS[name]);
    const http = { type: 'http', url: 'http://127.0.0.1/', json: { field: 'error', equals: null } };
    expect([allows({ title: 'Do it', criteria: [CRITERION, http] }), allows.errors]).toEqual([true, null]);
    expect(allows({ title: 'Do it', criteria: [{ run: 'true' }] })).toBe(false);
  },
);

test('what a schema leaves out is still enforced', async () => {
  const create = (task) =>
    client.callTool({ name: 'create_task', arguments: { title: 'x', criteria: [CRITERION], ...task } });
  for (const [task, field] of [
    [{ id: 'no spaces' }, 'id'],
    [{ titel: 'x' }, 'titel'],
    [{ criteria: [{ ...CRITERION, word: '42' }] }, 'word'],
  ]) {
    expect((await create(task)).content[0].text).toMatch(new RegExp(`validation error.*\\b${field}\\b`));
  }
  expect(requests).toEqual([]);
  await create({});
  expect(requests).toMatchObject([{ criteria: [CRITERION], max_attempts: 3 }]);
  expect(drafted).toMatchObject({ cannotTell: 'No.', usage: { steps: 2 } });
});
