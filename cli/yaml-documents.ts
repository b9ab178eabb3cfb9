import { type Document, isMap, isPair, parseAllDocuments, visit as walk } from 'yaml';
import { CountersignError, messageOf, refuse } from '../core/errors.ts';
import { excerpt } from '../core/text.ts';

const QUOTE_PLACEHOLDERS = 'put a text that has a placeholder in quotes';

/** The documents in YAML or JSON text, without the empty ones. `path` names the text in errors. */
export function parseDocuments(text: string, path: string): unknown[] {
  const documents = parseAllDocuments(text.replace(/\r(?!\n)/g, '\n'), { merge: true }).map((document) =>
    withErrorLocation(path, () => {
      const [error] = document.errors;
      if (error) {
        const line = text.split(/\r\n|\r|\n/)[(error.linePos?.[0].line ?? 1) - 1] ?? '';
        const cause = error.message.replace(/:\n[\s\S]*/, '');
        const hint = line.includes('{{') ? `; ${QUOTE_PLACEHOLDERS}` : '';
        refuse(
          'invalid',
          `this is neither YAML nor JSON: ${cause}, which reads ${JSON.stringify(excerpt(line, 80))}${hint}`,
        );
      }
      refuseMisreadValues(document);
      return document.toJS();
    }),
  );
  return documents.filter((document) => document !== null);
}

/** YAML reads `007` as 7 and `1.10` as 1.1, which would name another task or file, and `{{date}}` as nested maps. */
function refuseMisreadValues(document: Document): void {
  walk(document, {
    Pair(_, { key }, path) {
      if (isMap(key) && key.flow) refuse('invalid', `${path.findLast(isPair)?.key}: ${QUOTE_PLACEHOLDERS}`);
    },
    Scalar(_, { value, source }, path) {
      const [field = '', parent] = path
        .filter(isPair)
        .map(({ key }) => String(key))
        .reverse();
      const isName = ['id', 'depends_on', 'tasks'].includes(field) || parent === 'params';
      if (typeof value === 'number' && String(value) !== source && isName) {
        refuse('invalid', `${field}: put ${source} in quotes, or it is read as the number ${value}`);
      }
    },
  });
}

export function placeName(place: string): string {
  return place.replace(/^-(?=,| |$)/, 'standard input');
}

export function withErrorLocation<Value>(place: string, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    refuse(error instanceof CountersignError ? error.code : 'invalid', `${placeName(place)}: ${messageOf(error)}`);
  }
}
