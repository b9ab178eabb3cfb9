// Chooses the agent's name for a command that does work, and finds or creates its token.
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import type { Command } from 'commander';
import type { CallOptions, ClaimedTask, Countersign, Task } from '../../client/index.ts';
import type { NextRequest } from '../../core/contract/requests.ts';
import { TOOLS, type Tool } from '../agents/tools.ts';
import { readDevFile } from '../data-folder.ts';
import { abort } from '../exit.ts';
import { gitRevParse } from '../git.ts';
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
import type { Credentials } from './saved-login.ts';

interface AgentOptions extends CallOptions {
  /** The coding agent that this command works for, if that is known. */
  tool?: Tool | undefined;
}

/** The names that a command may work under. New work goes under `own`, and a task that has another keeps it. */
export interface AgentNames {
  own: Countersign;
  others: OtherName[];
}

interface OtherName {
  name: string;
  client: Countersign;
  /**
   * `worktree`: the name after the git worktree, for a command that is named after its tool.
   * `tool`: a tool's name, for a command that does not know which tool started it.
   */
  kind: 'worktree' | 'tool';
}

/** Connects under the name that the task has, if it is one of this command's. */
export async function connectAsAgent(command: Command, taskId?: string): Promise<Countersign> {
  const names = await connectAgentNames(command);
  return taskId === undefined ? names.own : clientForId(names, taskId);
}

/** Uses the token in the environment, or else the saved login, or else tokens from the project's `dev`. */
export async function connectAgentNames(command: Command, options: AgentOptions = {}): Promise<AgentNames> {
  // The same tool is the worker too, and so has the name of the task's holder.
  if (process.env.COUNTERSIGN_ROLE === 'tester')
    abort('forbidden', 'A tester works on no task. Leave your tests in this folder.');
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

export function clientForTask({ own, others }: AgentNames, task: Task): Countersign {
  return others.find((other) => hasName(task, other))?.client ?? own;
}

export async function clientForId({ own, others }: AgentNames, id: string): Promise<Countersign> {
  for (const other of others) {
    // Each name asks for itself, since a routine's id means the run that the caller works on.
    const task = await other.client.get(id).catch(nullIfRevoked);
    if (task && hasName(task, other)) return other.client;
  }
  return own;
}

/** Tasks that are assigned to the worktree's name come first. */
export async function claimNext(
  { own, others }: AgentNames,
  body: NextRequest,
  options?: CallOptions,
): Promise<ClaimedTask | null> {
  const assignee = others.find(({ kind }) => kind === 'worktree')?.client;
  const assigned = await assignee?.next({ ...body, only_assigned: true }, options).catch(nullIfRevoked);
  return assigned ?? own.next(body, options);
}

/** The tasks that these names hold, and those that they held last. One tool may hold a task in each of many worktrees. */
export async function recentTasks({ own, others }: AgentNames): Promise<Task[]> {
  const tasksOf = async (client: Countersign): Promise<Task[]> => {
    const [current, { name: agent }] = await Promise.all([client.currentTask(), client.whoami()]);
    if (!current) return [];
    const states = ['in_progress', 'correcting'] as const;
    const pages = await Promise.all(states.map((state) => client.list({ agent, state, limit: 100 })));
    const held = pages.flatMap(({ items }) => items).filter(({ id, holder }) => holder !== null && id !== current.id);
    return [current, ...held];
  };
  const found = await Promise.all([tasksOf(own), ...others.map(({ client }) => tasksOf(client).catch(nullIfRevoked))]);
  return found.flatMap((tasks) => tasks ?? []).sort((a, b) => Number(a.holder === null) - Number(b.holder === null));
}

function hasName({ holder, assignee, agent, redo_cause, started_at, worktree }: Task, other: OtherName): boolean {
  if ((holder ?? assignee ?? (redo_cause && agent)) !== other.name) return false;
  if (other.kind === 'worktree') return true;
  return started_at !== null && (worktree === null || worktree === gitRevParse('--show-toplevel'));
}

/** A revoked token of another name must not stop the work under this one. */
function nullIfRevoked(error: { code?: string }): null {
  if (error.code !== 'unauthenticated') throw error;
  return null;
}
