// Puts recorded patches through a project's own checks and a tester's recorded tests.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { basename, dirname, join } from 'node:path';
import pMap from 'p-map';
import { z } from 'zod';
import { EXIT } from '../cli/exit.ts';
import { table } from '../cli/output.ts';
import { parseProjectFile, projectFileIn } from '../cli/task-files/project-file.ts';
import { identityIn, userGit } from '../cli/user-git.ts';
import type { Check, Countersign, TaskInput } from '../client/index.ts';
import { testFiles } from '../core/contract/acceptance.ts';
import { expandTask, PROJECT_FILE, type Project } from '../core/contract/project.ts';
import { messageOf, refuse } from '../core/errors.ts';
import { packagePath } from '../core/package.ts';
import { oneLine } from '../core/shortening.ts';
import { listSome } from '../core/text.ts';
import { readLines } from './recorded-runs.ts';
import type { Scratch } from './scratch-stack.ts';

const TARGETS = { falseAccepts: 0.1, falseRejects: 0.05 };
/** Without arguments, the project's test command gets the tests nearest to the change. */
const NEAREST_TESTS = '[ $# -gt 0 ] || set -- $COUNTERSIGN_PARAMS_TEST_FILES';

const recordedTask = z.object({
  id: z.string(),
  part: z.string().default('all'),
  base: z.string(),
  instruction: z.string(),
});
const recordedPatch = z.object({
  id: z.string(),
  task: z.string(),
  patch: z.string(),
  truth: z.enum(['done', 'not_done']),
  test_files: z.array(z.string()).default([]),
});
/** Without `files`, the tester declined. */
const recordedTests = z.object({ id: z.string(), files: testFiles.optional(), interface: z.string().optional() });

type Patch = z.output<typeof recordedPatch>;
type Task = z.output<typeof recordedTask> & { patches: Patch[]; tests: z.output<typeof recordedTests> };

export interface PatchRecording {
  name: string;
  clone: string;
  project: Project;
  tasks: Task[];
}

type Outcome = 'accepted' | 'rejected' | 'asked' | 'error';

/** Which of a dry run's checks each row of the report counts. The tester's tests are those of `proof`. */
const CHECKERS: Record<string, (check: Check) => boolean> = {
  'all checks': () => true,
  'proof alone': ({ type }) => type === 'proof',
  'without proof': ({ type }) => type !== 'proof',
};

interface Replayed {
  task: Task;
  patch: Patch;
  hasTests: boolean;
  checks: Check[];
}

export async function readPatches(folder: string, clone: string, part: string | undefined): Promise<PatchRecording> {
  const name = basename(folder);
  const file =
    projectFileIn(clone) ?? refuse('invalid', `${clone} has no ${PROJECT_FILE}. Run "countersign init" there.`);
  const wanted = `${folder} has to hold tasks.jsonl and cases.jsonl`;
  const all = await readLines(join(folder, 'tasks.jsonl'), recordedTask, wanted);
  const patches = await readLines(join(folder, 'cases.jsonl'), recordedPatch, wanted);
  const own = join(folder, 'tests.jsonl');
  const path = existsSync(own) ? own : packagePath(`scripts/model-drafted/${name}.jsonl`);
  const written = await readLines(path, recordedTests, `The tester's tests have to be in ${own}`);
  const tasks = all
    .filter((task) => (part ?? task.part) === task.part)
    .map((task) => ({
      ...task,
      patches: patches.filter((patch) => patch.task === task.id),
      tests: written.find(({ id }) => id === task.id) ?? refuse('invalid', `${path} has no line for ${task.id}.`),
    }));
  if (tasks.length === 0) refuse('invalid', `${folder} has no task${part ? ` in the part ${part}` : ''}.`);
  return { name, clone, project: parseProjectFile(await readFile(file, 'utf8'), file), tasks };
}

/** Returns the exit code. */
export async function replayPatches(scratch: Scratch, recording: PatchRecording): Promise<number> {
  const agent = await scratch.agent('recorded');
  const options = { concurrency: availableParallelism(), signal: scratch.interrupted };
  const replayed = await pMap(recording.tasks, (task) => replayTask(scratch, agent, recording, task), options);
  return report(recording, replayed.flat());
}

/** Each patch gets a dry run, which has a verdict's checks and leaves the task open for the next. None sees `truth`. */
async function replayTask(
  { dev, operator }: Scratch,
  agent: Countersign,
  { clone, project }: PatchRecording,
  task: Task,
): Promise<Replayed[]> {
  const { id, base, tests, patches } = task;
  const workspace = join(dev.workspace, id, basename(clone));
  await userGit(dirname(dev.workspace), ['clone', '--quiet', '--shared', '--no-checkout', clone, workspace]);
  await userGit(workspace, ['checkout', '--quiet', '-B', 'work', base]);
  await operator.create({ ...specOf(project, task), workspace, lease: '1d' });
  await agent.claim(id);
  const { files } = tests;
  const hasTests =
    files !== undefined &&
    (await agent.addTests(id, { tester: 'recorded', files, interface: tests.interface }).then(
      () => true,
      (error) => {
        console.error(`${id} has no tests: ${oneLine(messageOf(error), 1000)}`);
        return false;
      },
    ));

  const replayed: Replayed[] = [];
  for (const patch of patches) {
    await userGit(workspace, ['reset', '--quiet', '--hard', base]);
    await userGit(workspace, ['apply', '--index', '--whitespace=nowarn'], { input: patch.patch }).catch((error) =>
      refuse('invalid', `${patch.id} does not apply to ${base}. ${messageOf(error)}`),
    );
    await userGit(workspace, [...(await identityIn(workspace)), 'commit', '--quiet', '--message', patch.id]);
    const { checks } = await agent.check(id, {});
    replayed.push({ task, patch, hasTests, checks });
    const outcomes = Object.entries(CHECKERS).map(([name, counts]) => `${name}: ${outcomeOf(checks.filter(counts))}`);
    console.error(`${patch.id} is ${patch.truth}; ${outcomes.join('; ')}`);
  }
  return replayed;
}

function specOf(project: Project, { id, instruction, patches }: Task): TaskInput {
  const [title = '', ...rest] = instruction.trim().split('\n');
  const nearest = [...new Set(patches.flatMap(({ test_files }) => test_files))].join(' ');
  const given = {
    id,
    title: oneLine(title, 200),
    description: rest.join('\n').trim(),
    params: { test_files: nearest },
  };
  const spec = expandTask(given, project) as TaskInput;
  const criteria = spec.criteria.map((criterion) =>
    criterion.type === 'junit' && nearest ? { ...criterion, run: `${NEAREST_TESTS}\n${criterion.run}` } : criterion,
  );
  return { ...spec, criteria };
}

function outcomeOf(checks: Check[]): Outcome {
  const has = (status: Check['status']): boolean => checks.some((check) => check.status === status);
  return has('fail') ? 'rejected' : has('error') ? 'error' : has('skipped') ? 'asked' : 'accepted';
}

function tally(replayed: Replayed[], counts: (check: Check) => boolean): { cells: string[]; missesTarget: boolean } {
  const [right = [], wrong = []] = ['done', 'not_done'].map((truth) =>
    replayed.filter(({ patch }) => patch.truth === truth).map(({ checks }) => outcomeOf(checks.filter(counts))),
  );
  const having = (outcomes: Outcome[], wanted: Outcome): number => outcomes.filter((one) => one === wanted).length;
  const [accepts, rejects] = [having(wrong, 'accepted'), having(right, 'rejected')];
  return {
    cells: [
      `${accepts} of ${wrong.length}`,
      `${rejects} of ${right.length}`,
      `${having(wrong, 'asked')} wrong, ${having(right, 'asked')} right`,
    ],
    missesTarget: accepts > TARGETS.falseAccepts * wrong.length || rejects > TARGETS.falseRejects * right.length,
  };
}

function report({ name, tasks }: PatchRecording, replayed: Replayed[]): number {
  for (const { patch, checks } of replayed) {
    const outcome = outcomeOf(checks);
    if (outcome === (patch.truth === 'done' ? 'accepted' : 'rejected')) continue;
    const causes = checks.flatMap((check) => (check.status === 'pass' ? [] : oneLine(check.observed, 300)));
    console.error(`${patch.id} is ${patch.truth}, and was ${outcome}. ${causes.join(' | ')}`);
  }

  const rows: string[][] = [];
  const notes: string[] = [];
  let fails = replayed.some(({ checks }) => outcomeOf(checks) === 'error');
  for (const part of new Set(tasks.map((task) => task.part))) {
    const own = replayed.filter(({ task }) => task.part === part);
    for (const [checker, counts] of Object.entries(CHECKERS))
      rows.push([`${name} ${part}`, checker, ...tally(own, counts).cells]);
    fails ||= tally(own, () => true).missesTarget;
    const without = [...new Set(own.flatMap(({ task, hasTests }) => (hasTests ? [] : task.id)))];
    const total = tasks.filter((task) => task.part === part).length;
    notes.push(`Tasks without tests in ${part}: ${without.length} of ${total}. ${listSome(without)}`.trim());
  }
  console.log(`\n${table(['RECORDING', 'CHECKED BY', 'FALSE ACCEPTS', 'FALSE REJECTS', 'A PERSON IS ASKED'], rows)}\n`);
  console.log([...notes, 'The target for all checks is at most 10% false accepts, and 5% false rejects.'].join('\n'));
  return fails ? EXIT.notVerified : EXIT.done;
}
