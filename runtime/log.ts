import { type DestinationStream, type Logger, pino } from 'pino';
import { withSecretParts } from '../core/secret-parts.ts';
import { MASK, maskOf } from '../core/secrets.ts';
import type { Environment } from './environment.ts';
import { maskCredentials } from './masking.ts';

const SECRET_VARIABLE = /(KEY|SECRET|TOKEN|PASSWORD|HEADERS|WEBHOOK_URL)$|^COUNTERSIGN_HTTP_CREDENTIALS_/;
/** Redacting a shorter secret would also hide ordinary words. */
const MIN_SECRET_LENGTH = 6;
const TOKEN_OR_PASSWORD = /\bcs_[\w-]{20,}|(?<=:\/\/[^:/@\s"]{0,200}:)[^/\s"\\]+(?=@)|(?<=\bpassword=)[^&\s"\\]+/g;

/** A logger that redacts secrets. Countersign logs none itself, but other programs' error messages can contain them. */
export function createLogger(env: Environment, destination?: DestinationStream): Logger {
  const secrets = Object.entries(env)
    .filter(([name]) => SECRET_VARIABLE.test(name))
    .flatMap(([name, value = '']) =>
      name.endsWith('HEADERS') ? (value.match(/(?<=[= ])[^,= ]+(?==*(,|$))/g) ?? []) : value,
    )
    .flatMap((secret) => withSecretParts(secret))
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH);
  const maskSecrets = maskOf(secrets);
  const hide = (text: string): string => maskCredentials(maskSecrets(text).replace(TOKEN_OR_PASSWORD, MASK));
  // Mask the text of each JSON string, so that the line stays valid JSON whatever the secret is.
  const streamWrite = (line: string): string =>
    line.replace(/"(?:[^"\\]+|\\.)*"/g, (literal) => JSON.stringify(hide(JSON.parse(literal))));
  return pino({ hooks: { streamWrite } }, destination);
}
