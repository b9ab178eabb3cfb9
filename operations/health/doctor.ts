import type { Health, HealthCheck } from '../../core/contract/responses.ts';
import { count, listSome } from '../../core/text.ts';
import { findMissingProgram } from '../../criteria/judge/command.ts';
import { findGitVersion, GIT_ADVICE } from '../../criteria/workspace/git.ts';
import { CLOCK_ADVICE, findClockFault } from '../../runtime/clocks.ts';
import type { Services } from '../../runtime/services.ts';
import { requireCurrentSchema, requireSuitablePostgres } from '../../runtime/setup.ts';
import { jobKindsOf } from '../../store/alerts.ts';
import { typesInUse, workerSandboxes, workerTypes } from '../../store/health.ts';
import { findFailedJobs } from '../../store/jobs.ts';
import { configuredChannels } from '../alerts/channels.ts';
import { findUnscheduledRoutines } from '../routines/schedules.ts';
import { CUT_OVER_ADVICE, findCutOverFault } from '../sql-agents/task-table.ts';
import { checkHealth, healthOf, isPolled, runHealthCheck } from './health.ts';
import { checkSource } from './sources.ts';

/** Runs the /healthz checks, plus those that are too slow or too private for it. `self` names this process. */
export async function diagnose(services: Services, self = 'the server'): Promise<Health> {
  const { db, settings } = services;
  const [health, ...others] = await Promise.all([
    checkHealth(services),
    runHealthCheck(
      'task queue',
      'Give the server and the workers the same Temporal namespace and COUNTERSIGN_TASK_QUEUE.',
      async () => ((await isPolled(services)) ? undefined : `Temporal lists no poller of "${settings.taskQueue}".`),
    ),
    runHealthCheck(
      'migrations',
      'Run "countersign migrate", and the same version everywhere. After a restore, see that it was whole.',
      () => requireCurrentSchema(services, { indexes: true }),
    ),
    runHealthCheck('postgres set-up', 'Prepare the database as docs/running.md says.', () =>
      requireSuitablePostgres(db),
    ),
    runHealthCheck('criterion types', 'Start the server and every worker with the same --plugin files.', () =>
      findUnknownTypes(services, self),
    ),
    checkSandboxes(services),
    checkGit(self),
    ...(settings.judge === 'command' ? [checkJudgeCommand(services, self)] : []),
    runHealthCheck('clocks', CLOCK_ADVICE, () => findClockFault(services, self)),
    runHealthCheck(
      'routines',
      'Correct a refused routine with "countersign routine update". "countersign surveillance run" restores a lost Schedule.',
      () => findUnscheduledRoutines(services),
    ),
    runHealthCheck('cut-over', CUT_OVER_ADVICE, () => findCutOverFault(services)),
    ...Object.keys(settings.sourceUrls).map((variable) => checkSource(services, variable)),
    ...configuredChannels(settings).map((channel) =>
      runHealthCheck(
        `${channel.name} alerts`,
        'Fix the endpoint, or correct its URL. After that, or a 410, restart. Alerts are kept for seven days.',
        async () => {
          const failing = await findFailedJobs(db, jobKindsOf(channel));
          return failing && `${count(failing.count, 'alert')} not delivered: ${failing.cause}`;
        },
      ),
    ),
  ]);
  return healthOf([...health.checks, ...others]);
}

/** A sandbox that the operator turned off is reported, and is no fault. */
async function checkSandboxes({ db }: Services): Promise<HealthCheck> {
  const unconfined: string[] = [];
  const check = await runHealthCheck('sandbox', 'Do that, and restart the worker.', async () => {
    const workers = await workerSandboxes(db);
    unconfined.push(...workers.filter(({ is_off }) => is_off).map(({ host }) => host));
    return workers.flatMap(({ host, fault }) => (fault ? `On ${host}, ${fault}.` : [])).join(' ') || undefined;
  });
  if (!check.ok || unconfined.length === 0) return check;
  return { ...check, cause: `It is off on ${listSome(unconfined)}: commands have all the rights of the worker.` };
}

/** Checks of databases need no git, so its absence is reported, and is no fault. */
async function checkGit(self: string): Promise<HealthCheck> {
  const found = await findGitVersion();
  const check = await runHealthCheck('git', `${GIT_ADVICE}, here and on the workers.`, async () =>
    found?.isTooOld
      ? `Git is ${found.version} on ${self}: too old for "land", and for another user's repository.`
      : undefined,
  );
  return found ? check : { ...check, cause: `There is no git on ${self}, so no commit can be checked there.` };
}

/** Does not run the command, since each run uses the user's quota. */
async function checkJudgeCommand({ settings }: Services, self: string): Promise<HealthCheck> {
  const command = settings.modelVariables.COUNTERSIGN_JUDGE_COMMAND;
  const advice = 'Install it, or give its absolute path. If only the workers have it, set that variable only for them.';
  const check = await runHealthCheck('judge', advice, async () => {
    const missing = command && (await findMissingProgram(command));
    return missing ? `COUNTERSIGN_JUDGE_COMMAND runs ${missing}, which ${self} does not have.` : undefined;
  });
  const cause =
    'Its command was not run. To try it and its login, run "countersign judge calibrate" where the workers run.';
  return check.ok ? { ...check, cause } : check;
}

/** Reports each criterion type that is in use or known to one process, but unknown to another. */
async function findUnknownTypes({ db, criteria }: Services, self: string): Promise<string | undefined> {
  const [workers, inUse] = await Promise.all([workerTypes(db), typesInUse(db)]);
  const processes = [
    { name: self, types: criteria.types },
    ...workers.map(({ host, types }) => ({ name: `a worker on ${host}`, types })),
  ];
  const all = [...new Set([...inUse, ...processes.flatMap(({ types }) => types)])];
  const faults = processes.flatMap(({ name, types }) => {
    const unknown = all.filter((type) => !types.includes(type));
    return unknown.length > 0 ? `${listSome(unknown, 10)}: unknown to ${name}.` : [];
  });
  return [...new Set(faults)].join(' ') || undefined;
}
