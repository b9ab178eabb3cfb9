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

/** As in https://example.com{{result.path}}. */
const ENDS_HOST = /^https?:\/\/[^/?#]*[a-z\d]\{\{[^{}]+\}\}($|[/?#])/i;
const IN_HOST =
  'the placeholder after the host is part of the host, since slashes in a value are encoded; put a / before it, or let it stand for the whole URL';

/** `values` has no result. */
export function placeholderProblems(
  definition: CriterionDefinition,
  criterion: Criterion,
  values: Placeholders,
): Problem[] {
  if (!definition.placeholders) return [];
  const measured = definition.traits?.(criterion).baseline;
  return textsOf(definition, criterion).flatMap((found) => [
    ...errorsOf(found, values, measured).map((error) => ({ field: found.field, error })),
    ...warningsOf(found, values).map((warning) => ({ warning })),
  ]);
}

export function unknownPlaceholder(name: string, values: Placeholders, effect = 'the check cannot run'): string {
  return `unknown placeholder {{${name}}}, so ${effect}; there are ${describeKnown(values)}`;
}

function errorsOf(found: FieldText, values: Placeholders, measured: string[] | undefined): string[] {
  const { text, field, kind } = found;
  const names = namesNeeded(found);
  const fromResult = names.find(isFromResult);
  // The command of a criterion with a baseline runs at the claim, whichever fields define what it measures.
  const isMeasured = measured && (kind === 'command' || measured.some((name) => `${field}.`.startsWith(`${name}.`)));
  if (fromResult && isMeasured) {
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
    ...(kind === 'url' && ENDS_HOST.test(text) ? [IN_HOST] : []),
  ];
}
