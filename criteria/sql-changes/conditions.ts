// Turns the `where` and `was` of an entry into SQL on a row of the journal.
import { identifier, literal } from '../sql/quoting.ts';
import { asColumn, columnName, findNodes, namesIn, parseQuery } from '../sql/syntax.ts';
import { type Column, qualifiedName, type Table, type TableName } from './tables.ts';

/** In place of a value, the journal may have {"$countersign": X}: X is a large value's digest, or "null" for a JSON null. */
export const MARKER = `'$countersign'`;

/** A query that parses only if the condition is one whole expression, and plans only if that is a boolean. */
export function conditionAlone(table: TableName, condition: string): string {
  return `select array[${condition}\n] from ${qualifiedName(table)} where (${condition}\n)`;
}

/** SQL for whether `condition` holds for `image`, a jsonb. Postgres computes only the columns that the condition reads. */
export async function holds(table: Table, image: string, condition: string): Promise<string> {
  const testedForNull = await onlyTestedForNull(table, condition);
  const selected = async (column: Column): Promise<string> => {
    const { name, expression } = column;
    if (expression) return `${await virtualValue(table, image, expression)} as ${identifier(name)}`;
    // To know that a large value is not NULL, the digest is enough.
    const value = testedForNull.includes(name)
      ? `nullif(${image} -> ${literal(name)}, 'null')`
      : storedValue(table, image, column);
    return `${value} as ${identifier(name)}`;
  };
  const columns = await Promise.all(table.columns.map(selected));
  return `(select (${condition}\n) is true from (select ${columns.join(',\n')}) ${identifier(table.relname)})`;
}

/** The columns that the expression may read: all of them, if the parser cannot tell. */
export async function columnsIn(expression: string, { columns }: Table): Promise<string[]> {
  const tree = await parseQuery(`select ${expression}`);
  const names = namesIn(tree);
  return columns.map(({ name }) => name).filter((name) => !tree || names.includes(name));
}

/** The columns whose every use in the condition is a test for NULL. None if it reads the whole row. */
async function onlyTestedForNull({ relname, columns }: Table, condition: string): Promise<string[]> {
  const tree = await parseQuery(`select ${condition}`);
  const uses = findNodes(tree, 'ColumnRef');
  const namesTable = uses.some((use) => namesIn(use).at(-1) === relname);
  if (namesTable && !columns.some(({ name }) => name === relname)) return [];
  const tests = findNodes(tree, 'NullTest').flatMap(({ arg }) => asColumn(arg) ?? []);
  const usedOtherwise = uses.filter((use) => !tests.includes(use)).map(columnName);
  return tests.map(columnName).filter((name) => !usedOtherwise.includes(name));
}

/** A trigger sees no value of a virtual generated column, so it is computed from the columns that it reads. */
async function virtualValue(table: Table, image: string, expression: string): Promise<string> {
  const read = await columnsIn(expression, table);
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
