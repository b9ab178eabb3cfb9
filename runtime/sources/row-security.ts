import pg from 'pg';
import { listSome } from '../../core/text.ts';
import type { SourceFailure } from '../../criteria/sql/sources.ts';
import { calledFunctions, TOUCHED, wordsLiteral, wordsOf } from './called-functions.ts';
import { USER_RELATIONS } from './unreachable-tables.ts';

/** A source's role, and whether its URL says that the role is meant to see only what the policies show it. */
interface Reader {
  role: string;
  seesPart: boolean;
}

/**
 * Where policies are applied. Elsewhere `row_security` is off, and Postgres raises an error if a policy would apply,
 * even one that hides nothing. `plan` covers the query's tables and views, `functions` also its functions' reads.
 */
export type PolicyScope = 'nowhere' | 'plan' | 'functions';

/** The scopes to try, in order. A narrower scope shows more exactly which role read which table. */
export function policyScopes(seesPart: boolean, evadesError: boolean): PolicyScope[] {
  if (evadesError) return ['functions'];
  return seesPart ? ['plan', 'functions'] : ['nowhere', 'plan', 'functions'];
}

/** SQL condition: `sql` calls a function that hides the policy error, by catching it or turning `row_security` on. */
export function evadesPolicyError(sql: string): string {
  const called = [...sql.matchAll(/\b(\w+)"?\s*\(/g)].flatMap(([, name = '']) => [name, name.toLowerCase()]);
  return `exists (
    select from pg_catalog.pg_proc where proname = any ('{${called.map((name) => `"${name}"`)}}')
      and (prosrc ~* 'exception[[:space:]]+when' or proconfig::text ~* 'row_security=(on|t|y|1)'))`;
}

/** Checks `routine` too: a missing grant has the same SQLSTATE, and the message may be translated. */
export function isPolicyError(error: unknown): boolean {
  return error instanceof pg.DatabaseError && error.code === '42501' && error.routine === 'check_enable_rls';
}

const CURRENT_ROLE = '(select oid from pg_roles where rolname = current_user)';

/** Each table that a view in `touched` reads, and the role whose policies apply to that read. */
const VIEW_READS = `
  select d.refobjid as relid,
    case when (select option_value::bool from pg_options_to_table(v.reloptions) where option_name = 'security_invoker')
      then ${CURRENT_ROLE} else v.relowner end as roleid
  from touched join pg_class v on v.oid = touched.relid and v.relkind = 'v'
    join pg_rewrite w on w.ev_class = v.oid
    join pg_depend d on d.classid = 'pg_rewrite'::regclass and d.objid = w.oid and d.refclassid = 'pg_class'::regclass`;

/** SQL for the table and role names of each row in `reads (relid, roleid)` where a policy can hide rows. */
function hiddenAmongReads(seesPart: boolean): string {
  const suffices = seesPart
    ? 'bool_or(polpermissive)'
    : 'bool_or(polpermissive and shows_all) and bool_and(polpermissive or shows_all)';
  return `
    select distinct format('%s.%I', t.relnamespace::regnamespace, t.relname), quote_ident(r.rolname)
    from reads join pg_class t on t.oid = reads.relid join pg_roles r on r.oid = reads.roleid
    where t.relrowsecurity and not r.rolsuper and not r.rolbypassrls
      and (t.relforcerowsecurity or not pg_has_role(r.oid, t.relowner, 'usage'))
      and has_any_column_privilege(r.oid, t.oid, 'select') and t.relnamespace::regnamespace::text <> 'countersign_journal_private'
      and (select ${suffices}
           from pg_policy, lateral (select pg_get_expr(polqual, polrelid) = 'true' as shows_all) qual
           where polrelid = t.oid and polcmd in ('r', '*') and polqual is not null
             and exists (select from unnest(polroles) named where named = 0 or pg_has_role(r.oid, named, 'usage'))
          ) is not true
    order by 1, 2 limit 100`;
}

/**
 * Run in the transaction of `sql`, which holds a lock on every table that `sql` has touched so far. A lock does not say
 * which role read the table, so every role that may have read it is checked.
 */
export function hiddenFromQuery(sql: string, scope: PolicyScope, seesPart: boolean): string {
  // The planner evaluates immutable functions and inlines set-returning ones.
  const mayHaveRun = scope === 'functions' ? 'true' : `(p.provolatile = 'i' or p.proretset and not p.prosecdef)`;
  return `
    with recursive touched as (${TOUCHED}), ${calledFunctions(sql, seesPart)},
    view_reads as (${VIEW_READS}),
    indirect as (
      select relid from view_reads
      union select inhrelid from pg_inherits join touched on relid = inhparent
      union select d.refobjid from touched join pg_policy y on y.polrelid = touched.relid
        join pg_depend d on d.classid = 'pg_policy'::regclass and d.objid = y.oid and d.refobjid <> y.polrelid
        where ${!seesPart}),
    direct as (
      select relid from touched join pg_class t on t.oid = relid
      where case when not t.relrowsecurity then false
        when ${scope === 'functions'} or relid not in (select relid from indirect) then true
        else ${wordsOf('t.relname')} <@ ${wordsOf(wordsLiteral(sql))} or exists (
          select from called join pg_proc p using (oid) where ${mayHaveRun} and ${wordsOf('t.relname')} <@ words) end),
    readers as (
      select ${CURRENT_ROLE} as roleid
      union select proowner from pg_proc p where p.prosecdef and p.prorettype <> 'trigger'::regtype and ${mayHaveRun}),
    reads as (select * from view_reads union select * from direct, readers)
    ${hiddenAmongReads(seesPart)}`;
}

/** Like `hiddenFromQuery`, for everything the role may query. Skips partitions: their parent's policies apply. */
export const HIDDEN_FROM_READER = `
  with touched as (
    select oid as relid from (${USER_RELATIONS}) relations
    where not relispartition and has_any_column_privilege(oid, 'select') and has_schema_privilege(relnamespace, 'usage')),
  reads as (${VIEW_READS} union select relid, ${CURRENT_ROLE} from touched)
  ${hiddenAmongReads(false)}`;

/** What is wrong and what to do, given rows of `hiddenFromQuery` or `HIDDEN_FROM_READER`. */
export function describeHidden(rows: string[][], { role, seesPart }: Reader): { cause: string; remedy: string } {
  const affectedRole = rows.some(([, name]) => name === role) ? role : rows[0]?.[1];
  const tables = rows.filter(([, name]) => name === affectedRole).map(([table]) => table as string);
  const cause = `row level security ${seesPart ? 'hides all' : 'can hide'} rows of ${listSome(tables)} from role ${affectedRole}`;
  if (affectedRole !== role) {
    const remedy = `Query the table itself, or make the view or function run as its caller (security invoker)`;
    return { cause: `${cause}, the owner of a view or function that may read them`, remedy };
  }
  if (seesPart) return { cause, remedy: `Create a policy for select that shows ${role} its rows` };
  const remedy = `Run "alter role ${role} bypassrls", or "create policy countersign on ${tables[0]} for select to ${role} using (true)" and exempt it from restrictive policies. If it is meant to see only some rows, add row_security=on to the source's URL`;
  return { cause, remedy };
}

export function hiddenRows(rows: string[][], reader: Reader): SourceFailure {
  const { cause, remedy } = describeHidden(rows, reader);
  return { problem: 'hidden', message: `${cause}. ${remedy}` };
}
