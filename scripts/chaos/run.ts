// What the agents and the operator share, and how they repeat a request.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { ApiError, type Countersign, createClient } from '../../client/index.ts';
import { messageOf } from '../../core/errors.ts';
import type { Cluster } from '../cluster.ts';
import type { ClientLog } from './checker.ts';
import type { SeededRandom } from './random.ts';

/** A client that waited for ever would never leave a silent connection. */
const ANSWER_WITHIN_MS = { GET: 10_000, POST: 25_000 };
const REFUSED_IN_SQL = '55000';

export interface ChaosRun extends Pick<Cluster, 'db' | 'folder'> {
  operator: Countersign;
  temporal: Client;
  clientLog: ClientLog;
  random: SeededRandom;
  /** How many requests were repeated. */
  retries: { count: number };
  /** What the server answered with 500. An outage has to be a 503. */
  internalErrors: Set<string>;
  /** Aborts when the time is up. */
  stopped: AbortSignal;
}

export function impatientClient(url: string, token: string): Countersign {
  return createClient({
    url,
    token,
    fetch: (target, init) =>
      fetch(target, { ...init, signal: AbortSignal.timeout(ANSWER_WITHIN_MS[init.method === 'GET' ? 'GET' : 'POST']) }),
  });
}

export function isRefusal(error: unknown): boolean {
  if (!(error instanceof ApiError)) return (error as { code?: string }).code === REFUSED_IN_SQL;
  return error.status !== undefined && error.status < 500 && error.status !== 429;
}

/** Like a real client, retries the same request until it succeeds or the server refuses it. */
export async function withRetries<Result>(run: ChaosRun, request: () => Promise<Result>): Promise<Result> {
  for (let pause = 100; ; pause = Math.min(2 * pause, 2000)) {
    try {
      return await request();
    } catch (error) {
      if (isRefusal(error)) throw error;
      if (run.stopped.aborted) throw new Error(`The time is up. The last answer was: ${messageOf(error)}`);
      if (error instanceof ApiError && error.status === 500) run.internalErrors.add(error.message);
      run.retries.count += 1;
      await sleep(pause);
    }
  }
}

/** For a request that can lose a fair race. Undefined if it was refused with one of these codes. */
export function unlessRefused<Result>(codes: string[], request: Promise<Result>): Promise<Result | undefined> {
  return request.catch((error) => {
    if (error instanceof ApiError && codes.includes(error.code)) return undefined;
    throw error;
  });
}
