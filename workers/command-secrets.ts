import { MIN_LENGTH, SECRET_NAME, withSecretParts } from '../core/secret-parts.ts';

/** A path, or one lower-case word such as "production". */
const PLAIN_VALUE = /^(\/[\w./:-]*|[a-z]+)$/;

/** The values to mask in what commands print, given the variables that the operator passes on to them. */
export function secretsAmong(variables: [name: string, value: string][]): string[] {
  return variables.flatMap(([name, given]) => {
    const value = given.trim();
    const isSecret = SECRET_NAME.test(name) || (value.length >= MIN_LENGTH && !PLAIN_VALUE.test(value));
    return isSecret ? withSecretParts(value) : [];
  });
}
