import type { ChangedRow } from '../../core/contract/changes.ts';
import type { CheckEvidence, EvidenceQuery, Patch, TaskEvidence } from '../../core/contract/evidence.ts';
import type { Check } from '../../core/contract/responses.ts';
import { refuse } from '../../core/errors.ts';
import { listIds, withNamesOnly } from '../../core/task/evidence.ts';
import type { Queryable } from '../../store/database.ts';
import { type CheckedAttempt, findCheckedAttempt, listCheckedAttempts } from '../../store/evidence.ts';
import { readStoredEvidence } from '../checks/evidence.ts';
import type { Call } from '../commands/idempotency.ts';
import { requireTask } from '../commands/task-lookup.ts';
import { readAcceptanceTests } from './acceptance.ts';

type Shown = Pick<TaskEvidence, 'patch' | 'checks' | 'gaps'>;

/**
 * The evidence of an attempt, by default the last that was checked. A correction task that has none yet gives that of the
 * task which it corrects: that is the failure to fix.
 */
export async function showEvidence(
  { services, caller }: Call,
  id: string,
  query: EvidenceQuery = {},
): Promise<TaskEvidence> {
  const { db } = services;
  const task = await requireTask(services, id, { actor: caller.name });
  const chain = await listCheckedAttempts(db, task.root_id);
  const isAgent = caller.role === 'agent';
  const refusal = whyNoEvidence(caller, task.id, chain);
  if (refusal) refuse('forbidden', refusal);
  const own = chain.findIndex((link) => link.id === task.id);
  const lastChecked = chain.findLastIndex(({ attempts }, index) => index <= own && attempts.length > 0);
  const shown = query.attempt === undefined && lastChecked >= 0 ? lastChecked : own;
  const { id: task_id = task.id, attempts = [] } = chain[shown] ?? {};
  const attempt = query.attempt ?? attempts.at(-1) ?? null;
  const acceptance = isAgent ? undefined : await readAcceptanceTests(db, task);
  const about = {
    task_id,
    corrects: chain[shown - 1]?.id ?? null,
    attempt,
    attempts,
    ...(acceptance && { acceptance }),
  };
  if (attempt === null) return { ...about, patch: null, checks: [], gaps: [] };

  const { round, decision } = await findCheckedAttempt(db, task_id, attempt);
  const checked = round ?? decision;
  if (!checked) {
    const known =
      attempts.length > 0 ? `Its checked attempts are ${attempts.join(', ')}.` : 'It has no checked attempt.';
    refuse('not_found', `Attempt ${attempt} of ${task_id} has not been checked. ${known}`);
  }
  const checks = withDecision(checked, decision);
  if (checked.redacted) return { ...about, patch: null, checks, gaps: ['The evidence has been redacted.'] };
  return { ...about, ...(await readEvidence(db, task_id, { ...checked, checks }, isAgent)) };
}

/** Undefined if the caller may read the task's evidence. `chain` is the first task and its correction tasks. */
export function whyNoEvidence(
  { role, name }: Call['caller'],
  id: string,
  chain: { contributors: string[] }[],
): string | undefined {
  if (role !== 'agent' || chain.some(({ contributors }) => contributors.includes(name))) return undefined;
  return `An agent reads only the evidence of its own tasks, and ${name} has not claimed ${id}.`;
}

/** An agent's own role in the database may not be allowed to read the values. */
export function rowsForAgent(rows: ChangedRow[]): ChangedRow[] {
  return rows.map((row) => ({ ...row, old: {}, new: {} }));
}

/** A decision settles the checks that waited for it. The others stay as the round found them, beside their evidence. */
function withDecision(round: CheckedAttempt, decision: CheckedAttempt | undefined): Check[] {
  const decided = decision?.criteria_revision === round.criteria_revision ? decision.checks : [];
  return round.checks.map((check, position) => (check.status === 'skipped' && decided[position]) || check);
}

async function readEvidence(db: Queryable, taskId: string, round: CheckedAttempt, isAgent: boolean): Promise<Shown> {
  const { evidence: ids } = round;
  const stored = new Map(
    await Promise.all(listIds(ids).map(async (id) => [id, await readStoredEvidence(db, taskId, id)] as const)),
  );
  const gaps = new Set<string>();

  const patch = ids?.patch ? stored.get(ids.patch)?.patch : emptyPatch(round);
  if (patch === undefined) gaps.add(whyNoPatch(round));
  // By naming a folder, an agent could otherwise read the uncommitted work in any repository below the worker's root.
  const isWithheld = isAgent && round.folder_chosen_by_agent && Boolean(patch);
  if (isWithheld) gaps.add('An agent does not get the patch of a folder that it chose.');
  const checks = round.checks.map((check, position) => {
    const id = ids?.checks[position];
    const found = id ? stored.get(id) : {};
    if (!found) gaps.add(`The evidence of ${check.name} could not be kept.`);
    const evidence = found?.checks?.[position] ?? found?.obstacle ?? {};
    if (isAgent && found?.has_acceptance_tests && check.type === 'proof') {
      gaps.add("An agent gets nothing of the tester's tests but what the feedback says.");
      return check;
    }
    return { ...check, ...(isAgent ? forAgent(evidence, found?.hidden, gaps) : evidence) };
  });
  return { patch: isWithheld ? null : (patch ?? null), checks, gaps: [...gaps] };
}

/** A patch without changes is not stored. Undefined if there were changes, or they are not known. */
function emptyPatch({ git }: CheckedAttempt): Patch | null | undefined {
  if (!git?.head) return null;
  if (git.diff?.total !== 0) return undefined;
  const nothing = { commits: [], commits_not_kept: 0, files: [], not_kept: 0 };
  return { base: git.diff.base, head: git.head, workspace: '', uncommitted: !git.tree, ...nothing };
}

function whyNoPatch({ evidence, git }: CheckedAttempt): string {
  if (evidence?.patch) return 'The patch could not be kept.';
  return git?.diff
    ? 'There is no patch, since an earlier version of Countersign checked this attempt.'
    : 'There is no patch, since no claim recorded a base commit, or that commit is gone.';
}

function forAgent({ rows, ...evidence }: CheckEvidence, hidden: boolean | undefined, gaps: Set<string>): CheckEvidence {
  if (rows?.length) gaps.add('An agent gets rows without their values.');
  const bareRows = rows && { rows: rowsForAgent(rows) };
  if (!hidden) return { ...evidence, ...bareRows };
  gaps.add('The task has hidden files, so an agent gets no output, and only the names of failed tests.');
  return { ...withNamesOnly(evidence), ...bareRows };
}
