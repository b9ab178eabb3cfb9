import { refuse } from '../../core/errors.ts';
import { excerpt } from '../../core/text.ts';

const ID = /^(["']?)([\w.-]+)\1$/;
const GROUPED_DIGITS = /^\d{1,3}([,\s]\d{3})+$/;

/** A Postgres array, a JSON or Python list, ids with separators between them, or one id. `known` are the table's ids. */
export function readIds(text: string, known: Set<string>): string[] {
  const shown = `depends_on: "${excerpt(text, 100)}"`;
  if (GROUPED_DIGITS.test(text) && known.has(text.replace(/\D/g, '')))
    refuse('invalid', `${shown} could be one id or several; write it as {1805} or {1,805}`);
  const items = text.replace(/^\{(.*)\}$|^\[(.*)\]$/s, '$1$2').split(/[\s,;|]+/);
  return items
    .filter((item) => item !== '' && !/^null$/i.test(item))
    .map((item) => {
      const id =
        ID.exec(item)?.[2] ?? refuse('invalid', `${shown} is not a list of ids; write it as {803,804} or 803, 804`);
      // A data frame writes a column that has empty cells as floats.
      return known.has(id) ? id : id.replace(/^(\d+)\.0+$/, '$1');
    });
}
