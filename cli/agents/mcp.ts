import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Command } from 'commander';
import type { CallOptions, Countersign, Task, TaskInput } from '../../client/index.ts';
import { anyCriterion } from '../../core/contract/criteria.ts';
import { toSentProject } from '../../core/contract/drafts.ts';
import type { Project } from '../../core/contract/project.ts';
import { rolesThatMay } from '../../core/roles.ts';
import { createMcpServer, type TaskApi } from '../../server/mcp/tools.ts';
import { type AgentNames, claimNext, clientForId } from '../agent-names.ts';
import { devFolder } from '../connect.ts';
import { connectAgentNames, connectAsAgent } from '../connect-agent.ts';
import { toolNamed } from '../tools.ts';
import { folderForDryRun, requireTaskWorktree, workspaceOf } from '../workspace.ts';
import { markSession } from './marks.ts';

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
  const api: Omit<TaskApi, 'criterion'> = {
    noteClient(name) {
      clientName = name;
    },
    verdict: async (id, query) => (await connectFor(id)).verdict(id, query),
    get: async (id) => (await connectFor(id)).get(id),
    wait: async (id, timeout) => (await connectFor(id)).wait(id, { timeout }),
    async post<Answer>(verb: Parameters<TaskApi['post']>[0], id: string, given: object, options: CallOptions) {
      if (verb === 'create') return (await connectNames()).own.create(given as TaskInput, options) as Answer;
      if (verb === 'next')
        return holding(await claimNext(await connectNames(), withWorkspace(given, here), options)) as Answer;
      const client = await connectFor(id);
      const folder = verb === 'check' ? folderForDryRun(await client.get(id), here) : here;
      const body = 'heartbeat' === verb || 'block' === verb ? given : withWorkspace(given, folder);
      if (verb === 'complete') await requireTaskWorktree(() => client.get(id), here);
      if (verb === 'check') return client.check(id, body, options) as Answer;
      return holding(await client[verb](id, body as never, options)) as Answer;
    },
    drafting: {
      project: findProject,
      inspect: async (name, input) =>
        (await connectAsAgent(command)).inspect(name, name.includes('file') ? withWorkspace(input, here) : input),
      probe: async (task, options) =>
        (await connectAsAgent(command)).probe(withWorkspace(task, here) as TaskInput, options),
      async prompt(request) {
        const project = await findProject();
        return (await connectAsAgent(command)).draftPrompt({ ...request, project: project && toSentProject(project) });
      },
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
    ? (await (await import('../task-file.ts')).registryOfServer(await connectAsAgent(command))).schema
    : anyCriterion;
  serveStdio(() => createMcpServer({ ...api, criterion }, role));
}

/** Loaded late, since an agent's server never needs it. */
async function findProject(): Promise<Project | undefined> {
  return (await import('../project-file.ts')).findProjectFile();
}

function withWorkspace(body: { workspace?: string | undefined }, here: string | undefined): object {
  return { ...body, workspace: body.workspace ?? here };
}
