import pMap from 'p-map';
import { type Adoption, adopt } from '../core/adoption.ts';
import type { ImportBatch, ImportOutcome, ImportRow } from '../core/contract/imports.ts';
import { CountersignError, refuse } from '../core/errors.ts';
import { excerpt } from '../core/text.ts';
import { type Queryable, transaction } from '../store/database.ts';
import { reconcileImportEscalation } from '../store/imports.ts';
import { recordAdoptedTask } from '../store/ledger.ts';
import { countOccurrence, findRoutine, insertRoutine } from '../store/routines.ts';
import { findTask } from '../store/tasks.ts';
import { answerOnce, type Call, identify } from './idempotency.ts';
import { vetCriteria } from './preflight.ts';
import { scheduleRoutine } from './schedules.ts';
import { startQueued } from './workflows.ts';

const CONCURRENT_ROWS = 4;

/** Each row is a transaction of its own, so one that cannot be taken stops no other. */
export function importRows(call: Call, batch: ImportBatch): Promise<{ items: ImportOutcome[] }> {
  return answerOnce(call, identify(call, 'import', batch), async () => ({
    items: await pMap(batch.rows, (row) => importRow(call, batch, row), { concurrency: CONCURRENT_ROWS }),
  }));
}

async function importRow(
  { services, caller }: Call,
  { import_id, dry_run }: ImportBatch,
  row: ImportRow,
): Promise<ImportOutcome> {
  const { db } = services;
  const base = { id: row.id, state: null, routine: row.cron !== null, needs_judge: false, warnings: [], cause: null };
  try {
    if (await wasImported(db, row)) return { ...base, outcome: 'present' };
    const adoption = adopt(row, { importId: import_id, operator: caller.name, now: Date.now() });
    const warnings = [...adoption.warnings, ...(await vetCriteria(services, row.id, row.acceptance_criteria))];
    const { routine, step } = adoption;

    if (!dry_run) {
      await transaction(db, (tx) => record(tx, import_id, adoption));
      if (routine) await scheduleRoutine(services, routine.id);
      if (step) await startQueued(services, step.task);
    }
    const needs_judge = row.acceptance_criteria.some((criterion) => criterion.type === 'llm_eval');
    return { ...base, outcome: 'imported', state: step?.task.state ?? null, needs_judge, warnings };
  } catch (error) {
    if (error instanceof CountersignError) return { ...base, outcome: 'refused', cause: error.message };
    throw error;
  }
}

async function wasImported(db: Queryable, { id, title }: ImportRow): Promise<boolean> {
  const existing = (await findTask(db, id)) ?? (await findRoutine(db, id));
  if (!existing) return false;
  if (existing.import_id === null) refuse('already_exists', 'a task or routine that was not imported has this id');
  const known = 'job' in existing ? existing.job.title : existing.title;
  if (known !== title)
    refuse('already_exists', `this id was imported before with another title, "${excerpt(known, 100)}"`);
  return true;
}

async function record(tx: Queryable, importId: string, { routine, step }: Adoption): Promise<void> {
  if (routine && !(await insertRoutine(tx, routine))) refuse('already_exists', `the id ${routine.id} is taken`);
  if (!step) return;
  if (!(await recordAdoptedTask(tx, step))) refuse('already_exists', `the id ${step.task.id} is taken`);
  if (routine) await countOccurrence(tx, routine.id, 1);
  if (step.task.state === 'done') await reconcileImportEscalation(tx, importId);
}
