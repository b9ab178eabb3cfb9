// What the catalog says about tracked tables, and whether their journal can be trusted now.
import { identifier, textArray } from '../sql/quoting.ts';
import { type ReadJson, Stop, stopWithError } from './journal.ts';

/** A table's own storage, or one of its partitions. */
export interface Part {
  oid: number;
  name: string;
  /** Changes when the table is rewritten or truncated. */
  file: number;
  /** Changes when a trigger or its function is replaced, or turned off and on again. */
  triggers: string;
  records_all: boolean;
  /** The triggers have not been touched since they were made. */
  has_first_triggers: boolean;
  is_unlogged: boolean;
}

export interface Column {
  number: number;
  name: string;
  is_json: boolean;
  /** How a virtual generated column is computed, or null. Absent in a baseline of 0.3.0. */
  expression?: string | null;
  /** The oid of its type, below any domains. `varchar` counts as `text`. Absent in a baseline of 0.3.0, like the next two. */
  base_type?: number;
  /** The labels of the enums and the fields of the composite types within its type, by an id that a rename keeps. */
  inner_names?: Record<string, string> | null;
  /** The rows that were there when it was added have a value in it. */
  fills_old_rows?: boolean;
}

export interface Table {
  oid: number;
  schema: string;
  relname: string;
  /** For people: with its schema only if the search path does not find it. */
  name: string;
  is_tracked: boolean;
  is_readable: boolean;
  /** It has become a partition, or a parent or child by inheritance. */
  is_inherited: boolean;
  key: string[];
  columns: Column[];
  parts: Part[];
  /** How often its entries have been pruned, and the newest transaction that lost one. */
  prunings: number;
  newest_pruned_xid: string | null;
}

export interface Catalog {
  /** The transactions that had committed when this was read. */
  snapshot: string;
  role: string;
  /** The tables that each given name may mean. */
  names: Record<string, number[]>;
  /** The login role that was asked for, as Postgres spells it. */
  login: string | null;
  tables: Table[];
}

interface CatalogQuery {
  names?: string[];
  oids?: number[];
  allTracked?: boolean;
  login?: string | undefined;
}

export const NO_JOURNAL = 'no table is tracked in this database. Run "countersign track TABLE"';

/** On a replica, pg_current_snapshot() leaves out the transactions that are open on the primary. */
const SNAPSHOT = `(
  select case when not pg_is_in_recovery() then now::text else concat_ws(':', oldest, next, (
    select coalesce(string_agg(xid::text, ',' order by xid), '') from generate_series(oldest, next - 1) xid
    where pg_xact_status(xid::text::xid8) = 'in progress')) end
  from pg_current_snapshot() now,
    lateral (select pg_snapshot_xmin(now)::text::bigint as oldest, pg_snapshot_xmax(now)::text::bigint as next) bounds)`;

/** The bits of pg_trigger.tgtype. */
const [FOR_EACH_ROW, ON_WRITES, ON_TRUNCATE] = [1, 4 + 8 + 16, 32];

/** SQL for a value that changes when the function in the `pg_proc` row is replaced, unless by an upgrade of the journal. */
export function functionStamp(row: string): string {
  const comment = `pg_catalog.obj_description(${row}.oid, 'pg_proc')`;
  return `coalesce(substring(${comment} from '^' || ${row}.xmin::text || ' stands for ([0-9]+)$'), ${row}.xmin::text)`;
}

/** Partitions and replicated rows fire only row triggers. Truncating a partition fires none, and changes its file. */
const PARTS = `
  select json_agg(json_build_object('oid', p.oid::bigint, 'name', p.oid::regclass::text, 'file', p.relfilenode::bigint,
    'is_unlogged', p.relpersistence = 'u', 'triggers', stamp, 'has_first_triggers', are_first,
    'records_all', coalesce(events & needed = needed, false)))
  from parts join pg_class p on p.oid = part,
    lateral (select ${ON_WRITES} + case when p.oid = t.oid then ${ON_TRUNCATE} else 0 end as needed,
      t.relkind = 'p' or exists (select from pg_subscription_rel where srrelid = t.oid) as by_row) rules,
    lateral (
      select string_agg(concat_ws('/', g.oid, g.xmin, ${functionStamp('f')}), ' ' order by g.oid) as stamp, bool_and(g.xmin = d.xmin) as are_first,
        bit_or(tgtype) filter (where tgenabled = 'A' and tgqual is null and tgattr = ''
          and (not by_row or tgtype & ${FOR_EACH_ROW + ON_TRUNCATE} <> 0)) as events
      from pg_trigger g join pg_proc f on f.oid = tgfoid and f.pronamespace = 'countersign_journal_private'::regnamespace
        join pg_depend d on (classid, objid, refclassid) = (g.tableoid, g.oid, f.tableoid)
      where tgrelid = p.oid) triggers
  where root = t.oid`;

const VIRTUAL_EXPRESSION = `
  select format('(%s)::%s', pg_get_expr(adbin, adrelid), format_type(atttypid, atttypmod))
    || case when attcollation <> y.typcollation then ' collate ' || attcollation::regcollation::text else '' end
  from pg_attrdef where attgenerated = 'v' and (adrelid, adnum) = (attrelid, attnum)`;

const BASE_TYPE = `
  with recursive domains (type, base) as (
    select y.oid, y.typbasetype union all select oid, typbasetype from pg_type join domains on oid = base)
  select case type when 'varchar'::regtype then 'text'::regtype::oid else type end::bigint from domains where base = 0`;

/** Built-in types have an oid below 16384, and never change. */
const INNER_NAMES = `
  with recursive types (type) as (
    select y.oid where y.oid >= 16384
    union select part from types join pg_type whole on whole.oid = type, unnest(array[whole.typbasetype, whole.typelem]
      || array(select atttypid from pg_attribute where attrelid = whole.typrelid)
      || array(select rngsubtype from pg_range where type in (rngtypid, rngmultitypid))) part
    where part >= 16384)
  select json_object_agg(id, name) from types, lateral (
    select oid::text, enumlabel from pg_enum where enumtypid = type
    union all select attrelid || '.' || attnum, attname from pg_type join pg_attribute on attrelid = typrelid
    where oid = type and attnum > 0 and not attisdropped) names (id, name)`;

/** Postgres keeps the default of an added column in the catalog of each partition, and writes it to no row. */
const FILLS_OLD_ROWS = `attgenerated = 'v' or exists (
  select from parts join pg_attribute stored on stored.attrelid = part
  where root = t.oid and stored.attname = c.attname and stored.atthasmissing)`;

const TABLES = `
  select coalesce(json_agg(json_build_object(
    'oid', t.oid::bigint, 'schema', nspname, 'relname', relname, 'name', t.oid::regclass::text,
    'is_tracked', tracked.relid is not null, 'is_readable', countersign_journal.may_read(t.oid),
    'is_inherited', exists (select from pg_inherits where inhrelid = t.oid or inhparent = t.oid and relkind = 'r'),
    'prunings', coalesce(prunings, 0), 'newest_pruned_xid', newest_pruned_xid,
    'key', array(
      select attname from pg_constraint join pg_attribute on attrelid = conrelid and attnum = any (conkey)
      where conrelid = t.oid and contype = 'p' order by array_position(conkey, attnum)),
    'columns', array(
      select json_build_object('number', attnum, 'name', attname, 'is_json', typoutput in ('json_out'::regproc, 'jsonb_out'::regproc),
        'expression', (${VIRTUAL_EXPRESSION}), 'base_type', (${BASE_TYPE}),
        'inner_names', (${INNER_NAMES}), 'fills_old_rows', ${FILLS_OLD_ROWS})
      from pg_attribute c join pg_type y on y.oid = atttypid where attrelid = t.oid and attnum > 0 and not attisdropped order by attnum),
    'parts', (${PARTS})) order by t.oid::regclass::text), '[]')
  from wanted join pg_class t on t.oid = wanted.relid join pg_namespace n on n.oid = relnamespace
    left join countersign_journal.tracked on tracked.relid = t.oid`;

/** A table that has taken a tracked table's name, as in a migration, is among "all tracked", and is then found untracked. */
const ALL_TRACKED = `
  select relid from countersign_journal.tracked
  union select t.oid from countersign_journal.tracked, parse_ident(name, false) parts, pg_class t join pg_namespace n on n.oid = relnamespace
  where name !~ '^[0-9]' and nspname = parts[1] and relname = parts[2] and relkind in ('r', 'p')`;

/** One statement, so that the snapshot and the catalog are of the same moment. Null if the database has no journal. */
export async function readCatalog(read: ReadJson, query: CatalogQuery): Promise<Catalog | null> {
  const { names = [], oids = [], allTracked, login } = query;
  const sql = `
    with recursive named as (
      select given, array(select countersign_journal.find_tables(given)::bigint) as oids from unnest(${textArray(names)}) given),
    wanted as (
      select unnest(oids)::oid as relid from named union select unnest('{${oids}}'::oid[]) ${allTracked ? `union ${ALL_TRACKED}` : ''}),
    parts as (
      select relid as root, relid as part from wanted
      union all select root, inhrelid from parts join pg_inherits on inhparent = part)
    select json_build_object('snapshot', ${SNAPSHOT}, 'role', quote_ident(current_user), 'tables', (${TABLES}),
      'names', (select coalesce(json_object_agg(given, oids), '{}') from named),
      'login', (select rolname from pg_roles, unnest(${textArray(login ? [login] : [])}) given
                where rolcanlogin and rolname in (given, lower(given)) order by rolname = given desc limit 1))`;
  try {
    return await read<Catalog>(sql);
  } catch (error) {
    // A query fails only for an object that does not exist, and this one names none but the journal's.
    if (error instanceof Stop && error.finding.status === 'fail') return null;
    throw error;
  }
}

export function findTable({ names, tables }: Catalog, name: string): Table {
  const matches = tables.filter(({ oid }) => names[name]?.includes(oid));
  if (matches.length > 1) {
    stopWithError(`${name} may mean ${matches.map(qualifiedName).join(' or ')}. Write its schema too`);
  }
  return matches[0] ?? stopWithError(`there is no table ${name}`);
}

export type TableName = Pick<Table, 'schema' | 'relname'>;

export function qualifiedName({ schema, relname }: TableName): string {
  return `${identifier(schema)}.${identifier(relname)}`;
}

/** A column by its exact name or, as in SQL, without regard to letter case and quotes. */
export function findColumn({ columns }: Pick<Table, 'columns'>, given: string): string | undefined {
  const plain = (name: string): string => name.replaceAll('"', '').toLowerCase();
  const names = columns.map(({ name }) => name);
  return names.includes(given) ? given : names.find((name) => plain(name) === plain(given));
}

/** Why a write to this table could now go unrecorded. */
export function trackingFault({ name, is_tracked, is_inherited, key, parts }: Table): string | undefined {
  const remedy = `Run "countersign track ${name}"`;
  if (!is_tracked) return `${name} is not tracked. ${remedy}`;
  if (is_inherited) return `${name} has become a partition or uses inheritance, so not every write fires its triggers`;
  if (key.length === 0) return `${name} has lost its primary key`;
  const unlogged = parts.find(({ is_unlogged }) => is_unlogged);
  if (unlogged) return `${unlogged.name} is unlogged, so a crash would empty it without a trigger`;
  const unrecorded = parts.find(({ records_all }) => !records_all);
  return unrecorded && `the triggers of ${unrecorded.name} are missing or off. ${remedy}`;
}

export function requireReadable({ name, is_readable }: Table, { role }: Catalog): void {
  if (is_readable) return;
  stopWithError(
    `role ${role} may not read every row and column of ${name}, so the journal hides its changes. Grant it select, with BYPASSRLS if the table has policies, or leave the table out of "tables"`,
  );
}
