import type pg from 'pg';
import { fields, table } from '../../cli/output.ts';
import { listSome } from '../../core/text.ts';
import type { Outcome } from './checker.ts';
import type { ChaosRun } from './run.ts';

const MAX_DETAILS = 20;

export interface RunRecord {
  seed: string;
  seconds: number;
  /** The kind of each task and of each fault. */
  work: string[];
  faults: string[];
  skipped: string[];
  outcomes: Outcome[];
  errors: string[];
}

export async function report({ db, clientLog, retries }: ChaosRun, record: RunRecord): Promise<string> {
  const { said, decided, created } = clientLog;
  const { rows: states } = await db.query('select state from countersign.agent_tasks');
  const { rowCount: sweeps } = await db.query('select from countersign.sweeps where finished_at is not null');
  const summary = fields({
    seed: record.seed,
    tasks: `${created.length} in ${record.seconds} s: ${countEach(record.work)}`,
    'with fixes and runs': countEach(states.map(({ state }) => state)),
    submissions: `${said.length}, of which ${said.filter(({ acknowledged }) => acknowledged).length} acknowledged`,
    decisions: countEach(decided.filter(({ acknowledged }) => acknowledged).map(({ action }) => action)),
    sweeps: `${sweeps}`,
    'requests repeated': `${retries.count}`,
    faults: `${record.faults.length}: ${countEach(record.faults)}`,
    ...(record.skipped.length > 0 && { skipped: record.skipped.join(', ') }),
  });
  const rows = record.outcomes.map(({ guarantee, brokenBy, planted, caught }) => [
    guarantee,
    `${brokenBy.length} ${listSome(brokenBy)}`,
    `${caught} of ${planted} caught`,
  ]);
  const stories = await lastEvents(db, record.outcomes.flatMap(({ brokenBy }) => brokenBy).slice(0, MAX_DETAILS));
  const errors = record.errors.slice(0, MAX_DETAILS);
  return ['', ...summary, '', table(['', 'FOUND', 'PLANTED'], rows), ...errors, ...stories].join('\n');
}

function countEach(names: string[]): string {
  const counts = [...new Set(names)].sort().map((name) => `${names.filter((one) => one === name).length} ${name}`);
  return counts.join(', ') || 'none';
}

/** The ledger is deleted with the run, so the report has to say what happened to a task that broke a guarantee. */
async function lastEvents(db: pg.Pool, ids: string[]): Promise<string[]> {
  const { rows } = await db.query(
    `select format(E'\\n%s\\n%s\\n  last checks: %s', t.id,
       (select string_agg(format('  %s %s', at::time(0), summary), E'\\n' order by id) from countersign.events where task_id = t.id),
       (select left(jsonb_path_query_array(checks, '$[*].observed')::text, 1000) from countersign.verifications
        where task_id = t.id order by id desc limit 1)) as story
     from countersign.tasks t where t.root_id = any($1) or t.id = any($1) order by t.id`,
    [ids],
  );
  return rows.map(({ story }) => story);
}
