// Masking must not change a verdict. So a result keeps its credentials, for its checks alone, if they could tell the difference.
import { isDeepStrictEqual } from 'node:util';
import { isOversized } from '../../core/limits.ts';
import { checkRequest } from '../../core/task/check-request.ts';
import { runsCommand } from '../../core/task/criteria.ts';
import { resultFieldsOf } from '../../core/task/placeholders.ts';
import { readResultFields } from '../../core/task/result-fields.ts';
import type { Step } from '../../core/task/step.ts';
import type { Task } from '../../core/task/task.ts';
import { BUILT_IN } from '../../criteria/registry.ts';
import { maskToStore } from '../../runtime/masking.ts';
import type { Settings } from '../../runtime/settings.ts';
import { looksForMask } from './masked-checks.ts';
import { type Checker, NO_DATABASES, runChecks } from './run-checks.ts';

/** Checks that take longer get the real result. Long enough to start a thread on a busy machine, and half of a step's timeout. */
const COMPARE_WITHIN_MS = 15_000;

/** The text to send to a workflow, whose history keeps it: the masked result wherever that will do. */
export async function resultForChecks(settings: Settings, task: Task, result: string): Promise<string> {
  const masked = maskToStore(settings, result);
  // The mask is longer than a short password. The size limit is for what the agent sent.
  if (masked === result || isOversized(result) || isOversized(masked)) return result;
  return (await checksCouldTell(task, result, masked)) ? result : masked;
}

/** The step as the ledger stores it. A signal's result gets this far without having passed a server. */
export async function withMaskedSubmission(settings: Settings, step: Step): Promise<Step> {
  const { task, submission } = step;
  const correctionStep = step.correctionStep && (await withMaskedSubmission(settings, step.correctionStep));
  if (!submission) return { ...step, correctionStep };
  const result = maskToStore(settings, submission.result);
  const isNeeded = result !== submission.result && (await checksCouldTell(task, submission.result, result));
  const unmasked = isNeeded ? submission.result : undefined;
  return { ...step, correctionStep, submission: { ...submission, result, unmasked } };
}

async function checksCouldTell(task: Task, result: string, masked: string): Promise<boolean> {
  // A plug-in may read anything in the result.
  if (task.criteria.some(({ type }) => !BUILT_IN.definitions.has(type))) return true;
  if (!isDeepStrictEqual(fieldsRead(task, result), fieldsRead(task, masked))) return true;
  const cancelled = AbortSignal.timeout(COMPARE_WITHIN_MS);
  try {
    const [real, shown] = await Promise.all([statuses(task, result, cancelled), statuses(task, masked, cancelled)]);
    return real.includes('error') || !isDeepStrictEqual(real, shown);
  } catch (error) {
    if (cancelled.aborted) return true;
    throw error;
  }
}

/** The values of the placeholders. A command gets the other top-level fields too, as variables. */
function fieldsRead({ criteria }: Task, text: string): unknown {
  const wanted = resultFieldsOf(criteria);
  const { values } = readResultFields(text, wanted);
  return criteria.some(runsCommand) ? values : wanted.map((name) => values[name]);
}

/** Of the checks that read nothing but the result, and so can run anywhere. */
async function statuses(task: Task, text: string, cancelled: AbortSignal): Promise<string[]> {
  const request = checkRequest(task, 'dry run');
  const items = request.items.filter(({ criterion }) => criterion.traits.reads_only_result && !looksForMask(criterion));
  const checker: Checker = {
    criteria: BUILT_IN,
    databases: NO_DATABASES,
    settings: { workspaceRoot: '', permissions: { commandEnv: null, httpHosts: [] } },
    stopping: cancelled,
    cancelled,
    isLastTry: true,
  };
  const readings = await runChecks(checker, { ...request, items, result: { text } });
  return readings.map(({ check }) => check.status);
}
