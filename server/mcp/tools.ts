import { setTimeout as sleep } from 'node:timers/promises';
import { type CallToolResult, McpServer, type StandardSchemaWithJSON } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { criteriaOf } from '../../core/contract/criteria.ts';
import { taskSpec } from '../../core/contract/requests.ts';
import type { ClaimedTask, TaskView } from '../../core/contract/responses.ts';
import { toolSchemaOf } from '../../core/contract/tool-schema.ts';
import { LIMITS } from '../../core/limits.ts';
import { generateKey } from '../../core/names.ts';
import { type Role, rolesThatMay } from '../../core/roles.ts';
import { briefing, dryRunReport, isWorkable, statusAndBriefing, statusMessage } from '../../core/task/briefing.ts';
import { FRONTS, ifCheckIsWrong } from '../../core/task/feedback.ts';
import { failureKey, feedbackFrom } from '../../core/task/verdict.ts';
import { VERSION } from '../../core/version.ts';
import { maskCredentials } from '../../runtime/masking.ts';
import {
  answer,
  checksOutput,
  failure,
  notEnded,
  type RegisterTool,
  summaryOf,
  type TaskApi,
  taskOutput,
  unfinished,
} from './answers.ts';
import { addDrafting } from './drafting.ts';
import { addEvidence } from './evidence.ts';

/** MCP clients time out after a minute. */
const TOOL_TIMEOUT_SECONDS = 50;
const VERDICT_WAIT_SECONDS = 40;
const CLIENT_INFO = 'io.modelcontextprotocol/clientInfo';

const task_id = z.string();
const claim_id = z.string().optional();
const workspace = z.string().optional().describe('Absolute path of the git top-level that you work in.');
const request_id = z
  .string()
  .max(LIMITS.requestKeyLength)
  .optional()
  .describe('A repeat with the same one counts once.');
const wait = z.number().min(0).max(VERDICT_WAIT_SECONDS).optional().describe('Seconds to wait for the verdict.');

/** Validates all of `input`, and publishes the part that models' providers take. */
function published(input: z.ZodObject): StandardSchemaWithJSON<Record<string, unknown>> {
  const standard = input['~standard'];
  return { '~standard': { ...standard, jsonSchema: { ...standard.jsonSchema, input: () => toolSchemaOf(input) } } };
}

/** A server with the tools that `role` may use. */
export function createMcpServer(api: TaskApi, role: Role, timeoutSeconds = TOOL_TIMEOUT_SECONDS): McpServer {
  const server = new McpServer(
    { name: 'countersign', version: VERSION },
    {
      instructions: 'Claim a task before you work on it. It is done only when complete_task says that it is verified.',
    },
  );

  const tool: RegisterTool = (
    name,
    [permission, description, { output = taskOutput, isReadOnly = false } = {}],
    inputSchema,
    run,
  ) => {
    if (!rolesThatMay(permission).includes(role)) return;
    const config = { description, inputSchema: published(inputSchema), outputSchema: output };
    server.registerTool(name, { ...config, annotations: { readOnlyHint: isReadOnly } }, async (input, { mcpReq }) => {
      const idempotencyKey = String(input.request_id ?? generateKey());
      const traceparent = mcpReq._meta?.traceparent?.toString();
      // A client of the current protocol sends no `initialize`, and names itself in each request.
      const client = (mcpReq.envelope as Record<string, { name?: string }> | undefined)?.[CLIENT_INFO];
      api.noteClient?.((client ?? server.server.getClientVersion())?.name);
      const answered = new AbortController();
      try {
        return await Promise.race([
          run(input as never, { idempotencyKey, traceparent }).catch(failure),
          sleep(timeoutSeconds * 1000, unfinished(name, idempotencyKey), { signal: answered.signal }),
        ]);
      } finally {
        answered.abort();
      }
    });
  };

  const claimed = (task: ClaimedTask): CallToolResult => answer(briefing(task, FRONTS.mcp), { task: summaryOf(task) });
  const reviewed = (task: TaskView): CallToolResult => {
    const isRunning = task.state === 'pending_review' && (!task.verification || Boolean(task.waiting_until));
    const again = `${task.verification ? '\n' : ' '}Do not submit again. Call show_task with task_id "${task.id}" and wait ${VERDICT_WAIT_SECONDS}.`;
    return answer(statusMessage(task, FRONTS.mcp) + (isRunning ? again : ''), { task: summaryOf(task) });
  };

  /**
   * Clients resend a request after a broken connection. The same result with the same failures is not a new attempt.
   */
  async function isResent(id: string, result: string): Promise<boolean> {
    const task = await api.request('GET /v1/tasks/{id}', { id });
    if (task.last_result !== result && task.last_result !== maskCredentials(result)) return false;
    if (task.state !== 'correcting') return task.state !== 'in_progress';
    const { checks } = await api.request('POST /v1/tasks/{id}/check', { id, input: { result } });
    return failureKey(feedbackFrom(checks)) === failureKey(task.feedback);
  }

  tool(
    'next_task',
    ['work', 'Claim the next task that is ready for you.'],
    z.object({ workspace, label: z.string().optional().describe('Only a task with this label.'), request_id }),
    async ({ workspace, label }, options) => {
      const task = await api.request('POST /v1/tasks/next', { ...options, input: { workspace, label } });
      return task ? claimed(task) : answer('No task is ready for you.', { task: null });
    },
  );

  tool(
    'show_task',
    ['read', 'Read a task, its criteria and its verdict.', { isReadOnly: true }],
    z.object({ task_id, wait }),
    async ({ task_id, wait = 0 }) => {
      const task = await api.request('GET /v1/tasks/{id}/verdict', { id: task_id, input: { wait } });
      return isWorkable(task) ? answer(statusAndBriefing(task, FRONTS.mcp), { task: summaryOf(task) }) : reviewed(task);
    },
  );

  tool(
    'claim_task',
    ['work', 'Claim a task. Do this before the work, since it records the baseline.'],
    z.object({ task_id, workspace, request_id }),
    async ({ task_id, workspace }, options) =>
      claimed(await api.request('POST /v1/tasks/{id}/claim', { ...options, id: task_id, input: { workspace } })),
  );

  tool(
    'check_task',
    ['read', "Dry-run a task's checks. Costs no attempt.", { output: checksOutput }],
    z.object({ task_id, result: z.string().optional(), claim_id, workspace, request_id }),
    async ({ task_id, request_id, ...body }, options) => {
      const dryRun = await api.request('POST /v1/tasks/{id}/check', { ...options, id: task_id, input: body });
      const { verdict, checks, folder } = dryRun;
      const advice = feedbackFrom(checks).length > 0 ? `\n\n${ifCheckIsWrong(task_id, FRONTS.mcp)}` : '';
      return answer(dryRunReport(dryRun, FRONTS.mcp) + advice, { verdict, checks, folder });
    },
  );

  tool(
    'complete_task',
    ['work', 'Submit finished work and get the verdict. Spends an attempt.'],
    z.object({ task_id, result: z.string().describe('What you did.'), claim_id, workspace, wait, request_id }),
    async ({ task_id, request_id, wait = VERDICT_WAIT_SECONDS, ...body }, options) => {
      const repeated = request_id === undefined && (await isResent(task_id, body.result));
      return reviewed(
        repeated
          ? await api.request('GET /v1/tasks/{id}/verdict', { id: task_id, input: { wait } })
          : await api.request('POST /v1/tasks/{id}/complete', { ...options, id: task_id, input: { ...body, wait } }),
      );
    },
  );

  tool(
    'heartbeat',
    ['work', 'Keep your claim during long work.'],
    z.object({ task_id, claim_id }),
    async ({ task_id, claim_id }, options) => {
      const task = await api.request('POST /v1/tasks/{id}/heartbeat', { ...options, id: task_id, input: { claim_id } });
      return answer(`The claim lasts until ${task.lease_expires_at ?? 'the review ends'}.`, { task: summaryOf(task) });
    },
  );

  tool(
    'report_blocked',
    ['work', 'Say that you cannot finish, and why. An operator takes over. Costs no attempt.'],
    z.object({ task_id, reason: z.string(), claim_id }),
    async ({ task_id, ...body }, options) =>
      reviewed(await api.request('POST /v1/tasks/{id}/block', { ...options, id: task_id, input: body })),
  );

  addEvidence(tool, api);

  const taskInput = taskSpec.safeExtend({ criteria: criteriaOf(api.criterion) });
  tool('create_task', ['create', 'Create a task with acceptance criteria.'], taskInput, async (spec, options) => {
    const task = await api.request('POST /v1/tasks', { ...options, input: spec });
    const warnings = task.warnings.map((warning) => `\nWarning: ${warning}`).join('');
    return answer(`Created ${task.id}.${warnings}`, { task: summaryOf(task) });
  });

  tool(
    'wait_task',
    [
      'create',
      'Wait until a task that another agent does, or its last correction task, has ended.',
      { isReadOnly: true },
    ],
    z.object({ task_id, wait: wait.describe('Seconds to wait.') }),
    async ({ task_id, wait = VERDICT_WAIT_SECONDS }) => {
      const task = await api.request('GET /v1/tasks/{id}', { id: task_id, input: { wait } });
      return answer(task.ended ? statusMessage(task, FRONTS.mcp) : notEnded(task), { task: summaryOf(task) });
    },
  );
  if (rolesThatMay('create').includes(role)) addDrafting(server, tool, api);

  return server;
}
