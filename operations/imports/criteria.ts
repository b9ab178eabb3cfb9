import { messageOf, refuse } from '../../core/errors.ts';
import { excerpt } from '../../core/text.ts';
import { plainName, type Renames } from './columns.ts';
import { isObject } from './tables.ts';

const MAX_NAME_LENGTH = 200;
const PROMPTED = ['llm_eval', 'human_review'];

/** A list, one criterion, or `{criteria: [...]}`. `descriptions` are those that no criterion had room for. */
export function readCriteria(json: string, renames: Renames): { criteria: unknown[]; descriptions: unknown[] } {
  let value: unknown;
  try {
    value = JSON.parse(json);
    // A JSON column that was given a string of JSON.
    if (typeof value === 'string') value = JSON.parse(value);
  } catch (error) {
    refuse('invalid', `acceptance_criteria: is not JSON (${messageOf(error)})`);
  }
  if (isObject(value) && Object.keys(value).every((key) => key === 'criteria')) value = value.criteria ?? [];

  const descriptions: unknown[] = [];
  const criteria = [value].flat().map((given) => {
    if (!isObject(given)) return given;
    const { description, ...criterion } = inOurTerms(given, renames);
    if (typeof description === 'string' && description.trim() !== '') {
      if (PROMPTED.includes(String(criterion.type)) && criterion.prompt === undefined) criterion.prompt = description;
      else criterion.name ??= excerpt(description, MAX_NAME_LENGTH);
    }
    if (description && ![criterion.name, criterion.prompt].includes(description)) descriptions.push(description);
    return criterion;
  });
  return { criteria, descriptions };
}

function inOurTerms(
  criterion: Record<string, unknown>,
  { criterionKeys, criterionTypes }: Renames,
): Record<string, unknown> {
  const entries = Object.entries(criterion).filter(([, given]) => given !== null);
  const renamed = Object.fromEntries(
    entries.map(([key, given]) => [criterionKeys.get(plainName(key)) ?? plainName(key), given]),
  );
  if (Object.keys(renamed).length < entries.length)
    refuse('invalid', 'acceptance_criteria: two keys of a criterion have the same meaning');
  for (const key of ['min', 'max', 'min_bytes']) {
    if (/^-?\d+(\.\d{1,2})?$/.test(String(renamed[key]))) renamed[key] = Number(renamed[key]);
  }
  const type = typeof renamed.type === 'string' && plainName(renamed.type);
  return type ? { ...renamed, type: criterionTypes.get(type) ?? type } : renamed;
}
