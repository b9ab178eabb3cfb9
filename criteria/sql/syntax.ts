// What a query reads, according to Postgres's own parser.
import type { ColumnRef, Node, RangeVar, ScanToken, SelectStmt, WithClause } from 'libpg-query';
import { maskPlaceholders } from './bind.ts';
import { identifier } from './quoting.ts';

/** The parser runs in this thread. */
const MAX_PARSED_LENGTH = 256 * 1024;

/** A table or view in a query. `start` and `end` count bytes, and include a leading `only` or `table`. */
interface Reference {
  /** As it is written, with its schema and quotes. */
  name: string;
  /** The last part of `name`. */
  ownName: string;
  start: number;
  end: number;
  hasAlias: boolean;
  /** `only t` */
  isOnly: boolean;
  /** `table t` */
  isStatement: boolean;
}

export interface QuerySyntax {
  references: Reference[];
  /** Without their schemas. */
  functions: string[];
  /** For a plain query of one table whose `where` tests for NULL: the table's names, and that condition. */
  nullFilter: { name: string; alias: string; condition: string } | undefined;
}

type KeysOf<Union> = Union extends unknown ? keyof Union : never;
type NodeOf<Kind extends KeysOf<Node>> = { [Each in Kind]: Extract<Node, Record<Each, unknown>>[Each] }[Kind];

/** Null if the parser cannot read the query. */
export async function parseQuery(sql: string): Promise<SelectStmt | null> {
  if (sql.length > MAX_PARSED_LENGTH) return null;
  // The parser is WebAssembly, which most processes never need.
  const { parse } = await import('libpg-query');
  const tree = await parse(maskPlaceholders(sql)).catch(() => null);
  const statement = tree?.stmts?.[0]?.stmt;
  return statement && 'SelectStmt' in statement ? statement.SelectStmt : null;
}

/** Every node of one kind in a parsed query, at any depth. */
export function findNodes<Kind extends KeysOf<Node>>(tree: unknown, kind: Kind): NodeOf<Kind>[] {
  const parts = [tree];
  const found: NodeOf<Kind>[] = [];
  for (const part of parts) {
    for (const [key, child] of Object.entries(part ?? {})) {
      if (key === kind) found.push(child);
      if (typeof child === 'object') parts.push(child);
    }
  }
  return found;
}

/** The column that an expression consists of, if it is nothing more. */
export function asColumn(node: Node | undefined): ColumnRef | undefined {
  return node && 'ColumnRef' in node ? node.ColumnRef : undefined;
}

/** Without its table: `b` for `a.b`, and `*` for `a.*`. */
export function columnName({ fields = [] }: ColumnRef): string {
  const last = fields.at(-1);
  return last && 'String' in last ? (last.String.sval ?? '') : '*';
}

/** The names of the columns, functions, types and operators in a parsed query, without those of its tables. */
export function namesIn(tree: unknown): string[] {
  return findNodes(tree, 'String').flatMap(({ sval }) => sval ?? []);
}

export function stringsIn(tree: unknown): string[] {
  return findNodes(tree, 'A_Const').flatMap(({ sval }) => sval?.sval ?? []);
}

/** Null if the parser cannot read the query. */
export async function readSyntax(sql: string): Promise<QuerySyntax | null> {
  const statement = await parseQuery(sql);
  if (!statement) return null;
  const { scan } = await import('libpg-query');
  const tokens = (await scan(maskPlaceholders(sql))).tokens.filter(({ tokenName }) => !tokenName.endsWith('COMMENT'));
  const bytes = Buffer.from(sql);

  const syntax: QuerySyntax = { references: [], functions: [], nullFilter: undefined };
  function visit(node: unknown, outer: string[]): void {
    if (typeof node !== 'object' || node === null) return;
    const { withClause, RangeVar: table, lockingClause, ...rest } = node as SelectStmt & { RangeVar?: RangeVar };
    const own = namesOf(withClause);
    // A `with` query sees those before it or, under `recursive`, all of them.
    for (const [index, cte] of (withClause?.ctes ?? []).entries()) {
      visit(cte, [...outer, ...(withClause?.recursive ? own : own.slice(0, index))]);
    }
    if (table && (table.schemaname || !outer.includes(table.relname ?? ''))) {
      syntax.references.push(referenceTo(table, tokens, bytes));
    }
    const called = (node as { funcname?: { String: { sval: string } }[] }).funcname?.at(-1);
    if (called) syntax.functions.push(called.String.sval);
    for (const child of Object.values(rest)) visit(child, [...outer, ...own]);
  }
  visit(statement, []);
  return { ...syntax, nullFilter: nullFilterOf(statement, tokens, bytes) };
}

/** Replaces each reference for which `replace` gives a query. */
export async function replaceReferences(
  sql: string,
  references: Reference[],
  replace: (reference: Reference) => Promise<string | undefined>,
): Promise<string> {
  let bytes = Buffer.from(sql);
  for (const reference of references.toSorted((a, b) => b.start - a.start)) {
    const query = await replace(reference);
    if (query === undefined) continue;
    const { start, end, hasAlias, ownName, isStatement } = reference;
    const text = `${isStatement ? 'select * from ' : ' '}(${query}\n) ${hasAlias ? '' : ownName} `;
    bytes = Buffer.concat([bytes.subarray(0, start), Buffer.from(text), bytes.subarray(end)]);
  }
  return bytes.toString();
}

function namesOf(withClause: WithClause | undefined): string[] {
  return (withClause?.ctes ?? []).map((cte) => ('CommonTableExpr' in cte && cte.CommonTableExpr.ctename) || '');
}

function referenceTo(table: RangeVar, tokens: ScanToken[], bytes: Buffer): Reference {
  const first = tokens.findIndex(({ start }) => start === table.location);
  const dots = [table.catalogname, table.schemaname].filter(Boolean).length;
  const [from, to] = [tokens[first], tokens[first + 2 * dots]] as [ScanToken, ScanToken];
  const isOnly = isWord(tokens[first - 1], 'only');
  const before = first - Number(isOnly);
  const isStatement = isWord(tokens[before - 1], 'table');
  return {
    name: tokens
      .slice(first, first + 2 * dots + 1)
      .map((token) => textOf(token, bytes))
      .join(''),
    ownName: textOf(to, bytes),
    start: (tokens[before - Number(isStatement)] ?? from).start,
    end: to.end,
    hasAlias: table.alias !== undefined,
    isOnly,
    isStatement,
  };
}

function nullFilterOf(select: SelectStmt, tokens: ScanToken[], bytes: Buffer): QuerySyntax['nullFilter'] {
  const { targetList, fromClause = [], whereClause, limitOption, op, ...otherClauses } = select;
  const [from, another] = fromClause;
  const testsForNull = JSON.stringify(whereClause ?? {}).includes('"nulltesttype":"IS_NULL"');
  if (!from || !('RangeVar' in from) || another || !testsForNull || Object.keys(otherClauses).length > 0)
    return undefined;
  const { alias, relname = '', location = 0 } = from.RangeVar;
  const where = tokens.find((token) => token.start > location && isWord(token, 'where'));
  const last = tokens.findLast(({ text }) => text !== ';');
  // The last token may be a masked placeholder, which is shorter than the real one.
  const end = tokens.find(({ start }) => start > (last?.start ?? 0))?.start;
  const { name } = referenceTo(from.RangeVar, tokens, bytes);
  return {
    name,
    alias: identifier(alias?.aliasname ?? relname),
    condition: bytes.toString('utf8', where?.end, end).trim(),
  };
}

function isWord(token: ScanToken | undefined, word: string): boolean {
  return token?.text.toLowerCase() === word;
}

function textOf({ start, end }: ScanToken, bytes: Buffer): string {
  return bytes.toString('utf8', start, end);
}
