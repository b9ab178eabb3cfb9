import type { Criterion } from '../../core/contract/criteria.ts';
import type { ActionBody, TaskSelection } from '../../core/contract/requests.ts';
import type { BulkOutcome, CreatedTask, TaskView } from '../../core/contract/responses.ts';
import { CountersignError, type ErrorCode, refuse } from '../../core/errors.ts';
import { termsAfterAmend } from '../../core/task/amendment.ts';
import type { Command, NewBaseline } from '../../core/task/commands.ts';
import { needsBaseline, usesStartTime } from '../../core/task/criteria.ts';
import { isFinal } from '../../core/task/states.ts';
import { awaitsFirstClaim, type Task } from '../../core/task/task.ts';
import { selectTaskIds } from '../../store/task-lists.ts';
import { type Call, identifyRequest, partOf } from '../commands/idempotency.ts';
import { runCommand } from '../commands/send.ts';
import { cheatWarnings } from '../probe/warnings.ts';
import { measureBaseline } from './claims.ts';
import { requireTask } from './reads.ts';
import { withDueAt } from './redefinition.ts';
import { validateCommitTerms, validateCriteria, validateDependencies } from './validation.ts';
import { taskView } from './views.ts';

export const REFUSALS_OF_ONE_TASK: ErrorCode[] = ['wrong_state', 'not_ready', 'forbidden'];

type PlainDecision = { [Type in 'reassign' | 'cancel']: { type: Type } & ActionBody<Type> };

interface Amendment {
  /** The request, with its criteria parsed. */
  body: ActionBody<'amend'>;
  commandFor(current: Task): Promise<Command<'amend'>>;
  warningsFor(amended: Task): Promise<string[]>;
}

/** The decision applies to the attempt and criteria revision that the operator names, or else to the current ones. */
export async function approveOrReject(
  call: Call,
  id: string,
  type: 'approve' | 'reject',
  body: ActionBody<'approve' | 'reject'>,
): Promise<TaskView> {
  const task = await runCommand(call, id, identifyRequest(call, type, id, body), (current) => ({
    ...body,
    type,
    actor: call.caller.name,
    attempt: body.attempt ?? current.attempts,
    criteria_revision: body.criteria_revision ?? current.criteria_revision,
  }));
  return taskView(call.services, task);
}

export async function reassignOrCancel(
  call: Call,
  id: string,
  decision: PlainDecision[keyof PlainDecision],
): Promise<TaskView> {
  const task = await runCommand(call, id, identifyRequest(call, id, decision), () => ({
    ...decision,
    actor: call.caller.name,
  }));
  return taskView(call.services, task);
}

export async function amendTask(call: Call, id: string, given: ActionBody<'amend'>): Promise<CreatedTask> {
  const { body, commandFor, warningsFor } = await prepareAmendment(call, id, given);
  const task = await runCommand(call, id, identifyRequest(call, 'amend', id, body), commandFor);
  return { ...(await taskView(call.services, task)), warnings: await warningsFor(task) };
}

/** Validates an amendment. Its dry run shares this, and so refuses and warns as the amendment would. */
export async function prepareAmendment(call: Call, id: string, given: ActionBody<'amend'>): Promise<Amendment> {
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
        [key]: criteria && stored,
        dependencies,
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

function refuseRepeatedNames(added: Criterion[]): void {
  const names = added.flatMap(({ name }) => name ?? []);
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (repeated) refuse('invalid', `add_criteria: two have the name "${repeated}", so one would replace the other.`);
}

/** Applies one decision to every matching task, oldest first. If one task refuses it, the others still get it. */
export async function decideMany(
  call: Call,
  selection: TaskSelection,
  decide: (call: Call, id: string) => Promise<TaskView>,
): Promise<BulkOutcome> {
  const outcome: BulkOutcome = { items: [], refused: [] };
  // List the ids first, since deciding a task may remove it from the selection, or add another task.
  for (const id of await selectTaskIds(call.services.db, selection)) {
    try {
      outcome.items.push(await decide(partOf(call, id), id));
    } catch (error) {
      if (!(error instanceof CountersignError) || !REFUSALS_OF_ONE_TASK.includes(error.code)) throw error;
      outcome.refused.push({ id, code: error.code, detail: error.message });
    }
  }
  return outcome;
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
  const baseline = await measureBaseline(call, { ...task, ...termsAfterAmend(task, command), ...command.fields });
  // Some work may be done by now, so passing checks do not mean that they passed before any work.
  return baseline && { ...baseline, passed_before_work: false };
}
