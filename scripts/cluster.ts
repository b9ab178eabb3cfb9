// Countersign as it runs in production: every part a process of its own, on loopback.
import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import pg from 'pg';
import { choosePort, LOOPBACK } from '../cli/dev/ports.ts';
import { ensureReader, startPostgres } from '../cli/dev/postgres.ts';
import { startTemporal } from '../cli/dev/temporal.ts';
import { progressOnStderr } from '../cli/exit.ts';
import { type Countersign, createClient } from '../client/index.ts';
import { installPackages, POSTGRES_PACKAGES, TEMPORAL_PACKAGES } from '../runtime/programs/packages.ts';
import { type Part, type Process, startNode, startPart } from './parts.ts';
import { inScratchFolder, OWN_ENV } from './scratch-stack.ts';

export const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));

export type { Part };

export interface ClusterOptions {
  /** The build to start with, if not this one. */
  cli?: string | undefined;
  /** More variables for the server and the workers. */
  env?: NodeJS.ProcessEnv;
  /** Prepares a folder for Postgres's data and the workers' temporary files. It is closed after every process. */
  openDisk?(scratch: string): Promise<{ folder: string; close(): Promise<unknown> } | undefined>;
  /** The port at which the process `from` reaches the backend that listens on `port`. */
  route?(from: string, to: 'postgres' | 'temporal', port: number): Promise<number>;
}

export interface Cluster {
  postgres: Part;
  temporal: Part;
  server: Part;
  workers: Part[];
  /** Starts one more Node process, which is ready when it prints "started". */
  addProcess(name: string, args: string[]): Promise<Part>;
  /** Runs a command of the current build, and returns what it printed. */
  run(...args: string[]): Promise<string>;
  /** Starts a command of the current build, and returns the function that kills it. */
  start(...args: string[]): () => Promise<unknown>;
  /** Chooses the build that commands, the server and the workers run from their next start. */
  install(cli: string): void;
  /** The root of the workers' workspaces. */
  folder: string;
  env: Record<
    'DATABASE_URL' | 'COUNTERSIGN_SOURCE_DEFAULT' | 'TEMPORAL_ADDRESS' | 'COUNTERSIGN_URL' | 'COUNTERSIGN_TOKEN',
    string
  >;
  operator: Countersign;
  agent(name: string): Promise<Countersign>;
  /** Connected as the database's owner. */
  db: pg.Pool;
  interrupted: AbortSignal;
  /** The last output of each process that exited unexpectedly. */
  crashes: string[];
}

export function withCluster(
  workerCount: number,
  script: (cluster: Cluster) => Promise<number>,
  options: ClusterOptions = {},
): Promise<void> {
  return inScratchFolder(async (folder, interrupted) => {
    const stops: (() => Promise<unknown>)[] = [];
    const crashes: string[] = [];
    const add = async (launch: () => Promise<Process>): Promise<Part> => {
      const part = await startPart(launch, crashes);
      stops.unshift(part.stop);
      return part;
    };
    try {
      const progress = progressOnStderr(interrupted);
      const freePort = (): Promise<number> => choosePort('api', {});
      const disk = await options.openDisk?.(folder);
      if (disk) stops.unshift(disk.close);
      const postgresOptions = {
        bin: await installPackages(POSTGRES_PACKAGES, OWN_ENV, progress),
        folder: disk?.folder ?? folder,
        port: await freePort(),
        password: randomUUID(),
      };
      const temporalOptions = {
        bin: await installPackages(TEMPORAL_PACKAGES, OWN_ENV, progress),
        folder,
        port: await freePort(),
        uiPort: await freePort(),
      };
      let DATABASE_URL = '';
      const postgres = await add(async () => {
        const daemon = await startPostgres(postgresOptions, interrupted);
        DATABASE_URL = daemon.url;
        return daemon;
      });
      const temporal = await add(() => startTemporal(temporalOptions, interrupted));

      const backends = {
        DATABASE_URL,
        COUNTERSIGN_SOURCE_DEFAULT: await ensureReader(DATABASE_URL, 'reader', randomUUID()),
        TEMPORAL_ADDRESS: `${LOOPBACK}:${temporalOptions.port}`,
      };
      // Schedule the sweep months ahead, so that the script decides when one may rescue a stuck task.
      const COUNTERSIGN_SURVEILLANCE_CRON = `0 0 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} *`;
      const env = { ...OWN_ENV, ...options.env, ...backends, COUNTERSIGN_SURVEILLANCE_CRON };
      let cli = options.cli ?? CLI;
      const run = async (...args: string[]): Promise<string> =>
        (await execa(process.execPath, [cli, ...args], { env, extendEnv: false })).stdout;
      await run('migrate');
      const token = await run('token', 'bootstrap', 'operator');

      const addProcess = (name: string, args: string[]): Promise<Part> => add(() => startNode(name, args, env));
      const addProduct = async (name: string, args: string[]): Promise<Part> => {
        const { route = async (_from, _to, port) => port } = options;
        const toPostgres = await route(name, 'postgres', postgresOptions.port);
        const routed = (url: string): string => Object.assign(new URL(url), { port: toPostgres }).href;
        const own = {
          DATABASE_URL: routed(DATABASE_URL),
          COUNTERSIGN_SOURCE_DEFAULT: routed(backends.COUNTERSIGN_SOURCE_DEFAULT),
          TEMPORAL_ADDRESS: `${LOOPBACK}:${await route(name, 'temporal', temporalOptions.port)}`,
          TMPDIR: disk?.folder ?? folder,
        };
        return add(() => startNode(name, [cli, ...args], { ...env, ...own }));
      };
      const port = await freePort();
      const server = await addProduct('server', ['serve', '--port', `${port}`]);
      const workers: Part[] = [];
      while (workers.length < workerCount) {
        workers.push(
          await addProduct(`worker ${workers.length + 1}`, ['worker', '--allow-commands', '--workspace', folder]),
        );
      }

      const url = `http://${LOOPBACK}:${port}`;
      const operator = createClient({ url, token });
      const db = new pg.Pool({ connectionString: DATABASE_URL, connectionTimeoutMillis: 30_000 });
      db.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
      stops.unshift(() => db.end());
      return await script({
        ...{ postgres, temporal, server, workers, addProcess, run, folder, operator, db, interrupted, crashes },
        start(...args) {
          const command = execa(process.execPath, [cli, ...args], { env, extendEnv: false, reject: false });
          return async () => command.kill('SIGKILL') && command;
        },
        install(build) {
          cli = build;
        },
        env: { ...backends, COUNTERSIGN_URL: url, COUNTERSIGN_TOKEN: token },
        agent: async (name) =>
          createClient({ url, token: (await operator.createToken({ name, role: 'agent' })).token }),
      });
    } finally {
      for (const stop of stops) await stop();
    }
  });
}
