// The read-only tools with which criteria are drafted. The model loop, MCP and the command line all call these.
import { randomBytes } from 'node:crypto';
import type { Inspection, InspectionInput, InspectionOutput } from '../../core/contract/drafts.ts';
import { DEFAULT_ROWS, MAX_VALUE_LENGTH } from '../../core/contract/drafts.ts';
import { refuse } from '../../core/errors.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { excerpt } from '../../core/text.ts';
import { timestamp } from '../../core/time.ts';
import { isFinding } from '../../criteria/define.ts';
import { literal } from '../../criteria/sql/quoting.ts';
import { DEFAULT_SOURCE, type SourceRows, subquery } from '../../criteria/sql/sources.ts';
import { withQuota } from '../../runtime/quotas.ts';
import type { Services } from '../../runtime/services.ts';
import { SOURCE_VARIABLE_PREFIX } from '../../runtime/sources/pools.ts';
import type { Call } from '../commands/idempotency.ts';
import { runOnWorker } from '../commands/workflows.ts';
import { READ_WORKSPACE_WORKFLOW, type WorkspaceQuestion } from './workspace-files.ts';

const QUERY_TIMEOUT_MS = 10_000;
const MAX_TABLES = 100;
/** For all the values of one answer. */
const MAX_ANSWER_LENGTH = 30_000;

type Inspectors = {
  [Name in Inspection]: (services: Services, input: InspectionInput<Name>) => Promise<InspectionOutput<Name>>;
};

const INSPECTORS: Inspectors = {
  describe_source: describeSource,
  query_source: querySource,
  list_files: (services, { glob = '.', ...place }) => askWorker(services, place, { glob }),
  read_file: (services, { path, ...place }) => askWorker(services, place, { path }),
};

export function inspect<Name extends Inspection>(
  services: Services,
  name: Name,
  input: InspectionInput<Name>,
): Promise<InspectionOutput<Name>> {
  return INSPECTORS[name](services, input);
}

/** `inspect` within the caller's quota. A draft's own inspections need none, since the draft has one. */
export function inspectFor<Name extends Inspection>(
  { services, caller, hungUp }: Call,
  name: Name,
  input: InspectionInput<Name>,
): Promise<InspectionOutput<Name>> {
  return withQuota(services.quotas.dryRuns, caller.name, hungUp, () => inspect(services, name, input));
}

async function describeSource(
  services: Services,
  { source, table = '' }: InspectionInput<'describe_source'>,
): Promise<InspectionOutput<'describe_source'>> {
  const sql = `
    select json_build_object('name', c.oid::regclass::text, 'kind', case when relkind in ('v', 'm') then 'view' else 'table' end,
      'tracked', exists (
        select from pg_trigger join pg_proc f on f.oid = tgfoid join pg_namespace s on s.oid = pronamespace
        where tgrelid = c.oid and s.nspname = 'countersign_journal_private'),
      'key', array(
        select quote_ident(attname) from pg_constraint join pg_attribute on attrelid = conrelid and attnum = any (conkey)
        where conrelid = c.oid and contype = 'p' order by array_position(conkey, attnum)),
      'columns', array(
        select quote_ident(attname) || ' ' || format_type(atttypid, atttypmod) from pg_attribute
        where attrelid = c.oid and attnum > 0 and not attisdropped and has_column_privilege(c.oid, attnum, 'select') order by attnum))
    from pg_class c join pg_namespace n on n.oid = relnamespace
    where relkind in ('r', 'p', 'f', 'v', 'm') and not relispartition
      and n.nspname !~ '^(pg_|information_schema$|countersign(_journal.*)?$)'
      and has_schema_privilege(n.oid, 'usage') and has_any_column_privilege(c.oid, 'select')
      and strpos(lower(c.oid::regclass::text), lower(${literal(table)})) > 0
    order by c.oid::regclass::text`;
  const { rows } = await query(services, source, sql, MAX_TABLES + 1);
  const variables = Object.keys(services.settings.sourceUrls);
  return {
    sources: variables.map((name) => name.slice(SOURCE_VARIABLE_PREFIX.length).toLowerCase()).sort(),
    tables: rows.slice(0, MAX_TABLES).map(([json]) => JSON.parse(json as string)),
    more: rows.length > MAX_TABLES,
  };
}

async function querySource(
  services: Services,
  { sql, source, limit = DEFAULT_ROWS }: InspectionInput<'query_source'>,
): Promise<InspectionOutput<'query_source'>> {
  // Planned alone first, so that an error speaks of the caller's own text.
  await query(services, source, sql, 0);
  const cells = `
    select (select json_agg(array[key, left(value, ${MAX_VALUE_LENGTH + 1})]) from json_each_text(to_json(given.*)))
    from ${subquery(sql)} limit ${limit + 1}`;
  const found = (await query(services, source, cells, limit + 1)).rows.map(([json]): [string, string | null][] =>
    JSON.parse(json ?? '[]'),
  );
  let length = 0;
  const rows = found
    .slice(0, limit)
    .map((row) => row.map(([, value]) => value && excerpt(value, MAX_VALUE_LENGTH)))
    .filter((row, index) => {
      length += row.join().length;
      return index === 0 || length <= MAX_ANSWER_LENGTH;
    });
  return { columns: found[0]?.map(([name]) => name) ?? [], rows, more: found.length > rows.length };
}

async function query({ sources }: Services, source = DEFAULT_SOURCE, sql: string, rows: number): Promise<SourceRows> {
  const now = timestamp(Date.now());
  const values = { task_id: 'draft', started_at: now, date: now.slice(0, 10) };
  const answer = await sources.query({ source, sql, rows, values, timeoutMs: QUERY_TIMEOUT_MS });
  if (!('problem' in answer)) return answer;
  return refuse(answer.problem === 'unreachable' ? 'unavailable' : 'invalid', excerpt(answer.message, 1000));
}

async function askWorker<Answer>(
  services: Services,
  { workspace, runner }: Pick<InspectionInput<'list_files'>, 'workspace' | 'runner'>,
  wanted: { glob: string } | { path: string },
): Promise<Answer> {
  const place = { workspace: workspace ?? null, runner: runner ?? null, workspace_from_claim: false, worktree: null };
  const answer = await runOnWorker<Answer | Finding>(services, READ_WORKSPACE_WORKFLOW, {
    workflowId: `read:${randomBytes(6).toString('hex')}`,
    args: [{ ...place, ...wanted } satisfies WorkspaceQuestion],
    workflowExecutionTimeout: '4m',
    staticSummary: 'Read the workspace, for a draft',
  });
  return isFinding(answer) ? refuse('invalid', `${Object.values(wanted)}: ${answer.observed}`) : answer;
}
