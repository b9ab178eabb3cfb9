import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http2';
import { buffer } from 'node:stream/consumers';
import { pino } from 'pino';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { createLogger } from '../../../runtime/log.ts';
import { readTelemetrySettings } from '../../../runtime/telemetry/settings.ts';
import { openTraces } from '../../../runtime/telemetry/traces.ts';
import { says, startProduct } from '../../support/product.ts';
import { startReceiver } from '../../support/receiver.ts';

const [collector, langfuse] = [await startReceiver(), await startReceiver()];
// The exporters read the process's own environment.
const OTEL = {
  OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
  OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
  OTEL_EXPORTER_OTLP_HEADERS: 'x-api-key=hunter2',
  OTEL_SERVICE_NAME: 'verifier',
  OTEL_BSP_SCHEDULE_DELAY: '50',
};
for (const [name, value] of Object.entries(OTEL)) vi.stubEnv(name, value);
afterAll(() => void vi.unstubAllEnvs());

const { operator, ada, db, url, create } = await startProduct({
  configure: () => ({
    ...OTEL,
    LANGFUSE_BASE_URL: langfuse.url,
    LANGFUSE_PUBLIC_KEY: 'pk',
    LANGFUSE_SECRET_KEY: 'sk',
    COUNTERSIGN_RECHECK_AFTER: '1h',
  }),
});
const [TRACE, PARENT] = ['4bf92f3577b34da6a3ce929d0e0e4736', '00f067aa0ba902b7'];
const traceparent = `00-${TRACE}-${PARENT}-01`;
const broken = { type: 'sql_count', name: 'broken', query: 'select 1 / 0', min: 1 };

const valuesOf = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));
async function spanOf(id) {
  const find = () =>
    collector.requests
      .flatMap(({ json }) => json.resourceSpans?.[0].scopeSpans[0].spans ?? [])
      .find((span) => valuesOf(span)['countersign.task.id'] === id);
  await expect.poll(find).toBeDefined();
  return find();
}

test("a verification joins the agent's trace, with an event for each criterion, and is a score in Langfuse", async () => {
  const troubles = [[503]];
  langfuse.answer = () => troubles.shift() ?? [200];
  const id = await create({ criteria: [{ ...says('alpha'), name: 'first' }, says('beta')] });
  await ada.complete(id, { result: 'alpha' }, { traceparent });

  const span = await spanOf(id);
  expect(span).toMatchObject({ name: 'countersign.verify', traceId: TRACE, parentSpanId: PARENT });
  expect(span.events.map(({ name }) => name)).toEqual(['gen_ai.evaluation.result', 'gen_ai.evaluation.result']);
  expect(span.events.map(valuesOf)).toMatchObject([
    { 'gen_ai.evaluation.name': 'first', 'gen_ai.evaluation.score.value': 1, 'gen_ai.evaluation.score.label': 'pass' },
    { 'gen_ai.evaluation.score.value': 0, 'gen_ai.evaluation.explanation': expect.stringContaining('no match') },
  ]);
  const [{ path, headers, json }] = collector.requests;
  expect([path, headers['x-api-key'], valuesOf(json.resourceSpans[0].resource)['service.name']]).toEqual([
    '/hook/v1/traces',
    'hunter2',
    'verifier',
  ]);

  await expect.poll(() => langfuse.requests.map(({ status }) => status)).toEqual([503, 200]);
  expect(langfuse.requests[1]).toMatchObject({
    path: '/hook/api/public/scores',
    headers: { authorization: `Basic ${btoa('pk:sk')}` },
    json: { id: langfuse.requests[0].json.id, traceId: TRACE, dataType: 'BOOLEAN', value: 0 },
  });
});

test("a decision replaces its attempt's score on any later day, and is not overtaken by a retry", async () => {
  const before = langfuse.requests.length;
  const troubles = [[503]];
  langfuse.answer = () => troubles.shift() ?? [200];
  const id = await create();
  await ada.complete(id, { result: 'alpha' });
  await operator.approve(id, { reason: 'Good enough.', override: true });

  await expect.poll(() => langfuse.requests).toHaveLength(before + 3);
  const scores = langfuse.requests.splice(before).map(({ json }) => json);
  const [{ at }] = (await db.query('select at from countersign.submissions where task_id = $1', [id])).rows;
  const same = { id: scores[0].id, name: 'countersign.verified', timestamp: new Date(at).toISOString() };
  expect(scores).toMatchObject([0, 0, 1].map((value) => ({ ...same, value })));
});

test('a malformed traceparent starts a new trace, and a broken check is an error with no score', async () => {
  const id = await create({ criteria: [broken] });
  await ada.complete(id, { result: 'x' }, { traceparent: 'nonsense' });
  const { parentSpanId, status, events } = await spanOf(id);
  expect([parentSpanId, status.code, valuesOf(events[0])['error.type']]).toEqual([undefined, 2, 'check_error']);
  expect(langfuse.requests).toHaveLength(2);
});

test('receivers that hang hold up no verdict', async () => {
  langfuse.answer = () => null;
  for (const _ of [1, 2]) expect((await ada.complete(await create(), { result: 'alpha beta' })).state).toBe('verified');
  await expect.poll(() => langfuse.requests.at(-1).json.value).toBe(1);
});

test('spans also go out as protobuf, which is the default, and over gRPC', async () => {
  const send = async (protocol) => {
    const traces = await openTraces(protocol, pino({ level: 'silent' }));
    const at = new Date().toISOString();
    traces.record({ task: { id: protocol }, verification: { checks: [], at, decided_by: null }, submission: { at } });
    await traces.close();
  };
  await send(readTelemetrySettings({ OTEL_EXPORTER_OTLP_ENDPOINT: collector.url }).protocol);
  expect(collector.requests.find(({ json }) => !json).body).toContain('http/protobuf');

  const calls = [];
  const server = createServer(async (request, response) => {
    calls.push([request.url, String(await buffer(request))]);
    response.writeHead(200, { 'content-type': 'application/grpc' }).addTrailers({ 'grpc-status': 0 });
    response.end(Buffer.alloc(5));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  vi.stubEnv('OTEL_EXPORTER_OTLP_ENDPOINT', `http://127.0.0.1:${server.address().port}`);
  await send('grpc');
  expect(calls).toEqual([
    [expect.stringContaining('TraceService/Export'), expect.stringContaining('countersign.verify')],
  ]);
  expect(readTelemetrySettings({ ...OTEL, OTEL_SDK_DISABLED: 'true' }).protocol).toBeUndefined();
});

test('/metrics counts all of that, and has every series that the example rules use', async () => {
  const { id } = await ada.complete(await create({ criteria: [{ type: 'human_review' }] }), { result: 'x' });
  expect((await spanOf(id)).events.map(valuesOf)).toMatchObject([
    { 'gen_ai.evaluation.score.label': 'skipped', 'countersign.question': 'Is the work right?' },
  ]);
  await operator.sweep();
  const metrics = await (await fetch(`${url}/metrics`)).text();
  expect(metrics.split('\n')).toEqual(
    expect.arrayContaining([
      'countersign_tasks{state="verified"} 3',
      'countersign_tasks{state="failed"} 0',
      'countersign_verdicts_total{verdict="PASS",by="checks"} 2',
      'countersign_verdicts_total{verdict="PARTIAL",by="checks"} 2',
      'countersign_checks_total{type="result_contains",status="fail"} 2',
      'countersign_check_duration_seconds_bucket{type="result_contains",le="+Inf"} 8',
      'countersign_checks_total{type="human_review",status="skipped"} 1',
      'countersign_questions_total{type="human_review"} 1',
      'countersign_open_escalations{reason="needs_review"} 1',
      'countersign_healthy{check="canaries"} 1',
      expect.stringMatching(/^countersign_checks_total\{type="sql_count",status="error"\} [1-9]/),
      expect.stringMatching(/^countersign_last_sweep_age_seconds \d/),
    ]),
  );
  const rules = readFileSync(new URL('../../../deploy/alert-rules.yaml', import.meta.url), 'utf8');
  expect(rules.match(/countersign_\w+/g).filter((name) => !metrics.includes(`\n${name}`))).toEqual([]);
});

test("logs are JSON, and hold no secret even when another program's error quotes one", () => {
  const lines = [];
  const log = createLogger(
    {
      COUNTERSIGN_JUDGE_API_KEY: 'sk-"quoted"',
      OTEL_EXPORTER_OTLP_HEADERS: 'a=lsv2_key,b=Basic cGs6c2s=',
      PATH: '/usr/local',
    },
    { write: (line) => lines.push(line) },
  );
  log.error(
    {
      err: new Error(
        `sk-"quoted" cs_${'a'.repeat(43)} postgres://owner:hunter2@x@db/x?password=p lsv2_key cGs6c2s /usr/local`,
      ),
    },
    'failed',
  );
  expect(JSON.parse(lines[0]).err.message).toBe(
    '[secret] [secret] postgres://owner:[secret]@db/x?password=[secret] [secret] [secret] /usr/local',
  );
  expect(lines[0]).not.toContain('hunter2');
});
