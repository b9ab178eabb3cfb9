// Tells the files that a task's own commands wrote from the agent's, by their ctime, which no program can set.
import type { Stats } from 'node:fs';
import { dirname } from 'node:path';
import type { Finding } from '../../core/task/criteria.ts';
import { excerpt, listSome } from '../../core/text.ts';
import { ask, type Before, type CheckContext, type CheckResult } from '../define.ts';

export const FILES_SHOWN = 5;
/** The most paths that a guard sends through the workflow's history, as for its second run. */
export const MAX_DEFERRED = 500;

/** When the baseline's commands ran, by the clock of the machine that has the files. */
export interface BaselinePeriod {
  since?: number | undefined;
  at: number;
}

export function periodOf({ beganAt, hasCommands }: CheckContext): BaselinePeriod {
  return { since: hasCommands ? beganAt : undefined, at: Date.now() };
}

/** In this round, by a command or the set-up. */
export function isWrittenByCommands(
  { ctimeMs }: Pick<Stats, 'ctimeMs'>,
  { beganAt, hasCommands, commit }: CheckContext,
): boolean {
  return Boolean(hasCommands || commit) && beganAt !== undefined && ctimeMs > beganAt;
}

function isLeftOver({ ctimeMs }: Stats, before: Before<BaselinePeriod>): boolean {
  return before?.since !== undefined && ctimeMs > before.since && ctimeMs <= before.at;
}

/** A build that skips what is up to date leaves the baseline's file in place, and so does one that makes nothing now. */
export function unlessLeftOver(
  finding: Finding,
  path: string,
  stats: Stats,
  before: Before<BaselinePeriod>,
  { commit }: CheckContext,
): Finding {
  if (commit || !isLeftOver(stats, before)) return finding;
  const cause = "the task's commands wrote it at the first claim, and not since; delete it, so that they make it anew";
  if (finding.status !== 'pass') return { ...finding, observed: `${finding.observed}\n${cause}` };
  return ask(`Is ${excerpt(path, 200)}, which was built before the work, still up to date?`, cause);
}

/** Names the files that a failure or a question is about. */
export function about<Found extends Finding>(paths: string[], finding: Found): Found {
  if (finding.status === 'pass') return finding;
  return { ...finding, evidence: { ...finding.evidence, places: [...new Set(paths)].map((path) => ({ path })) } };
}

/** What a guard's failure becomes if another task has worked in the same folder. `doubt` is a further question. */
export function ifShared(paths: string[], observed: string, doubt = ''): Pick<CheckResult<never>, 'ifShared'> {
  const folders = [...new Set(paths.map((path) => dirname(path)))];
  const question = `Was it another task that changed ${listSome(paths, FILES_SHOWN)}? ${doubt}`.trimEnd();
  return folders.length > MAX_DEFERRED ? {} : { ifShared: { question, observed, folders } };
}
