import { randomUUID } from 'node:crypto';
import { refuse } from '../../core/errors.ts';
import { GENERATED_KEY } from '../../core/names.ts';
import type { Caller } from '../../core/roles.ts';
import type { RequestIdentity } from '../../core/task/step.ts';
import type { Services } from '../../runtime/services.ts';
import { type Queryable, type Transaction, transaction } from '../../store/database.ts';
import { findOutcome, type Outcome, saveOutcome, sha256 } from '../../store/requests.ts';

/** One request to an operation. */
export interface Call {
  services: Services;
  caller: Caller;
  idempotencyKey?: string | undefined;
  /** The W3C `traceparent` header, as received. */
  traceparent?: string | undefined;
  /** Aborts if the caller's connection closes before it has been answered. */
  hungUp?: AbortSignal | undefined;
  /** Refuses if the caller's token has been revoked since the request began. */
  reauthenticate?: (() => Promise<unknown>) | undefined;
}

/** A call without a key gets a random one: the workflow needs it to recognise its own commit after a crash. */
export function identifyRequest({ caller, idempotencyKey }: Call, ...content: unknown[]): RequestIdentity {
  const key = `api:${idempotencyKey ?? randomUUID()}`;
  return {
    actor: caller.name,
    key,
    fingerprint: sha256(JSON.stringify(content)).toString('base64url'),
    fleeting: idempotencyKey?.startsWith(GENERATED_KEY) ?? true,
  };
}

/** One part of a call that acts on many tasks. Each part has its own key, so a retry skips the finished parts. */
export function partOf(call: Call, part: string | number): Call {
  return { ...call, idempotencyKey: call.idempotencyKey && `${call.idempotencyKey}:${part}` };
}

/** The stored outcome of this request, if it was made before. */
export async function earlierOutcome<Answer>(
  call: Call,
  request: RequestIdentity,
): Promise<Outcome<Answer> | undefined> {
  return call.idempotencyKey === undefined ? undefined : findOutcome(call.services.db, request);
}

export async function recordedAnswer<Answer>(db: Queryable, request: RequestIdentity): Promise<Answer> {
  const outcome = await findOutcome<Answer>(db, request);
  if (!outcome)
    refuse('unavailable', 'The ledger has no record of this request. Do server and worker share one database?');
  return answerOf(outcome);
}

export function answerOf<Answer>(outcome: Outcome<Answer>): Answer {
  return 'refusal' in outcome ? refuse(outcome.refusal.code, outcome.refusal.message) : outcome.answer;
}

/**
 * Commits `work` with its key and answer. If a duplicate request committed first, rolls back and returns its answer.
 */
export async function commitOnce<Answer>(
  call: Call,
  request: RequestIdentity,
  work: (tx: Transaction) => Promise<Answer>,
  toStore: (answer: Answer) => Outcome<unknown> = (answer) => ({ answer }),
): Promise<Answer> {
  const { db } = call.services;
  if (call.idempotencyKey === undefined) return transaction(db, work);
  try {
    return await transaction(db, async (tx) => {
      const answer = await work(tx);
      if (!(await saveOutcome(tx, request, toStore(answer)))) refuse('already_exists', 'This request was made before.');
      return answer;
    });
  } catch (error) {
    const duplicate = await findOutcome<Answer>(db, request);
    if (duplicate) return answerOf(duplicate);
    throw error;
  }
}

/** For idempotent work that spans several transactions. Stores the answer once the work has finished. */
export async function answerOnce<Answer>(
  call: Call,
  request: RequestIdentity,
  work: () => Promise<Answer>,
): Promise<Answer> {
  const earlier = await earlierOutcome<Answer>(call, request);
  if (earlier) return answerOf(earlier);
  const answer = await work();
  return commitOnce(call, request, async () => answer);
}
