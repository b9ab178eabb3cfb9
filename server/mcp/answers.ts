import type { CallToolResult } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { amendedBy } from '../../core/contract/git.ts';
import type { Project } from '../../core/contract/project.ts';
import {
  type ClaimedTask,
  claimedTask,
  dryRun,
  type TaskDetail,
  type TaskView,
} from '../../core/contract/responses.ts';
import type { Answer, Route, RouteRequest } from '../../core/contract/routes.ts';
import { CountersignError, messageOf } from '../../core/errors.ts';
import type { Permission } from '../../core/roles.ts';

const summary = claimedTask
  .pick({
    id: true,
    title: true,
    state: true,
    regressed: true,
    attempts_left: true,
    feedback: true,
    correction_task_id: true,
  })
  .extend({ claim_id: z.string().optional(), verdict: dryRun.shape.verdict, amended_by: amendedBy.optional() });

// Some clients show the model only the structured content, so it includes the text too.
const message = z.string();
export const taskOutput = z.object({ message, task: summary.nullable() });
export const checksOutput = dryRun.pick({ verdict: true, checks: true, folder: true }).extend({ message });

export type ToolOptions = { idempotencyKey?: string | undefined; traceparent?: string | undefined };

/** What the tools need of Countersign: in this process for /mcp, and over the network for stdio. */
export interface TaskApi {
  request<R extends Route>(route: R, request: RouteRequest<R> & ToolOptions): Promise<Answer<R>>;
  /** The schema of one criterion, with the server's plug-ins. */
  criterion: z.ZodType;
  /** The project's named checks. Only a server on stdio, which runs in the project, has them. */
  project?(): Promise<Project | undefined>;
  /** Called before each tool, with the name that the MCP client gives for itself. */
  noteClient?(name: string | undefined): void;
}

/** Adds a tool, if the caller's role has the permission. Its output is a task unless it says otherwise. */
export type RegisterTool = <Input extends z.ZodObject>(
  name: string,
  about: [Permission, description: string, { output?: z.ZodObject; isReadOnly?: boolean }?],
  inputSchema: Input,
  run: (input: z.output<Input>, options: ToolOptions) => Promise<CallToolResult>,
) => void;

export function summaryOf(task: TaskView & Partial<ClaimedTask>): z.output<typeof summary> {
  const { verdict = null, amended_by } = task.verification ?? {};
  return summary.parse({ ...task, verdict, amended_by });
}

export function answer(text: string, data: object): CallToolResult {
  return { content: [{ type: 'text', text }], structuredContent: { message: text, ...data } };
}

/** Returns the error as a tool result and not as a protocol error, so that the model reads it. */
export function failure(error: unknown): CallToolResult {
  const { code } = error as { code?: string };
  return { isError: true, content: [{ type: 'text', text: `${code ?? 'internal'}: ${messageOf(error)}` }] };
}

/** For whoever waits for the task, so without the advice that its agent gets. */
export function notEnded({ id, state, escalations }: TaskDetail): string {
  const reasons = escalations.map(({ reason }) => reason).join(', ');
  const escalated = reasons && ` It is escalated to an operator as ${reasons}.`;
  return `${id} is ${state}, and not verified yet.${escalated} To wait on, call wait_task with task_id "${id}".`;
}

export function unfinished(tool: string, requestId: string): CallToolResult {
  const advice = `This is still running. Call ${tool} again with the same arguments and request_id "${requestId}".`;
  return failure(new CountersignError('not_ready', advice));
}
