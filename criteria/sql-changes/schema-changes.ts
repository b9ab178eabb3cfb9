// Changes of the schema that write no row, and so leave no entry, but change what the rows say.
import type { Column, Table } from './tables.ts';

/** Each such change of a table since the baseline, in words. `ignored` are columns whose values do not matter. */
export function findSchemaChanges(before: Table, now: Table, ignored: string[]): string[] {
  const ofColumns = now.columns.flatMap((column) => {
    const old = before.columns.find(({ number }) => number === column.number);
    const isIgnored = ignored.includes(column.name) && (!old || old.name === column.name);
    return isIgnored ? [] : changesOf(old, column).map((change) => `${now.name}.${old?.name ?? column.name} ${change}`);
  });
  // A table's name gains its schema when the search path no longer finds it.
  const isHidden = now.name.endsWith(`.${before.name}`);
  return isHidden ? [`the name ${before.name} no longer means ${now.name}`, ...ofColumns] : ofColumns;
}

function changesOf(old: Column | undefined, now: Column): string[] {
  if (!old) return now.fills_old_rows ? ['was added, with a value in every row'] : [];
  const changes = old.name === now.name ? [] : [`was renamed to ${now.name}`];
  if (old.base_type !== undefined && old.base_type !== now.base_type) changes.push('was given another type');
  for (const [id, name] of Object.entries(old.inner_names ?? {})) {
    const current = now.inner_names?.[id];
    if (current !== name) changes.push(current ? `says "${current}" in place of "${name}"` : `has lost its "${name}"`);
  }
  return changes;
}
