// Agents work while every part is killed at random. Then a checker compares what they were told with the ledger.
import { Client, Connection } from '@temporalio/client';
import { Command } from 'commander';
import pMap from 'p-map';
import { fields, table } from '../../cli/output.ts';
import { messageOf } from '../../core/errors.ts';
import { listSome } from '../../core/text.ts';
import { atLeast } from '../arguments.ts';
import { withCluster } from '../cluster.ts';
import { type Agent, CHANNELS, CHARACTERS, WORK_TABLES, workOn } from './agents.ts';
import { type ClientLog, checkLedger } from './checker.ts';
import { killAtRandom } from './killer.ts';
import { seededRandom } from './random.ts';

const AGENTS = 30;
const WORKERS = 2;

const { seed, tasks, kills, minutes } = new Command('npm run chaos --')
  .option('--seed <text>', 'decides the tasks, the victims and the moments', '1')
  .option('--tasks <n>', 'how many to work through', atLeast(AGENTS), 1000)
  .option('--kills <n>', 'how many processes to kill', atLeast(0), 24)
  .option('--minutes <n>', 'what is unfinished by then is in limbo', atLeast(1), 15)
  .parse()
  .opts<{ seed: string; tasks: number; kills: number; minutes: number }>();

await withCluster(WORKERS, async (cluster) => {
  const { operator, db, env, interrupted } = cluster;
  const random = seededRandom(seed);
  await db.query(WORK_TABLES);
  const agents = await pMap(Array.from({ length: AGENTS }), async (_, index): Promise<Agent> => {
    const channel = CHANNELS[index % CHANNELS.length] as Agent['channel'];
    const character = CHARACTERS[index % CHARACTERS.length] as Agent['character'];
    const name = `${character}-${channel}-${index}`;
    return { name, channel, character, client: await cluster.agent(name) };
  });

  const connection = Connection.lazy({
    address: env.TEMPORAL_ADDRESS,
    channelArgs: { 'grpc.max_reconnect_backoff_ms': 1000 },
  });
  const clientLog: ClientLog = { created: [], said: [], retries: 0 };
  const deadline = AbortSignal.timeout(minutes * 60_000);
  const run = {
    operator,
    db,
    clientLog,
    temporal: new Client({ connection }),
    stopped: AbortSignal.any([interrupted, deadline]),
  };
  const errors: string[] = [];
  const started = Date.now();
  let [begun, finished] = [0, 0];

  const work = agents.map(async (agent) => {
    while (begun < tasks && !run.stopped.aborted) {
      const id = `task-${++begun}`;
      await workOn(run, agent, id, random('critical', id) < 0.5).catch((error) =>
        errors.push(`${id} (${agent.name}): ${messageOf(error)}`),
      );
      finished += 1;
    }
  });
  const killed = await killAtRandom(cluster, {
    kills,
    random,
    stopped: run.stopped,
    progress: () => finished / tasks,
  }).catch((error) => void errors.push(`the killer: ${messageOf(error)}`));
  await Promise.all(work);
  await connection.close();
  interrupted.throwIfAborted();
  errors.unshift(...cluster.crashes);
  if (deadline.aborted) errors.push(`the work was not done within ${minutes} minutes`);

  const outcomes = await checkLedger(db, clientLog);
  const { rows: states } = await db.query(
    'select state, count(*) from countersign.agent_tasks group by 1 order by 2 desc',
  );
  const summary = fields({
    seed,
    tasks: `${clientLog.created.length} in ${Math.round((Date.now() - started) / 1000)} s, by ${AGENTS} agents`,
    'with their fixes': states.map(({ state, count }) => `${count} ${state}`).join(', '),
    submissions: `${clientLog.said.length}, of which ${clientLog.said.filter((said) => said.acknowledged).length} acknowledged`,
    'requests repeated': `${clientLog.retries}`,
    SIGKILLs: Object.entries(killed ?? {})
      .map(([kind, times]) => `${times} ${kind}`)
      .join(', '),
  });
  const rows = outcomes.map(({ guarantee, brokenBy, catchesPlanted }) => [
    guarantee,
    `${brokenBy.length} ${listSome(brokenBy)}`,
    catchesPlanted ? 'caught' : 'MISSED',
  ]);
  console.log(['', ...summary, '', table(['', 'FOUND', 'A PLANTED ONE'], rows), ...errors.slice(0, 20)].join('\n'));
  const isSound = outcomes.every(({ brokenBy, catchesPlanted }) => brokenBy.length === 0 && catchesPlanted);
  return isSound && errors.length === 0 ? 0 : 1;
});
