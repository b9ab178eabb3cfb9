// Turns the `where` and `was` of an entry into SQL on a row of the journal.
import { identifier, literal } from '../sql/quoting.ts';
import { type Column, qualifiedName, type Table, type TableName } from './tables.ts';

/** In place of a value, the journal may have {"$countersign": X}: X is a large value's digest, or "null" for a JSON null. */
export const MARKER = `'$countersign'`;

const NOT_CODE = /\{\{.*?\}\}|\$(\w*)\$.*?\$\1\$|\be'(?:[^'\\]|\\.|'')*'|'[^']*'|--[^\n]*|\/\*.*?\*\//gis;
const NAME = /"((?:[^"]|"")+)"|([\p{L}_][\p{L}\p{N}_$]*)/gu;
const NULL_TEST = /^[\s(]*(\w+|"[^"]+")\s+is\s+(not\s+)?null[\s)]*$/i;

/** A query that parses only if the condition is one whole expression, and plans only if that is a boolean. */
export function conditionAlone(table: TableName, condition: string): string {
  return `select array[${condition}\n] from ${qualifiedName(table)} where (${condition}\n)`;
}

/** SQL for whether `condition` holds for `image`, a jsonb. Postgres computes only the columns that the condition reads. */
export function holds(table: Table, image: string, condition: string): string {
  const columns = table.columns.map((column) => {
    // To know that a large value is not NULL, the digest is enough.
    const value =
      !column.expression && isOnlyTestedForNull(condition, column)
        ? `nullif(${image} -> ${literal(column.name)}, 'null')`
        : typedValue(table, image, column);
    return `${value} as ${identifier(column.name)}`;
  });
  return `(select (${condition}\n) is true from (select ${columns.join(',\n')}) ${identifier(table.relname)})`;
}

export function columnsIn(condition: string, { columns }: Pick<Table, 'columns'>): string[] {
  const names = namesIn(codeOf(condition));
  return columns.map(({ name }) => name).filter((name) => names.includes(name));
}

/** Without its strings, comments and placeholders. */
function codeOf(condition: string): string {
  return condition.replace(NOT_CODE, ' 0 ');
}

function namesIn(code: string): string[] {
  return [...code.matchAll(NAME)].map(
    ([plain, quoted]) => quoted?.replaceAll('""', '"') ?? plain.replace(/[A-Z]/g, (letter) => letter.toLowerCase()),
  );
}

function isOnlyTestedForNull(condition: string, { name }: Column): boolean {
  const uses = codeOf(condition)
    .split(/\s(?:and|or)\s/i)
    .filter((part) => namesIn(part).includes(name));
  return uses.length > 0 && uses.every((part) => NULL_TEST.test(part));
}

function typedValue(table: Table, image: string, column: Column): string {
  return column.expression ? virtualValue(table, image, column.expression) : storedValue(table, image, column);
}

/** A trigger sees no value of a virtual generated column, so it is computed from the columns that it reads. */
function virtualValue(table: Table, image: string, expression: string): string {
  const read = columnsIn(expression, table);
  const columns = table.columns
    .filter((column) => !column.expression && read.includes(column.name))
    .map((column) => `${storedValue(table, image, column)} as ${identifier(column.name)}`);
  return `(select ${expression} from (select ${columns.join(',\n')}) stored)`;
}

/** A large value is read from the table, if the row there still has it. */
function storedValue(table: Table, image: string, { name, is_json }: Column): string {
  const [type, column] = [qualifiedName(table), identifier(name)];
  const marker = `${image} -> ${literal(name)} ->> ${MARKER}`;
  const sameKey = table.key.map((key) => `live.${identifier(key)} = ${smallValue(table, image, key)}`);
  const hasDigest = (value: string): string => `countersign_journal.digest_of(${value}) = ${marker}`;
  // A type that has its own cast to json is recorded as text. That comes first, since the cast may fail.
  const sameValue = is_json
    ? hasDigest(`live.${column}`)
    : `case when ${hasDigest(`concat(live.${column})`)} then true else ${hasDigest(`live.${column}`)} end`;
  return `case when ${marker} is null then ${smallValue(table, image, name)}
    ${is_json ? `when ${marker} = 'null' then 'null'` : ''}
    else coalesce(
      (select live.${column} from ${type} live
       where ${sameKey.join(' and ')} and ${sameValue}),
      countersign_journal.lost_value((null::${type}).${column}, ${literal(name)}, ${marker})) end`;
}

/** Starts from a row of NULLs and not from NULL, so that Postgres checks no constraint of the other columns' domains. */
function smallValue(table: Table, image: string, name: string): string {
  const type = qualifiedName(table);
  const field = `jsonb_build_object(${literal(name)}, ${image} -> ${literal(name)})`;
  return `(jsonb_populate_record(row((null::${type}).*)::${type}, ${field})).${identifier(name)}`;
}
