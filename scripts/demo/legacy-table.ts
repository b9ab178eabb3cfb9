// A synthetic table of 127 tasks, and the tables and files that those tasks work on.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type pg from 'pg';
import type { Criterion } from '../../client/index.ts';

const HOUR = 3_600_000;
const AGENTS = 30;

interface Job {
  title: string;
  cron: string;
  /** `undone` counts the rows that still need work, and `fix` is the statement with which an agent does it. */
  undone: string;
  fix: string;
}

export const RECURRING_JOBS: Job[] = [
  {
    title: 'Backfill missing embeddings',
    cron: '0 3 * * *',
    undone: 'select count(*) from chunks where embedding is null',
    fix: 'update chunks set embedding = array[random(), random(), random()]::vector where embedding is null',
  },
  {
    title: 'Drop expired logins',
    cron: '0 * * * *',
    undone: 'select count(*) from logins where expired',
    fix: 'delete from logins where expired',
  },
  {
    title: 'Refresh stale feeds',
    cron: '*/30 * * * *',
    undone: 'select count(*) from feeds where stale',
    fix: 'update feeds set stale = false where stale',
  },
  {
    title: 'Label new mail',
    cron: '0 7 * * 1-5',
    undone: 'select count(*) from mail where label is null',
    fix: `update mail set label = 'inbox' where label is null`,
  },
];

const SCHEMA = `
  create table chunks as select case when n > 18 then '[1,0,0]'::vector end as embedding from generate_series(1, 500) n;
  create table logins as select n <= 40 as expired from generate_series(1, 90) n;
  create table feeds as select n <= 3 as stale from generate_series(1, 12) n;
  create table mail as select case when n > 25 then 'inbox' end as label from generate_series(1, 200) n;
  create table agent_tasks (
    id integer primary key, title text, agent_name text, status text, verification_status text,
    acceptance_criteria jsonb, last_result text, updated_at timestamptz, cron text)`;

/** How many rows there are of each kind, in the order of their ids, and how many of them have criteria. */
const KINDS = [
  { status: 'done', verification_status: 'none', rows: 75, withCriteria: 0 },
  { status: 'pending', verification_status: 'none', rows: 17, withCriteria: 9 },
  { status: 'done', verification_status: 'verified', rows: 8, withCriteria: 8 },
  { status: 'done', verification_status: 'pending_review', rows: 17, withCriteria: 17 },
  { status: 'pending', verification_status: 'correcting', rows: 4, withCriteria: 4 },
  { status: 'done', verification_status: 'rejected', rows: 1, withCriteria: 1 },
  { status: 'in_progress', verification_status: 'none', rows: 5, withCriteria: 5 },
];
const SURVEILLANCE_TASK = 112;
const TASKS_WITH_A_DELETED_FILE = [4, 41, 105];

export async function createLegacyTable(world: pg.Pool, workspace: string): Promise<void> {
  const rows = KINDS.flatMap((kind) => Array.from({ length: kind.rows }, (_, nth) => ({ ...kind, nth }))).map(
    ({ status, verification_status, withCriteria, nth }, index) => {
      const id = index + 1;
      const job = verification_status === 'correcting' ? RECURRING_JOBS[nth] : undefined;
      const criteria: Criterion[] = [
        job ? { type: 'sql_count', query: job.undone, max: 0 } : { type: 'file_exists', path: `report-${id}.md` },
      ];
      const orphan = status === 'pending' && nth >= withCriteria;
      return {
        ...{ id, status, verification_status },
        title: job?.title ?? (id === SURVEILLANCE_TASK ? 'Look for stuck tasks' : `Write report ${id}`),
        agent_name: id === SURVEILLANCE_TASK ? 'surveillance-agent' : orphan ? null : `agent-${(id % AGENTS) + 1}`,
        acceptance_criteria: nth < withCriteria ? criteria : null,
        last_result: status === 'done' || job ? 'Done.' : null,
        updated_at: new Date(Date.now() - (job ? 5 * 24 : status === 'done' ? 48 : 1) * HOUR),
        cron: job?.cron,
      };
    },
  );
  await world.query(SCHEMA);
  await world.query('insert into agent_tasks select * from jsonb_populate_recordset(null::agent_tasks, $1)', [
    JSON.stringify(rows),
  ]);
  const written = rows.filter((row) => row.status === 'done' && !TASKS_WITH_A_DELETED_FILE.includes(row.id));
  await Promise.all(written.map(({ id }) => writeFile(join(workspace, `report-${id}.md`), '# Report\n')));
}
