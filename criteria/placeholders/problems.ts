// What a task's author is told about placeholders at creation.
import type { Criterion } from '../../core/contract/criteria.ts';
import { fill } from '../../core/task/fill.ts';
import {
  describeKnown,
  isFromResult,
  isReserved,
  namesIn,
  type Placeholders,
  variableName,
} from '../../core/task/placeholders.ts';
import type { CriterionDefinition, Problem } from '../define.ts';
import { unboundNames } from '../sql/bind.ts';
import { namesWithoutValue } from './resolve.ts';
import { type FieldText, namesNeeded, textsOf } from './uses.ts';

/** `values` has no result. */
export function placeholderProblems(
  definition: CriterionDefinition,
  criterion: Criterion,
  values: Placeholders,
): Problem[] {
  if (!definition.placeholders) return [];
  const measured = definition.traits?.(criterion).baseline ?? [];
  return textsOf(definition, criterion).flatMap((found) => [
    ...errorsOf(found, values, measured).map((error) => ({ field: found.field, error })),
    ...warningsOf(found, values).map((warning) => ({ warning })),
  ]);
}

export function unknownPlaceholder(name: string, values: Placeholders, effect = 'the check cannot run'): string {
  return `unknown placeholder {{${name}}}, so ${effect}; there are ${describeKnown(values)}`;
}

function errorsOf(found: FieldText, values: Placeholders, measured: string[]): string[] {
  const { text, field, kind } = found;
  const names = namesNeeded(found);
  const fromResult = names.find(isFromResult);
  if (fromResult && measured.some((name) => `${field}.`.startsWith(`${name}.`))) {
    return [`it is measured at the first claim, when there is no result, so it cannot use {{${fromResult}}}`];
  }
  if (names.length === 0 || kind === undefined || kind === 'sql' || kind === 'command') return [];
  const fault = namesWithoutValue(found, values).length === 0 && fill(kind, text, values).fault;
  return fault ? [`with its values it is ${fault}`] : [];
}

function warningsOf(found: FieldText, values: Placeholders): string[] {
  const { text, field, kind } = found;
  const reserved = namesIn(text).filter(isReserved);
  if (kind === undefined) {
    const remark = 'placeholders work only in queries, paths and URLs';
    return field === 'name'
      ? []
      : reserved.map((name) => `{{${name}}} in ${field} is taken as it is written; ${remark}`);
  }
  const unknown = kind === 'sql' ? unboundNames(text, values) : namesWithoutValue(found, values);
  if (kind === 'command') {
    return [
      ...reserved.map((name) => `{{${name}}} is never put into a command; write "$${variableName(name)}"`),
      ...unknown.map((name) => `no param sets $${variableName(name)}, so the check cannot run`),
    ];
  }
  const literal = namesIn(text).filter((name) => !isReserved(name) && !unknown.includes(name));
  return [
    ...unknown.map((name) => unknownPlaceholder(name, values)),
    ...literal.map((name) => unknownPlaceholder(name, values, 'it is taken as it is written')),
  ];
}
