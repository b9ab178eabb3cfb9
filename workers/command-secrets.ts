import { URL_PASSWORD } from '../core/secrets.ts';

const SECRET_NAME = /KEY|SECRET|TOKEN|PASS|PWD|CREDENTIAL|AUTH/i;
/** A path, or one lower-case word such as "production". */
const PLAIN_VALUE = /^(\/[\w./:-]*|[a-z]+)$/;
/** Masking a shorter value would also hide ordinary words and numbers. */
const [MIN_LENGTH, MIN_LENGTH_IF_NAMED] = [8, 4];

/** The values to mask in what commands print, given the variables that the operator passes on to them. */
export function secretsAmong(variables: [name: string, value: string][]): string[] {
  return variables.flatMap(([name, given]) => {
    const value = given.trim();
    const isSecret = SECRET_NAME.test(name) || (value.length >= MIN_LENGTH && !PLAIN_VALUE.test(value));
    if (!isSecret) return [];
    // A program may print one line of a private key, or only the password of a URL.
    const lines = value.split(/\s*\n\s*/).filter((line) => line.length >= MIN_LENGTH);
    const password = URL_PASSWORD.exec(value)?.[0] ?? '';
    return [value, ...lines, password, decoded(password)].filter(({ length }) => length >= MIN_LENGTH_IF_NAMED);
  });
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
