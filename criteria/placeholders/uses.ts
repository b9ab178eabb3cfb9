// Finds the placeholders in a criterion, in the fields that its type declares.
import type { Criterion } from '../../core/contract/criteria.ts';
import { type FieldKind, isReserved, namesIn } from '../../core/task/placeholders.ts';
import type { Traits } from '../../core/task/traits.ts';
import type { CriterionDefinition } from '../define.ts';

const VARIABLE_NAME = /COUNTERSIGN_(TASK_ID|STARTED_AT|DATE|(?:PARAMS|RESULT)_[A-Z\d_]+)\b/.source;
/** `$NAME` or `${NAME}`. With a default, as in `${NAME:-none}`, the command can do without the variable. */
const VARIABLE = new RegExp(`\\$(?:\\{${VARIABLE_NAME}(?!:?[-=+])|${VARIABLE_NAME})`, 'g');

export type Declaration = Pick<CriterionDefinition, 'placeholders'>;

/** One text of a criterion. */
export interface FieldText {
  text: string;
  /** With dots between the keys of nested objects, and nothing for a list: `evidence.files`. */
  field: string;
  /** Undefined if the field takes no placeholders. */
  kind: FieldKind | undefined;
}

/** A copy of the criterion, with each of its texts replaced. */
export function mapTexts(
  { placeholders: kinds = {} }: Declaration,
  criterion: Criterion,
  replace: (text: FieldText) => string,
): Criterion {
  const visit = (value: unknown, field: string): unknown => {
    if (typeof value === 'string') {
      return replace({ text: value, field, kind: Object.hasOwn(kinds, field) ? kinds[field] : undefined });
    }
    if (Array.isArray(value)) return value.map((item) => visit(item, field));
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, child]) => [key, visit(child, field ? `${field}.${key}` : key)]),
    );
  };
  return visit(criterion, '') as Criterion;
}

export function textsOf(declaration: Declaration, criterion: Criterion): FieldText[] {
  const texts: FieldText[] = [];
  mapTexts(declaration, criterion, (found) => {
    texts.push(found);
    return found.text;
  });
  return texts;
}

/** The placeholders that a text needs a value for. A command names them by their variables, which have no case. */
export function namesNeeded({ text, kind }: FieldText): string[] {
  if (kind !== 'command') return kind ? namesIn(text).filter(isReserved) : [];
  return [...text.matchAll(VARIABLE)].map(([, braced, bare]) =>
    `${braced ?? bare}`.toLowerCase().replace(/^(params|result)_/, '$1.'),
  );
}

export function placeholderTraits(declaration: Declaration, criterion: Criterion): Pick<Traits, 'placeholders'> {
  const names = new Set(textsOf(declaration, criterion).flatMap(namesNeeded));
  return names.size > 0 ? { placeholders: [...names] } : {};
}
