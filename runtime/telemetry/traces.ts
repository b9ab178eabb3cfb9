import { defaultTextMapGetter, ROOT_CONTEXT, type SpanContext, SpanStatusCode } from '@opentelemetry/api';
import { setGlobalErrorHandler, W3CTraceContextPropagator } from '@opentelemetry/core';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from '@opentelemetry/sdk-trace-base';
import type { Logger } from 'pino';
import type { Check } from '../../core/contract/responses.ts';
import { messageOf } from '../../core/errors.ts';
import { hasError } from '../../core/task/verdict.ts';
import { VERSION } from '../../core/version.ts';
import { exemptLoopbackFromProxy } from '../../criteria/loopback.ts';
import type { Reviewed } from '../../store/submissions.ts';
import type { TelemetrySettings } from './settings.ts';

/** Each exporter reads its endpoint, headers and timeout from the standard OTEL_* variables. */
const EXPORTERS: Record<
  NonNullable<TelemetrySettings['protocol']>,
  () => Promise<{ OTLPTraceExporter: new () => SpanExporter }>
> = {
  'http/protobuf': () => import('@opentelemetry/exporter-trace-otlp-proto'),
  'http/json': () => import('@opentelemetry/exporter-trace-otlp-http'),
  grpc: () => import('@opentelemetry/exporter-trace-otlp-grpc'),
};

export interface Traces {
  record(reviewed: Reviewed): SpanContext;
  close(): Promise<void>;
}

/** Without a protocol, spans still get ids but are not exported. */
export async function openTraces(protocol: TelemetrySettings['protocol'], log: Logger): Promise<Traces> {
  const { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: own, OTEL_EXPORTER_OTLP_ENDPOINT: shared } = process.env;
  if (protocol === 'grpc') exemptLoopbackFromProxy(own || shared || 'localhost');
  const exporter = protocol && new (await EXPORTERS[protocol]()).OTLPTraceExporter();
  const warn = (error: unknown): void => log.warn({ cause: messageOf(error) }, 'spans could not be exported');
  setGlobalErrorHandler(warn);
  const provider = new BasicTracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ 'service.name': 'countersign', 'service.version': VERSION }))
      .merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: exporter ? [new BatchSpanProcessor(exporter)] : [],
  });
  const tracer = provider.getTracer('countersign', VERSION);

  return {
    record({ task, verification, submission }) {
      const { verdict, attempt, checks, decided_by, heuristic, passed_before_work, git, at } = verification;
      const parent = new W3CTraceContextPropagator().extract(ROOT_CONTEXT, submission, defaultTextMapGetter);
      const attributes = {
        'gen_ai.agent.name': submission.agent,
        'countersign.task.id': task.id,
        'countersign.task.state': task.state,
        'countersign.attempt': attempt,
        'countersign.verdict': verdict ?? 'none',
        'countersign.decided_by': decided_by ?? undefined,
        'countersign.heuristic': heuristic,
        'countersign.passed_before_work': passed_before_work,
        'countersign.checked_by_author': verification.checked_by_author,
        'vcs.ref.head.revision': git?.head ?? undefined,
      };
      const name = decided_by === null ? 'countersign.verify' : 'countersign.decide';
      const span = tracer.startSpan(name, { attributes, startTime: new Date(submission.at) }, parent);
      for (const check of checks) span.addEvent('gen_ai.evaluation.result', evaluationOf(check), new Date(at));
      // A FAIL verdict is a normal outcome. The span is an error only if a check could not run.
      if (hasError(checks)) span.setStatus({ code: SpanStatusCode.ERROR, message: 'A check could not run.' });
      span.end(new Date(at));
      return span.spanContext();
    },
    close: () => provider.shutdown().catch(warn),
  };
}

function evaluationOf({ name, status, expected, observed, question }: Check): Record<string, string | number> {
  return {
    'gen_ai.evaluation.name': name,
    'gen_ai.evaluation.score.label': status,
    'gen_ai.evaluation.explanation': `expected ${expected}, observed ${observed}`,
    ...((status === 'pass' || status === 'fail') && { 'gen_ai.evaluation.score.value': Number(status === 'pass') }),
    ...(question && { 'countersign.question': question }),
    ...(status === 'error' && { 'error.type': 'check_error' }),
  };
}
