import { fieldAt, parseJson } from '../json.ts';
import { storable } from '../text.ts';
import { variableName } from './placeholders.ts';

const MAX_VALUE_LENGTH = 4000;
/** How many top-level fields a command gets, since its environment is limited. */
const MAX_VARIABLES = 100;

/** What placeholders can read of a result. It is small enough to send to a runner. */
export interface ResultFields {
  values: Record<string, string>;
  /** For each field that was asked for and has no value, what the agent should be told. */
  faults: Record<string, string>;
}

/** Reads the fields in `wanted`, and for commands the other top-level ones. */
export function readResultFields(result: string, wanted: string[]): ResultFields {
  const json = parseJson(result);
  if (typeof json !== 'object' || json === null || Array.isArray(json)) {
    const fault = `a result that is not a JSON object; submit nothing but one, with the fields ${wanted.join(', ')}`;
    return { values: {}, faults: Object.fromEntries(wanted.map((name) => [name, fault])) };
  }
  const variables = new Set(wanted.map(variableName));
  const topLevel = Object.keys(json)
    .filter((key, index) => index < MAX_VARIABLES || variables.has(variableName(key)))
    .slice(0, 2 * MAX_VARIABLES);
  const read = (name: string): { name: string; value: unknown; fault: string | undefined } => {
    const value = fieldAt(json, name);
    return { name, value, fault: faultOf(value) };
  };
  const usable = [...topLevel.filter((key) => /^[\w-]{1,64}$/.test(key)), ...wanted].map(read);
  return {
    values: Object.fromEntries(usable.flatMap(({ name, value, fault }) => (fault ? [] : [[name, String(value)]]))),
    faults: Object.fromEntries(
      wanted.map(read).flatMap(({ name, fault }) => (fault ? [[name, `a result whose field ${name} ${fault}`]] : [])),
    ),
  };
}

function faultOf(value: unknown): string | undefined {
  if (value === undefined) return 'is missing';
  if (typeof value === 'boolean') return undefined;
  if (typeof value === 'number') {
    return Math.abs(value) > Number.MAX_SAFE_INTEGER ? 'is too large to be read exactly; put it in quotes' : undefined;
  }
  if (typeof value !== 'string') return 'is not a text, a number, true or false';
  // With an empty value, /posts/{{result.slug}} would be the list of posts, which is there without any work.
  if (value.trim() === '') return 'is empty';
  if (value.length > MAX_VALUE_LENGTH) return `is longer than ${MAX_VALUE_LENGTH} characters`;
  return storable(value) === value ? undefined : 'holds a NUL or half of a surrogate pair';
}
