export const HTTP_STATUS = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  already_exists: 409,
  already_claimed: 409,
  stale_claim: 409,
  claim_required: 409,
  not_ready: 409,
  wrong_state: 409,
  too_large: 413,
  too_many_requests: 429,
  internal: 500,
  unavailable: 503,
} as const;

export type ErrorCode = keyof typeof HTTP_STATUS;

/** An error as plain data, so that it can be passed through Temporal and stored in Postgres. */
export interface Refusal {
  code: ErrorCode;
  message: string;
}

export class CountersignError extends Error {
  override readonly name = 'CountersignError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }

  get refusal(): Refusal {
    return { code: this.code, message: this.message };
  }
}

export function refuse(code: ErrorCode, message: string, options?: ErrorOptions): never {
  throw new CountersignError(code, message, options);
}

export function messageOf(error: unknown): string {
  // When every address of a host refuses the connection, Node throws an AggregateError with no message.
  if (error instanceof AggregateError) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** Whether the same request may succeed later. */
export function isTemporary(code: string | undefined): boolean {
  return code === 'unavailable' || code === 'too_many_requests';
}
