import pg from 'pg';
import { messageOf } from '../core/errors.ts';

/** Node's error codes for a certificate that is not signed by a trusted CA. */
const UNKNOWN_AUTHORITY = /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)/;

/** Connecting to Postgres failed. `cause` is the original error from `pg`. */
export class ConnectionError extends Error {
  override readonly name = 'ConnectionError';
}

type Connected = (error: Error | null) => void;

/** A `pg.Client` whose `connect` rejects with a `ConnectionError` for every failure, including an unusable URL. */
export class PostgresClient extends pg.Client {
  readonly #badUrl: ConnectionError | undefined;

  constructor(given: pg.ClientConfig = {}) {
    const config = { ...given, connectionString: withFullVerification(given.connectionString) };
    // A pool creates clients inside its own callbacks, where a throwing constructor would crash the process.
    const badUrl = tryUrl(config);
    super(badUrl ? {} : config);
    this.#badUrl = badUrl;
  }

  override connect(): Promise<pg.Client>;
  override connect(callback: Connected): void;
  override connect(callback?: Connected): Promise<pg.Client> | undefined {
    const connecting = this.#badUrl
      ? Promise.reject(this.#badUrl)
      : super.connect().catch((error) => this.#fail(error));
    if (!callback) return connecting;
    connecting.then(() => callback(null), callback);
    return undefined;
  }

  #fail(cause: unknown): never {
    // `pg` leaves the socket open when a login fails on the client's side.
    this.connection.stream.destroy();
    throw new ConnectionError(describeFailure(cause), { cause });
  }
}

/** `pg` 8 verifies the certificate in these modes but warns that `pg` 9 will not. `verify-full` always does. */
function withFullVerification(url: string | undefined): string | undefined {
  if (url === undefined || /[?&]uselibpqcompat=true(&|$)/.test(url)) return url;
  return url.replace(/([?&]sslmode=)(prefer|require|verify-ca)(?=&|$)/g, '$1verify-full');
}

/** `pg` parses the URL, and reads the certificates that it names, when a client is made. */
function tryUrl(config: pg.ClientConfig): ConnectionError | undefined {
  try {
    new pg.Client(config);
    return undefined;
  } catch (cause) {
    const advice =
      (cause as NodeJS.ErrnoException).code === 'ERR_INVALID_URL' || cause instanceof URIError
        ? '. Check its port, and percent-encode any of # / ? % in its password'
        : '';
    return new ConnectionError(`the URL cannot be used (${messageOf(cause)})${advice}`, { cause });
  }
}

function describeFailure(cause: unknown): string {
  const message = messageOf(cause);
  const { code = '' } = cause as NodeJS.ErrnoException;
  if (UNKNOWN_AUTHORITY.test(code)) {
    return `its certificate is not trusted (${message}). Add sslrootcert=<the file of its CA's certificate> to the URL, or set sslmode=no-verify to encrypt without verifying, as psql does with sslmode=require`;
  }
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    return `its certificate is for another host (${message.trim()}). Use that name in the URL, or set sslmode=verify-ca&uselibpqcompat=true with sslrootcert`;
  }
  // These two `pg` errors have no code.
  if (message.includes('does not support SSL'))
    return 'it does not offer TLS. Turn ssl on there, or set sslmode=disable';
  if (message.includes('client password must be')) return 'it asks for a password, and the URL has none';
  return message;
}
