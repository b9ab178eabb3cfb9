// Audit an existing table, import it, sweep, let scripted agents fix what was stuck, fill in and probe criteria, and audit again.

import { scoreText, statusTable, sweepText } from '../../cli/audit/audit-text.ts';
import { auditTable, importTable, importText } from '../../cli/audit/own-table.ts';
import { paint, table } from '../../cli/output.ts';
import { parseWorksheet } from '../../cli/task-files/worksheet-file.ts';
import { amendFromWorksheet, amendSummary } from '../../cli/tasks/amend.ts';
import { groupText, worksheetSummary, worksheetText } from '../../cli/tasks/worksheet.ts';
import type { Audit, Criterion, TaskInput } from '../../client/index.ts';
import { probeReport } from '../../core/task/trials.ts';
import { failedAsOldWork } from '../../core/task/verdict.ts';
import type { Scratch } from '../scratch-stack.ts';
import { createLegacyTable, RECURRING_JOBS } from './legacy-table.ts';

const SOURCE = { table: 'agent_tasks', map: [], timeZone: 'UTC' };

function step({ interrupted }: Scratch, title: string): void {
  interrupted.throwIfAborted();
  console.log(`\n${paint(['bold', 'underline'], title)}`);
}

/** Returns whether the demo ended with a verified sweep, nothing stuck and nothing waiting for its checks. */
export async function adoption(scratch: Scratch): Promise<boolean> {
  const { dev, operator, world } = scratch;
  await createLegacyTable(world, dev.workspace);

  step(scratch, 'countersign audit --from postgres://…');
  const before = await auditTable(dev.database_url, SOURCE);
  console.log(`${statusTable(before)}\n${before.surveillance?.cause}`);

  step(scratch, 'countersign import postgres://…');
  console.log(importText(await importTable(operator, dev.database_url, SOURCE)));

  step(scratch, 'countersign surveillance run');
  const sweep = await operator.sweep();
  console.log(sweepText(sweep));
  const claims = await Promise.all((finding(before, 'awaiting_verdict')?.task_ids ?? []).map(operator.get));
  console.log(
    `Of ${claims.length} unchecked claims, ${claims.filter(({ state }) => state === 'verified').length} hold up.`,
  );
  for (const { id, state, feedback } of claims.filter((task) => task.state !== 'verified')) {
    console.log(`  ${id} is ${state}: expected ${feedback[0]?.expected}, observed ${feedback[0]?.observed}`);
  }

  step(scratch, 'Scripted agents fix the stuck jobs');
  await fixRoutines(scratch);

  step(scratch, 'countersign task draft --missing');
  const worksheet = await operator.draftMissing();
  console.log(
    [
      worksheetSummary(worksheet),
      ...worksheet.groups
        .filter(({ criteria }) => criteria.length > 0)
        .slice(0, 1)
        .map(groupText),
    ].join('\n'),
  );

  step(scratch, 'countersign task amend --worksheet worksheet.yaml');
  const failedToday = await amendAll(scratch, worksheetText(worksheet));

  step(scratch, 'countersign task probe backfill.yaml');
  const probed = await probeWeakTask(scratch);

  step(scratch, 'countersign audit');
  const after = await operator.audit();
  console.log(comparison(before, after));
  console.log('What has no verified sibling or no agent, and old work that fails today, waits for an operator.');
  const unchecked = finding(after, 'awaiting_verdict')?.task_ids.filter((id) => !failedToday.includes(id)) ?? [];
  return probed && sweep.verified && !finding(after, 'stuck_loops') && unchecked.length === 0;
}

async function fixRoutines({ operator, world, agent }: Scratch): Promise<void> {
  for (const { id, title, agent: name } of (await operator.routines()).items) {
    const worker = await agent(name ?? 'fixer');
    await worker.claim(id);
    const { rowCount } = await world.query(RECURRING_JOBS.find((job) => job.title === title)?.fix ?? '');
    const task = await worker.complete(id, { result: `Fixed ${rowCount} rows.` });
    await operator.resumeRoutine(id);
    console.log(`${task.id}  ${task.state}  ${title}: ${rowCount} rows`);
  }
}

/** Returns the ids of the old work that went to an operator. */
async function amendAll({ operator }: Scratch, worksheet: string): Promise<string[]> {
  const groups = await parseWorksheet(worksheet, 'worksheet.yaml');
  const outcome = await amendFromWorksheet(operator, groups, { reason: 'As their siblings' });
  const submitted = outcome.items.filter(({ state }) => state === 'pending_review');
  const tasks = await Promise.all(submitted.map(({ id }) => operator.verdict(id)));
  const failed = tasks.filter(failedAsOldWork);
  const verified = tasks.filter(({ state }) => state === 'verified');
  console.log(`${amendSummary(outcome)} Of ${tasks.length} that were done long ago, ${verified.length} hold up.`);
  for (const { id, feedback } of failed) {
    console.log(`  ${id} goes to an operator: expected ${feedback[0]?.expected}, observed ${feedback[0]?.observed}`);
  }
  return failed.map(({ id }) => id);
}

/** Returns whether the probe found the gap, and its advice closed it. */
async function probeWeakTask({ operator, world }: Scratch): Promise<boolean> {
  await world.query(`create table invoices as select n as id, null::text as category from generate_series(1, 12) n`);
  const query = 'select count(*) from invoices where category is null';
  const weak: TaskInput = {
    title: 'Categorise the invoices',
    criteria: [{ name: 'none is left', type: 'sql_count', query, max: 0 }],
  };
  const first = await operator.probe(weak);
  console.log(`${weak.title}, checked by: ${query}, at most 0\n${probeReport(first)}`);

  const advised = (first.cheats.find(({ passes }) => passes)?.add ?? []) as Criterion[];
  const second = await operator.probe({ ...weak, criteria: [...weak.criteria, ...advised] });
  console.log(`With that criterion added: ${probeReport(second)}`);
  return advised.length > 0 && second.cheats.every(({ passes }) => passes === false);
}

function finding(audit: Audit, kind: string): Audit['findings'][number] | undefined {
  return audit.findings.find((candidate) => candidate.kind === kind);
}

function comparison(before: Audit, after: Audit): string {
  const row = (label: string, figure: (audit: Audit) => string | number): string[] => [
    label,
    `${figure(before)}`,
    `${figure(after)}`,
  ];
  const findings = new Map([...before.findings, ...after.findings].map(({ kind, summary }) => [kind, summary]));
  return table(
    ['', 'BEFORE', 'AFTER'],
    [
      row('Tasks, corrections included', ({ total }) => total),
      row('Verified', (audit) => audit.table.find((cell) => cell.verification_status === 'verified')?.count ?? 0),
      ...[...findings].map(([kind, summary]) => row(summary, (audit) => finding(audit, kind)?.count ?? 0)),
      row('With criteria', ({ criteria }) => `${Math.round((100 * criteria.with_criteria) / criteria.tasks)}%`),
      row('Surveillance is verified', ({ surveillance }) => (surveillance?.ok ? 'yes' : 'no')),
      row('Score out of 10', ({ score }) => scoreText(score)),
    ],
  );
}
