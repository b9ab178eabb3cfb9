import { type DestinationStream, type Logger, pino } from 'pino';
import type { Environment } from '../environment.ts';

const SECRET_VARIABLE = /(KEY|SECRET|TOKEN|PASSWORD|HEADERS|WEBHOOK_URL)$/;
/** A shorter one would blank out ordinary words. */
const MIN_SECRET_LENGTH = 6;
const TOKEN_OR_PASSWORD = /\bcs_[\w-]{20,}|(?<=:\/\/[^:/@\s"]{0,200}:)[^@/\s"\\]+(?=@)/g;

/** Nothing logs a secret on purpose. This catches those that come back in other programs' error messages. */
export function createLogger(env: Environment, destination?: DestinationStream): Logger {
  const secrets = Object.entries(env)
    .flatMap(([name, value = '']) => (SECRET_VARIABLE.test(name) && value.length >= MIN_SECRET_LENGTH ? value : []))
    .map((secret) => JSON.stringify(secret).slice(1, -1));
  const hide = (text: string): string =>
    secrets.reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), text).replace(TOKEN_OR_PASSWORD, '[secret]');
  // Within strings only, so that the line stays JSON whatever a secret looks like.
  const streamWrite = (line: string): string => line.replace(/"(?:[^"\\]+|\\.)*"/g, hide);
  return pino({ hooks: { streamWrite } }, destination);
}
