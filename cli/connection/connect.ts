import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import { type Countersign, createClient } from '../../client/client.ts';
import { nodeFetch } from '../../client/fetch.ts';
import type { CallOptions } from '../../client/transport.ts';
import { findMarks, type Mark } from '../agents/marks.ts';
import { AGENT_TOKENS, DEV_FILE, findDataFolder, findDevFile, readDevFile } from '../data-folder.ts';
import { abort } from '../exit.ts';
import { clientInside } from './agent-shell.ts';
import { type Credentials, findCredentials } from './saved-login.ts';

type RunningDev = ReturnType<typeof readDevFile>;

/**
 * Connects with the token in the environment, or else as the operator of the project's `dev`, or with its saved login.
 * Inside `run` or a session that holds a task, the agent takes the place of `dev`'s operator.
 */
export function connect(command: Command): Countersign {
  const folder = devFolder(command);
  const inside = findAgentUnderDev(command);
  if (inside) {
    const { api_url, operator_token } = inside.dev;
    return clientInside(inside.marks, clientFor(api_url, operator_token), async (agent) => {
      const login = savedLogin(command);
      const saved = login?.tokens.find(({ name }) => name === agent);
      return login && saved ? clientFor(login.url, saved.token) : agentOfDev(inside, agent);
    });
  }
  const saved = process.env.COUNTERSIGN_URL || !findDevFile(folder) ? savedLogin(command) : undefined;
  const configured = saved ? clientFor(saved.url, saved.tokens[0].token) : fromEnvironment(command);
  if (configured) return configured;
  const { dev } = readDevFile(folder);
  return clientFor(dev.api_url, dev.operator_token);
}

/** Undefined unless an agent with a task started this command, and the environment names no other server or token. */
export function findAgentUnderDev(command: Command): (RunningDev & { marks: Mark[] }) | undefined {
  const { COUNTERSIGN_URL: url, COUNTERSIGN_TOKEN: token } = process.env;
  const folder = findDataFolder(devFolder(command), DEV_FILE);
  const marks = folder === undefined ? [] : findMarks(folder).filter(({ work }) => work !== null);
  if (marks.length === 0) return undefined;
  const running = readDevFile(folder);
  const { api_url, operator_token } = running.dev;
  const namesOther = token ? token !== operator_token : url && url.replace(/\/$/, '') !== api_url;
  return namesOther ? undefined : { ...running, marks };
}

/** Creates the agent's token at its first use. */
export async function agentOfDev(
  { folder, dev }: RunningDev,
  name: string,
  signal?: AbortSignal,
): Promise<Countersign> {
  const file = agentTokenFile(folder, name);
  if (!existsSync(file)) {
    const operator = clientFor(dev.api_url, dev.operator_token);
    const { token } = await operator.createToken({ name, role: 'agent' }, { signal });
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    // Write and then rename, since another process of the same agent may be reading the file.
    writeFileSync(`${file}.${process.pid}`, token, { mode: 0o600 });
    renameSync(`${file}.${process.pid}`, file);
  }
  return clientFor(dev.api_url, readFileSync(file, 'utf8'));
}

export function agentTokenFile(folder: string, name: string): string {
  return join(folder, AGENT_TOKENS, `${encodeURIComponent(name)}.token`);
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
  return createClient({ url, token, fetch: nodeFetch });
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
