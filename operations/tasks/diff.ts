import type { ChangeSummary, DiffQuery, TaskDiff } from '../../core/contract/changes.ts';
import { messageOf } from '../../core/errors.ts';
import { authorize } from '../../core/roles.ts';
import { checkRequest } from '../../core/task/check-request.ts';
import { criterionName, timeoutMs, withoutTraits } from '../../core/task/criteria.ts';
import { placeholdersOf, resultFieldsOf } from '../../core/task/placeholders.ts';
import { readResultFields } from '../../core/task/result-fields.ts';
import { isFinal } from '../../core/task/states.ts';
import type { Task } from '../../core/task/task.ts';
import type { StoredCriterion } from '../../core/task/traits.ts';
import { type ChangesQuery, type CriterionDefinition, isFinding } from '../../criteria/define.ts';
import { queryFunction } from '../../criteria/sql/query.ts';
import { unpack } from '../../runtime/packing.ts';
import type { Services } from '../../runtime/services.ts';
import { listCheckedAttempts } from '../../store/evidence.ts';
import { readClaimPeriods } from '../../store/journals.ts';
import { findResult, findSnapshot } from '../../store/submissions.ts';
import type { Call } from '../commands/idempotency.ts';
import { requireTask } from '../commands/task-lookup.ts';
import { rowsForAgent, whyNoEvidence } from './evidence.ts';

const GONE = 'The journal no longer has the changes that the check saw.';

/**
 * The changes that the last verdict was about, or else those so far. The verdict's own summary is used unless the caller
 * asks for more than it has. Rows are evidence, so an agent gets only those of its own tasks, without their values.
 */
export async function showDiff({ services, caller }: Call, id: string, query: DiffQuery): Promise<TaskDiff> {
  if (query.values) authorize(caller, 'create');
  const task = await requireTask(services, id, { actor: caller.name });
  if (task.redacted_at) return { task_id: task.id, attempt: null, files: null, databases: [] };
  const { verification } = task;
  const isChecked = verification?.checks.some(({ changes }) => changes) && verification.attempt === task.attempts;
  const refusal = whyNoEvidence(caller, task.id, await listCheckedAttempts(services.db, task.root_id));
  const forCaller = (changes: ChangeSummary): ChangeSummary =>
    caller.role === 'agent' ? { ...changes, rows: rowsForAgent(changes.rows) } : changes;

  const databases: TaskDiff['databases'] = [];
  for (const [index, criterion] of task.criteria.entries()) {
    if (!services.criteria.definitions.get(criterion.type)?.readChanges) continue;
    const name = criterionName(criterion, index);
    const stored = isChecked ? verification?.checks.find((check) => check.name === name)?.changes : undefined;
    const found =
      refusal ??
      (stored && !query.values && !query.limit
        ? stored
        : await readJournal(services, task, index, { ...query, until: stored?.until }));
    if (typeof found === 'string') databases.push({ name, changes: null, cause: found });
    else if (stored && totals(stored) !== totals(found)) databases.push({ name, changes: null, cause: GONE });
    else databases.push({ name, changes: forCaller(found), cause: null });
  }
  const files = verification?.git?.diff ?? null;
  const isAboutAttempt = databases.length > 0 ? isChecked : files;
  return { task_id: task.id, attempt: (isAboutAttempt && verification?.attempt) || null, files, databases };
}

/** Returns the cause if the changes cannot be read. */
async function readJournal(
  { criteria, db, sources }: Services,
  task: Task,
  index: number,
  query: ChangesQuery,
): Promise<ChangeSummary | string> {
  const criterion = task.criteria[index] as StoredCriterion;
  const digest = task.baseline?.snapshots[index];
  if (!digest) return 'The task has not been claimed, so it has changed nothing yet.';
  if (!query.until && isFinal(task.state)) return 'The task ended before a check had seen its changes.';
  const result = (await findResult(db, task.id, task.attempts)) ?? null;
  const fields = readResultFields(result ?? '', resultFieldsOf([criterion]));
  // Until a result has the fields they are NULL, so that the changes are still listed.
  const hasFields = Object.keys(fields.faults).length === 0;
  const values = placeholdersOf(checkRequest(task, 'look'), hasFields ? fields.values : null);
  const context = {
    query: queryFunction(sources, { values, timeoutMs: timeoutMs(criterion) }),
    claimPeriods: (labels: string[]) => readClaimPeriods(db, task.root_id, labels),
  };
  const before = await unpack(await findSnapshot(db, digest));
  const { readChanges } = criteria.definitions.get(criterion.type) as Required<CriterionDefinition>;
  const found = await readChanges(withoutTraits(criterion), context, before, query).catch(messageOf);
  return isFinding(found) ? found.observed : found;
}

function totals({ tables }: ChangeSummary): string {
  return String(tables.map(({ inserted, updated, deleted }) => [inserted, updated, deleted]));
}
