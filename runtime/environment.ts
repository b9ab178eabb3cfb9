import { refuse } from '../core/errors.ts';
import { isPlainHttpUrl } from '../core/text.ts';

export type Environment = Record<string, string | undefined>;

/** Drops empty variables: Docker Compose passes an unset variable as an empty string. */
export function withoutBlanks(environment: Environment): Record<string, string> {
  return Object.fromEntries(
    Object.entries(environment).filter((entry): entry is [string, string] => Boolean(entry[1])),
  );
}

// The message leaves the value out: such a URL can be a secret.
export function readUrl(env: Environment, variable: string): string | undefined {
  const url = env[variable] || undefined;
  if (url === undefined || isPlainHttpUrl(url)) return url;
  refuse('invalid', `${variable} has to be an http(s) URL, without a user or a password.`);
}

export function readWholeNumber(env: Environment, variable: string): number | undefined {
  const text = env[variable]?.trim();
  if (!text) return undefined;
  return /^\d{1,15}$/.test(text) ? Number(text) : refuse('invalid', `${variable}: "${text}" is not a whole number.`);
}

export function isOn(env: Environment, name: string, byDefault = false): boolean {
  const given = env[name]?.trim();
  if (!given) return byDefault;
  if (/^(0|false|no|off)$/i.test(given)) return false;
  return /^(1|true|yes|on)$/i.test(given) || refuse('invalid', `${name} has to be true or false (or on or off).`);
}
