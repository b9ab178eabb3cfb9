// Lets a model use the drafting tools until it hands in a draft that no cheat passes, or reaches a limit.
import { setTimeout as sleep } from 'node:timers/promises';
import { jsonSchema, type ModelMessage, type Schema, type Tool, type ToolSet, tool, zodSchema } from 'ai';
import { z } from 'zod';
import { type Draft, INSPECTIONS, type Inspection } from '../../core/contract/drafts.ts';
import { toolSchemaOf } from '../../core/contract/tool-schema.ts';
import { excerpt } from '../../core/text.ts';
import { earlyEndOf, preferredOptions, type RequestOptions } from '../../criteria/judge/chat.ts';
import { withoutCredentials } from '../../runtime/masking.ts';
import type { DraftSettings } from '../../runtime/models.ts';
import type { Services } from '../../runtime/services.ts';
import type { Call } from '../commands/idempotency.ts';
import { inspect } from './inspections.ts';
import { takeStep } from './model-step.ts';
import { ANSWER_WITH_TOOL, type Assignment, describeTask, instructionsFor } from './prompt.ts';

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
      inputSchema: inputOf(proposal),
      execute: async (input) => feedback(await review(input)),
    }),
    submit_draft: tool({
      description: 'Hand in the draft. It is turned back if it is invalid or a cheat passes.',
      inputSchema: inputOf(proposal),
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
      inputSchema: inputOf(
        z.object({ reason: z.string().describe('What is missing, or what the author has to decide.') }),
      ),
      execute({ reason }) {
        ending = { cannotTell: reason };
        return {};
      },
    }),
  };

  const system = withoutCredentials(instructionsFor(services.criteria, assignment, ANSWER_WITH_TOOL));
  const messages: ModelMessage[] = [{ role: 'user', content: withoutCredentials(describeTask(assignment)) }];
  const options: RequestOptions = { ...preferredOptions(settings), format: null };
  const usage = { steps: 0, tokens: 0 };
  // Each request costs tokens, so none is sent for a caller who has left.
  const requireCaller = async (): Promise<void> => {
    hungUp?.throwIfAborted();
    await reauthenticate?.();
  };
  const wait = (ms: number): Promise<void> =>
    sleep(ms, undefined, { signal: hungUp }).then(requireCaller, requireCaller);
  let wasReminded = false;

  /** Takes a step, and says why no other may follow, if that is so. */
  async function advance(): Promise<string | undefined> {
    await requireCaller();
    const step = await takeStep(settings, options, { system, messages, tools }, wait);
    if (!step) return 'it reached its context size';
    // The model's own messages go back unmasked: a signature in them may look like a credential.
    messages.push(...step.response.messages.map((sent) => (sent.role === 'tool' ? withoutCredentials(sent) : sent)));
    usage.steps += 1;
    // A server that reports no usage must not lift the limit.
    usage.tokens += step.usage.totalTokens || Math.ceil((system.length + JSON.stringify(messages).length) / 4);

    const earlyEnd = earlyEndOf(step.finishReason, step.rawFinishReason, step.text);
    if (earlyEnd) return earlyEnd;
    // Most models refuse in plain text, and one that cannot call tools has nothing else.
    const isPlainText = step.toolCalls.length === 0;
    if (isPlainText && wasReminded)
      return `it called no tool, even when reminded, and said "${excerpt(step.text, 200)}"`;
    if (isPlainText) messages.push({ role: 'user', content: ANSWER_WITH_TOOL });
    wasReminded = isPlainText;
    if (usage.steps >= settings.maxSteps) return `it reached ${settings.maxSteps} steps (COUNTERSIGN_DRAFT_MAX_STEPS)`;
    if (usage.tokens >= settings.maxTokens)
      return `it reached ${settings.maxTokens} tokens (COUNTERSIGN_DRAFT_MAX_TOKENS)`;
    return undefined;
  }

  let cause: string | undefined;
  while (!ending && !cause) cause = await advance();
  if (ending) return { ...ending, usage };
  if (!lastSubmitted) return { cannotTell: `The model handed in no valid draft: ${cause}.`, usage };
  const warnings = [...lastSubmitted.warnings, `The model did not finish this draft: ${cause}.`];
  return { reviewed: { ...lastSubmitted, warnings }, usage };
}

/** The SDK's own conversion forbids unlisted fields, which would leave a criterion only its `type`. */
function inputOf<Input>(input: z.ZodType<Input>): Schema<Input> {
  return jsonSchema(toolSchemaOf(input), { validate: zodSchema(input).validate });
}

function inspectionTools(services: Services, { workspace, runner }: Place): ToolSet {
  const entries = Object.entries(INSPECTIONS).map(([name, { description, input }]): [string, Tool] => {
    const { workspace: _workspace, runner: _runner, ...shape }: z.ZodRawShape = input.shape;
    const execute = async (given: object): Promise<object> => ({
      untrusted_data: await inspect(services, name as Inspection, { ...given, workspace, runner }),
    });
    return [name, tool({ description, inputSchema: inputOf(z.object(shape)), execute })];
  });
  return Object.fromEntries(entries);
}
