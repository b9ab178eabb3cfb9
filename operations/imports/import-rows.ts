import pMap from 'p-map';
import type { ImportBatch, ImportOutcome, ImportRow } from '../../core/contract/imports.ts';
import { CountersignError, refuse } from '../../core/errors.ts';
import { occurrenceId } from '../../core/names.ts';
import { withFirstLook } from '../../core/rules/before-work.ts';
import { fromRow, type ImportedRow, recurs } from '../../core/rules/import.ts';
import { dependsOnRefused, inWaves } from '../../core/task/dependency-order.ts';
import { newTask } from '../../core/task/job.ts';
import type { Routine } from '../../core/task/routine.ts';
import { isFinal } from '../../core/task/states.ts';
import type { Task } from '../../core/task/task.ts';
import { writtenBy } from '../../core/task/traits.ts';
import { excerpt, listSome } from '../../core/text.ts';
import { maskAtIntake, maskCredentials } from '../../runtime/masking.ts';
import type { Settings } from '../../runtime/settings.ts';
import { type Queryable, transaction } from '../../store/database.ts';
import { inspectDependencies } from '../../store/dependencies.ts';
import { reconcileImportEscalation } from '../../store/escalations.ts';
import { countOccurrence, findRoutine, insertRoutine } from '../../store/routines.ts';
import { writeImportedTask } from '../../store/steps.ts';
import { findTask } from '../../store/tasks.ts';
import { withMaskedSubmission } from '../checks/masked-results.ts';
import { validateCriteria } from '../checks/validation.ts';
import { answerOnce, type Call, identifyRequest } from '../commands/idempotency.ts';
import { startQueued } from '../commands/workflows.ts';
import { probeQuickly } from '../probe/warnings.ts';
import { scheduleRoutine } from '../routines/schedules.ts';

const CONCURRENT_ROWS = 4;

/** The outcomes of rows that other rows may depend on. Kept here because a dry run stores no rows. */
type Outcomes = Map<string, Pick<ImportOutcome, 'outcome' | 'state' | 'routine'>>;

/** Imports each row in its own transaction, so a refused row stops only the rows that depend on it. */
export function importRows(call: Call, batch: ImportBatch): Promise<{ items: ImportOutcome[] }> {
  return answerOnce(call, identifyRequest(call, 'import', batch), async () => {
    const earlier = batch.dry_run ? batch.earlier : [];
    const outcomes: Outcomes = new Map(earlier.map((row) => [row.id, { ...row, outcome: 'imported' }]));
    const { waves, circular } = inWaves(batch.rows);
    const items = new Map(circular.map(({ row, cause }) => [row, outcomeOf(row, { outcome: 'refused', cause })]));
    for (const wave of waves) {
      await pMap(
        wave,
        async (row) => {
          const outcome = await importRow(call, batch, row, outcomes);
          items.set(row, outcome);
          outcomes.set(row.id, outcome);
        },
        { concurrency: CONCURRENT_ROWS },
      );
    }
    return { items: batch.rows.flatMap((row) => items.get(row) ?? []) };
  });
}

function outcomeOf(row: ImportRow, found: Pick<ImportOutcome, 'outcome'> & Partial<ImportOutcome>): ImportOutcome {
  return { id: row.id, state: null, routine: recurs(row), needs_judge: false, warnings: [], cause: null, ...found };
}

async function importRow(
  { services, caller }: Call,
  { import_id, dry_run }: ImportBatch,
  row: ImportRow,
  outcomes: Outcomes,
): Promise<ImportOutcome> {
  const { db } = services;
  try {
    const existing = await findImported(db, row);
    if (existing) return outcomeOf(row, { outcome: 'present', warnings: missingDependencyWarnings(existing, row) });
    const waitingFor = await unmetDependencies(db, row, outcomes, dry_run);
    const given = row.acceptance_criteria;
    const criteria = given.length > 0 ? services.criteria.parse(given, 'acceptance_criteria') : [];
    const { stored, ...validation } = await validateCriteria(services, row.id, criteria, row.params);
    const imported = await withMaskedResult(
      services.settings,
      fromRow(
        { ...row, acceptance_criteria: writtenBy(caller.name, stored) },
        { importId: import_id, operator: caller.name, now: Date.now(), waitingFor },
      ),
    );
    const { routine, step } = imported;
    const probed = routine ? newTask(routine.id, routine.job, Date.now()) : step?.task;
    const found = probed && !isFinal(probed.state) ? await probeQuickly(services, probed) : undefined;
    const warnings = [...imported.warnings, ...validation.warnings, ...(found?.warnings ?? [])];
    if (step && found) step.task = withFirstLook(step.task, found.passesUntouched);

    if (!dry_run) {
      await transaction(db, (tx) => record(tx, import_id, imported));
      if (routine) await scheduleRoutine(services, routine.id);
      if (step) await startQueued(services, step.task);
    }
    const needs_judge = stored.some((criterion) => criterion.traits.judge);
    return outcomeOf(row, { outcome: 'imported', state: step?.task.state ?? null, needs_judge, warnings });
  } catch (error) {
    if (error instanceof CountersignError) return outcomeOf(row, { outcome: 'refused', cause: error.message });
    throw error;
  }
}

/** A row's result becomes a submission or, if the row is unfinished, a part of its metadata. */
async function withMaskedResult(settings: Settings, imported: ImportedRow): Promise<ImportedRow> {
  const { routine, step } = imported;
  const task = step && maskAtIntake(settings, step.task);
  return {
    ...imported,
    routine: maskAtIntake(settings, routine),
    step: task && (await withMaskedSubmission(settings, { ...step, task })),
  };
}

async function findImported(db: Queryable, { id, title }: ImportRow): Promise<Task | Routine | undefined> {
  const existing = (await findTask(db, id)) ?? (await findRoutine(db, id));
  if (!existing) return undefined;
  if (existing.import_id === null) refuse('already_exists', 'a task or routine that was not imported has this id');
  const known = 'job' in existing ? existing.job.title : existing.title;
  if (known !== title && maskCredentials(known) !== title)
    refuse('already_exists', `this id was imported before with another title, "${excerpt(known, 100)}"`);
  return existing;
}

/** An earlier import may have kept the dependency column as metadata, and a row is imported only once. */
function missingDependencyWarnings(existing: Task | Routine, row: ImportRow): string[] {
  const known = 'job' in existing ? existing.job.depends_on : existing.depends_on;
  const missing = row.depends_on.filter((id) => !known.includes(id));
  if (missing.length === 0 || ('state' in existing && isFinal(existing.state))) return [];
  const remedy =
    'job' in existing
      ? `countersign routine update ${row.id} FILE, with depends_on in the file`
      : `countersign task amend ${row.id} --depends-on ${[...known, ...missing].join(',')}`;
  return [`it is there already, and does not depend on ${listSome(missing)}. To add that: ${remedy}`];
}

/** Refuses a dependency that could never be met, and returns those that are not met yet. */
async function unmetDependencies(
  db: Queryable,
  row: ImportRow,
  outcomes: Outcomes,
  dryRun: boolean,
): Promise<string[]> {
  if (row.depends_on.length === 0) return [];
  const refused = row.depends_on.filter((id) => outcomes.get(id)?.outcome === 'refused');
  if (refused.length > 0) refuse('invalid', dependsOnRefused(refused));

  const { unknown, unmet } = await inspectDependencies(db, row.depends_on);
  for (const id of unknown) {
    if (outcomes.get(id)?.routine || (await findRoutine(db, id))) {
      refuse(
        'invalid',
        `depends_on: ${id} recurs, so it is never verified for good. Take it out, or name one of its runs, such as ${occurrenceId(id, 1)}`,
      );
    }
    if (!dryRun || !outcomes.has(id))
      refuse('invalid', `depends_on: there is no row or task ${id}. Import it too, or take it out`);
  }
  return unmet.filter((id) => outcomes.get(id)?.state !== 'verified');
}

async function record(tx: Queryable, importId: string, { routine, step }: ImportedRow): Promise<void> {
  if (routine && !(await insertRoutine(tx, routine))) refuse('already_exists', `the id ${routine.id} is taken`);
  if (!step) return;
  if (!(await writeImportedTask(tx, step))) refuse('already_exists', `the id ${step.task.id} is taken`);
  if (routine) await countOccurrence(tx, routine.id, 1);
  if (step.task.state === 'done') await reconcileImportEscalation(tx, importId);
}
