import type { ApplyOutcome, ApplyRequest } from '../../core/contract/definitions.ts';
import { CountersignError, type ErrorCode, refuse } from '../../core/errors.ts';
import { authorize } from '../../core/roles.ts';
import { listSome } from '../../core/text.ts';
import { explainOrLog } from '../../runtime/failures.ts';
import { listRoutines } from '../../store/routines.ts';
import { answerOnce, type Call, identifyRequest } from '../commands/idempotency.ts';
import { inspectGraph } from './graph.ts';
import type { Planned } from './plan.ts';
import { planPruning, planRoutine, planTask } from './plan.ts';

const MAX_PROBLEMS_SHOWN = 20;

/** Makes routines and unfinished tasks match their definitions. Writes nothing unless all of them can be applied. */
export async function applyDefinitions(call: Call, request: ApplyRequest): Promise<ApplyOutcome> {
  const { dry_run = false } = request;
  if (!dry_run) authorize(call.caller, 'operate');
  return answerOnce(call, identifyRequest(call, 'apply', request), async () => {
    // The writes need no keys of their own: after an interruption, a new plan has only what is left to do.
    const plan = await planAll({ ...call, idempotencyKey: undefined }, request);
    if (!dry_run) await writeAll(call, plan);
    return { dry_run, items: plan.map(({ write, ...item }) => item) };
  });
}

async function planAll(call: Call, request: ApplyRequest): Promise<Planned[]> {
  const { services } = call;
  const { tasks, routines, prune, reason = 'applied from its file' } = request;
  const named = new Set([...tasks, ...routines].map(({ id }) => id));
  const others = (await listRoutines(services.db)).filter(({ id }) => !named.has(id));
  const pruned = others.filter(({ made_by_apply }) => prune && made_by_apply);
  const kept = others.filter((routine) => !pruned.includes(routine));
  const { order, problems } = await inspectGraph(services.db, request, { kept, pruned });

  const planners = new Map<string, () => Promise<Planned>>([
    ...tasks.map((task) => [task.id, () => planTask(call, task, reason)] as const),
    ...routines.map((routine) => [routine.id, () => planRoutine(call, routine)] as const),
  ]);
  const plan: Planned[] = [];
  let code: ErrorCode | undefined = problems.length > 0 ? 'invalid' : undefined;
  for (const id of order) {
    try {
      const planned = await planners.get(id)?.();
      if (planned) plan.push(planned);
    } catch (error) {
      if (!(error instanceof CountersignError)) throw error;
      code ??= error.code;
      problems.push(`${id}: ${error.message}`);
    }
  }
  if (code) refuse(code, `Nothing was applied. ${listProblems(problems)}`);
  return [...plan, ...pruned.map((routine) => planPruning(services, routine))];
}

/** Each task is changed by its own workflow, so no transaction can hold them all. */
async function writeAll({ services }: Call, plan: Planned[]): Promise<void> {
  const written: string[] = [];
  for (const item of plan) {
    try {
      item.warnings.push(...((await item.write?.()) ?? []));
    } catch (error) {
      const { code, message } = explainOrLog(services, error);
      const before = written.length > 0 ? `applied before it: ${listSome(written, 10)}` : 'nothing was applied';
      refuse(code, `${item.id}: ${message} (${before}). Apply again to go on.`);
    }
    if (item.differences.length > 0 && item.write) written.push(item.id);
  }
}

function listProblems(problems: string[]): string {
  const shown = problems.slice(0, MAX_PROBLEMS_SHOWN).map((problem) => problem.replace(/\.?$/, '.'));
  const more = problems.length - shown.length;
  return [...shown, ...(more > 0 ? [`And ${more} more.`] : [])].join(' ');
}
