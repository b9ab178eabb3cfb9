import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Command } from 'commander';
import type { Fetch } from '../client/index.ts';
import { type CallOptions, type Countersign, createClient } from '../client/index.ts';
import { type AgentNames, clientForId, type OtherName } from './agent-names.ts';
import { type Credentials, findCredentials } from './credentials.ts';
import { AGENT_TOKENS, findDevFile, gitRevParse, readDevFile } from './dev-file.ts';
import { abort } from './exit.ts';
import { TOOLS, type Tool } from './tools.ts';

interface AgentOptions extends CallOptions {
  /** The coding agent that this command works for, if that is known. */
  tool?: Tool | undefined;
}

/** Connects with the token in the environment, or else as the operator of the project's `dev`, or with its saved login. */
export function connect(command: Command): Countersign {
  const folder = devFolder(command);
  const saved = process.env.COUNTERSIGN_URL || !findDevFile(folder) ? savedLogin(command) : undefined;
  const configured = saved ? clientFor(saved.url, saved.tokens[0].token) : fromEnvironment(command);
  if (configured) return configured;
  const { dev } = readDevFile(folder);
  return clientFor(dev.api_url, dev.operator_token);
}

/** Connects under the name that the task has, if it is one of this command's. */
export async function connectAsAgent(command: Command, taskId?: string): Promise<Countersign> {
  const names = await connectAgentNames(command);
  return taskId === undefined ? names.own : clientForId(names, taskId);
}

/** Uses the token in the environment, or else the saved login, or else tokens from the project's `dev`. */
export async function connectAgentNames(command: Command, options: AgentOptions = {}): Promise<AgentNames> {
  const { agent } = command.opts<{ agent?: string }>();
  const saved = savedLogin(command);
  if (saved) return namesOfLogin(saved, agent, options.tool);
  const configured = fromEnvironment(command);
  if (!configured) return namesUnderDev(command, agent, options);
  const holder = agent && (await configured.whoami({ signal: options.signal })).name;
  if (holder !== agent) abort('invalid', `--agent says ${agent}, but COUNTERSIGN_TOKEN belongs to ${holder}.`);
  return { own: configured, others: [] };
}

/** An agent may pass the URL on and strip the token. A saved token goes only to the server that it was saved for. */
function savedLogin(command: Command): Credentials | undefined {
  const { COUNTERSIGN_URL: url, COUNTERSIGN_TOKEN: token } = process.env;
  const saved = token ? undefined : findCredentials(devFolder(command));
  return url && saved?.url !== url.replace(/\/$/, '') ? undefined : saved;
}

function namesOfLogin({ url, tokens }: Credentials, agent: string | undefined, tool: Tool | undefined): AgentNames {
  const own = tokens.find(({ name }) => name === (agent ?? tool)) ?? tokens[0];
  if (agent && own.name !== agent)
    abort('invalid', `--agent says ${agent}, but "countersign login" has saved no token of that name.`);
  const others = (agent ?? tool) ? [] : tokens.filter((other) => other !== own);
  return {
    own: clientFor(url, own.token),
    others: others.map(({ name, token }) => ({ name, client: clientFor(url, token), kind: 'tool' })),
  };
}

/** Under `dev`, agents get their own tokens: an operator who worked on a task could not then decide it. */
async function namesUnderDev(
  command: Command,
  agent: string | undefined,
  { tool, signal }: AgentOptions,
): Promise<AgentNames> {
  const { folder, dev } = readDevFile(devFolder(command));
  const fileOf = (name: string): string => join(folder, AGENT_TOKENS, `${encodeURIComponent(name)}.token`);
  const clientOf = async (name: string): Promise<Countersign> => {
    const file = fileOf(name);
    if (!existsSync(file)) {
      const operator = clientFor(dev.api_url, dev.operator_token);
      const { token } = await operator.createToken({ name, role: 'agent' }, { signal });
      mkdirSync(join(folder, AGENT_TOKENS), { recursive: true, mode: 0o700 });
      // Write and then rename, since another process of the same agent may be reading the file.
      writeFileSync(`${file}.${process.pid}`, token, { mode: 0o600 });
      renameSync(`${file}.${process.pid}`, file);
    }
    return clientFor(dev.api_url, readFileSync(file, 'utf8'));
  };
  if (agent) return { own: await clientOf(agent), others: [] };

  const worktree = nameAfterWorktree(dev.workspace);
  const own = tool ?? worktree;
  const kind = tool ? 'worktree' : 'tool';
  const others = (tool ? [worktree] : TOOLS.filter((name) => existsSync(fileOf(name))))
    .filter((name) => name !== own)
    .map(async (name): Promise<OtherName> => ({ name, client: await clientOf(name), kind }));
  return { others: await Promise.all(others), own: await clientOf(own) };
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

function fromEnvironment(command: Command): Countersign | undefined {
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
