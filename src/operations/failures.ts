import { isGrpcServiceError, ServiceError } from '@temporalio/client';
import { CountersignError, messageOf } from '../core/errors.ts';
import { isConnectionFailure, sqlState } from '../store/database.ts';

/** The gRPC status codes that operations tell apart. */
export const GRPC = {
  invalidArgument: 3,
  deadlineExceeded: 4,
  notFound: 5,
  alreadyExists: 6,
  resourceExhausted: 8,
} as const;

export function grpcCode(error: unknown): number | undefined {
  if (isGrpcServiceError(error)) return error.code;
  return error instanceof Error ? grpcCode(error.cause) : undefined;
}

/** What a caller is told of an error. Undefined for one that nobody foresaw. */
export function explainFailure(error: unknown): CountersignError | undefined {
  if (error instanceof CountersignError) return error;
  const unavailable = (message: string): CountersignError =>
    new CountersignError('unavailable', message, { cause: error });
  if (error instanceof ServiceError || grpcCode(error) !== undefined) {
    return unavailable(`Temporal is not answering: ${messageOf((error as Error).cause ?? error)}`);
  }
  if (isConnectionFailure(error) || /^(28|3D)/.test(sqlState(error) ?? '')) {
    return unavailable(`Postgres is not answering: ${messageOf(error)}`);
  }
  if (sqlState(error) === '42P01')
    return unavailable('The database has no Countersign schema. Run: countersign migrate');
  return undefined;
}
