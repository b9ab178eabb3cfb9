/** The relations that this transaction has read or planned to read, found through its locks. */
export const TOUCHED = `select relation as relid from pg_locks where pid = pg_backend_pid() and locktype = 'relation'`;

/** SQL for an array of `text`'s words. `wordsOf(name) <@ wordsOf(text)` holds if the text may contain the name. */
export function wordsOf(text: string): string {
  return `regexp_split_to_array(lower((' ' || ${text}) collate "C"), '[^a-z0-9_]+')`;
}

/** A SQL string literal with only the words of `sql`. */
export function wordsLiteral(sql: string): string {
  return `'${sql.replace(/\W+/g, ' ')}'`;
}

/**
 * CTEs for a `with recursive` that defines `touched`. `called (oid, words)` lists the functions with a readable body
 * that `sql` may call by name, or through a view, operator, cast, other function or (if `throughPolicies`) policy.
 */
export function calledFunctions(sql: string, throughPolicies: boolean): string {
  const body = `coalesce(pg_get_function_sqlbody(p.oid), p.prosrc) || ' ' || coalesce(pg_get_expr(p.proargdefaults, 0), '')`;
  return `
    written as materialized (
      select p.oid, ${wordsOf('p.proname')} as name, ${wordsOf(body)} as words
      from pg_proc p join pg_language l on l.oid = p.prolang
      where p.pronamespace <> 'pg_catalog'::regnamespace and l.lanname not in ('c', 'internal')),
    called as (
      select oid, words from written
      where name <@ ${wordsOf(wordsLiteral(sql))} or oid in (
        select refobjid from pg_depend
        where refclassid = 'pg_proc'::regclass and (classid in ('pg_operator'::regclass, 'pg_cast'::regclass)
          or classid = 'pg_rewrite'::regclass and objid in (select oid from pg_rewrite join touched on relid = ev_class)
          or classid = 'pg_policy'::regclass and ${throughPolicies}
            and objid in (select oid from pg_policy join touched on relid = polrelid)))
      union select written.oid, written.words from called join written on written.name <@ called.words)`;
}
