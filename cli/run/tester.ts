// Has a second agent write acceptance tests before the work. Whatever becomes of it, the work then goes on.
import { existsSync } from 'node:fs';
import { copyFile, mkdir, rm } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import type { Countersign, Task } from '../../client/index.ts';
import type { TestFile } from '../../core/contract/acceptance.ts';
import type { ActionInput } from '../../core/contract/requests.ts';
import { messageOf } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import { generateKey } from '../../core/names.ts';
import { oneLine } from '../../core/shortening.ts';
import { takesTests, testSuitesOf, whatTesterDid } from '../../core/task/acceptance.ts';
import { durationMs } from '../../core/time.ts';
import { isFinding } from '../../criteria/define.ts';
import { languageOf } from '../../criteria/tests/syntax.ts';
import { changesInWorkTree } from '../../criteria/workspace/changes.ts';
import { withCheckouts } from '../../criteria/workspace/checkouts.ts';
import { pathMatcher, readStart, UNWATCHED, withFile } from '../../criteria/workspace/files.ts';
import { findRepository, git } from '../../criteria/workspace/git.ts';
import { type HeldTask, retryDuringOutage, type WaitOptions } from '../agents/claims.ts';
import { abort, codeOf } from '../exit.ts';
import { say } from '../output.ts';
import { type Invocation, runProcess } from './agent-process.ts';
import { findRateLimit } from './rate-limits.ts';
import type { TesterCommand } from './tester-command.ts';
import { ANSWER_FILES, testerPrompt } from './tester-prompt.ts';

const TRIES = 2;
/** Unless `--timeout` gives another. A worker that hangs is seen by the user, and a tester shows no output. */
const DEFAULT_TIMEOUT = '30m';
const REASON_LENGTH = 300;

interface TesterRun extends Pick<Invocation, 'timeoutMs' | 'devFolder'> {
  client: Countersign;
  tester: TesterCommand | undefined;
  waiting: WaitOptions;
}

type Answer = Omit<ActionInput<'add-tests'>, 'tester' | 'claim_id'>;

/** Returns the task as it is afterwards. */
export async function haveTestsWritten(run: TesterRun, task: HeldTask, working: AbortSignal): Promise<HeldTask> {
  const { client, tester, waiting } = run;
  if (!tester || !takesTests(task)) return task;
  const obstacle = whyNoTester(tester, task);
  if (obstacle) {
    if (tester.isNamed || task.commit) say(`No tester is started, since ${obstacle}.`);
    return task;
  }

  say(
    `A second agent, ${tester.name}, first writes acceptance tests. Its output is not shown. --no-tester leaves it out.`,
  );
  const send = (answer: Answer): Promise<Task> => {
    const body = { ...answer, tester: tester.name, claim_id: task.claim_id };
    const options = { idempotencyKey: generateKey(), signal: working };
    return retryDuringOutage(() => client.addTests(task.id, body, options), { ...waiting, signal: working });
  };
  const tested = await inThrowawayCheckout(task, async (folder) => {
    for (let [tries, objection] = [1, '']; ; tries++) {
      const answer = await askTester(run, tester, { task, folder, objection }, working);
      try {
        return await send(answer);
      } catch (error) {
        if (tries === TRIES || !['invalid', 'too_large'].includes(codeOf(error) ?? '')) throw error;
        objection = messageOf(error);
        say(`The tester tries once more. ${firstLine(objection)}`);
      }
    }
  })
    .catch((error) => send({ outcome: 'failed', reason: firstLine(messageOf(error)) }))
    // If the claim is lost, the worker's next step finds that out.
    .catch(() => undefined);
  if (tested?.tester) say(`The tester ${whatTesterDid(tested.tester).replace(/\.?$/, '.')}`);
  return { ...task, ...tested };
}

function whyNoTester({ isNamed }: TesterCommand, { criteria, baseline, redo }: Task): string | undefined {
  if (testSuitesOf(criteria).length === 0 || !baseline?.base_commit)
    return 'the task has no proof check to run its tests';
  return redo === 'manual' && !isNamed ? 'with redo: manual the command must run only once' : undefined;
}

/** The later lines of an objection quote the tests. */
function firstLine(text: string): string {
  return oneLine(text.split('\n')[0] ?? '', REASON_LENGTH);
}

/** The checkout has a repository of its own, so that no commit or stash of the tester's reaches the worker. */
async function inThrowawayCheckout<Result>(task: Task, use: (workspace: string) => Promise<Result>): Promise<Result> {
  const own = resolve(task.worktree ?? '.', task.workspace ?? '.');
  const { top, prefix } =
    (await findRepository(existsSync(own) ? own : process.cwd())) ??
    abort('invalid', 'There is no git repository here.');
  return withCheckouts(top, async ({ add }) => {
    const checkout = await add(task.baseline?.base_commit as string);
    const exclusions = resolve(top, await git(top, ['rev-parse', '--git-path', 'info/exclude']));
    await mkdir(join(checkout, '.git/info'), { recursive: true });
    if (existsSync(exclusions)) await copyFile(exclusions, join(checkout, '.git/info/exclude'));
    return use(join(checkout, prefix));
  });
}

async function askTester(
  { timeoutMs = durationMs(DEFAULT_TIMEOUT), devFolder }: TesterRun,
  { argv }: TesterCommand,
  { task, folder, objection }: { task: Task; folder: string; objection: string },
  working: AbortSignal,
): Promise<Answer> {
  // The tester holds no task, so it gets no token.
  const inherited = Object.keys(process.env).filter((name) =>
    /^COUNTERSIGN_(TOKEN|URL|TASK|AGENT|FEEDBACK)/.test(name),
  );
  const env = {
    ...Object.fromEntries(inherited.map((name) => [name, undefined])),
    COUNTERSIGN_ROLE: 'tester',
    COUNTERSIGN_DIR: devFolder,
    PWD: folder,
  };
  await rm(join(folder, ANSWER_FILES.declined), { force: true });
  const launch = { argv, env, prompt: testerPrompt(task, objection), timeoutMs, throwawayFolder: folder };
  const { failure, output, errors } = await runProcess(launch, working);
  const files = await newTestFiles(task, folder);
  const read = async (name: string): Promise<string> => (await readText(folder, name))?.trim() ?? '';
  if (files.length > 0 && !failure) return { files, interface: await read(ANSWER_FILES.interface) };

  const declined = !failure && (await read(ANSWER_FILES.declined));
  if (declined) return { outcome: 'declined', reason: oneLine(declined, REASON_LENGTH) };
  if (findRateLimit(output, errors)) return { outcome: 'failed', reason: "its model's provider refused it" };
  if (!failure) return { files };
  // Once it has written tests, its output may quote them.
  const lastLine = files.length === 0 && (errors.trim() || output.trim()).split('\n').at(-1);
  return {
    outcome: 'failed',
    reason: oneLine(`its command ${failure}${lastLine ? `: ${lastLine}` : ''}`, REASON_LENGTH),
  };
}

async function newTestFiles({ criteria, baseline }: Task, workspace: string): Promise<TestFile[]> {
  const { top } = (await findRepository(workspace)) ?? abort('invalid', 'It has removed its checkout.');
  const matchers = testSuitesOf(criteria).map(({ test_files }) => pathMatcher(test_files));
  const paths = (await changesInWorkTree(top, baseline?.base_commit as string))
    .flatMap(({ path, change }) => (change === 'added' ? relative(workspace, join(top, path)) : []))
    .filter((path) => languageOf(path) && matchers.some((isTestFile) => isTestFile(path)))
    .filter((path) => !path.split('/').some((name) => [...UNWATCHED, '..', 'site-packages'].includes(name)));
  const files: TestFile[] = [];
  for (const path of paths) {
    const text = await readText(workspace, path);
    if (text) files.push({ path, text });
  }
  return files;
}

/** Reads one byte more than the server takes, so that a longer file is refused and not cut. */
async function readText(folder: string, path: string): Promise<string | undefined> {
  const text = await withFile(folder, path, (file) => readStart(file, LIMITS.taskBytes + 1));
  return isFinding(text) ? undefined : text;
}
