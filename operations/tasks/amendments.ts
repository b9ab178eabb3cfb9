// Amendments: of one task, of many, and as a dry run.
import pMap from 'p-map';
import type { AmendOutcome, AmendPreview, BulkAmendment } from '../../core/contract/amendments.ts';
import type { Criterion } from '../../core/contract/criteria.ts';
import type { ActionBody } from '../../core/contract/requests.ts';
import type { Check, CreatedTask, DryRun } from '../../core/contract/responses.ts';
import { CountersignError, type ErrorCode, refuse } from '../../core/errors.ts';
import { transition } from '../../core/rules/transition.ts';
import { termsAfterAmend } from '../../core/task/amendment.ts';
import { summary } from '../../core/task/captions.ts';
import { checkRequest } from '../../core/task/check-request.ts';
import type { Command, NewBaseline, Redefinition } from '../../core/task/commands.ts';
import { needsBaseline, usesStartTime, withoutTraits } from '../../core/task/criteria.ts';
import { DRY_RUN_WORKFLOW, roundTimeoutMs } from '../../core/task/messages.ts';
import { isFinal } from '../../core/task/states.ts';
import type { RequestIdentity } from '../../core/task/step.ts';
import { awaitsFirstClaim, type Task } from '../../core/task/task.ts';
import { writtenBy } from '../../core/task/traits.ts';
import { verdictOf } from '../../core/task/verdict.ts';
import { dueAt } from '../../core/time.ts';
import type { Services } from '../../runtime/services.ts';
import { refuseCycle } from '../../store/dependencies.ts';
import { stableId } from '../../store/requests.ts';
import { requireResult } from '../../store/submissions.ts';
import { selectTaskIds } from '../../store/task-lists.ts';
import { validateCommitTerms, validateCriteria } from '../checks/validation.ts';
import { runForCaller } from '../commands/awaited-runs.ts';
import { type Call, identifyRequest, partOf } from '../commands/idempotency.ts';
import { runCommand } from '../commands/send.ts';
import { requireTask } from '../commands/task-lookup.ts';
import { cheatWarnings } from '../probe/warnings.ts';
import { measureBaseline } from './claims.ts';
import { validateDependencies } from './create.ts';
import { REFUSALS_OF_ONE_TASK } from './decisions.ts';
import { taskView } from './views.ts';

interface Amendment {
  /** The request, with its criteria parsed. */
  body: ActionBody<'amend'>;
  commandFor(current: Task): Promise<Command<'amend'>>;
  warningsFor(amended: Task): Promise<string[]>;
}

export async function amendTask(call: Call, id: string, given: ActionBody<'amend'>): Promise<CreatedTask> {
  const { body, commandFor, warningsFor } = await prepareAmendment(call, id, given);
  const task = await runCommand(call, id, identifyRequest(call, 'amend', id, body), commandFor);
  return { ...(await taskView(call.services, task)), warnings: await warningsFor(task) };
}

/** Validates an amendment. Its dry run shares this, and so refuses and warns as the amendment would. */
async function prepareAmendment(call: Call, id: string, given: ActionBody<'amend'>): Promise<Amendment> {
  const { services } = call;
  const key = given.add_criteria ? 'add_criteria' : 'criteria';
  const criteria = given[key] && services.criteria.parse(given[key], key);
  if (criteria && key === 'add_criteria') refuseRepeatedNames(criteria);
  const body = { ...given, [key]: criteria };
  const {
    reason,
    only_missing,
    workspace,
    depends_on,
    rebaseline,
    drop_tests,
    criteria: _whole,
    add_criteria: _added,
    ...fields
  } = body;
  const { params, commit } = await requireTask(services, id);
  const { stored, warnings } = await validateCriteria(services, id, criteria ?? [], params);
  validateCommitTerms({ ...fields, commit, criteria: stored });
  return {
    body,
    async commandFor(current) {
      const dependencies = depends_on && { depends_on, waiting_for: await validateDependencies(services, depends_on) };
      const command = {
        type: 'amend',
        actor: call.caller.name,
        reason,
        only_missing,
        workspace,
        [key]: criteria && writtenBy(call.caller.name, stored),
        dependencies,
        drop_tests,
        fields: await withDueAt(services, current, fields),
      } as const;
      return rebaseline ? { ...command, baseline: await newBaseline(call, current, command) } : command;
    },
    warningsFor: async (amended) => [
      ...warnings,
      ...(criteria ? await cheatWarnings(services, amended) : []),
      ...lateStartWarnings(amended, { ...body, criteria }),
    ],
  };
}

/** The fields that are given, with the time that a new `due` stands for. A duration counts from the root's creation. */
export async function withDueAt(services: Services, task: Task, given: Redefinition): Promise<Redefinition> {
  const fields: Redefinition = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  if (fields.due === undefined) return fields;
  const { created_at } = await requireTask(services, task.root_id);
  return { ...fields, due_at: dueAt(fields.due, Date.parse(created_at)) };
}

function refuseRepeatedNames(added: Criterion[]): void {
  const names = added.flatMap(({ name }) => name ?? []);
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (repeated) refuse('invalid', `add_criteria: two have the name "${repeated}", so one would replace the other.`);
}

/** Warns if the amended checks measure from a point after the work began. */
function lateStartWarnings(task: Task, { rebaseline, criteria }: ActionBody<'amend'>): string[] {
  if (awaitsFirstClaim(task)) return [];
  const wasClaimedElsewhere = task.import_id !== null && task.started_at === null;
  return [
    rebaseline &&
      task.criteria.some(needsBaseline) &&
      'the new baseline has the work so far in it: guards do not see that work, and delta and fresh do not count it',
    wasClaimedElsewhere &&
      criteria &&
      task.criteria.some(usesStartTime) &&
      `{{started_at}} is ${task.created_at}, which is the imported row's last update unless the row gave its start`,
  ].filter((warning) => typeof warning === 'string');
}

async function newBaseline(call: Call, task: Task, command: Command<'amend'>): Promise<NewBaseline | undefined> {
  // The first claim takes its own baseline. Also skip the test run if the amendment will be refused.
  if (awaitsFirstClaim(task) || isFinal(task.state) || task.contributors.includes(command.actor)) return undefined;
  return measureBaseline(call, { ...task, ...termsAfterAmend(task, command), ...command.fields }, { anew: true });
}

const PREVIEWS_AT_ONCE = 8;

/** Whoever lists ids gets an answer for each. With a state or a label, these stop the request, as they do for other decisions. */
const REFUSALS_OF_ONE_ID: ErrorCode[] = [...REFUSALS_OF_ONE_TASK, 'not_found', 'invalid', 'too_large'];

/** Amends the tasks that are listed or, oldest first, those with a state or label. A dry run only says what would follow. */
export async function amendMany(call: Call, { filter, decision, dry_run }: BulkAmendment): Promise<AmendOutcome> {
  const { services } = call;
  // A malformed criterion is the request's fault, even if no task matches.
  for (const key of ['criteria', 'add_criteria'] as const)
    if (decision[key]) services.criteria.parse(decision[key], key);
  const ids = filter.ids ?? (await selectTaskIds(services.db, filter));
  const refusals = filter.ids ? REFUSALS_OF_ONE_ID : REFUSALS_OF_ONE_TASK;
  const outcome: AmendOutcome = { items: [], refused: [] };

  async function unlessRefused<Answer>(id: string, answer: Promise<Answer>): Promise<Answer[]> {
    try {
      return [await answer];
    } catch (error) {
      if (!(error instanceof CountersignError) || !refusals.includes(error.code)) throw error;
      outcome.refused.push({ id, code: error.code, detail: error.message });
      return [];
    }
  }

  if (!dry_run) {
    for (const id of ids) outcome.items.push(...(await unlessRefused(id, amendTask(partOf(call, id), id, decision))));
    return outcome;
  }
  const preview = (id: string): Promise<AmendPreview[]> => unlessRefused(id, previewAmendment(call, id, decision));
  const previews = (await pMap(ids, preview, { concurrency: PREVIEWS_AT_ONCE })).flat();
  const positions = new Map(ids.map((id, index) => [id, index]));
  outcome.refused.sort((a, b) => (positions.get(a.id) ?? 0) - (positions.get(b.id) ?? 0));
  return { ...outcome, previews };
}

/** Runs the real rules and the real checks, on a copy of the task that is never stored. */
async function previewAmendment(call: Call, id: string, body: ActionBody<'amend'>): Promise<AmendPreview> {
  const { services } = call;
  const amendment = await prepareAmendment(call, id, body);
  const task = await requireTask(services, id);
  const amended = after(task, await amendment.commandFor(task));
  if (body.depends_on) await refuseCycle(services.db, task.root_id, body.depends_on);

  const { review, attempts: attempt, criteria_revision } = amended;
  const checks = review?.due_at ? await runChecks(call, amended, identifyRequest(call, 'amend', id, body)) : [];
  const decided = review?.due_at
    ? after(amended, { type: 'checked', actor: null, attempt, criteria_revision, round: review.round, checks })
    : amended;
  return {
    id: task.id,
    title: task.title,
    state: task.state,
    next_state: decided.state,
    verdict: verdictOf(checks),
    old_work: review?.old_work ?? false,
    criteria: amended.criteria.map(withoutTraits),
    checks,
    warnings: await amendment.warningsFor(amended),
  };
}

function after(task: Task, command: Command): Task {
  const decision = transition(task, command, Date.now());
  return 'refusal' in decision ? refuse(decision.refusal.code, decision.refusal.message) : decision.task;
}

async function runChecks(call: Call, task: Task, request: RequestIdentity): Promise<Check[]> {
  const { services } = call;
  const text = await requireResult(services.db, { task_id: task.id, attempt: task.attempts });
  const { checks } = await runForCaller<DryRun>(call, DRY_RUN_WORKFLOW, {
    quota: services.quotas.dryRuns,
    task,
    // A retry of the request joins the workflow that is already running.
    workflowId: `check:${task.id}:${stableId(request, request.fingerprint, task.revision).slice(0, 12)}`,
    // With `terms_id` a pass would be kept for the next revision of the criteria, which may turn out to be other ones.
    args: [{ ...checkRequest(task, 'dry run'), result: { text }, terms_id: undefined }],
    workflowExecutionTimeout: roundTimeoutMs(task),
    staticSummary: summary(`Dry run of an amendment: ${task.title}`),
  });
  return checks;
}
