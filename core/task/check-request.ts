// What a round of checks is given: all that it needs to know of its task, as plain data.
import type { VerifiedCommit } from '../contract/git.ts';
import type { Timestamp } from '../time.ts';
import type { Acceptance } from './acceptance.ts';
import { type Base, type CommitTerms, readsFiles, runsInCheckout } from './commit.ts';
import { criterionName, isGuard, runsCommand } from './criteria.ts';
import type { EvidenceOwner } from './evidence.ts';
import { fill } from './fill.ts';
import type { Attempt } from './messages.ts';
import { type Placeholders, placeholdersOf } from './placeholders.ts';
import type { ResultFields } from './result-fields.ts';
import { isFinal } from './states.ts';
import { awaitsFirstClaim, startOfWork, type Task } from './task.ts';
import type { StoredCriterion } from './traits.ts';
import { type WorkspaceRef, workspaceRefOf } from './workspace.ts';

/** Why a round runs. check-plan.ts gives the order of checks for each purpose. */
export type Purpose =
  /** Takes the snapshots before the work, and tests whether the checks pass already. */
  | 'baseline'
  /** A baseline that skips no command, for `init`, `verify` and the probe. */
  | 'full baseline'
  /** Decides a submission. */
  | 'verdict'
  /** Shows what the verdict would be, without the judge. */
  | 'dry run'
  /** Checks some of the criteria again, for `within` and `holds_for`. */
  | 'look'
  /** Tests whether one of the probe's cheats would pass. */
  | 'cheat';

/** A snapshot in the ledger, or the snapshot itself where there is no database. */
type Snapshot = { digest: string } | { packed: string };

/** A criterion in a round. */
export interface Item {
  criterion: StoredCriterion;
  name: string;
  /** The criterion's index in its task. */
  position: number;
  /** What the baseline measured, if anything. 'not yet' before the task's first claim. */
  snapshot: Snapshot | 'not yet' | null;
  /** A guard that cannot tell the agent's changes from what others did before the task was reopened. */
  asks_on_failure?: boolean | undefined;
  /** In a guard's second run: the `stamp` that its first run returned. */
  stamp?: string | undefined;
  /** Outside a checkout: the round has commands, which may write the files that this item looks at. */
  has_commands?: boolean | undefined;
  /** In a look: a command that runs only for the files that it builds. */
  only_builds?: boolean | undefined;
}

export interface CheckRequest extends WorkspaceRef, Pick<Task, 'root_id'>, Pick<Placeholders, 'date' | 'params'> {
  purpose: Purpose;
  items: Item[];
  started_at: Timestamp;
  /** A submission is read from the ledger, to keep large results out of the history. A dry run passes its text. */
  result: Attempt | { text: string | null };
  /** For a runner and a checkout, which are not given the result. */
  result_fields?: ResultFields | undefined;
  /** Globs of the files that the task's own checks write. */
  reports: string[];
  /** When the workspace was inspected, by the clock of its machine. */
  began_at?: number | undefined;
  commit?: CommitTerms | undefined;
  acceptance?: Acceptance | undefined;
  base?: Base | undefined;
  /** With `commit`: the commit to check, in place of the workspace's HEAD. */
  head?: string | undefined;
  /** The baseline is measured even if the commit has a shared one. */
  anew?: boolean | undefined;
  /** For the baseline: where the task's dependencies were verified. */
  starts_from?: VerifiedCommit[] | undefined;
  /** Cache key of a dry run that passed: the task and its criteria. Without it, nothing is cached. */
  terms_id?: string | undefined;
  /** Without it, the round keeps no evidence. */
  evidence_of?: EvidenceOwner | undefined;
}

export function takesBaseline({ purpose }: Pick<CheckRequest, 'purpose'>): boolean {
  return purpose === 'baseline' || purpose === 'full baseline';
}

/** A verdict and a look read the task's latest submission. Other rounds have no result unless the caller adds one. */
export function checkRequest(task: Task, purpose: Purpose): CheckRequest {
  const { id, criteria, root_id, date, params } = task;
  const known = { root_id, started_at: startOfWork(task), date, params };
  const attempt = { task_id: id, attempt: task.attempts };
  const reports = criteria
    .map(({ traits }) => traits)
    .flatMap(({ writes = [], placeholders }) =>
      placeholders ? writes.map((glob) => fill('glob', glob, placeholdersOf(known, null)).text) : writes,
    );
  const commit = task.commit && {
    commit: { setup: task.setup, hidden_files: task.hidden_files, allow_no_work: task.allow_no_work },
    terms_id: awaitsFirstClaim(task) ? undefined : `${id}:${task.criteria_revision}`,
    ...(task.tester &&
      !takesBaseline({ purpose }) && { acceptance: { ...task.tester, is_final: isFinal(task.state) } }),
  };
  const items = criteria.map((criterion, position) => ({
    criterion,
    name: criterionName(criterion, position),
    position,
    snapshot: takesBaseline({ purpose }) ? null : snapshotAt(task, position),
    ...(!takesBaseline({ purpose }) && seesOthersWork(task, criterion) && { asks_on_failure: true }),
  }));
  return {
    purpose,
    items,
    ...known,
    ...workspaceRefOf(task),
    ...commit,
    base: purpose === 'look' ? baseOfVerdict(task) : task.baseline?.base,
    reports,
    result: purpose === 'verdict' || purpose === 'look' ? attempt : { text: null },
    ...(purpose === 'verdict' && { evidence_of: attempt }),
  };
}

/** Compares one commit with another, whatever the workspace has checked out. No commit between them is left out. */
export function pinned(request: CheckRequest, { base, head }: { base: string; head: string }): CheckRequest {
  return { ...request, base: { commit: base, lacks_baseline: true }, head, terms_id: undefined };
}

/** The same checks as a baseline of `commit`, which knows nothing of the work. */
export function baselineRequest(request: CheckRequest, commit: string): CheckRequest {
  return {
    ...request,
    purpose: 'baseline',
    items: request.items.map(({ criterion, name, position }) => ({ criterion, name, position, snapshot: null })),
    base: { commit },
    result: { text: null },
    result_fields: undefined,
    evidence_of: undefined,
  };
}

function baseOfVerdict({ baseline, verification, commit }: Task): Base | undefined {
  const used = commit && verification?.git?.diff?.base;
  return used && used !== baseline?.base?.commit
    ? { ...baseline?.base, commit: used, lacks_baseline: true }
    : baseline?.base;
}

export function lookRequest(task: Task, positions: number[]): CheckRequest {
  const request = checkRequest(task, 'look');
  const wanted = request.items.filter(({ position }) => positions.includes(position));
  const lastReader = wanted.findLast(({ criterion }) => task.commit && readsFiles(criterion));
  const builders = (lastReader ? commandsBefore(request, lastReader) : []).filter((item) => !wanted.includes(item));
  const items = [...wanted, ...builders.map((item) => ({ ...item, only_builds: true }))];
  return { ...request, items: items.sort((a, b) => a.position - b.position) };
}

/** What has to run in a fresh checkout before it has the files that `reader` looks at. */
export function commandsBefore({ items }: CheckRequest, reader: Item): Item[] {
  return items.filter(
    ({ criterion, position }) => position < reader.position && runsInCheckout(criterion) && runsCommand(criterion),
  );
}

/** A commit has only its agent's changes, and `holds_for` says that a guard has to hold whoever is at work. */
function seesOthersWork({ baseline, commit }: Task, criterion: StoredCriterion): boolean {
  const isExempt = (commit && runsInCheckout(criterion)) || criterion.holds_for !== undefined;
  return Boolean(baseline?.predates_reopening) && isGuard(criterion) && !isExempt;
}

function snapshotAt(task: Task, position: number): Item['snapshot'] {
  if (awaitsFirstClaim(task)) return 'not yet';
  const digest = task.baseline?.snapshots[position];
  return digest ? { digest } : null;
}

export function criteriaOf(items: Item[]): StoredCriterion[] {
  return items.map(({ criterion }) => criterion);
}

/** Splits items into those whose criterion passes the test, and the others. */
export function split<Some extends Item>(
  items: Some[],
  test: (criterion: StoredCriterion) => boolean,
): [matching: Some[], others: Some[]] {
  return [items.filter(({ criterion }) => test(criterion)), items.filter(({ criterion }) => !test(criterion))];
}
