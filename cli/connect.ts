import type { Command } from 'commander';
import { type Countersign, createClient } from '../client/client.ts';
import type { CallOptions, Fetch } from '../client/transport.ts';
import { type Credentials, findCredentials } from './credentials.ts';
import { findDevFile, readDevFile } from './dev-file.ts';
import { abort } from './exit.ts';

/** Connects with the token in the environment, or else as the operator of the project's `dev`, or with its saved login. */
export function connect(command: Command): Countersign {
  const folder = devFolder(command);
  const saved = process.env.COUNTERSIGN_URL || !findDevFile(folder) ? savedLogin(command) : undefined;
  const configured = saved ? clientFor(saved.url, saved.tokens[0].token) : fromEnvironment(command);
  if (configured) return configured;
  const { dev } = readDevFile(folder);
  return clientFor(dev.api_url, dev.operator_token);
}

/** An agent may pass the URL on and strip the token. A saved token goes only to the server that it was saved for. */
export function savedLogin(command: Command): Credentials | undefined {
  const { COUNTERSIGN_URL: url, COUNTERSIGN_TOKEN: token } = process.env;
  const saved = token ? undefined : findCredentials(devFolder(command));
  return url && saved?.url !== url.replace(/\/$/, '') ? undefined : saved;
}

export function callOptions(command: Command): CallOptions {
  return { idempotencyKey: command.optsWithGlobals().idempotencyKey, traceparent: process.env.TRACEPARENT };
}

/** For reading a task file. The server is asked only if the file has a type of criterion that is not built in. */
export function fileOptions(command: Command): { encoding: string | undefined; connect(): Countersign } {
  return { encoding: command.opts().encoding, connect: () => connect(command) };
}

export function devFolder(command: Command): string | undefined {
  return command.optsWithGlobals().dir ?? (process.env.COUNTERSIGN_DIR || undefined);
}

export function clientFor(url: string, token: string): Countersign {
  return createClient({ url, token, fetch: lightFetch });
}

export function fromEnvironment(command: Command): Countersign | undefined {
  const { COUNTERSIGN_URL: url, COUNTERSIGN_TOKEN: token } = process.env;
  if (url) requireHttpUrl('COUNTERSIGN_URL', url);
  if (url && !token) {
    const advice = 'If a coding agent strips it, save it with "countersign login".';
    abort('invalid', `COUNTERSIGN_URL is set, so COUNTERSIGN_TOKEN has to be too. ${advice}`);
  }
  return token ? clientFor(url || readDevFile(devFolder(command)).dev.api_url, token) : undefined;
}

export function requireHttpUrl(source: string, url: string): void {
  if (!(/^https?:\/\//.test(url) && URL.canParse(url))) abort('invalid', `${source} is not an http(s) URL: ${url}`);
}

/** Replaces Node's `fetch`, which loads more slowly than the rest of a command and times out after five minutes. */
export const lightFetch: Fetch = async (url, { body, ...options }) => {
  const { request } = await (url.protocol === 'https:' ? import('node:https') : import('node:http'));
  return new Promise((resolve, reject) => {
    const outgoing = request(url, options, (response) => {
      const chunks: Buffer[] = [];
      response.on('error', reject).on('data', (chunk) => chunks.push(chunk));
      response.on('end', () =>
        resolve({
          status: response.statusCode ?? 0,
          headers: { get: (name) => response.headers[name]?.toString() ?? null },
          text: async () => Buffer.concat(chunks).toString(),
        }),
      );
    });
    outgoing.on('error', reject).end(body);
  });
};
