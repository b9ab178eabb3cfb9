// Makes queries see a table as if rows had been deleted from it. Only the query's text changes, never the table.

import { listSome } from '../../core/text.ts';
import { textArray } from '../../criteria/sql/quoting.ts';
import type { SourceQuery, Sources } from '../../criteria/sql/sources.ts';
import { type QuerySyntax, readSyntax, replaceReferences } from '../../criteria/sql/syntax.ts';
import type { Deletion } from '../../criteria/targets.ts';
import { sourceVariable } from '../../runtime/sources/pools.ts';

/** A table or view of the user's. */
interface Relation {
  /** As SQL. */
  name: string;
  /** The query of a view. */
  definition: string | null;
  /** Itself, and then its partitions and children. */
  oids: number[];
}

interface Resolved {
  /** By the name that the query gives. A name that is none of the user's tables or views is left out. */
  relations: Record<string, Relation>;
  /** The called functions that may read tables themselves. */
  opaque: string[];
}

/** Runs a query of the catalog that gives one JSON value. Throws if it cannot. */
export type ReadCatalog = (source: string, sql: string) => Promise<unknown>;

const NOT_PARSED = "Postgres's parser cannot read the query";

interface Reads {
  /** Those that the query names, and those behind its views. */
  tables: Pick<Deletion, 'table' | 'oids' | 'filter'>[];
  /** The functions of the user's that it calls, whose reads no shadow reaches. */
  opaque: string[];
}

/** The table of a plain query that looks for NULLs has that condition as its `filter`. */
export async function readsOf(read: ReadCatalog, source: string, sql: string): Promise<Reads> {
  const syntax = await readSyntax(sql);
  if (!syntax) return { tables: [], opaque: [] };
  const { relations, opaque } = await resolve(read, source, syntax);
  const reads: Reads = { tables: [], opaque: [...opaque] };
  for (const [given, { name, oids, definition }] of Object.entries(relations)) {
    const filter = syntax.nullFilter?.name === given ? syntax.nullFilter : undefined;
    const behind = definition === null ? undefined : await readsOf(read, source, definition);
    reads.tables.push(...(behind?.tables ?? [{ table: name, oids, filter }]));
    reads.opaque.push(...(behind?.opaque ?? []));
  }
  return reads;
}

/** A query that cannot be shadowed gives an error, so that it never counts as having caught the cheat. */
export function withDeletion(sources: Sources, read: ReadCatalog, deletion: Deletion): Sources {
  return {
    async query(query: SourceQuery) {
      if (!isSameSource(query.source, deletion.source)) return sources.query(query);
      const sql = await shadow(read, deletion, query.sql);
      const answer = await sources.query({ ...query, sql });
      if (!('problem' in answer) || sql === query.sql) return answer;
      const plain = await sources.query({ ...query, rows: 0 });
      return 'problem' in plain
        ? plain
        : { problem: 'failed', message: `the shadowed query failed: ${answer.message}` };
    },
  };
}

export function isSameSource(a: string, b: string): boolean {
  return sourceVariable(a) === sourceVariable(b);
}

async function shadow(read: ReadCatalog, deletion: Deletion, sql: string): Promise<string> {
  const syntax = await readSyntax(sql);
  if (!syntax) throw new Error(NOT_PARSED);
  const { relations, opaque } = await resolve(read, deletion.source, syntax);
  if (opaque.length > 0) throw new Error(`the query calls ${listSome(opaque)}, which would still see the real rows`);

  return replaceReferences(sql, syntax.references, async ({ name, isOnly }) => {
    const relation = relations[name];
    if (!relation) return undefined;
    if (relation.definition !== null) {
      const shadowed = await shadow(read, deletion, relation.definition);
      return shadowed === relation.definition ? undefined : shadowed;
    }
    const { oids, filter } = deletion;
    if (!relation.oids.some((oid) => oids.includes(oid))) return undefined;
    const isInTable = relation.oids.every((oid) => oids.includes(oid)) ? 'true' : `tableoid = any ('{${oids}}')`;
    const isDeleted = `${isInTable} and (${filter?.condition ?? 'true'}\n)`;
    return `select * from ${isOnly ? 'only ' : ''}${name} ${filter?.alias ?? ''} where (${isDeleted}) is not true`;
  });
}

async function resolve(read: ReadCatalog, source: string, { references, functions }: QuerySyntax): Promise<Resolved> {
  const names = [...new Set(references.map(({ name }) => name))].sort();
  const sql = `select json_build_object(
    'relations', (
      select coalesce(json_object_agg(given, json_build_object(
        'name', c.oid::regclass::text,
        'definition', case when relkind = 'v' then rtrim(pg_get_viewdef(c.oid), ';') end,
        'oids', array(
          with recursive parts (oid) as (select c.oid union select inhrelid from pg_inherits join parts on inhparent = oid)
          select oid::bigint from parts))), '{}')
      from unnest(${textArray(names)}) given join pg_class c on c.oid = to_regclass(given)
      where relkind in ('r', 'p', 'f', 'v') and relnamespace::regnamespace::text not in ('pg_catalog', 'information_schema')),
    'opaque', array(
      select distinct proname from pg_proc join pg_language l on l.oid = prolang
      where proname = any (${textArray([...new Set(functions)].sort())}::name[]) and provolatile <> 'i'
        and pronamespace <> 'pg_catalog'::regnamespace and lanname not in ('c', 'internal')))`;
  return (await read(source, sql)) as Resolved;
}
