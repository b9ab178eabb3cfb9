import { setTimeout as sleep } from 'node:timers/promises';
import { isGrpcServiceError, NamespaceNotFoundError, ServiceError } from '@temporalio/client';
import type { Logger } from 'pino';
import { CountersignError, messageOf } from '../core/errors.ts';
import { ConnectionError } from '../store/connection.ts';
import { isConnectionFailure, isReadOnly, sqlState } from '../store/database.ts';
import { wasDisturbed } from './pauses.ts';

/** The gRPC status codes that operations tell apart. */
export const GRPC = {
  cancelled: 1,
  invalidArgument: 3,
  deadlineExceeded: 4,
  notFound: 5,
  alreadyExists: 6,
  permissionDenied: 7,
  resourceExhausted: 8,
  failedPrecondition: 9,
  unauthenticated: 16,
} as const;

const REFUSALS: (number | undefined)[] = [GRPC.invalidArgument, GRPC.permissionDenied, GRPC.unauthenticated];

/** The SQLSTATEs for a table, schema, column, function or unique constraint that is not there. */
const MISSING_OBJECT = /^(42P01|3F000|42703|42883|42P10)/;

/** What `pg` and gRPC throw, with no code, at a request that is still running when its process closes them. */
const CLOSED_BY_SHUTDOWN = /^(Cannot use a pool after calling end|Channel has been shut down)/;

const RETRY_AFTER_MS = 500;

export const READ_ONLY_ADVICE = 'Point DATABASE_URL at the primary, or make the database writable.';

export function grpcCode(error: unknown): number | undefined {
  if (isGrpcServiceError(error)) return error.code;
  return error instanceof Error ? grpcCode(error.cause) : undefined;
}

/** A missed deadline gives either code, depending on whether the client or the server noticed first. */
export function isTimeout(error: unknown): boolean {
  return grpcCode(error) === GRPC.deadlineExceeded || grpcCode(error) === GRPC.cancelled;
}

/** Converts a known error to one that can be shown to the caller. Undefined for an unexpected error. */
export function explainFailure(error: unknown): CountersignError | undefined {
  if (error instanceof CountersignError) return error;
  const unavailable = (message: string): CountersignError =>
    new CountersignError('unavailable', message, { cause: error });
  if (CLOSED_BY_SHUTDOWN.test(messageOf(error))) return unavailable('Countersign is stopping. Repeat the request.');
  if (error instanceof NamespaceNotFoundError) {
    return unavailable(
      `Temporal has no such namespace. Run: temporal operator namespace create --namespace ${error.namespace} --retention 2160h`,
    );
  }
  if (error instanceof ServiceError || grpcCode(error) !== undefined) {
    const fault = REFUSALS.includes(grpcCode(error)) ? 'refuses the request' : 'is not answering';
    return unavailable(`Temporal ${fault}: ${messageOf((error as Error).cause ?? error)}`);
  }
  if (sqlState(error) === '55000') return unavailable(messageOf(error));
  if (/^(28|3D)/.test(sqlState(error) ?? '')) return unavailable(`Postgres refuses DATABASE_URL: ${messageOf(error)}`);
  if (error instanceof ConnectionError)
    return unavailable(`Cannot connect to Postgres at DATABASE_URL: ${error.message}`);
  if (isReadOnly(error)) return unavailable(`The ledger is read-only: ${messageOf(error)}. ${READ_ONLY_ADVICE}`);
  if (isConnectionFailure(error)) {
    return unavailable(`Postgres is not answering: ${messageOf(error)}`);
  }
  if (MISSING_OBJECT.test(sqlState(error) ?? '')) {
    return unavailable(
      `Countersign's schema is missing or incomplete: ${messageOf(error)}. Run "countersign migrate", or finish the restore.`,
    );
  }
  return undefined;
}

/** `explainFailure` plus permission errors, for ledger work only: `dev` also tries to create a role, which may fail. */
export function explainLedgerFailure(error: unknown): CountersignError | undefined {
  if (sqlState(error) !== '42501' || error instanceof ConnectionError) return explainFailure(error);
  const advice = 'The role of DATABASE_URL has to own the schema "countersign" and all that is in it.';
  return new CountersignError('unavailable', `Postgres refuses: ${messageOf(error)}. ${advice}`, { cause: error });
}

/** On waking, every deadline has passed and no worker has been seen. `work` has to be safe to repeat. */
export async function retryAfterPause<Result>(work: () => Promise<Result>): Promise<Result> {
  for (;;) {
    const startedAt = Date.now();
    try {
      return await work();
    } catch (error) {
      if (explainFailure(error)?.code !== 'unavailable' || !wasDisturbed(startedAt)) throw error;
      await sleep(RETRY_AFTER_MS);
    }
  }
}

export function explainOrLog({ log }: { log: Logger }, error: unknown): CountersignError {
  const explained = explainLedgerFailure(error);
  if (!explained) log.error({ err: error }, 'a request failed');
  return explained ?? new CountersignError('internal', "An unexpected error occurred. See the server's log.");
}
