import { refuse } from '../../core/errors.ts';
import { withSecretParts } from '../../core/secret-parts.ts';
import { patternOfSecrets } from '../../core/secrets.ts';
import { isPlainHttpUrl } from '../../core/text.ts';

export const CREDENTIALS_PREFIX = 'COUNTERSIGN_HTTP_CREDENTIALS_';

/** `fetch` quotes a header that it refuses, so only what it accepts gets that far. */
const HEADER = /^([\w-]+): *([!-~][ -~]*)$/;
/** A shorter value, such as an API's version, would also be found in a status or a port. */
const MIN_SECRET_LENGTH = 6;

/** Headers that a worker holds, and the one origin that may receive them. */
export interface HttpCredentials {
  origin: string;
  headers: Record<string, string>;
}

export function credentialsVariable(name: string): string {
  return CREDENTIALS_PREFIX + name.toUpperCase().replaceAll('-', '_');
}

/** Each variable holds an origin and then a header: `https://cms.example.com Authorization: Bearer …`. */
export function readHttpCredentials(env: Record<string, string | undefined>): Record<string, HttpCredentials> {
  const given = Object.entries(env).filter(([variable, text]) => variable.startsWith(CREDENTIALS_PREFIX) && text);
  return Object.fromEntries(given.map(([variable, text = '']) => [variable, parseCredentials(variable, text)]));
}

// No message quotes the text: any part of it could be the secret.
function parseCredentials(variable: string, text: string): HttpCredentials {
  const [, site = '', rest = ''] = /^(\S+)\s+(.*)$/s.exec(text.trim()) ?? [];
  const url = isPlainHttpUrl(site) && !site.includes('*') && new URL(site);
  if (!url || url.href !== `${url.origin}/`) {
    refuse('invalid', `${variable} has to start with one origin, such as https://cms.example.com, and then a space.`);
  }
  const headers = rest.split(/\s*\n\s*/).map((line) => {
    const [, name, value] = HEADER.exec(line) ?? [];
    if (name && value) return [name, value];
    return refuse('invalid', `${variable} needs a header in ASCII after its origin, as in "Authorization: Bearer …".`);
  });
  return { origin: url.origin, headers: Object.fromEntries(headers) };
}

/** For the few words of a server that are still shown, such as the host that it redirects to. Hosts have no case. */
export function maskHttpCredentials(text: string, credentials: HttpCredentials | undefined): string {
  const secrets = Object.values(credentials?.headers ?? {})
    .flatMap((value) => [...withSecretParts(value), ...value.split(/[\s;,=]+/)])
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH);
  return secrets.length === 0 ? text : text.replace(new RegExp(patternOfSecrets(secrets), 'gi'), '[the credentials]');
}
