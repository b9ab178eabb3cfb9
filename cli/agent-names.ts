import type { CallOptions, ClaimedTask, Countersign, Task } from '../client/index.ts';
import type { NextRequest } from '../core/contract/requests.ts';
import { gitRevParse } from './dev-file.ts';

/** The names that a command may work under. New work goes under `own`, and a task that has another keeps it. */
export interface AgentNames {
  own: Countersign;
  others: OtherName[];
}

export interface OtherName {
  name: string;
  client: Countersign;
  /**
   * `worktree`: the name after the git worktree, for a command that is named after its tool.
   * `tool`: a tool's name, for a command that does not know which tool started it.
   */
  kind: 'worktree' | 'tool';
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
