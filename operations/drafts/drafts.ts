import { Document } from 'yaml';
import type { Criterion } from '../../core/contract/criteria.ts';
import type { Draft, DraftRequest } from '../../core/contract/drafts.ts';
import { parse } from '../../core/contract/parse.ts';
import { expandTask, PROJECT_FILE } from '../../core/contract/project.ts';
import { taskSpec } from '../../core/contract/requests.ts';
import { refuse } from '../../core/errors.ts';
import { needsBaseline, runsCommand } from '../../core/task/criteria.ts';
import { refuseIfRedacted } from '../../core/task/redaction.ts';
import { awaitsFirstClaim, type Task } from '../../core/task/task.ts';
import { excerpt } from '../../core/text.ts';
import { hasDraftModel, readDraftSettings } from '../../runtime/models.ts';
import { withQuota } from '../../runtime/quotas.ts';
import type { Services } from '../../runtime/services.ts';
import { markLooksAtNothing } from '../checks/validation.ts';
import { answerOnce, type Call, identifyRequest } from '../commands/idempotency.ts';
import { requireTask } from '../commands/task-lookup.ts';
import { probeSpec } from '../probe/probe.ts';
import type { Proposal, Reviewed } from './model-loop.ts';
import { ANSWER_WITH_FILE, type Assignment, describeTask, instructionsFor } from './prompt.ts';
import type { Drafter } from './worksheet/from-model.ts';

const NOT_RUN = 'the model wrote a command, which runs only with --run-commands';

/** What is drafted for: words, or a stored task with its own fields. */
interface Subject extends Assignment, Pick<DraftRequest, 'workspace' | 'runner' | 'run_commands'> {
  stored?: Task | undefined;
}

export function draftTask(call: Call, request: DraftRequest): Promise<Draft> {
  return answerOnce(call, identifyRequest(call, 'draft', request), async () =>
    draftFor(call, await subjectOf(call.services, request)),
  );
}

/** For a model that the user runs, with the same tools on MCP or the command line. */
export async function showDraftPrompt({ services }: Call, request: DraftRequest): Promise<{ prompt: string }> {
  const subject = await subjectOf(services, request);
  return { prompt: `${instructionsFor(services.criteria, subject, ANSWER_WITH_FILE)}\n\n${describeTask(subject)}` };
}

/** For `draftMissing`. Undefined if the server has no model. A draft that a cheat passes is not proposed. */
export function worksheetDrafter(call: Call): Drafter | undefined {
  const { settings } = call.services;
  if (!hasDraftModel(settings.modelVariables)) return undefined;
  return async ({ id }) => {
    const draft = await draftFor(call, await subjectOf(call.services, { task_id: id }));
    const cheats = draft.cheats.filter(({ passes }) => passes).map(({ name }) => name);
    if (!draft.task) return { cannotTell: draft.cannot_tell ?? '' };
    if (cheats.length > 0) return { cannotTell: `it found no criteria that stop ${cheats.join(' and ')}` };
    if (draft.task.allow_no_work) return { cannotTell: 'it finds that there is nothing to do' };
    const unrun = draft.unrun_commands.map((run) => `that this command, which has not been run, is safe: ${run}`);
    return { criteria: draft.task.criteria as unknown[], assumptions: [...unrun, ...draft.assumptions] };
  };
}

async function draftFor(call: Call, subject: Subject): Promise<Draft> {
  const { services, caller, hungUp } = call;
  const settings =
    readDraftSettings(services.settings.modelVariables) ??
    refuse(
      'invalid',
      'No model is set up for drafts. Set COUNTERSIGN_JUDGE or COUNTERSIGN_DRAFT to openai or anthropic on the server, or give "countersign task draft --prompt" to your own coding agent.',
    );
  // The AI SDK is slow to load.
  const { runModelLoop } = await import('./model-loop.ts');
  const { model } = settings;
  const outcome = await withQuota(services.quotas.drafts, caller.name, hungUp, () =>
    runModelLoop(call, settings, subject, (proposal) =>
      review({ ...call, idempotencyKey: undefined }, subject, model, proposal),
    ),
  );
  const { usage } = outcome;
  if ('cannotTell' in outcome) {
    const nothing = { task: null, file: null, assumptions: [], cheats: [], warnings: [], unrun_commands: [] };
    return { ...nothing, cannot_tell: excerpt(outcome.cannotTell, 2000), model, usage };
  }
  const { written, ...reviewed } = outcome.reviewed;
  return { ...reviewed, file: toFile(written, reviewed.assumptions, model), cannot_tell: null, model, usage };
}

async function subjectOf(services: Services, { text = '', task_id, ...request }: DraftRequest): Promise<Subject> {
  const hasJudge = services.settings.judge !== undefined;
  if (task_id === undefined) return { ...request, project: request.project, text, hasJudge, hasBegun: false };
  const stored = await requireTask(services, task_id);
  refuseIfRedacted(stored, 'draft for');
  const hasBegun = !awaitsFirstClaim(stored);
  return {
    ...request,
    stored,
    hasJudge,
    hasBegun,
    project: hasBegun ? undefined : request.project,
    text: [stored.title, stored.description].filter(Boolean).join('\n\n'),
    workspace: stored.workspace ?? request.workspace,
    runner: stored.runner ?? request.runner,
  };
}

/** Validates and probes what the model proposes. Throws if it is not a valid task. */
async function review(call: Call, subject: Subject, model: string, proposal: Proposal): Promise<Reviewed> {
  const { stored, hasBegun, workspace, runner, project } = subject;
  const registry = call.services.criteria;
  const { title, assumptions = [], criteria = [], use = [], ...choices } = proposal;
  const own = (criteria.length > 0 ? registry.parse(criteria) : []).map(
    (criterion): Criterion => ({ ...criterion, drafted_by: model }),
  );
  const written = {
    ...(stored && { id: stored.id }),
    title: stored?.title ?? title,
    description: stored ? (stored.description ?? undefined) : subject.text,
    ...(choices.allow_no_work && { allow_no_work: true }),
    ...(choices.defaults === false && project && { defaults: false }),
    ...(use.length > 0 && { use }),
    ...(own.length > 0 && { criteria: own }),
  };
  const named = project && { ...project, name: PROJECT_FILE, checks: new Map(Object.entries(project.checks)) };
  const task = expandTask(written, named);
  const terms = stored && {
    params: stored.params,
    commit: stored.commit,
    setup: stored.setup,
    hidden_files: stored.hidden_files,
  };
  // A stored task's id may be one that a new task cannot have.
  const spec = parse(taskSpec, {
    ...task,
    id: undefined,
    ...terms,
    ...(workspace && { workspace }),
    ...(runner && { runner }),
  });

  const described = await markLooksAtNothing(registry, own.map(registry.withTraits));
  const index = described.findIndex((criterion) => criterion.traits.looks_at_nothing);
  if (index >= 0) refuse('invalid', `criteria[${index}]: it looks at nothing, so it would pass whatever was done`);
  if (hasBegun && described.some(needsBaseline))
    refuse('invalid', 'the work has begun, so no criterion can compare with a baseline');
  const commands = described.filter(runsCommand).map((criterion) => String(criterion.run ?? criterion.traits.expected));
  const unrun_commands = subject.run_commands ? [] : commands;
  const probed = await probeSpec(call, spec, {
    hasBegun,
    withoutCommands: unrun_commands.length > 0 ? NOT_RUN : undefined,
  });
  return { ...probed, task, written, unrun_commands, assumptions: assumptions.map((text) => excerpt(text, 500)) };
}

function toFile(task: object, assumptions: string[], model: string): string {
  const document = new Document(task, { aliasDuplicateObjects: false });
  const lines = [`Drafted by ${model}. Read it before you use it.`, ...assumptions.map((text) => `Assumes: ${text}`)];
  // A line break of any kind would end the comment, and let the model's text become YAML.
  document.commentBefore = lines.map((line) => ` ${line.replace(/[\s\p{Cc}]+/gu, ' ')}`).join('\n');
  return document.toString({ lineWidth: 0 });
}
