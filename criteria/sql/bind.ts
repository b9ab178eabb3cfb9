import { distance } from 'fastest-levenshtein';
import { namesIn, PLACEHOLDER, type Placeholders, placeholderValue } from '../../core/task/placeholders.ts';

/** Quotes around a placeholder are dropped, so '{{date}}' and {{date}} mean the same. */
const IN_QUERY = new RegExp(`('?)${PLACEHOLDER}\\1`, 'g');

export interface Parameter {
  name: string;
  /** Null for a field of a result that does not exist yet. */
  value: string | null;
}

/** Turns placeholders into $1, $2 and so on. Postgres infers their types, as it does for quoted literals. */
export function bindPlaceholders(query: string, values: Placeholders): { sql: string; parameters: Parameter[] } {
  const parameters: Parameter[] = [];
  const sql = query.replace(IN_QUERY, (whole, _quote, spaced: string) => {
    const name = spaced.trim();
    const value = placeholderValue(name, values);
    if (value === undefined) return whole;
    return `$${parameters.push({ name, value })}${name === 'started_at' ? '::timestamptz' : ''}`;
  });
  return { sql, parameters };
}

/** For the parser: each placeholder as a parameter of the same length in bytes, so that no position moves. */
export function maskPlaceholders(query: string): string {
  return query.replace(IN_QUERY, (whole) => '$1'.padEnd(Buffer.byteLength(whole)));
}

/**
 * The placeholders that keep a query from running. Run as text, `where task = '{{taskid}}'` would count no rows, and
 * pass `max: 0`. Other braces, as in '{{a,b}}' or '%{{user.name}}%', are text.
 */
export function unboundNames(query: string, values: Placeholders): string[] {
  const isMeant = (name: string): boolean =>
    /^\w+$/.test(name) || (values.params !== undefined && isParamOrField(name));
  return namesIn(query).filter((name) => isMeant(name) && placeholderValue(name, values) === undefined);
}

/** With near misses, such as `param.region` and `results.id`. */
function isParamOrField(name: string): boolean {
  const [, group] = /^(\w+)\../.exec(name.toLowerCase()) ?? [];
  return group !== undefined && ['params', 'result'].some((known) => distance(group, known) <= 1);
}
