// What can go wrong: each kind of fault, what it can hit, and how it ends.
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { withClient } from '../../cli/dev/postgres.ts';
import { CLI, type Cluster, type Part } from '../cluster.ts';
import type { Disk } from './disk.ts';
import type { Link, Outage } from './proxy.ts';

const TOO_MANY_CONNECTIONS = '53300';
const RECOVERY_MS = 120_000;

/** In the order in which they are brought back, since a worker needs the backends in order to start. */
export const PARTS = ['temporal', 'postgres', 'server', 'worker 1', 'worker 2'] as const;
export type PartName = (typeof PARTS)[number];

export interface Stage {
  cluster: Cluster;
  /** The proxies, by the process that is cut off and then by its peer. */
  links: Map<string, Map<string, Link>>;
  disk: Disk | undefined;
  onUpgraded(): Promise<void>;
}

export interface Strike {
  /** For the log, if the part's name does not say all. */
  detail?: string;
  end(): unknown;
}

interface Fault {
  parts: readonly PartName[];
  /** The shortest and the longest that it lasts. */
  seconds: [number, number];
  /** `chance`, from 0 to 1, decides whatever else there is to choose. */
  begin(stage: Stage, part: PartName, chance: number): Promise<Strike>;
}

function partOf({ cluster }: Stage, name: PartName): Part {
  const { temporal, postgres, server, workers } = cluster;
  return [temporal, postgres, server, ...workers][PARTS.indexOf(name)] as Part;
}

function ending(how: 'kill' | 'terminate'): Fault {
  return {
    parts: PARTS,
    seconds: [0, 2],
    async begin(stage, name) {
      const part = partOf(stage, name);
      await part[how]();
      return { end: part.start };
    },
  };
}

/** Hits a process's line to one of its peers, or all its lines. */
function network(outage: Outage, seconds: Fault['seconds']): Fault {
  return {
    parts: ['server', 'worker 1', 'worker 2'],
    seconds,
    async begin({ links }, name, chance) {
      const all = [...(links.get(name) ?? [])];
      const one = all[Math.floor(chance * (all.length + 1))];
      const chosen = one ? [one] : all;
      const ends = chosen.map(([, link]) => link.interrupt(outage));
      return { detail: `to ${chosen.map(([peer]) => peer).join(', ')}`, end: () => ends.map((end) => end()) };
    },
  };
}

export const FAULTS = {
  kill: ending('kill'),
  term: ending('terminate'),
  // Some pauses and stalls outlast the ten seconds after which Temporal gives a workflow task to another worker.
  pause: { parts: PARTS, seconds: [2, 13], begin: async (stage, name) => ({ end: await partOf(stage, name).pause() }) },
  cut: network('cut', [0, 4]),
  stall: network('stall', [2, 13]),
  silence: network('silence', [1, 4]),
  connections: { parts: ['postgres'], seconds: [2, 8], begin: useUpConnections },
  'read-only': { parts: ['postgres'], seconds: [2, 8], begin: makeReadOnly },
  disk: { parts: ['postgres'], seconds: [2, 8], begin: fillDisk },
  upgrade: { parts: ['server'], seconds: [0, 2], begin: upgrade },
} satisfies Record<string, Fault>;

export type FaultKind = keyof typeof FAULTS;
export const FAULT_KINDS = Object.keys(FAULTS) as FaultKind[];

/** Takes every free connection, and then those that the product's pools hold. */
async function useUpConnections({ cluster }: Stage): Promise<Strike> {
  const held: pg.Client[] = [];
  const end = (): Promise<unknown> => Promise.all(held.map((client) => client.end()));
  async function takeFree(): Promise<void> {
    for (;;) {
      const client = new pg.Client(cluster.env.DATABASE_URL).on('error', () => {});
      try {
        await client.connect();
      } catch (error) {
        if ((error as pg.DatabaseError).code === TOO_MANY_CONNECTIONS) return;
        throw error;
      }
      held.push(client);
    }
  }
  const takeAll = (): Promise<unknown> => Promise.all(Array.from({ length: 8 }, takeFree));
  await withClient(cluster.env.DATABASE_URL, async (admin) => {
    await takeAll();
    await admin.query(`select pg_terminate_backend(pid) from pg_stat_activity where application_name ^@ 'countersign'`);
    await takeAll();
  });
  await takeAll();
  return { end: () => end().then(() => untilPostgresAnswers(cluster)) };
}

async function makeReadOnly({ cluster }: Stage): Promise<Strike> {
  const set = (value: string): Promise<void> =>
    withClient(cluster.env.DATABASE_URL, async (admin) => {
      await admin.query(`alter system set default_transaction_read_only = ${value}`);
      await admin.query('select pg_reload_conf()');
    });
  await set('on');
  return { end: () => set('off') };
}

/** Postgres refuses writes that need a new page. If its log needs a new file, it crashes, and may not come back by itself. */
async function fillDisk({ cluster, disk }: Stage): Promise<Strike> {
  cluster.postgres.mayExit = true;
  const makeRoom = await (disk as Disk).fill();
  return {
    detail: "and the workers' temporary files",
    async end() {
      await makeRoom();
      await untilPostgresAnswers(cluster);
      cluster.postgres.mayExit = false;
    },
  };
}

async function untilPostgresAnswers({ postgres, env }: Cluster): Promise<void> {
  for (const giveUpAt = Date.now() + RECOVERY_MS; ; await sleep(200)) {
    if (!postgres.isRunning) await postgres.start();
    try {
      return await withClient(env.DATABASE_URL, async () => {});
    } catch (error) {
      if (Date.now() > giveUpAt) throw error;
    }
  }
}

/** The steps of the manual's "Upgrades", while the agents go on. One worker is killed, and so is the first `migrate`. */
async function upgrade({ cluster, onUpgraded }: Stage, _: PartName, chance: number): Promise<Strike> {
  const parts = [cluster.server, ...cluster.workers];
  await Promise.all(parts.map((part) => (part === cluster.workers[0] ? part.kill() : part.stop())));
  return {
    detail: 'and the workers',
    async end() {
      cluster.install(CLI);
      await killMigrate(cluster, chance * 500);
      console.error((await cluster.run('migrate')).replace(/^/gm, '  migrate, run again: '));
      await onUpgraded();
      await Promise.all(parts.map((part) => part.start()));
    },
  };
}

/** Kills `migrate` this long after it has changed the schema, which is about when it replaces the workflows. */
async function killMigrate({ start, db, interrupted }: Cluster, afterMs: number): Promise<void> {
  const countMigrations = async (): Promise<number | null> =>
    (await db.query('select from countersign.migrations')).rowCount;
  const before = await countMigrations();
  const kill = start('migrate');
  try {
    const giveUpAt = Date.now() + RECOVERY_MS;
    while ((await countMigrations()) === before && Date.now() < giveUpAt)
      await sleep(20, null, { signal: interrupted });
    await sleep(afterMs);
  } finally {
    await kill();
  }
}
