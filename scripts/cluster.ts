// Countersign as it runs in production: every part a process of its own, on loopback.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import pg from 'pg';
import { installPackages, POSTGRES_PACKAGES, TEMPORAL_PACKAGES } from '../cli/dev/binaries.ts';
import { choosePort, LOOPBACK } from '../cli/dev/ports.ts';
import { ensureReader, startPostgres } from '../cli/dev/postgres.ts';
import { startTemporal } from '../cli/dev/temporal.ts';
import { progressOnStderr } from '../cli/interruption.ts';
import { type Countersign, createClient } from '../client/index.ts';
import { messageOf } from '../core/errors.ts';
import { inScratchFolder, OWN_ENV } from './scratch-stack.ts';

export const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));

interface Process {
  pid: number;
  /** Rejects when the process exits, with the end of its log. */
  ended: Promise<never>;
  stop(): Promise<unknown>;
}

/** A process that can be killed and started again, with the same ports and data. */
export interface Part {
  readonly pid: number;
  start(): Promise<void>;
  /** Sends SIGKILL to the process and all its children. */
  kill(): Promise<void>;
  stop(): Promise<unknown>;
}

export interface Cluster {
  postgres: Part;
  temporal: Part;
  server: Part;
  workers: Part[];
  /** Starts one more Node process, which is ready when it prints "started". */
  addProcess(name: string, args: string[]): Promise<Part>;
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

export function withCluster(workerCount: number, script: (cluster: Cluster) => Promise<number>): Promise<void> {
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
      const postgresOptions = {
        bin: await installPackages(POSTGRES_PACKAGES, OWN_ENV, progress),
        folder,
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
      // Schedule the sweep months ahead, so that no sweep can rescue a stuck task and hide the bug.
      const COUNTERSIGN_SURVEILLANCE_CRON = `0 0 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} *`;
      const env = { ...OWN_ENV, ...backends, COUNTERSIGN_SURVEILLANCE_CRON };
      const run = (...args: string[]) => execa(process.execPath, [CLI, ...args], { env, extendEnv: false });
      await run('migrate');
      const token = (await run('token', 'bootstrap', 'operator')).stdout;

      const addProcess = (name: string, args: string[]): Promise<Part> => add(() => startNode(name, args, env));
      const port = await freePort();
      const server = await addProcess('server', [CLI, 'serve', '--port', `${port}`]);
      const workers: Part[] = [];
      while (workers.length < workerCount) {
        workers.push(await addProcess('worker', [CLI, 'worker', '--allow-commands', '--workspace', folder]));
      }

      const url = `http://${LOOPBACK}:${port}`;
      const operator = createClient({ url, token });
      const db = new pg.Pool({ connectionString: DATABASE_URL, connectionTimeoutMillis: 30_000 });
      db.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
      stops.unshift(() => db.end());
      return await script({
        ...{ postgres, temporal, server, workers, addProcess, operator, db, interrupted, crashes },
        env: { ...backends, COUNTERSIGN_URL: url, COUNTERSIGN_TOKEN: token },
        agent: async (name) =>
          createClient({ url, token: (await operator.createToken({ name, role: 'agent' })).token }),
      });
    } finally {
      for (const stop of stops) await stop();
    }
  });
}

async function startPart(launch: () => Promise<Process>, crashes: string[]): Promise<Part> {
  let current: Process;
  let isWanted = false;
  const start = async (): Promise<void> => {
    current = await launch();
    isWanted = true;
    current.ended.catch((error) => isWanted && crashes.push(messageOf(error)));
  };
  await start();
  return {
    get pid() {
      return current.pid;
    },
    start,
    async kill() {
      isWanted = false;
      // Each Postgres child has its own process group. Pause the parent first, so that it starts no more children.
      process.kill(current.pid, 'SIGSTOP');
      const { stdout } = await execa('pgrep', ['-P', `${current.pid}`], { lines: true, reject: false });
      for (const pid of [...stdout.map(Number), current.pid]) process.kill(pid, 'SIGKILL');
      await current.ended.catch(() => {});
    },
    stop() {
      isWanted = false;
      return current.stop();
    },
  };
}

/** `CLUSTER_LOG=<file>` keeps what these processes log. */
async function startNode(name: string, args: string[], env: NodeJS.ProcessEnv): Promise<Process> {
  const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'pipe'], detached: true });
  let tail = '';
  const ended = once(child, 'exit').then(() => Promise.reject(new Error(`The ${name} has ended: ${tail}`)));
  await new Promise<void>((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        tail = (tail + chunk).slice(-2000);
        if (process.env.CLUSTER_LOG) appendFileSync(process.env.CLUSTER_LOG, chunk);
        if (String(chunk).includes('started')) resolve();
      });
    }
    ended.catch(reject);
  });
  return { pid: child.pid as number, ended, stop: async () => child.kill('SIGINT') && ended.catch(() => {}) };
}
