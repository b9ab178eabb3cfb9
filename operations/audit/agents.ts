import { distance } from 'fastest-levenshtein';
import type { TwoWayPage } from '../../core/contract/responses.ts';
import { refuse } from '../../core/errors.ts';
import { listSome } from '../../core/text.ts';
import type { Services } from '../../runtime/services.ts';
import {
  countFalseClaims,
  type FalseClaim,
  findBlocker,
  findSubmitters,
  listAgentNames,
  listFalseClaims,
} from '../../store/agents.ts';

export type { FalseClaim };

const NAMES_SUGGESTED = 5;

export function showAgentNames({ db }: Services): Promise<string[]> {
  return listAgentNames(db);
}

/** Undefined if `agent` is among `known`. Otherwise says so, with the most similar names first. */
export function describeUnknownAgent(agent: string, known: string[]): string | undefined {
  if (known.includes(agent)) return undefined;
  const nearest = known.toSorted((a, b) => distance(a, agent) - distance(b, agent));
  const others = known.length > 0 ? ` Known agents: ${listSome(nearest, NAMES_SUGGESTED)}.` : '';
  return `No agent "${agent}" has a token or has done any work.${others}`;
}

export async function requireKnownAgent({ db }: Services, agent: string): Promise<void> {
  const problem = describeUnknownAgent(agent, await listAgentNames(db));
  if (problem) refuse('invalid', problem);
}

export function showFalseClaimCount({ db }: Services, agent: string): Promise<number> {
  return countFalseClaims(db, agent);
}

/** Each "done" of this agent that was not true, whoever has the task now and however it has ended. */
export function showFalseClaims(
  { db }: Services,
  agent: string,
  cursor: string | undefined,
  limit: number,
): Promise<TwoWayPage<FalseClaim>> {
  return listFalseClaims(db, agent, cursor, limit);
}

/** Who made the latest attempt at each task. After a reassignment that is not the task's `agent`. */
export function showSubmitters({ db }: Services, tasks: { id: string }[]): Promise<Map<string, string>> {
  return findSubmitters(
    db,
    tasks.map(({ id }) => id),
  );
}

export function showBlocker({ db }: Services, taskId: string): Promise<string | undefined> {
  return findBlocker(db, taskId);
}
