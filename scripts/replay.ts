// Puts recorded agent runs through the product, and compares its verdicts with their known outcomes.
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { Presets, SingleBar } from 'cli-progress';
import pMap from 'p-map';
import { EXIT, reportFailure } from '../cli/exit.ts';
import { table } from '../cli/output.ts';
import type { Countersign, Verdict } from '../client/index.ts';
import { refuse } from '../core/errors.ts';
import { excerpt } from '../core/text.ts';
import { track } from '../operations/journal/track.ts';
import { type RecordedRun, type Recording, readRecording } from './recorded-runs.ts';
import { readPatches, replayPatches } from './replay-patches.ts';
import { type Scratch, withScratchStack } from './scratch-stack.ts';

const USAGE = `Usage: npm run replay -- FOLDER... (each with base.sql and cases.jsonl)
   or: npm run replay -- FOLDER --clone PATH [--part NAME] (with tasks.jsonl, and patches in cases.jsonl)`;
const SIMULTANEOUS_AGENTS = 8;
/** Of false accepts, and of false rejects, with drafted criteria. */
const DRAFTED_TARGET = 0.05;

interface Replayed {
  run: RecordedRun;
  verdict: Verdict | null;
}

type Results = Map<Recording, Replayed[]>;

/** The product is told the instruction, the criteria and the agent's last message. It never sees `truth`. */
async function replayRun({ operator, world }: Scratch, agent: Countersign, run: RecordedRun): Promise<Verdict | null> {
  const { id, instruction, result } = run;
  const criteria = run.criteria ?? [];
  await operator.create({ id, title: excerpt(instruction, 100), description: instruction, agent: run.agent, criteria });
  const { claim_id } = await agent.claim(id);
  for (const effect of run.effects) await world.query(effect);
  const { verification } = await agent.complete(id, { result, claim_id, wait: 120 });
  return verification?.verdict ?? null;
}

/** Tracks every table, and returns a function that puts all their rows back as they are now. */
async function trackTables({ dev, world }: Scratch): Promise<() => Promise<unknown>> {
  const { rows } = await world.query(
    `select quote_ident(tablename) as name from pg_tables where schemaname = 'public'`,
  );
  const tables: string[] = rows.map(({ name }) => name);
  await world.query(
    `create schema original; ${tables.map((name) => `create table original.${name} as table ${name};`).join('')}`,
  );
  await track(dev.database_url, { tables });
  const restore = tables.map(
    (name) => `
      delete from ${name} t where t::text not in (select o::text from original.${name} o);
      insert into ${name} select * from original.${name} o where o::text not in (select t::text from ${name} t);`,
  );
  return () => world.query(restore.join(''));
}

/** Drafts guard all the tables, so their runs go one at a time, each on the rows of base.sql. */
async function replay(scratch: Scratch, { name, baseSql, runs, isDrafted }: Recording): Promise<Replayed[]> {
  await scratch.world.query(baseSql);
  await scratch.world.query('analyze');
  const restore = isDrafted ? await trackTables(scratch) : undefined;
  const agents = new Map<string, Promise<Countersign>>();

  const format = `{bar} {value}/{total} runs of ${name}, {duration_formatted}`;
  const bar = new SingleBar(
    { format, noTTYOutput: true, notTTYSchedule: 5000, gracefulExit: false },
    Presets.shades_classic,
  );
  const replayOne = async (run: RecordedRun): Promise<Replayed> => {
    const agent = agents.get(run.agent) ?? scratch.agent(run.agent);
    agents.set(run.agent, agent);
    const verdict = await replayRun(scratch, await agent, run);
    await restore?.();
    bar.increment();
    return { run, verdict };
  };
  const queue = runs.filter(({ criteria }) => criteria !== null);
  const concurrency = isDrafted ? 1 : SIMULTANEOUS_AGENTS;
  bar.start(queue.length, 0);
  return pMap(queue, replayOne, { concurrency, signal: scratch.interrupted }).finally(() => bar.stop());
}

const isDone = ({ run }: Replayed): boolean => run.truth === 'done';
const byCountersign = ({ verdict }: Replayed): boolean => verdict === 'PASS';
const byLength = ({ run }: Replayed): boolean => run.result.length > 80;

/** The false accepts and the false rejects, each with the number of runs that could have been one. */
function mistakes(replayed: Replayed[], accepts: (replayed: Replayed) => boolean): [number, number][] {
  const [done, notDone] = [replayed.filter(isDone), replayed.filter((one) => !isDone(one))];
  return [
    [notDone.filter(accepts).length, notDone.length],
    [done.filter((one) => !accepts(one)).length, done.length],
  ];
}

function rowsOf(name: string, replayed: Replayed[], checker: string, ...more: string[]): string[][] {
  const cells = (accepts: (replayed: Replayed) => boolean): string[] =>
    mistakes(replayed, accepts).map((pair) => pair.join(' of '));
  return [
    [name, `${replayed.length}`, checker, ...cells(byCountersign), ...more],
    ['', '', '80-character rule', ...cells(byLength)],
  ];
}

function report(results: Results): number {
  const headings = ['RECORDING', 'RUNS', 'CHECKED BY', 'FALSE ACCEPTS', 'FALSE REJECTS'];
  const [drafted = [], given = []] = [true, false].map((kind) =>
    [...results].filter(([{ isDrafted }]) => isDrafted === kind),
  );
  const allGiven = given.flatMap(([, replayed]) => replayed);
  if (drafted.length > 0) {
    const rows = drafted.flatMap(([{ name, runs }, replayed]) =>
      rowsOf(name, replayed, 'model-drafted criteria', `${runs.length - replayed.length}`),
    );
    console.log(`\n${table([...headings, 'CANNOT TELL'], rows)}\n`);
    console.log(
      'A model drafted these criteria from the instruction and the database. The target is at most 5% of each.',
    );
  }
  if (given.length > 0) {
    const rows = given.flatMap(([{ name }, replayed]) => rowsOf(name, replayed, 'Countersign'));
    console.log(`\n${table(headings, [...rows, ...rowsOf('all', allGiven, 'Countersign')])}\n`);
    console.log('These criteria came with the recording. Where they and the labels come from one reference solution,');
    console.log('agreement shows that Countersign runs good criteria correctly, not that its users will write them.');
  }

  const wrong = [...results.values()]
    .flat()
    .filter((one) => one.verdict === null || byCountersign(one) !== isDone(one));
  for (const { run, verdict } of wrong) console.error(`${run.id} is ${run.truth}, and got ${verdict ?? 'no verdict'}`);
  const missesTarget = drafted.some(([, replayed]) =>
    mistakes(replayed, byCountersign).some(([found, of]) => found > DRAFTED_TARGET * of),
  );
  return missesTarget || wrong.some((one) => one.verdict === null || allGiven.includes(one))
    ? EXIT.notVerified
    : EXIT.done;
}

async function replayRuns(folders: string[]): Promise<void> {
  const results: Results = new Map();
  // Each recording gets a stack of its own, since two may have the same ids or tables.
  for (const recording of await Promise.all(folders.map(readRecording))) {
    if (process.exitCode) break;
    await withScratchStack(async (scratch) => {
      results.set(recording, await replay(scratch, recording));
      return EXIT.done;
    });
  }
  process.exitCode ||= report(results);
}

try {
  const options = { clone: { type: 'string' }, part: { type: 'string' } } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  // npm runs scripts in the package's folder, and says where it was called from.
  const fromCaller = (path: string): string => resolve(process.env.INIT_CWD ?? '.', path);
  const [folder, ...others] = positionals.map(fromCaller);
  if (folder === undefined || (values.clone === undefined ? values.part : others.length > 0)) refuse('invalid', USAGE);
  if (values.clone === undefined) {
    await replayRuns([folder, ...others]);
  } else {
    const recording = await readPatches(folder, fromCaller(values.clone), values.part);
    await withScratchStack((scratch) => replayPatches(scratch, recording));
  }
} catch (error) {
  process.exitCode = reportFailure(error, false);
}
