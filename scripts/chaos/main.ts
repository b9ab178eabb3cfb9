// Agents and an operator work while faults hit every part. Then a checker compares what they were told with the ledger.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import pMap from 'p-map';
import { LOOPBACK } from '../../cli/dev/ports.ts';
import { messageOf } from '../../core/errors.ts';
import { type Cluster, withCluster } from '../cluster.ts';
import { inRounds, seededRandom } from '../random.ts';
import { buildRelease } from '../releases.ts';
import { type Agent, CHANNELS, CHARACTERS } from './agents.ts';
import { createAssigner, workOnSchedule } from './assignments.ts';
import { checkLedger, isSound } from './checker.ts';
import { type Disk, mountDisk } from './disk.ts';
import type { FaultKind, Stage } from './faults.ts';
import { sweepWhile } from './operator.ts';
import { AGENTS, readOptions } from './options.ts';
import { type Link, startLink } from './proxy.ts';
import { report } from './report.ts';
import { type ChaosRun, impatientClient } from './run.ts';
import { inflict, type Pace, planFaults } from './schedule.ts';
import { WORK, WORK_TABLES, type Work, type WorkKind } from './work.ts';

const WORKERS = 2;
/** An agent gives up on a task after this long, so that one task in limbo does not hold up the run. */
const PATIENCE_MS = 15 * 60_000;
/** A sweep would rescue a stuck task and hide the bug, so none starts in the second half. */
const SWEEP_UNTIL = 0.5;
/** Shorter than the default, whose third pause is a minute. */
const COUNTERSIGN_RECHECK_AFTER = '2s,2s,5s,5s,10s,10s,30s,1m';
/**
 * The proxy answers TCP keep-alives, so Postgres would keep the sessions of silent connections until it had none left.
 * This does not end a session in a transaction: freeing its locks is up to the product.
 */
const END_IDLE_SESSIONS = `alter database countersign set idle_session_timeout = '1min'`;

const options = readOptions();
const random = seededRandom(options.seed);
const skipped: FaultKind[] = [];
const links: Stage['links'] = new Map();
let disk: Disk | undefined;

/** Sets up what a kind of fault needs, if it is wanted. Where that fails, the run goes on without that kind. */
async function setUp<Result>(kind: FaultKind, prepare: () => Promise<Result>): Promise<Result | undefined> {
  if (options.faults === 0 || !options.kinds.includes(kind)) return undefined;
  return prepare().catch((error) => {
    skipped.push(kind);
    console.error(`The fault "${kind}" is skipped, since it cannot be set up here: ${messageOf(error)}`);
    return undefined;
  });
}

async function route(part: string, peer: string, port: number): Promise<number> {
  const link = await startLink(port);
  links.set(part, (links.get(part) ?? new Map<string, Link>()).set(peer, link));
  return link.port;
}

const release = await (options.release
  ? buildRelease(options.from)
  : setUp('upgrade', () => buildRelease(options.from)));
await withCluster(WORKERS, chaos, {
  cli: release && join(release, 'cli/main.js'),
  env: { COUNTERSIGN_RECHECK_AFTER },
  route,
  async openDisk(scratch) {
    disk = await setUp('disk', () => mountDisk(scratch));
    return disk;
  },
});
for (const peers of links.values()) for (const link of peers.values()) link.close();

async function chaos(cluster: Cluster): Promise<number> {
  const { db, folder, env, interrupted } = cluster;
  const { seed, tasks, minutes } = options;
  const internalErrors = new Set<string>();
  let takesNewWork = false;
  const onInstalled = async (): Promise<void> => {
    if (options.work.includes('changes')) await cluster.run('track', 'tracked_work', '--url', env.DATABASE_URL);
    // Errors so far are the release's, and cannot be fixed.
    internalErrors.clear();
    takesNewWork = true;
  };
  await db.query(WORK_TABLES);
  await db.query(END_IDLE_SESSIONS);
  if (!release || options.from !== '0.2.0') await onInstalled();

  const url = `http://${LOOPBACK}:${await route('server', 'its clients', Number(new URL(env.COUNTERSIGN_URL).port))}`;
  const hire = async (index: number): Promise<Agent> => {
    const channel = CHANNELS[index % CHANNELS.length] as Agent['channel'];
    const character = CHARACTERS[index % CHARACTERS.length] as Agent['character'];
    const name = `${character}-${channel}-${index}`;
    const { token } = await cluster.operator.createToken({ name, role: 'agent' });
    return { name, channel, character, client: impatientClient(url, token) };
  };
  const agents = await pMap(Array.from({ length: AGENTS }), (_, index) => hire(index));
  const agentOnSchedule = await hire(AGENTS);

  const connection = Connection.lazy({
    address: env.TEMPORAL_ADDRESS,
    channelArgs: { 'grpc.max_reconnect_backoff_ms': 1000 },
  });
  const failed = new AbortController();
  const deadline = AbortSignal.timeout(minutes * 60_000);
  const stopped = AbortSignal.any([interrupted, deadline, failed.signal]);
  const run: ChaosRun = {
    ...{ db, folder, random, stopped },
    operator: impatientClient(url, env.COUNTERSIGN_TOKEN),
    temporal: new Client({ connection }),
    clientLog: { created: [], said: [], decided: [] },
    retries: { count: 0 },
    internalErrors,
  };

  const errors: string[] = [];
  const noteError = (subject: string) => (error: unknown) => {
    errors.push(`${subject}: ${messageOf(error)}`);
    if (!interrupted.aborted) console.error(errors.at(-1));
  };
  const work: WorkKind[] = [];
  const faults: FaultKind[] = [];
  const started = Date.now();
  // Each agent has a task before the first fault.
  const progressAt = (begun: number): number => (begun >= tasks ? 1 : (begun - AGENTS) / (tasks - AGENTS));
  const pace: Pace = { progress: () => progressAt(work.length), limit: 0 };
  const assign = createAssigner();

  async function keepWorking(agent: Agent): Promise<void> {
    while (work.length < tasks && !stopped.aborted) {
      if (work.length >= AGENTS && pace.progress() >= pace.limit) {
        await sleep(100);
        continue;
      }
      const planned = inRounds(options.work, work.length, random);
      const kind = (WORK[planned] as Work).isNew && !takesNewWork ? 'count' : planned;
      const id = `${kind}-${work.push(kind)}`;
      await withPatience(run, (patient) => assign(patient, agent, id, kind)).catch(noteError(`${id} (${agent.name})`));
    }
  }

  let areFaultsOver = false;
  async function causeFaults(): Promise<void> {
    const plan = planFaults(
      options.faults,
      options.kinds.filter((kind) => !skipped.includes(kind)),
      random,
    );
    try {
      const stage = { cluster, links, disk, onUpgraded: onInstalled };
      for await (const { kind } of inflict(stage, plan, { random, pace, stopped })) faults.push(kind);
    } catch (error) {
      // A part may still be down, so no task could end.
      noteError('the faults')(error);
      failed.abort();
    }
    [areFaultsOver, pace.limit] = [true, 1];
  }

  await Promise.all([
    sweepWhile(run, () => pace.progress() < SWEEP_UNTIL),
    causeFaults(),
    options.work.includes('routine') &&
      workOnSchedule(run, agentOnSchedule, () => areFaultsOver).catch(noteError('the routine on a schedule')),
    ...agents.map(keepWorking),
  ]);
  const seconds = Math.round((Date.now() - started) / 1000);
  await connection.close();
  interrupted.throwIfAborted();
  if (!cluster.postgres.isRunning) await cluster.postgres.start();

  const outcomes = await checkLedger(db, run.clientLog);
  if (deadline.aborted) errors.unshift(`the work was not done within ${minutes} minutes`);
  errors.unshift(...cluster.crashes, ...[...internalErrors].map((message) => `the server answered 500: ${message}`));
  console.log(await report(run, { seed, seconds, work, faults, skipped, outcomes, errors }));
  return outcomes.every(isSound) && errors.length === 0 ? 0 : 1;
}

/** Not `AbortSignal.any`, which in Node 20 can lose a timeout to the garbage collector. */
async function withPatience(run: ChaosRun, work: (run: ChaosRun) => Promise<void>): Promise<void> {
  const patience = new AbortController();
  const giveUp = (): void => patience.abort();
  const timer = setInterval(
    (giveUpAt) => (run.stopped.aborted || Date.now() > giveUpAt) && giveUp(),
    500,
    Date.now() + PATIENCE_MS,
  );
  try {
    await work({ ...run, stopped: patience.signal });
  } catch (error) {
    throw patience.signal.aborted ? new Error(`The agent gave up waiting. ${messageOf(error)}`) : error;
  } finally {
    clearInterval(timer);
    giveUp();
  }
}
