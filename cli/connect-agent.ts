// Chooses the agent's name for a command that does work, and finds or creates its token.
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import type { Command } from 'commander';
import type { CallOptions, Countersign } from '../client/index.ts';
import { type AgentNames, clientForId, type OtherName } from './agent-names.ts';
import {
  agentOfDev,
  agentTokenFile,
  clientFor,
  connect,
  devFolder,
  findAgentUnderDev,
  fromEnvironment,
  savedLogin,
} from './connect.ts';
import type { Credentials } from './credentials.ts';
import { gitRevParse, readDevFile } from './dev-file.ts';
import { abort } from './exit.ts';
import { TOOLS, type Tool } from './tools.ts';

interface AgentOptions extends CallOptions {
  /** The coding agent that this command works for, if that is known. */
  tool?: Tool | undefined;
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
  const startedBy = findAgentUnderDev(command)?.marks[0]?.work?.agent;
  // With `startedBy`, a token in the environment is that of `dev`'s operator, which `connect` keeps from the agent.
  const configured = startedBy ? process.env.COUNTERSIGN_TOKEN && connect(command) : fromEnvironment(command);
  if (!configured) return namesUnderDev(command, agent, options, startedBy);
  const holder = agent && (await configured.whoami({ signal: options.signal })).name;
  if (holder !== agent) abort('invalid', `--agent says ${agent}, but COUNTERSIGN_TOKEN belongs to ${holder}.`);
  return { own: configured, others: [] };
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
  startedBy: string | undefined,
): Promise<AgentNames> {
  const running = readDevFile(devFolder(command));
  const clientOf = (name: string): Promise<Countersign> => agentOfDev(running, name, signal);
  if (agent) return { own: await clientOf(agent), others: [] };

  const worktree = nameAfterWorktree(running.dev.workspace);
  const own = tool ?? startedBy ?? worktree;
  const tools = tool ? [] : TOOLS.filter((name) => existsSync(agentTokenFile(running.folder, name)));
  const others = [...new Set([worktree, ...tools])]
    .filter((name) => name !== own)
    .map(
      async (name): Promise<OtherName> => ({
        name,
        client: await clientOf(name),
        kind: name === worktree ? 'worktree' : 'tool',
      }),
    );
  return { others: await Promise.all(others), own: await clientOf(own) };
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
