import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Command } from 'commander';
import type { Fetch } from '../client/index.ts';
import { type CallOptions, type Countersign, createClient } from '../client/index.ts';
import { AGENT_TOKENS, gitRevParse, readDevFile } from './dev-file.ts';
import { abort } from './exit.ts';

/** Connects with the token in the environment, or else as the operator of the project's `dev`. */
export function connect(command: Command): Countersign {
  const configured = fromEnvironment(command);
  if (configured) return configured;
  const { dev } = readDevFile(devFolder(command));
  return clientFor(dev.api_url, dev.operator_token);
}

/** Under `dev`, agents get their own tokens: an operator who worked on a task could not then decide it. */
export async function connectAsAgent(command: Command, options?: CallOptions): Promise<Countersign> {
  const { agent } = command.opts<{ agent?: string }>();
  const configured = fromEnvironment(command);
  if (configured) {
    const holder = agent && (await configured.whoami(options)).name;
    if (holder !== agent) abort('invalid', `--agent says ${agent}, but COUNTERSIGN_TOKEN belongs to ${holder}.`);
    return configured;
  }

  const { folder, dev } = readDevFile(devFolder(command));
  const name = agent ?? nameAfterWorktree(dev.workspace);
  const file = join(folder, AGENT_TOKENS, `${encodeURIComponent(name)}.token`);
  if (!existsSync(file)) {
    const { token } = await clientFor(dev.api_url, dev.operator_token).createToken(
      {
        name,
        role: 'agent',
      },
      options,
    );
    mkdirSync(join(folder, AGENT_TOKENS), { recursive: true, mode: 0o700 });
    // Write and then rename, since another process of the same agent may be reading the file.
    writeFileSync(`${file}.${process.pid}`, token, { mode: 0o600 });
    renameSync(`${file}.${process.pid}`, file);
  }
  return clientFor(dev.api_url, readFileSync(file, 'utf8'));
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

function clientFor(url: string, token: string): Countersign {
  return createClient({ url, token, fetch: lightFetch });
}

function fromEnvironment(command: Command): Countersign | undefined {
  const { COUNTERSIGN_URL: url, COUNTERSIGN_TOKEN: token } = process.env;
  if (url && !(/^https?:\/\//.test(url) && URL.canParse(url)))
    abort('invalid', `COUNTERSIGN_URL is not an http(s) URL: ${url}`);
  if (url && !token) abort('invalid', 'COUNTERSIGN_URL is set, so COUNTERSIGN_TOKEN has to be too.');
  return token ? clientFor(url || readDevFile(devFolder(command)).dev.api_url, token) : undefined;
}

function nameAfterWorktree(fallback: string): string {
  const folder = basename(gitRevParse('--show-toplevel') ?? fallback);
  return (
    folder
      .replace(/[^\w.-]+/g, '-')
      .replace(/^\W+/, '')
      .slice(0, 128) || 'agent'
  );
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
