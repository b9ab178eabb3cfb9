// Every place in the ledger that holds a task's texts. schema/current/2_redaction.sql says what is left of each value.
import { FIELD_NAMES, TASK_FIELDS, withDefaults } from '../core/contract/task-fields.ts';
import type { Refusal } from '../core/errors.ts';
import { REDACTED } from '../core/names.ts';
import type { Task } from '../core/task/task.ts';
import type { Queryable } from './database.ts';
import { TASK } from './tasks.ts';

const REDACTED_FIELDS = FIELD_NAMES.filter((name) => TASK_FIELDS[name].redacted).join(', ');
const FINAL = `('verified', 'rejected', 'failed', 'cancelled')`;
/** How `tasks_named_in` lists a dry run whose task is unknown. Any redaction removes those. */
const UNKNOWN_TASK = '';
const ANSWER_IS_GONE: Refusal = {
  code: 'wrong_state',
  message: 'This request was handled before, and its answer has been redacted. Read the task instead.',
};
/** The key stays, so that a repeated request does not count twice. The fingerprint goes, since it is a hash of the texts. */
const FORGET_ANSWER = `update countersign.requests set outcome = $2, fingerprint = '', awaits_verdict_of = null
  where countersign.tasks_named_in(outcome) ?| $1`;

interface PendingRedaction {
  root_id: string;
  actor: string;
}

/** Locks these tasks with their correction tasks, including any that is created during the wait for a lock. */
export async function lockChains(tx: Queryable, rootIds: string[]): Promise<Task[]> {
  for (let locked = -1; ; ) {
    const { rows } = await tx.query<Task>(
      `select ${TASK} from countersign.tasks t where root_id = any ($1) order by position for no key update of t`,
      [rootIds],
    );
    if (rows.length === locked) return rows;
    locked = rows.length;
  }
}

/** The oldest work that ended this long ago, unless it waits for an operator or is still being rechecked. */
export async function expiredRootIds(db: Queryable, retentionMs: number, limit: number): Promise<string[]> {
  const { rows } = await db.query<Pick<Task, 'root_id'>>(
    `select root_id from countersign.tasks t
     where state in ${FINAL} and correction_task_id is null and redacted_at is null and not hidden
       and updated_at < now() - $1 * interval '1 ms'
       and not exists (select from countersign.escalations where task_id = t.id and closed_at is null)
       and not exists (select from countersign.rechecks where task_id = t.id and holds_until > now())
     order by updated_at limit $2`,
    [retentionMs, limit],
  );
  return rows.map(({ root_id }) => root_id);
}

/** Notes that this work has to be redacted again when it has ended. */
export async function addPendingRedaction(tx: Queryable, rootId: string, actor: string): Promise<void> {
  await tx.query(
    'insert into countersign.pending_redactions values ($1, $2) on conflict (root_id) do update set actor = $2',
    [rootId, actor],
  );
}

/** The work with a pending redaction that ended at least this long ago. */
export async function listDueRedactions(db: Queryable, endedMsAgo: number): Promise<PendingRedaction[]> {
  const { rows } = await db.query<PendingRedaction>(
    `select root_id, actor from countersign.pending_redactions pending where not exists (
       select from countersign.tasks
       where root_id = pending.root_id and (state not in ${FINAL} or updated_at > now() - $1 * interval '1 ms'))`,
    [endedMsAgo],
  );
  return rows;
}

/** False if none of the work had a pending redaction. */
export async function deletePendingRedactions(tx: Queryable, rootIds: string[]): Promise<boolean> {
  const { rowCount } = await tx.query('delete from countersign.pending_redactions where root_id = any ($1)', [rootIds]);
  return Boolean(rowCount);
}

/** The tasks must be locked, and each must have its `redacted` event. An unfinished one keeps its terms. */
export async function removeTexts(tx: Queryable, tasks: Task[]): Promise<void> {
  const ids = tasks.map(({ id }) => id);
  const digests = await snapshotsOf(tx, tasks);
  await tx.query(`set local countersign.redacting = 'on'`);
  await rewrite(tx, 'events', 'summary, data', ids);
  // Before the vectors are deleted: `saveEmbeddings` waits for this lock, and then saves no new one.
  await rewrite(tx, 'submissions', 'result, redacted', ids);
  await rewrite(tx, 'verifications', 'checks, git, reason, folder', ids);
  await removeFromRows(tx, ids);
  await tx.query(
    `update countersign.escalations set detail = $2, resolution = case when resolution is not null then $2 end, resembles = '[]'
     where task_id = any ($1)`,
    [ids, REDACTED],
  );
  await tx.query(FORGET_ANSWER, [[...ids, UNKNOWN_TASK], { refusal: ANSWER_IS_GONE }]);
  await removeFromSqlRequests(tx, tasks);
  await queueTableRows(tx, ids);
  await tx.query(
    `delete from countersign.jobs
     where kind = 'embed' and key in (select task_id || ' ' || attempt from countersign.submissions where task_id = any ($1))`,
    [ids],
  );
  for (const table of ['embeddings', 'unmasked_results', 'evidence'])
    await tx.query(`delete from countersign.${table} where task_id = any ($1)`, [ids]);
  await tx.query(`delete from countersign.dry_runs where split_part(terms_id, ':', 1) = any ($1)`, [ids]);
  await tx.query(
    `delete from countersign.acceptance_tests kept where root_id = any ($1)
       and not exists (select from countersign.tasks where root_id = kept.root_id and tester is not null)`,
    [ids],
  );
  // Snapshots are stored by content, so another task may have the same one.
  await tx.query(
    `delete from countersign.snapshots where digest = any ($1)
       and not exists (select from countersign.tasks where baseline is not null and baseline -> 'snapshots' ? digest)`,
    [digests],
  );
}

/**
 * A routine's run starts with the feedback of the run that it supersedes. Removes those copies of `task`'s feedback,
 * and returns the ids of the runs that had one. Their own texts stay.
 */
export async function removeInheritedFeedback(tx: Queryable, task: Task): Promise<string[]> {
  if (task.routine_id === null || task.feedback.length === 0) return [];
  const feedback = JSON.stringify(task.feedback);
  const { rows } = await tx.query<{ id: string }>(
    `with carriers as (
       update countersign.tasks t set feedback = countersign.without_texts(feedback), revision = revision + 1
       where routine_id = $1 and occurrence > $2 and feedback = $3 and not exists (
         select from countersign.tasks fix join countersign.verifications v on v.task_id = fix.id
         where fix.root_id = t.root_id and fix.fix_number <= t.fix_number and v.verdict is not null)
       returning id)
     select id from carriers
     union select data ->> 'by' from countersign.events
       where type = 'superseded' and task_id in (select id from carriers union all select $4)`,
    [task.routine_id, task.occurrence, feedback, task.id],
  );
  const ids = rows.map(({ id }) => id);
  await tx.query(`${FORGET_ANSWER} and outcome #> '{answer,feedback}' = $3`, [
    ids,
    { refusal: ANSWER_IS_GONE },
    feedback,
  ]);
  await tx.query(
    `update countersign.sql_requests set outcome = $2 where task_id = any ($1) and outcome #> '{answer,task,feedback}' = $3`,
    [ids, { refusal: ANSWER_IS_GONE }, feedback],
  );
  return ids;
}

/** A queued `block` or `fail` still takes effect, without its reason. A queued creation can only be a repeat. */
async function removeFromSqlRequests(tx: Queryable, tasks: Task[]): Promise<void> {
  const ids = tasks.map(({ id }) => id);
  // A refusal is stored under the id that the agent gave, which may be a routine's.
  const routineIds = tasks.flatMap(({ routine_id }) => routine_id ?? []);
  await tx.query(
    `update countersign.sql_requests set body = body || jsonb_build_object('reason', $2::text)
     where task_id = any ($1) and outcome is null and body ? 'reason'`,
    [ids, REDACTED],
  );
  await tx.query(
    `update countersign.sql_requests
     set outcome = $3, body = '{}', answered_at = coalesce(answered_at, now())
     where outcome is not null and (task_id = any ($1) or task_id = any ($2))
       or action = 'create' and body ->> 'id' = any ($1)`,
    [ids, routineIds, { refusal: ANSWER_IS_GONE }],
  );
}

/**
 * A worker writes the agents' task table afterwards: an agent locks its row and then its task, so the other order could
 * deadlock. A routine's row is left alone once a later run has put its own result there.
 */
async function queueTableRows(tx: Queryable, ids: string[]): Promise<void> {
  await tx.query(
    `insert into countersign.jobs (kind, payload)
     select distinct 'update_table_row', jsonb_build_object('row_id', coalesce(t.routine_id, t.root_id), 'redacts', true)
     from countersign.tasks t, countersign.task_table layout
     where t.id = any ($1) and coalesce(t.routine_id, t.root_id) ~ layout.id_pattern and not exists (
       select from countersign.tasks later
       where later.routine_id = t.routine_id and later.occurrence > t.occurrence and later.attempts > 0)`,
    [ids],
  );
}

/** The events also name the snapshots that an amendment has replaced. */
async function snapshotsOf(tx: Queryable, tasks: Task[]): Promise<(string | null)[]> {
  const { rows } = await tx.query<{ digest: string | null }>(
    `select jsonb_array_elements_text(data -> 'snapshots') as digest from countersign.events
     where task_id = any ($1) and type = 'baseline_taken'`,
    [tasks.map(({ id }) => id)],
  );
  return [...rows.map(({ digest }) => digest), ...tasks.flatMap(({ baseline }) => baseline?.snapshots ?? [])];
}

async function rewrite(tx: Queryable, table: string, columns: string, ids: string[]): Promise<void> {
  await tx.query(
    `update countersign.${table} given set (${columns}) = (select ${columns} from countersign.redacted(given))
     where task_id = any ($1)`,
    [ids],
  );
}

/** `updated_at` stays, because the audit's periods go by it. The new revision makes a workflow's copy stale. */
async function removeFromRows(tx: Queryable, ids: string[]): Promise<void> {
  const outcome = `revision = revision + 1,
    stop_reason = case when stop_reason is not null then $2 end,
    feedback = countersign.without_texts(feedback),
    verification = countersign.without_texts(verification)`;
  await tx.query(
    `update countersign.tasks set ${outcome}, metadata = metadata - 'last_result', baseline = baseline || '{"warnings": []}'
     where id = any ($1) and state not in ${FINAL}`,
    [ids, REDACTED],
  );
  await tx.query(
    `update countersign.tasks set ${outcome}, redacted_at = coalesce(redacted_at, now()),
       title = $2, metadata = '{}', criteria = countersign.redacted_criteria(criteria),
       worktree = null, tester = null, baseline = countersign.without_texts(baseline),
       (${REDACTED_FIELDS}) = (select ${REDACTED_FIELDS} from jsonb_populate_record(null::countersign.tasks, $3))
     where id = any ($1) and state in ${FINAL}`,
    [ids, REDACTED, withDefaults({})],
  );
}
