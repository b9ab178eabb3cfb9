// The queries that choose among all tasks. Lists and `next` read an index in its order, and stop when they have enough.
import type { QueryConfig } from 'pg';
import type { ExportQuery } from '../core/contract/definitions.ts';
import type { TaskFilter, TaskSelection } from '../core/contract/requests.ts';
import type { Page, TwoWayPage } from '../core/contract/responses.ts';
import type { Task } from '../core/task/task.ts';
import { lastFixOf } from './corrections.ts';
import { UNFINISHED } from './counters.ts';
import { type Queryable, readCursor, toPage, toTwoWayPage } from './database.ts';
import { unmetOf } from './dependencies.ts';
import { TASK } from './tasks.ts';

/** A search reads this many tasks in order before it turns to the index of trigrams. */
const NEAREST = 500;
const TRIGRAM = 3;
/** Counting stops here. A search stops below `NEAREST`, so that a common text never needs the index of trigrams. */
const COUNTED = { filter: 1000, search: 100 };

const SEARCH_TEXT = 'countersign.search_text(t.id, t.title)';
const VERDICT = `(t.verification ->> 'verdict')`;
const SUBMITTER = `coalesce((select s.agent from countersign.submissions s
  where (s.task_id, s.attempt) = (t.id, (t.verification ->> 'attempt')::int)), t.agent)`;
const HANDED_OVER = 't.contributors <> array[t.agent]';
const LABELLED = 'countersign.task_labels l join countersign.tasks t using (position)';

type Row = Task & { position: string };

export interface TaskCount {
  total: number;
  /** Counting stopped at `total`. */
  hasMore: boolean;
}

/** Newest first. */
export async function listTasks(db: Queryable, filter: TaskFilter): Promise<TwoWayPage<Task>> {
  return toTwoWayPage(await readMatches<Row>(db, filter, `position, ${TASK}`), filter.limit, filter.cursor);
}

/** The counters have the finished tasks by state. For any other filter the matches are read, up to a limit. */
export async function countTasks(db: Queryable, filter: TaskFilter): Promise<TaskCount> {
  const { state, agent, label, verdict, q } = filter;
  if (agent || label || verdict || q) {
    const limit = q ? COUNTED.search : COUNTED.filter;
    const { length } = await readMatches(db, { state, agent, label, verdict, q, limit }, 'position');
    return { total: Math.min(length, limit), hasMore: length > limit };
  }
  const { rows } = await db.query(
    `select (select count(*) from countersign.tasks t where ${UNFINISHED} and ($1::text is null or state = $1))
       + (select coalesce(sum(value), 0) from countersign.counters where name = 'finished' and ($1 is null or labels[1] = $1)) as total`,
    [state],
  );
  return { total: Number(rows[0].total), hasMore: false };
}

async function readMatches<Match extends object>(db: Queryable, filter: TaskFilter, columns: string): Promise<Match[]> {
  const read = async (plan: Plan): Promise<Match[]> => (await db.query<Match>(listQuery(filter, plan, columns))).rows;
  if ([...(filter.q ?? '')].length < TRIGRAM) return read('in order');
  // The index finds a rare text at once, but has to sort all matches of a common text. The nearest tasks have enough of those.
  const nearest = await read('nearest');
  return nearest.length > filter.limit ? nearest : read('by trigrams');
}

export async function listTasksById(db: Queryable, ids: string[]): Promise<Task[]> {
  return (await db.query<Task>(`select ${TASK} from countersign.tasks t where id = any ($1)`, [ids])).rows;
}

/** A label of a task or routine that is `typed`, or else differs from it only in case. */
export async function findLabel(db: Queryable, typed: string): Promise<string | undefined> {
  const { rows } = await db.query<{ label: string }>(
    `select label from (
       (select label from countersign.task_labels where label = any (array[$1]) order by label limit 1)
       union all (select label from countersign.task_labels where lower(label) = any (array[lower($1)]) order by lower(label) limit 1)
       union all select label from countersign.routines, jsonb_array_elements_text(job -> 'labels') label
         where deleted_at is null and lower(label) = lower($1)) found
     order by label = $1 desc limit 1`,
    [typed],
  );
  return rows[0]?.label;
}

type Plan = 'in order' | 'nearest' | 'by trigrams';

/** Up to `limit + 1` tasks, in the direction of the cursor. */
function listQuery(
  { state, agent, label, verdict, q, cursor, limit }: TaskFilter,
  plan: Plan,
  columns: string,
): QueryConfig {
  const values: unknown[] = [];
  const bind = (value: unknown): string => `$${values.push(value)}`;
  const { from, beyond, direction } = readCursor(cursor);
  const pastCursor = from === undefined ? 'true' : `position ${beyond} ${bind(from)}`;
  const sought = q && `lower(${bind(q)})`;
  const usesLabelIndex = label !== undefined && plan === 'in order';

  // `offset 0` keeps Postgres from reading the tasks in order and testing each one.
  const source = {
    'in order': usesLabelIndex ? LABELLED : 'countersign.tasks t',
    nearest: `(select * from countersign.tasks where ${pastCursor} order by position ${direction} limit ${NEAREST}) t`,
    'by trigrams': `(select * from countersign.tasks t
      where countersign.trigrams(${SEARCH_TEXT}) collate "C" @> countersign.trigrams(${sought}) offset 0) t`,
  }[plan];
  const filters = {
    [usesLabelIndex ? 'l.state' : 't.state']: state,
    't.agent': verdict ? undefined : agent,
    'l.label': usesLabelIndex ? label : undefined,
  };
  // With `=`, Postgres may read all tasks in order and test each, which is slow if the matches are old. With `= any`
  // and these columns in the sort order, only the index that begins with them can give that order.
  const keys = usesLabelIndex
    ? ['l.label', state && 'l.state']
    : [agent && 't.agent', verdict ? VERDICT : state && 't.state'];
  const order = [...keys.filter(Boolean), 'position'].map((column) => `${column} ${direction}`);
  const conditions = [
    'not t.hidden',
    pastCursor,
    ...Object.entries(filters).map(([column, value]) => value && `${column} = any (${bind([value])})`),
    label && !usesLabelIndex && `${bind(label)} = any (t.labels)`,
    sought && `strpos(${SEARCH_TEXT}, ${sought}) > 0`,
  ].filter(Boolean);
  const size = bind(limit + 1);
  // One read for each verdict, since an index has no order across its values.
  const verdicts = [...new Set(verdict?.split(','))].map((one) => `${VERDICT} = any (${bind([one])})`);
  const read = (extra: string[], by: string): string =>
    `(select position from ${source} where ${[...conditions, ...extra].join(' and ')} order by ${by} limit ${size})`;
  const reads = (verdicts.length > 0 ? verdicts : ['true']).flatMap((condition) => {
    if (!(agent && verdict)) return read([condition], `${order}`);
    // A verdict belongs to the agent that submitted, who may have lost the task since. Few tasks change hands, so
    // those are all read and then sorted: `+ 0` keeps Postgres from reading every task in order instead.
    const name = `${bind([agent])}::text[]`;
    const submitted = `${SUBMITTER} = any (${name})`;
    return [
      read([condition, submitted, `t.agent = any (${name})`], `${order}`),
      read([condition, submitted, HANDED_OVER, `t.contributors @> ${name}`], `position + 0 ${direction}`),
    ];
  });
  const text = `select ${columns} from countersign.tasks t
    where position = any (array(${reads.join(' union all ')})) order by position ${direction} limit ${size}`;
  return { text, values };
}

/** Oldest first. With no state, the unfinished tasks. */
export async function selectTaskIds(db: Queryable, { state, agent, label }: TaskSelection): Promise<string[]> {
  const { rows } = await db.query<{ id: string }>(
    `select id from countersign.tasks t
     where not hidden and (state = $1 or $1 is null and ${UNFINISHED}) and ($2::text is null or agent = $2)
       and ($3::text is null or $3 = any (labels))
     order by position`,
    [state, agent, label],
  );
  return rows.map(({ id }) => id);
}

interface Claimer {
  agent: string;
  worktree: string | null;
  onlyAssigned: boolean;
  label?: string | undefined;
}

/**
 * The tasks that `agent` could claim, highest priority first and then oldest first, except those whose checks read a
 * worktree other than the agent's. Only a shortlist: `transition` decides.
 */
export async function claimableTaskIds(
  db: Queryable,
  { agent, worktree, onlyAssigned, label }: Claimer,
  except: string[],
  limit: number,
): Promise<string[]> {
  const [source, ordered, inQueue] = label
    ? [LABELLED, 'l', 'l.label = $5 and l.queue = queues.name']
    : [
        'countersign.tasks t',
        't',
        `coalesce(assignee, '') = queues.name and state in ('pending', 'correcting', 'in_progress') and not hidden
         and stop_reason is null and redo_cause is null and attempts < max_attempts`,
      ];
  const { rows } = await db.query<{ id: string }>(
    `select id from unnest($1::text[]) queues (name), lateral (
       select id, t.priority, position from ${source}
       where ${inQueue} and id <> all ($2)
         and (claim is null or (claim ->> 'ended')::boolean or (claim ->> 'expires_at')::timestamptz <= now())
         and ((worktree = $4) is not false or not countersign.needs_workspace(criteria))
         and (depends_on = '{}' or ${unmetOf('t.depends_on')} = '{}')
       order by ${ordered}.priority desc, position limit $3) first
     order by priority desc, position limit $3`,
    [onlyAssigned ? [agent] : [agent, ''], except, limit, worktree, ...(label ? [label] : [])],
  );
  return rows.map(({ id }) => id);
}

/** The task with this id or, if it has correction tasks, the last of them. */
export async function findLastFix(db: Queryable, id: string): Promise<Task | undefined> {
  const { rows } = await db.query<Task>(`select ${TASK} from (${lastFixOf('$1')}) t`, [id]);
  return rows[0];
}

/** The unfinished tasks that are not runs of a routine, oldest first. */
export async function listUnfinished(db: Queryable, { label, cursor, limit }: ExportQuery): Promise<Page<Task>> {
  const { rows } = await db.query<Task & { position: string }>(
    `select position, ${TASK} from countersign.tasks t
     where ${UNFINISHED} and routine_id is null and ($1::text is null or $1 = any (labels)) and position > $2
     order by position limit $3`,
    [label, cursor ?? 0, limit + 1],
  );
  return toPage(rows, limit, (row) => row.position);
}

const WITHOUT_CRITERIA = `criteria = '[]' and ($1::text is null or agent = $1)`;

/** The unfinished tasks without criteria, oldest first. */
export async function tasksWithoutCriteria(db: Queryable, agent: string | undefined, limit: number): Promise<Task[]> {
  const { rows } = await db.query<Task>(
    `select ${TASK} from countersign.tasks t where ${WITHOUT_CRITERIA} and ${UNFINISHED} order by position limit $2`,
    [agent, limit],
  );
  return rows;
}

/** Cancelled tasks are left out, as in the audit. */
export async function countWithoutCriteria(
  db: Queryable,
  agent: string | undefined,
): Promise<{ unfinished: number; final: number }> {
  const { rows } = await db.query(
    `select count(*) filter (where ${UNFINISHED})::int as unfinished, count(*) filter (where not (${UNFINISHED}))::int as final
     from countersign.tasks t where ${WITHOUT_CRITERIA} and state <> 'cancelled'`,
    [agent],
  );
  return rows[0];
}

/** Verified tasks that still have their criteria, newest first. With `agent` null, those of every agent. */
export async function verifiedWithCriteria(db: Queryable, agent: string | null, limit: number): Promise<Task[]> {
  const { rows } = await db.query<Task>(
    `select ${TASK} from countersign.tasks t
     where state = 'verified' and criteria <> '[]' and redacted_at is null and not hidden and ($1::text is null or agent = $1)
     order by position desc limit $2`,
    [agent, limit],
  );
  return rows;
}
