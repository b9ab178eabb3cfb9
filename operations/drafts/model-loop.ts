// Lets a model use the drafting tools until it hands in a draft that no cheat passes, or reaches a limit.
import { APICallError, generateText, type ModelMessage, RetryError, type Tool, type ToolSet, tool } from 'ai';
import { z } from 'zod';
import { type Draft, INSPECTIONS, type Inspection } from '../../core/contract/drafts.ts';
import { messageOf, refuse } from '../../core/errors.ts';
import { excerpt, withoutSecret } from '../../core/text.ts';
import {
  causeOf,
  connect,
  fallbackFor,
  isContextOverflow,
  PREFERRED_OPTIONS,
  type RequestOptions,
} from '../../criteria/judge/chat.ts';
import { withoutCredentials } from '../../runtime/masking.ts';
import type { DraftSettings } from '../../runtime/models.ts';
import type { Services } from '../../runtime/services.ts';
import type { Call } from '../commands/idempotency.ts';
import { inspect } from './inspections.ts';
import { ANSWER_WITH_TOOL, type Assignment, describeTask, instructionsFor } from './prompt.ts';

const MAX_OUTPUT_TOKENS = 8192;
const STEP_TIMEOUT_MS = 240_000;

/** The model chooses no agent, folder, runner or set-up: those stay the author's. */
const proposal = z.object({
  title: z.string().describe('One short line.'),
  criteria: z.array(z.looseObject({ type: z.string() })).optional(),
  use: z.array(z.string()).optional().describe("Names of the project's checks."),
  defaults: z.boolean().optional(),
  allow_no_work: z.boolean().optional(),
  assumptions: z.array(z.string()).max(20).optional().describe('What you had to assume, a sentence each.'),
});
export type Proposal = z.output<typeof proposal>;

/** A valid proposal. `written` is what goes into the file, and `task` the same with the project's parts filled in. */
export type Reviewed = Pick<Draft, 'task' | 'assumptions' | 'cheats' | 'warnings' | 'unrun_commands'> & {
  written: object;
};

type Ending = { reviewed: Reviewed } | { cannotTell: string };
type Place = { workspace?: string | undefined; runner?: string | undefined };

export async function runModelLoop(
  { services, hungUp, reauthenticate }: Call,
  settings: DraftSettings,
  assignment: Assignment & Place,
  review: (proposal: Proposal) => Promise<Reviewed>,
): Promise<Ending & Pick<Draft, 'usage'>> {
  let ending: Ending | undefined;
  let lastSubmitted: Reviewed | undefined;
  const feedback = ({ cheats, warnings }: Reviewed): object => ({
    warnings,
    cheats: cheats.map(({ add, ...cheat }) => cheat),
  });
  const tools: ToolSet = {
    ...inspectionTools(services, assignment),
    probe_task: tool({
      description: 'Validate a task, and try to cheat its criteria. Changes nothing.',
      inputSchema: proposal,
      execute: async (input) => feedback(await review(input)),
    }),
    submit_draft: tool({
      description: 'Hand in the draft. It is turned back if it is invalid or a cheat passes.',
      inputSchema: proposal,
      async execute(input) {
        const reviewed = await review(input);
        const accepted = !reviewed.cheats.some(({ passes }) => passes);
        lastSubmitted = reviewed;
        if (accepted) ending = { reviewed };
        return { accepted, ...feedback(reviewed) };
      },
    }),
    cannot_tell: tool({
      description: 'Give up, since the tools do not show what the right outcome is.',
      inputSchema: z.object({ reason: z.string().describe('What is missing, or what the author has to decide.') }),
      execute({ reason }) {
        ending = { cannotTell: reason };
        return {};
      },
    }),
  };

  const system = instructionsFor(services.criteria, assignment, ANSWER_WITH_TOOL);
  const messages: ModelMessage[] = [{ role: 'user', content: describeTask(assignment) }];
  const options: RequestOptions = { ...PREFERRED_OPTIONS, format: null };
  const usage = { steps: 0, tokens: 0 };
  let limit: string | undefined;
  while (!ending && !limit) {
    // Each step costs tokens, so none is taken for a caller who has left.
    hungUp?.throwIfAborted();
    await reauthenticate?.();
    const step = await takeStep(settings, options, { ...withoutCredentials({ system, messages }), tools });
    if (step) {
      messages.push(...step.response.messages);
      if (step.toolCalls.length === 0) messages.push({ role: 'user', content: ANSWER_WITH_TOOL });
      usage.steps += 1;
      // A server that reports no usage must not lift the limit.
      usage.tokens += step.usage.totalTokens || Math.ceil((system.length + JSON.stringify(messages).length) / 4);
    }
    if (!step) limit = "the model's context size";
    else if (usage.steps >= settings.maxSteps) limit = `${settings.maxSteps} steps (COUNTERSIGN_DRAFT_MAX_STEPS)`;
    else if (usage.tokens >= settings.maxTokens) limit = `${settings.maxTokens} tokens (COUNTERSIGN_DRAFT_MAX_TOKENS)`;
  }
  const atLimit = lastSubmitted
    ? { reviewed: lastSubmitted }
    : { cannotTell: `The model handed in no valid draft within ${limit}.` };
  return { ...(ending ?? atLimit), usage };
}

function inspectionTools(services: Services, { workspace, runner }: Place): ToolSet {
  const entries = Object.entries(INSPECTIONS).map(([name, { description, input }]): [string, Tool] => {
    const { workspace: _workspace, runner: _runner, ...shape }: z.ZodRawShape = input.shape;
    const execute = async (given: object): Promise<object> => ({
      untrusted_data: await inspect(services, name as Inspection, { ...given, workspace, runner }),
    });
    return [name, tool({ description, inputSchema: z.object(shape), execute })];
  });
  return Object.fromEntries(entries);
}

/** One reply, with its tools run. Drops the options that the server refuses. Undefined if the context is full. */
async function takeStep(
  settings: DraftSettings,
  options: RequestOptions,
  request: { system: string; messages: ModelMessage[]; tools: ToolSet },
): Promise<Awaited<ReturnType<typeof generateText<ToolSet>>> | undefined> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(new Error('it took over four minutes')), STEP_TIMEOUT_MS);
  try {
    return await generateText({
      ...request,
      model: connect(settings, options.tokenLimit),
      temperature: options.temperature ?? undefined,
      maxOutputTokens: MAX_OUTPUT_TOKENS,
      abortSignal: timeout.signal,
      // The timeout is for the model. A probe may run tests for much longer.
      experimental_onToolCallStart: () => clearTimeout(timer),
    });
  } catch (thrown) {
    const error = RetryError.isInstance(thrown) ? thrown.lastError : thrown;
    const status = APICallError.isInstance(error) ? error.statusCode : undefined;
    const cause = APICallError.isInstance(error) ? causeOf(error) : messageOf(error);
    const fallback = fallbackFor(options, status ?? 0, cause);
    if (fallback) return takeStep(settings, Object.assign(options, fallback.change), request);
    if (isContextOverflow(cause)) return undefined;
    const what = status ? `answered ${status}` : 'did not answer';
    return refuse(
      'unavailable',
      `The model ${settings.model} ${what}: ${excerpt(withoutSecret(cause, settings.apiKey), 300)}`,
    );
  } finally {
    clearTimeout(timer);
  }
}
