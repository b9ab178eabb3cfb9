// Keeps the rows of a task table that has been cut over up to date, so that unchanged agents find their work in it.

import { messageOf } from '../../core/errors.ts';
import { REDACTED } from '../../core/names.ts';
import { requiresBaseline } from '../../core/rules/baseline.ts';
import { MASK } from '../../core/secrets.ts';
import { isWorkable } from '../../core/task/briefing.ts';
import { withoutTraits } from '../../core/task/criteria.ts';
import { checksText, FRONTS, ifCheckIsWrong } from '../../core/task/feedback.ts';
import { describeQuestions, openQuestions } from '../../core/task/questions.ts';
import { agentOf, awaitsFirstClaim, liveClaim, type Task } from '../../core/task/task.ts';
import { excerpt, printable } from '../../core/text.ts';
import type { Batch } from '../../runtime/jobs.ts';
import { maskCredentials } from '../../runtime/masking.ts';
import type { Services } from '../../runtime/services.ts';
import { isConnectionFailure, type Queryable, transaction } from '../../store/database.ts';
import { setEscalation } from '../../store/escalations.ts';
import type { RowUpdate } from '../../store/job-payloads.ts';
import { findFailedJobs, type Job } from '../../store/jobs.ts';
import { findResult } from '../../store/submissions.ts';
import {
  findTaskOfRow,
  finishRowUpdates,
  insertRow,
  lacksTriggers,
  lockRow,
  lockTaskTable,
  mayReopen,
  type TableRow,
  type TaskTable,
  UPDATING_ROWS,
  updateRow,
} from '../../store/task-table.ts';
import { findTask } from '../../store/tasks.ts';
import { taskView } from '../tasks/views.ts';

const EARLIER_FAILURES = 'An earlier attempt failed these checks:';
const QUESTIONS = 'Nothing failed, and a person is asked:';
const SUBJECT = 'task-table';
const TRIGGERS_SUBJECT = 'task-table-triggers';

export const CUT_OVER_ADVICE =
  'Run countersign.cut_over() again or, to end the cut-over, "delete from countersign.task_table".';

const FINISHED = ['done', 'failed', 'cancelled'];

/** Values by our column names. */
type Values = Record<string, unknown>;

/**
 * Writes the table outside the tasks' steps, so that its locks and constraints can hold up no verdict. A row that the
 * table refuses escalates, and holds up no other.
 */
export async function updateTableRows(services: Services, { jobs, retry }: Batch<RowUpdate>): Promise<void> {
  const { db } = services;
  for (const rowId of new Set(jobs.map(({ payload }) => payload.row_id))) {
    const updates = jobs.filter(({ payload }) => payload.row_id === rowId);
    try {
      const isDone = await transaction(db, (tx) => updateTableRow(services, tx, rowId, updates), UPDATING_ROWS);
      if (!isDone) await retry(updates);
    } catch (error) {
      if (isConnectionFailure(error)) {
        // Without an error, since only a refusal by the table marks a row as failed.
        await retry(jobs);
        throw error;
      }
      // Postgres's message may quote the row, and a job keeps no text of a task.
      await retry(updates, 'The table refused the row.');
      const cause = `Row ${rowId} of the agents' task table cannot be written: ${excerpt(messageOf(error), 500)}`;
      await setEscalation(db, SUBJECT, 'table_out_of_date', cause);
    }
  }
  if (!(await findFailedJobs(db, ['update_table_row']))) await setEscalation(db, SUBJECT, 'table_out_of_date', null);
}

export async function findCutOverFault({ db }: Services): Promise<string | undefined> {
  if (!(await lacksTriggers(db))) return undefined;
  return `A trigger of the agents' task table is missing or disabled, so a "done" there may never be checked.`;
}

export async function escalateCutOverFault(services: Services): Promise<void> {
  const fault = await findCutOverFault(services);
  await setEscalation(services.db, TRIGGERS_SUBJECT, 'table_out_of_date', fault ? `${fault} ${CUT_OVER_ADVICE}` : null);
}

/** False if the row has to wait, for an agent's lock or for a write that has yet to reach the task. */
async function updateTableRow(
  services: Services,
  tx: Queryable,
  rowId: string,
  updates: Job<RowUpdate>[],
): Promise<boolean> {
  const table = await lockTaskTable(tx);
  if (!table) {
    await finishRowUpdates(tx, rowId, updates);
    return true;
  }
  // The row is locked before the task is read, so that no agent's write falls in between and is overwritten.
  const row = await lockRow(tx, table, rowId);
  if (row === 'busy') return false;
  const { id, has_queued_write } = await findTaskOfRow(tx, rowId);
  if (has_queued_write) return false;

  const redacts = updates.some(({ payload }) => payload.redacts);
  const task = id === null ? undefined : await findTask(tx, id);
  const values = task ? withOwnCredentials(table, await valuesOf(services, tx, task), row) : { status: 'blocked' };
  if (row) {
    const allowed = task ? await withoutReopening(tx, table, rowId, row, values) : values;
    const changes = toTableCells(table, { ...(redacts && task && redactedValues(table, task, row)), ...allowed }, row);
    if (Object.keys(changes).length > 0) await updateRow(tx, table, rowId, changes);
  } else if (task && !task.redacted_at) {
    const terms = { id: rowId, title: task.title, acceptance_criteria: task.criteria.map(withoutTraits) };
    await insertRow(tx, table, toTableCells(table, { ...terms, ...values }));
  }
  await finishRowUpdates(tx, rowId, updates);
  return true;
}

/**
 * A row that finished without the ledger's knowledge, as after a restore of the ledger, stays as it finished. While
 * its task is open this throws, so that an operator decides.
 */
async function withoutReopening(
  tx: Queryable,
  { columns, words }: TaskTable,
  id: string,
  row: TableRow,
  values: Values,
): Promise<Values> {
  const shown = (name: string): string | null => meaningOf(row[columns[name] ?? ''] ?? null, words[name]);
  const [status, isVerified] = [shown('status') ?? '', shown('verification_status') === 'verified'];
  const isOpen = !FINISHED.includes(String(values.status));
  const wouldUndo = isVerified
    ? values.verification_status !== 'verified'
    : isOpen || (values.status === 'cancelled' && status !== 'cancelled');
  if (!FINISHED.includes(status) || !wouldUndo || (await mayReopen(tx, id, isVerified))) return values;
  if (!isOpen) return { description: values.description };
  throw new Error(
    `it is ${isVerified ? 'verified' : status}, and its task is open, as after a restore of the ledger. To keep the row, complete or cancel the task. To have the work done again, run "select countersign.reopen_row('${id}')"`,
  );
}

async function valuesOf(services: Services, tx: Queryable, task: Task): Promise<Values> {
  const { state, feedback } = task;
  // Not null, which the column may refuse.
  const description = task.description ?? '';
  if (state === 'failed' || state === 'cancelled')
    return { status: state, verification_status: 'none', agent_name: agentOf(task), description };
  if (state !== 'pending' && state !== 'correcting' && state !== 'in_progress') {
    const questions = openQuestions(task);
    return {
      status: 'done',
      verification_status: state === 'done' ? 'none' : state,
      agent_name: agentOf(task),
      description: withNote(
        description,
        questions.length > 0 && `${QUESTIONS} ${printable(describeQuestions(questions))}`,
      ),
      // An imported row without a result has an empty one here.
      last_result: (await findResult(tx, task.id, task.attempts)) || null,
    };
  }
  // An agent that claims by an update does not wait for a baseline, so it is not offered a task that needs one.
  const isReady = isWorkable(await taskView(services, task, tx)) && !(awaitsFirstClaim(task) && requiresBaseline(task));
  // The description is all that an unchanged agent reads.
  const toFix =
    feedback.length > 0 && `${EARLIER_FAILURES}\n${checksText(feedback)}\n${ifCheckIsWrong(task.id, FRONTS.table)}`;
  return {
    status: state === 'in_progress' ? state : isReady ? 'pending' : 'blocked',
    verification_status: task.attempts > 0 || task.fix_number > 0 ? 'correcting' : 'none',
    agent_name: liveClaim(task)?.agent ?? task.assignee,
    description: withNote(description, toFix),
  };
}

function withNote(description: string, note: string | false): string {
  return [description, note].filter(Boolean).join('\n\n');
}

/** The ledger has only the masked form of what the user wrote in the row, and must not write that over the original. */
function withOwnCredentials({ columns }: TaskTable, values: Values, row: TableRow | undefined): Values {
  const entries = Object.entries(values).map(([name, value]) => {
    const cell = row?.[columns[name] ?? ''];
    if (typeof value !== 'string' || typeof cell !== 'string' || !value.includes(MASK)) return [name, value];
    const [own = ''] = cell.split(new RegExp(`\n\n(?:${EARLIER_FAILURES}|${QUESTIONS})`));
    const masked = maskCredentials(own);
    return [name, value.startsWith(masked) ? own + value.slice(masked.length) : value];
  });
  return Object.fromEntries(entries);
}

/** For the texts that `valuesOf` does not always write. The terms in a routine's row are the routine's, and stay. */
function redactedValues({ columns }: TaskTable, task: Task, row: TableRow): Values {
  const terms = {
    title: REDACTED,
    acceptance_criteria: task.criteria.map(withoutTraits),
    params: {},
    workspace: REDACTED,
  };
  const values = { last_result: REDACTED, ...(task.redacted_at && task.routine_id === null && terms) };
  return Object.fromEntries(Object.entries(values).filter(([name]) => row[columns[name] ?? '']));
}

/** Translates the values that the table has a column for, leaving out those that `row` already has. */
function toTableCells({ columns, words, generated }: TaskTable, values: Values, row?: TableRow): TableRow {
  const changes = Object.entries(values).flatMap(([name, value]) => {
    const [column, meanings] = [columns[name], words[name]];
    if (column === undefined || generated.includes(column)) return [];
    if (row ? meaningOf(row[column], meanings) === (value || null) : value === null) return [];
    const ownWord = meanings && Object.keys(meanings).find((word) => word !== value && meanings[word] === value);
    return [[column, ownWord === '' ? null : (ownWord ?? value)]];
  });
  return Object.fromEntries(changes);
}

/** A cell as the import would read it. Only the status columns have `meanings`. */
function meaningOf(cell: unknown, meanings: Record<string, string> | undefined): string | null {
  const text = cell === null || typeof cell === 'string' ? cell : JSON.stringify(cell);
  if (!meanings) return text || null;
  const word = text ? (meanings[text] ?? text) : 'none';
  return word === 'claimed' ? 'in_progress' : word;
}
