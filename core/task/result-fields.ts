import { fieldAt, findJson, parseWithLongNumbersAsText } from '../json.ts';
import { storable } from '../text.ts';
import { variableName, WHOLE_RESULT } from './placeholders.ts';

const MAX_VALUE_LENGTH = 4000;
/** Fields that no criterion names are limited: they go into a command's environment, and to a runner through the history. */
const [MAX_VARIABLES, MAX_UNNAMED_LENGTH] = [100, 16_000];
const VARIABLE_KEY = /^[\w-]{1,64}$/;

/** What placeholders can read of a result. It is small enough to send to a runner. */
export interface ResultFields {
  values: Record<string, string>;
  /** For each field that was asked for and has no value, what the agent should be told. */
  faults: Record<string, string>;
}

/** Reads the fields in `wanted`, and for commands the other top-level ones. */
export function readResultFields(result: string, wanted: string[]): ResultFields {
  const whole = wanted.find((name) => `result.${name}` === WHOLE_RESULT);
  const { values, faults } = readJsonFields(
    result,
    wanted.filter((name) => name !== whole),
  );
  return { values: whole ? { ...values, [whole]: result } : values, faults };
}

function readJsonFields(result: string, wanted: string[]): ResultFields {
  const found = findJson(result);
  const json = 'json' in found && parseWithLongNumbersAsText(found.json);
  if (typeof json !== 'object' || json === null || Array.isArray(json)) {
    const fault = `a result that is not a JSON object with the fields ${wanted.join(', ')}${'fault' in found ? `: ${found.fault}` : ''}`;
    return { values: {}, faults: Object.fromEntries(wanted.map((name) => [name, fault])) };
  }
  const fields = [...wanted, ...keysForCommands(json, wanted)].map((name) => {
    const value = fieldAt(json, name);
    return { name, value, fault: faultOf(value) };
  });
  const faulty = fields.slice(0, wanted.length).filter(({ fault }) => fault);
  return {
    values: Object.fromEntries(fields.flatMap(({ name, value, fault }) => (fault ? [] : [[name, String(value)]]))),
    faults: Object.fromEntries(faulty.map(({ name, fault }) => [name, `a result whose field ${name} ${fault}`])),
  };
}

/** The top-level keys that give a wanted variable in another spelling, and as many others as there is room for. */
function keysForCommands(json: object, wanted: string[]): string[] {
  const variables = new Set(wanted.map(variableName));
  const usable = Object.entries(json).filter(([key, value]) => VARIABLE_KEY.test(key) && !faultOf(value));
  const named = usable.filter(([key]) => variables.has(variableName(key)));
  let room = MAX_UNNAMED_LENGTH;
  const others = usable.filter(([key, value]) => {
    const { length } = String(value);
    if (variables.has(variableName(key)) || length > room) return false;
    room -= length;
    return true;
  });
  return [named, others].flatMap((entries) => entries.slice(0, MAX_VARIABLES).map(([key]) => key));
}

function faultOf(value: unknown): string | undefined {
  if (value === undefined) return 'is missing';
  if (typeof value === 'boolean' || typeof value === 'number') return undefined;
  if (typeof value !== 'string') return 'is not a text, a number, true or false';
  // With an empty value, /posts/{{result.slug}} would be the list of posts, which is there without any work.
  if (value.trim() === '') return 'is empty';
  if (value.length > MAX_VALUE_LENGTH) return `is longer than ${MAX_VALUE_LENGTH} characters`;
  return storable(value) === value ? undefined : 'holds a NUL or half of a surrogate pair';
}
