import { pino } from 'pino';
import { parse } from '../core/contract/parse.ts';
import { tokenSpec } from '../core/contract/requests.ts';
import type { Health, IssuedToken } from '../core/contract/responses.ts';
import { diagnose } from '../operations/doctor.ts';
import { explainFailure } from '../operations/failures.ts';
import { openServices, type Services } from '../operations/services.ts';
import { readSettings } from '../operations/settings.ts';
import { setUp } from '../operations/setup.ts';
import { issueToken } from '../operations/tokens.ts';
import { aborted, interruption } from './interruption.ts';

export function migrate(): Promise<string[]> {
  return withServices(setUp);
}

export function diagnoseFromHere(): Promise<Health> {
  return withServices(diagnose);
}

export function bootstrapToken(name: string): Promise<IssuedToken> {
  return withServices((services) => issueToken(services, parse(tokenSpec, { name, role: 'operator' })));
}

export async function runWorker(workspace: string | undefined): Promise<void> {
  const interrupted = aborted(interruption());
  const { readWorkerSettings } = await import('../workers/settings.ts');
  const { startWorker } = await import('../workers/worker.ts');
  await withServices(async (services) => {
    const settings = readWorkerSettings(process.env, workspace);
    const worker = await startWorker(services, settings);
    services.log.info({ task_queue: services.settings.taskQueue, workspace: settings.workspaceRoot }, 'worker started');
    await Promise.race([interrupted, worker.finished]);
    await worker.stop();
  });
}

export async function runServer(address: { host: string; port: number }): Promise<void> {
  const interrupted = aborted(interruption());
  const { startServer } = await import('../server/server.ts');
  await withServices(async (services) => {
    const server = await startServer(services, address);
    services.log.info({ url: server.url }, 'server started');
    await interrupted;
    await server.stop();
  });
}

async function withServices<Result>(work: (services: Services) => Promise<Result>): Promise<Result> {
  const services = openServices(readSettings(process.env), pino());
  try {
    return await work(services);
  } catch (error) {
    throw explainFailure(error) ?? error;
  } finally {
    await services.close();
  }
}
