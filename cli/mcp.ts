import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Command } from 'commander';
import type { Countersign, Task } from '../client/index.ts';
import { anyCriterion } from '../core/contract/criteria.ts';
import type { Project } from '../core/contract/project.ts';
import type { Answer, Route, RouteRequest } from '../core/contract/routes.ts';
import { rolesThatMay } from '../core/roles.ts';
import type { TaskApi, ToolOptions } from '../server/mcp/answers.ts';
import { createMcpServer } from '../server/mcp/tools.ts';
import { markSession } from './agents/marks.ts';
import { toolNamed } from './agents/tools.ts';
import {
  type AgentNames,
  claimNext,
  clientForId,
  connectAgentNames,
  connectAsAgent,
} from './connection/agent-names.ts';
import { devFolder } from './connection/connect.ts';
import { folderForDryRun, requireTaskWorktree, workspaceOf } from './workspace.ts';

/** The routes to which a server on stdio adds something: its folder, the agent's name, or the session's mark. */
type LocalRoutes = { [R in Route]?: (request: RouteRequest<R> & ToolOptions) => Promise<Answer<R>> };

/** Reconnects for each call, so the MCP server can start before the API does and survive a restart of `dev`. */
export async function serveMcp(command: Command): Promise<void> {
  const here = workspaceOf(command);
  let clientName: string | undefined;
  const connectNames = (): Promise<AgentNames> =>
    connectAgentNames(command, { tool: command.opts().tool ?? toolNamed(clientName) });
  const connectFor = async (id: string): Promise<Countersign> => clientForId(await connectNames(), id);
  const mark = markSession(devFolder(command));
  const holding = <Held extends Task | null>(task: Held): Held => {
    if (task?.agent) mark(task.agent, task);
    return task;
  };
  const asAuthor = (): Promise<Countersign> => connectAsAgent(command);
  const routes: LocalRoutes = {
    'POST /v1/tasks': async (request) => (await connectNames()).own.request('POST /v1/tasks', request),
    'GET /v1/tasks/{id}': async ({ id, input }) =>
      input?.wait === undefined
        ? (await connectFor(id)).get(id)
        : (await connectFor(id)).wait(id, { timeout: input.wait }),
    'POST /v1/tasks/next': async ({ input, ...options }) =>
      holding(await claimNext(await connectNames(), withWorkspace(input ?? {}, here), options)),
    'POST /v1/tasks/{id}/claim': async ({ id, input, ...options }) =>
      holding(await (await connectFor(id)).claim(id, withWorkspace(input ?? {}, here), options)),
    async 'POST /v1/tasks/{id}/check'({ id, input, ...options }) {
      const client = await connectFor(id);
      return client.check(id, withWorkspace(input ?? {}, folderForDryRun(await client.get(id), here)), options);
    },
    async 'POST /v1/tasks/{id}/complete'({ id, input, ...options }) {
      const client = await connectFor(id);
      await requireTaskWorktree(() => client.get(id), here);
      return holding(await client.complete(id, withWorkspace(input, here), options));
    },
    'POST /v1/tasks/{id}/heartbeat': async ({ id, input, ...options }) =>
      holding(await (await connectFor(id)).heartbeat(id, input, options)),
    'POST /v1/tasks/{id}/block': async ({ id, input, ...options }) =>
      holding(await (await connectFor(id)).block(id, input, options)),
    'POST /v1/inspect/list_files': async ({ input }) =>
      (await asAuthor()).inspect('list_files', withWorkspace(input ?? {}, here)),
    'POST /v1/inspect/read_file': async ({ input }) =>
      (await asAuthor()).inspect('read_file', withWorkspace(input, here)),
    'POST /v1/probe': async ({ input, ...options }) =>
      (await asAuthor()).request('POST /v1/probe', { ...options, input: withWorkspace(input, here) }),
  };
  const api: Omit<TaskApi, 'criterion'> = {
    project: findProject,
    noteClient(name) {
      clientName = name;
    },
    async request(route, request) {
      const local = routes[route];
      if (local) return local(request);
      return (await (request.id === undefined ? asAuthor() : connectFor(request.id))).request(route, request);
    },
  };
  const role = await connectAsAgent(command)
    .then((client) => client.whoami())
    .then(
      (caller) => caller.role,
      (error) => (error.code === 'unavailable' ? 'agent' : Promise.reject(error)),
    );
  // Only create_task needs the criterion types, and agents do not get that tool.
  const criterion = rolesThatMay('create').includes(role)
    ? (await (await import('./task-files/task-file.ts')).registryOfServer(await connectAsAgent(command))).schema
    : anyCriterion;
  serveStdio(() => createMcpServer({ ...api, criterion }, role));
}

/** Loaded late, since an agent's server never needs it. */
async function findProject(): Promise<Project | undefined> {
  return (await import('./task-files/project-file.ts')).findProjectFile();
}

function withWorkspace<Body extends { workspace?: string | null | undefined }>(
  body: Body,
  here: string | undefined,
): Body {
  return { ...body, workspace: body.workspace ?? here };
}
