import type { Criterion } from '../contract/criteria.ts';
import type { VerifiedCommit } from '../contract/git.ts';
import type { DryRun, TaskView } from '../contract/responses.ts';
import { count } from '../text.ts';
import { describeCommit, shortId } from './commit-text.ts';
import { checksText, FRONTS, type Front, ifCheckIsWrong, whereEvidenceIs } from './feedback.ts';
import { namesIn, resultFieldsAmong } from './placeholders.ts';
import { asks } from './questions.ts';
import { caveats, describeAmendment, failedAsOldWork, hasError, needsOperator } from './verdict.ts';

// The texts shown to an agent over MCP, by a hook or by `run`.

const ONLY_ONCE =
  'This work must not be done twice. If a check fails, or the work may have been done already, do not repeat it: an operator decides.';

export function briefing(task: TaskView, front: Front = FRONTS.shell): string {
  const criteria = task.expectations.map(
    ({ name, critical, expected, detail }, index) =>
      `- ${name}${critical ? ' (critical)' : ''}: ${expected}${detail ? `, by ${detail}` : ''}${timing(task.criteria[index] as Criterion)}`,
  );
  const values = placeholderLines(task).map((line) => `- ${line}`);
  return paragraphs(
    `Task ${task.id}: ${task.title}`,
    task.feedback.length > 0 && `An earlier attempt failed these checks:\n${failures(task, front)}`,
    `It is done only when Countersign has found that all of these hold:\n${criteria.join('\n')}`,
    values.length > 0 && `For this task:\n${values.join('\n')}`,
    task.description,
    task.due_at && `It is due at ${task.due_at}.`,
    task.allow_no_work && 'If there is nothing to do, say so: that is a proper outcome.',
    ...(task.baseline?.starts_from ?? []).map(startingPoint),
    task.baseline?.failed_landing && mergeRule(task.baseline),
    task.commit && commitRule(task),
    task.tester?.outcome === 'wrote' && testerRule(task.tester),
    task.workspace && `Files are checked in ${task.workspace}.`,
    task.redo === 'manual' ? ONLY_ONCE : `You have ${count(task.attempts_left, 'attempt')} left.`,
  );
}

/** What failed, what else the verdict found, and what the agent can do beside fixing it. */
function failures(task: TaskView, front: Front): string {
  const { id, feedback, verification } = task;
  const others = verification?.verdict ? verification.checks.filter(({ status }) => status !== 'fail') : [];
  const advice = [whereEvidenceIs(id, front), isWorkable(task) && ifCheckIsWrong(id, front)];
  return [checksText([...feedback, ...others], front), ...advice].filter(Boolean).join('\n');
}

function startingPoint({ task_id, commit }: VerifiedCommit): string {
  const id = shortId(commit);
  return `This task builds on ${task_id}, and starts from commit ${id}, at which that was verified. If your branch lacks that work, first run: git merge ${id}`;
}

function mergeRule({ base_commit = '', target }: NonNullable<TaskView['baseline']>): string {
  const id = shortId(base_commit);
  return `The work has to fit in with what is on ${target} by now, at commit ${id}. Look at git status: that commit may be merged into your branch already, with any conflicts left for you to resolve. If not, first run: git merge ${id}`;
}

function commitRule({ setup, hidden_files }: TaskView): string {
  return [
    'Commit your work. The checks run in a fresh checkout of HEAD, so they see no file that is uncommitted or ignored.',
    setup && `That checkout is set up with: ${setup}`,
    hidden_files && '\nTests that you cannot see are added to it.',
  ]
    .filter(Boolean)
    .join(' ');
}

function testerRule(tester: NonNullable<TaskView['tester']>): string {
  const rule =
    "A second agent has written acceptance tests from the task's words. You cannot see them, and they have to pass.";
  return tester.interface ? `${rule} They use this interface, so keep to it:\n${tester.interface}` : rule;
}

/** The values of the placeholders, and what the result has to hold. One line for each. */
export function placeholderLines(task: TaskView): string[] {
  const fields = resultFieldsAmong(task.placeholders);
  if (fields.length === 0) return valueLines(task);
  const nesting = fields.some((field) => field.includes('.')) ? ' A dot leads into a nested object or list.' : '';
  return [
    ...valueLines(task),
    `The checks read these fields of your result: ${fields.join(', ')}.${nesting} Submit one JSON object that has them, with no other text and no code fence. Give any file's path relative to the workspace.`,
  ];
}

/** All the params, and the other placeholders that the task mentions. */
export function valueLines(task: TaskView): string[] {
  const { root_id, started_at, date, params, placeholders, title, description } = task;
  const mentioned = [...placeholders, ...namesIn(`${title}\n${description}`)];
  const values = [
    ...Object.entries({ task_id: root_id, started_at, date }).filter(
      ([name, value]) => value && mentioned.includes(name),
    ),
    ...Object.entries(params).map(([name, value]) => [`params.${name}`, value]),
  ];
  return values.map(([name, value]) => `{{${name}}} is ${JSON.stringify(value)}`);
}

/** The task's status, and what its agent should do next. */
export function statusMessage(task: TaskView, front: Front = FRONTS.shell): string {
  const { id, state, verification, correction_task_id: fix } = task;
  const amendment = describeAmendment(verification?.amended_by);
  const amended = amendment && `Its ${amendment}.`;
  if (state === 'verified') {
    const weakness = verification?.heuristic ? ' (by the heuristic)' : caveats(verification);
    const reopened = fix && `An operator has reopened it since. The work continues in the correction task ${fix}.`;
    const regressed = task.regressed ? ' It has regressed since: a recheck failed.' : '';
    return paragraphs(`${id} is verified${weakness}.${regressed}`, amended, checkedIn(verification), reopened);
  }
  if (state === 'pending_review') {
    if (!verification) return `${id} is submitted, and its checks are running. It is not verified yet.`;
    return `${whyNotVerified(task)}\n${checksText(verification.checks, front)}`;
  }
  const failed =
    verification?.verdict &&
    paragraphs(
      `${verification.verdict}: ${id} is not verified.\n${failures(task, front)}`,
      amended,
      checkedIn(verification),
    );
  if (fix) return paragraphs(failed, `The work continues in the correction task ${fix}.`);
  if (!isWorkable(task)) return paragraphs(failed, `${id} is ${state} and unverified. ${whyNotWorkable(task)}`);
  return failed
    ? paragraphs(failed, `Fix that, and finish again. You have ${count(task.attempts_left, 'attempt')} left.`)
    : `${id} is ${state}.`;
}

function whyNotVerified(task: TaskView): string {
  const { id, waiting_until } = task;
  if (waiting_until) {
    return `${id} is submitted, and not verified yet. Some checks take time, and are looked at again until ${waiting_until}. Do not do the work again.`;
  }
  if (failedAsOldWork(task)) {
    return `${id} is not verified. It is old work that fails a check made today, so an operator decides. Do not do the work again.`;
  }
  const checks = task.verification?.checks ?? [];
  if (!hasError(checks)) return `${id} is not verified yet. Nothing failed, and the rest waits for an operator.`;
  const next = needsOperator(checks) ? 'it waits for an operator' : 'it will be tried again';
  return `${id} is not verified yet, since a check could not run. That is not your fault, and ${next}:`;
}

/** Whether a task with `redo: manual` would still take the result of `name`, whose lease has ended. */
export function takesLateResult({ redo_cause, agent }: TaskView, name: string): boolean {
  return redo_cause === 'lease_ended' && agent === name;
}

export function dryRunReport(dryRun: DryRun, front: Front): string {
  const { checks } = dryRun;
  const fails = checks.some(({ status }) => status === 'fail');
  return paragraphs(
    `${fails ? 'These checks fail. No attempt was spent.' : 'No check fails.'}\n${checksText(checks, front)}`,
    checks.some(asks) && 'Where a check asks, a person will have to answer, unless you remove the cause.',
    checkedIn(dryRun),
  );
}

/** For `show_task`: the status and the briefing, with the feedback only once. */
export function statusAndBriefing(task: TaskView, front: Front): string {
  const feedback = task.verification?.verdict ? [] : task.feedback;
  return paragraphs(statusMessage(task, front), briefing({ ...task, feedback }, front));
}

/** Whether an agent can work on the task now, without an operator acting first. */
export function isWorkable({ state, attempts_left, stop_reason, redo_cause, waiting_for }: TaskView): boolean {
  const isOpen = state === 'pending' || state === 'in_progress' || state === 'correcting';
  return isOpen && attempts_left > 0 && stop_reason === null && !redo_cause && waiting_for.length === 0;
}

function timing({ within, holds_for }: Criterion): string {
  const remarks = [
    within && `it has ${within} after you finish, so do not wait for it`,
    holds_for && `it has to stay true for ${holds_for}`,
  ].filter(Boolean);
  return remarks.length > 0 ? ` (${remarks.join('; ')})` : '';
}

function checkedIn(scope: Pick<DryRun, 'folder' | 'git'> | null): string | undefined {
  if (scope?.git?.fresh_checkout) return `The checks looked at a fresh checkout of ${describeCommit(scope.git)}.`;
  return scope?.folder ? `The checks looked at ${scope.folder.replace(/\s+/g, ' ')}.` : undefined;
}

function whyNotWorkable({ state, redo, waiting_for }: TaskView): string {
  if (state === 'cancelled') return 'Do no more work on it.';
  if (redo === 'manual' && waiting_for.length === 0)
    return "Do not do the work again. It waits for an operator's retry.";
  return `It waits for ${waiting_for.join(', ') || 'an operator'}.`;
}

function paragraphs(...texts: (string | false | null | undefined)[]): string {
  return texts.filter(Boolean).join('\n\n');
}
