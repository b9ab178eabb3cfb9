import { type Finding, withoutTraits } from '../../core/task/criteria.ts';
import { fill } from '../../core/task/fill.ts';
import {
  describeKnown,
  isFromResult,
  type Placeholders,
  placeholderValue,
  resultFieldsOf,
  variableName,
  variablesOf,
} from '../../core/task/placeholders.ts';
import type { ResultFields } from '../../core/task/result-fields.ts';
import type { StoredCriterion } from '../../core/task/traits.ts';
import type { CriterionDefinition } from '../define.ts';
import { type FieldText, mapTexts, namesNeeded, textsOf } from './uses.ts';

/**
 * The criterion with the values in its paths and URLs, or the finding that a value is missing or unusable. That is a
 * `fail` if the agent gave the value. While there is no result, its placeholders stay as they are written.
 */
export function resolveCriterion(
  definition: CriterionDefinition,
  stored: StoredCriterion,
  values: Placeholders,
  faults: ResultFields['faults'] = {},
): { criterion: StoredCriterion } | { finding: Finding } {
  const { traits } = stored;
  if (!traits.placeholders) return { criterion: stored };

  const written = withoutTraits(stored);
  const missing = textsOf(definition, written).flatMap((text) => namesWithoutValue(text, values));
  const unknown = missing.find((name) => !isFromResult(name));
  if (unknown) {
    const observed = `unknown placeholder {{${unknown}}}; there are ${describeKnown(values)}. An operator has to amend the criteria`;
    return { finding: { status: 'error', observed, lasting: true } };
  }
  if (missing.length > 0) {
    const causes = resultFieldsOf([stored])
      .filter((field) => missing.includes(`result.${field}`))
      .map((field) => (Object.hasOwn(faults, field) ? faults[field] : `a result without one clear field ${field}`));
    return { finding: { status: 'fail', observed: [...new Set(causes)].join('; ') } };
  }

  let finding: Finding | undefined;
  const filled = mapTexts(definition, written, (found) => {
    const { kind, text: template } = found;
    const names = namesNeeded(found);
    if (names.length === 0 || kind === undefined || kind === 'sql' || kind === 'command') return template;
    const { text, fault } = fill(kind, template, values);
    if (fault) finding ??= { status: names.some(isFromResult) ? 'fail' : 'error', observed: fault };
    return text;
  });
  if (finding) return { finding };
  return { criterion: { ...filled, traits: { ...traits, expected: definition.expects(filled) } } };
}

export function namesWithoutValue(text: FieldText, values: Placeholders): string[] {
  return namesNeeded(text).filter((name) => {
    if (isFromResult(name) && values.result === null) return false;
    if (text.kind === 'command') return !(variableName(name) in variablesOf(values));
    return placeholderValue(name, values) === undefined;
  });
}
