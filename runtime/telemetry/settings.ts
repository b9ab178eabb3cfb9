import { refuse } from '../../core/errors.ts';
import { type Environment, readUrl } from '../environment.ts';

const PROTOCOLS = ['http/protobuf', 'http/json', 'grpc'] as const;

export interface TelemetrySettings {
  /** Undefined when no spans are to be exported. */
  protocol: (typeof PROTOCOLS)[number] | undefined;
  langfuse: { url: string; authorization: string } | undefined;
}

export function readTelemetrySettings(env: Environment): TelemetrySettings {
  return { protocol: readProtocol(env), langfuse: readLangfuse(env) };
}

function readProtocol(env: Environment): TelemetrySettings['protocol'] {
  const hasEndpoint = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ?? env.OTEL_EXPORTER_OTLP_ENDPOINT;
  const isWanted = env.OTEL_TRACES_EXPORTER?.includes('otlp') ?? hasEndpoint;
  if (!isWanted || env.OTEL_SDK_DISABLED?.toLowerCase() === 'true') return undefined;
  const given = env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL ?? env.OTEL_EXPORTER_OTLP_PROTOCOL ?? PROTOCOLS[0];
  return (
    PROTOCOLS.find((protocol) => protocol === given) ??
    refuse('invalid', `OTEL_EXPORTER_OTLP_PROTOCOL has to be one of ${PROTOCOLS.join(', ')}.`)
  );
}

function readLangfuse(env: Environment): TelemetrySettings['langfuse'] {
  const { LANGFUSE_PUBLIC_KEY: publicKey, LANGFUSE_SECRET_KEY: secretKey } = env;
  if (!publicKey || !secretKey) return undefined;
  const url = readUrl(env, 'LANGFUSE_BASE_URL') ?? readUrl(env, 'LANGFUSE_HOST') ?? 'https://cloud.langfuse.com';
  return {
    url: url.replace(/\/$/, ''),
    authorization: `Basic ${Buffer.from(`${publicKey}:${secretKey}`).toString('base64')}`,
  };
}
