// Puts values into paths, globs and URLs, so that each stays data. Queries and commands never have values in their text.
import { excerpt, isPlainHttpUrl } from '../text.ts';
import { isFromResult, isReserved, namesIn, PLACEHOLDER, type Placeholders, placeholderValue } from './placeholders.ts';

/** `fault` says why the text cannot be used, in words that follow "observed". */
interface Filled {
  text: string;
  fault?: string | undefined;
}

/** A placeholder that stands for a whole URL, or for all that comes before a path or a query. */
const URL_START = new RegExp(`^${PLACEHOLDER}(?=$|[/?])`);

/** A placeholder that has no value stays as it is written. */
export function fill(kind: 'path' | 'glob' | 'url', template: string, values: Placeholders): Filled {
  return kind === 'url' ? fillUrl(template, values) : fillPath(template, values, kind === 'glob');
}

/** Whether some values would make this an http(s) URL. */
export function isUrlTemplate(template: string): boolean {
  const started = template.replace(URL_START, (whole, name: string) =>
    isReserved(name.trim()) ? 'http://host' : whole,
  );
  // A port needs digits, and the end of a host's name needs letters.
  return ['1', 'a'].some((sample) =>
    isPlainHttpUrl(replaceNames(started, (name) => (isReserved(name) ? sample : undefined))),
  );
}

function fillPath(template: string, values: Placeholders, isGlob: boolean): Filled {
  const plain = replace(template, values, (value) => value);
  const text = isGlob ? replace(template, values, escapeGlob) : plain;
  const faulty = (cause: string): Filled => ({ text, fault: `the path ${quoted(plain)}, which ${cause}` });
  if (plain === '') return faulty('is empty');
  if (valuesIn(template, values).some((value) => /[\\\p{Cc}]/u.test(value))) {
    return faulty('has a backslash or a control character');
  }
  const path = isGlob ? plain.replace(/^!/, '') : plain;
  if (path.startsWith('/')) return faulty('has to be relative to the workspace');
  return path.split('/').includes('..') ? faulty('has to stay inside the workspace, without ".."') : { text };
}

function escapeGlob(value: string): string {
  return value.replace(/[*?[\]{}(),|!+@#]/g, '\\$&');
}

function fillUrl(template: string, values: Placeholders): Filled {
  const [start = ''] = URL_START.exec(template) ?? [];
  const rest = template.slice(start.length);
  const base = replace(start, values, (value) => value.trim());
  const text = (rest.startsWith('/') ? base.replace(/\/$/, '') : base) + replace(rest, values, encodeURIComponent);
  const faulty = (cause: string): Filled => ({ text, fault: `the URL ${quoted(text)}, which ${cause}` });
  if (rest !== '' && /[?#]/.test(base)) return faulty('has a query or a fragment before its path');
  if (valuesIn(rest.replace(/[?#].*/s, ''), values).some(leadsElsewhere)) {
    return faulty('has a value in its path that is only dots and slashes, or leads up with ".."');
  }
  const isComplete = values.result !== null || !namesIn(template).some(isFromResult);
  return isComplete && !isPlainHttpUrl(text) ? faulty('is not an http(s) URL without a user or a password') : { text };
}

/** No encoding keeps "." and ".." from being read as steps in a path, and servers such as nginx decode %2F first. */
function leadsElsewhere(value: string): boolean {
  return /^[./\\]+$/.test(value) || value.split(/[/\\]/).includes('..');
}

function replace(template: string, values: Placeholders, encode: (value: string) => string): string {
  return replaceNames(template, (name) => {
    const value = placeholderValue(name, values);
    return typeof value === 'string' ? encode(value) : undefined;
  });
}

/** One pass, so that a value is never searched for placeholders. */
function replaceNames(template: string, textFor: (name: string) => string | undefined): string {
  return template.replace(new RegExp(PLACEHOLDER, 'g'), (whole, name: string) => textFor(name.trim()) ?? whole);
}

function valuesIn(template: string, values: Placeholders): string[] {
  return namesIn(template).flatMap((name) => placeholderValue(name, values) ?? []);
}

function quoted(text: string): string {
  return JSON.stringify(excerpt(text, 200));
}
