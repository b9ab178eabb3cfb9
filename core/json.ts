import { messageOf } from './errors.ts';

/** A double keeps 15 digits for certain. */
const LONG_NUMBER = /^-?(?:\d\.?){16}|e[+-]?\d{3}/i;

/** Undefined if `text` is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    return undefined;
  }
}

/** Parses valid JSON with each number that JavaScript might round, such as an id of 19 digits, as the text of its digits. */
export function parseWithLongNumbersAsText(json: string): unknown {
  return JSON.parse(replaceLongNumbers(json.trim(), (number) => `"${number}"`));
}

/** The numbers in valid JSON that JavaScript might round, as they are written. */
export function longNumbersIn(json: string): string[] {
  const numbers: string[] = [];
  replaceLongNumbers(json, (number) => String(numbers.push(number)));
  return numbers;
}

function replaceLongNumbers(json: string, replace: (number: string) => string): string {
  let isInString = false;
  return json.replace(/\\.|"|-?\d[\d.e+-]*/gi, (token) => {
    if (token === '"') isInString = !isInString;
    return !isInString && LONG_NUMBER.test(token) ? replace(token) : token;
  });
}

/** The JSON text that an agent's result consists of, or has in one code fence. Otherwise, why there is none. */
export function findJson(result: string): { json: string } | { fault: string } {
  const fault = syntaxFault(result);
  if (!fault) return { json: result.trim() };
  // A line of JSON never ends in a fence, so a fence inside one of its strings closes nothing.
  const fences = result.matchAll(/(`{3,8}|~{3,8})[ \t]*([a-z]\w*)?([\s\S]*?)(?:\1[ \t]*$|(?![\s\S]))/gim);
  const blocks = [...fences].flatMap(([, , language = '', code = '']) => {
    const isJson = /^json/i.test(language) || (/^\s*[[{]/.test(code) && !syntaxFault(code));
    return isJson ? code.trim() : [];
  });
  const [json, ...others] = new Set(blocks);
  if (json === undefined) return { fault: `${fault}. Submit only JSON, or put it in one code fence` };
  if (others.length > 0)
    return { fault: `it has ${others.length + 1} code fences of JSON, and any could be meant. Submit one` };
  const inFence = syntaxFault(json);
  return inFence ? { fault: `in its code fence, ${inFence}` } : { json };
}

export function syntaxFault(text: string): string | undefined {
  try {
    JSON.parse(text.trim());
    return undefined;
  } catch (error) {
    return text.includes('\0') ? 'it has NUL bytes; write it in UTF-8' : messageOf(error);
  }
}

/** The field that `name` leads to, as in `post.url`, `items.0.id` or `items[0].id`. Undefined if there is none. */
export function fieldAt(json: unknown, name: string): unknown {
  const whole = child(json, name);
  if (whole !== undefined) return whole;
  const keys = name.replace(/^\[(\d+)\]/, '$1').replace(/\[(\d+)\]/g, '.$1');
  return keys.split('.').reduce(child, json);
}

function child(parent: unknown, key: string): unknown {
  const has = typeof parent === 'object' && parent !== null && Object.hasOwn(parent, key);
  return has ? (parent as Record<string, unknown>)[key] : undefined;
}
