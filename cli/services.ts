import type { Logger } from 'pino';
import { z } from 'zod';
import { parse } from '../core/contract/parse.ts';
import { tokenSpec } from '../core/contract/requests.ts';
import type { Health, IssuedToken } from '../core/contract/responses.ts';
import { runnerName } from '../core/contract/values.ts';
import { loadCriteria } from '../criteria/plugins/plugins.ts';
import { issueToken } from '../operations/auth/tokens.ts';
import { diagnose } from '../operations/health/doctor.ts';
import { type Migrated, setUp } from '../operations/upgrade/migrate.ts';
import { explainLedgerFailure } from '../runtime/failures.ts';
import { createLogger } from '../runtime/log.ts';
import { openServices, type Services } from '../runtime/services.ts';
import { readPluginFiles, readSettings, readTemporalSettings } from '../runtime/settings.ts';
import { requireCurrentSchema } from '../runtime/setup.ts';
import type { CheckSettings, WorkerFlags } from '../workers/settings.ts';
import { aborted, interruption } from './exit.ts';

interface PluginFlag {
  plugin?: string[] | undefined;
}

export function migrate(): Promise<Migrated> {
  return withServices(setUp);
}

export function diagnoseFromHere(): Promise<Health> {
  return withServices((services) => diagnose(services, 'this machine'), {});
}

export function bootstrapToken(name: string): Promise<IssuedToken> {
  const spec = parse(tokenSpec, { name, role: 'operator' });
  return withServices(async (services) => {
    await requireCurrentSchema(services);
    return issueToken(services, spec);
  });
}

export async function runWorker(flags: WorkerFlags & PluginFlag): Promise<void> {
  const interrupted = aborted(interruption());
  const { readWorkerSettings } = await import('../workers/settings.ts');
  const { startWorker } = await import('../workers/worker.ts');
  await withServices(async (services) => {
    const settings = readWorkerSettings(process.env, flags);
    await prepareSandbox(settings, services.log);
    const worker = await startWorker(services, settings);
    services.log.info({ task_queue: services.settings.taskQueue, ...logFields(settings) }, 'worker started');
    await Promise.race([interrupted, worker.finished]).finally(worker.stop);
    services.log.info('worker stopped');
  }, flags);
}

export async function runRunner(
  name: string,
  flags: WorkerFlags & PluginFlag,
  devAddress: string | undefined,
): Promise<void> {
  const interrupted = aborted(interruption());
  const { readCheckSettings } = await import('../workers/settings.ts');
  const { startRunner } = await import('../workers/runner.ts');
  const { runner: checkedName } = parse(z.object({ runner: runnerName }), { runner: name });
  const temporal = readTemporalSettings({
    ...process.env,
    TEMPORAL_ADDRESS: process.env.TEMPORAL_ADDRESS || devAddress,
  });
  const settings = readCheckSettings(process.env, flags);
  const log = createLogger(process.env);
  await prepareSandbox(settings, log);
  const runner = await startRunner(
    checkedName,
    temporal,
    settings,
    await loadCriteria(readPluginFiles(process.env, flags.plugin)),
    log,
  );
  log.info({ runner: name, ...logFields(settings) }, 'runner started');
  await Promise.race([interrupted, runner.finished]).finally(runner.stop);
  log.info('runner stopped');
}

/** Checks that need no command still work without one. */
async function prepareSandbox({ permissions }: CheckSettings, log: Logger): Promise<void> {
  const fault = await permissions.sandbox?.prepare();
  if (fault) log.error(`commands will give an error, since ${fault}`);
}

function logFields({ workspaceRoot, permissions: { commandEnv, sandbox } }: CheckSettings): object {
  const commands = commandEnv ? (sandbox ? 'on' : 'on, with no sandbox') : 'off (see --allow-commands)';
  return { workspace: workspaceRoot, commands };
}

export async function runServer(flags: { host: string; port: number } & PluginFlag): Promise<void> {
  const interrupted = aborted(interruption());
  const { startServer } = await import('../server/server.ts');
  await withServices(async (services) => {
    const server = await startServer(services, flags);
    services.log.info({ url: server.url }, 'server started');
    await interrupted;
    await server.stop();
    services.log.info('server stopped');
  }, flags);
}

/** Plug-ins are loaded only for commands that pass their `flags`. */
async function withServices<Result>(
  work: (services: Services) => Promise<Result>,
  flags?: PluginFlag,
): Promise<Result> {
  const criteria = await loadCriteria(flags ? readPluginFiles(process.env, flags.plugin) : []);
  const services = openServices(readSettings(process.env), createLogger(process.env), criteria);
  try {
    return await work(services);
  } catch (error) {
    throw explainLedgerFailure(error) ?? error;
  } finally {
    await services.close();
  }
}
