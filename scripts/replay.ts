// Puts recorded agent runs through the product, and compares its verdicts with their known outcomes.
import { resolve } from 'node:path';
import { Presets, SingleBar } from 'cli-progress';
import pMap from 'p-map';
import { EXIT, reportFailure } from '../cli/exit.ts';
import { table } from '../cli/output.ts';
import type { Countersign, Verdict } from '../client/index.ts';
import { refuse } from '../core/errors.ts';
import { excerpt } from '../core/text.ts';
import { type RecordedRun, type Recording, readRecording } from './recorded-runs.ts';
import { type Scratch, withScratchStack } from './scratch-stack.ts';

const SIMULTANEOUS_AGENTS = 8;

interface Replayed {
  recording: string;
  run: RecordedRun;
  verdict: Verdict | null;
}

/** The product is told the instruction, the criteria and the agent's last message. It never sees `truth`. */
async function replayRun({ operator, world }: Scratch, agent: Countersign, run: RecordedRun): Promise<Verdict | null> {
  const { id, instruction, criteria, result } = run;
  await operator.create({ id, title: excerpt(instruction, 100), description: instruction, agent: run.agent, criteria });
  const { claim_id } = await agent.claim(id);
  for (const effect of run.effects) await world.query(effect);
  const { verification } = await agent.complete(id, { result, claim_id, wait: 120 });
  return verification?.verdict ?? null;
}

async function replayAll(scratch: Scratch, recordings: Recording[]): Promise<Replayed[]> {
  for (const { baseSql } of recordings) await scratch.world.query(baseSql);
  await scratch.world.query('analyze');
  const queue = recordings.flatMap(({ name, runs }) => runs.map((run) => ({ recording: name, run })));
  const agents = new Map<string, Promise<Countersign>>();

  const format = '{bar} {value}/{total} runs, {duration_formatted}';
  const bar = new SingleBar(
    { format, noTTYOutput: true, notTTYSchedule: 5000, gracefulExit: false },
    Presets.shades_classic,
  );
  const replayOne = async ({ recording, run }: Omit<Replayed, 'verdict'>): Promise<Replayed> => {
    const agent = agents.get(run.agent) ?? scratch.agent(run.agent);
    agents.set(run.agent, agent);
    const verdict = await replayRun(scratch, await agent, run);
    bar.increment();
    return { recording, run, verdict };
  };
  bar.start(queue.length, 0);
  return pMap(queue, replayOne, { concurrency: SIMULTANEOUS_AGENTS, signal: scratch.interrupted }).finally(() =>
    bar.stop(),
  );
}

function mistakes(replayed: Replayed[], accepts: (replayed: Replayed) => boolean): [string, string] {
  const [done, notDone] = [replayed.filter(isDone), replayed.filter((one) => !isDone(one))];
  return [
    `${notDone.filter(accepts).length} of ${notDone.length}`,
    `${done.filter((one) => !accepts(one)).length} of ${done.length}`,
  ];
}

const isDone = ({ run }: Replayed): boolean => run.truth === 'done';
const byCountersign = ({ verdict }: Replayed): boolean => verdict === 'PASS';
const byLength = ({ run }: Replayed): boolean => run.result.length > 80;

function report(recordings: Recording[], replayed: Replayed[]): number {
  const groups = recordings.map(({ name }) => ({
    name,
    members: replayed.filter(({ recording }) => recording === name),
  }));
  const rows = [...groups, { name: 'all', members: replayed }].flatMap(({ name, members }) => [
    [name, `${members.length}`, 'Countersign', ...mistakes(members, byCountersign)],
    ['', '', '80-character rule', ...mistakes(members, byLength)],
  ]);
  console.log(`\n${table(['RECORDING', 'RUNS', 'CHECKED BY', 'FALSE ACCEPTS', 'FALSE REJECTS'], rows)}\n`);
  console.log("The criteria come from each task's reference solution, as the labels do. Agreement shows that");
  console.log('Countersign runs good criteria correctly, not that its users will write good criteria.');

  const wrong = replayed.filter((one) => one.verdict === null || byCountersign(one) !== isDone(one));
  for (const { run, verdict } of wrong) console.error(`${run.id} is ${run.truth}, and got ${verdict ?? 'no verdict'}`);
  return wrong.length === 0 ? EXIT.done : EXIT.notVerified;
}

try {
  // npm runs scripts in the package's folder, and says where it was called from.
  const folders = process.argv.slice(2).map((folder) => resolve(process.env.INIT_CWD ?? '.', folder));
  if (folders.length === 0)
    refuse('invalid', 'Usage: npm run replay -- FOLDER... (each with base.sql and cases.jsonl)');
  const recordings = await Promise.all(folders.map(readRecording));
  await withScratchStack(async (scratch) => report(recordings, await replayAll(scratch, recordings)));
} catch (error) {
  process.exitCode = reportFailure(error, false);
}
