// A judge that is any program: it gets the prompt on standard input, and prints the reply.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { basename } from 'node:path';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { MIN_LENGTH, SECRET_NAME, withSecretParts } from '../../core/secret-parts.ts';
import { maskOf } from '../../core/secrets.ts';
import { byteLength, excerpt, lastWords, printable, storable } from '../../core/text.ts';
import { LAUNCHER } from '../command/shell.ts';
import { commandsIn } from '../command/shell-script.ts';
import { hasCommand, signalGroup, trustedPath } from '../processes.ts';
import { withScratchFolder } from '../workspace/scratch-folders.ts';
import { type CommandSettings, type Judge, type JudgeAnswer, type JudgeInput, JudgeUnavailable } from './judge.ts';
import { type Prompt, promptFor, readVerdict } from './prompt.ts';

const BYTES_PER_TOKEN = 3;
const REPLY_TOKENS = 500;
/** How much a program may print on each stream, besides an echo of the prompt. */
const MAX_OUTPUT_LENGTH = 256 * 1024;
/** A process that has left the group can hold the output open for ever. */
const DRAIN_MS = 1000;
/** The shell's exit codes for a program that cannot be run, and for one that is not there. */
const NOT_STARTED = [126, 127];
const TRY_IT = 'if this repeats, check that COUNTERSIGN_JUDGE_COMMAND answers a prompt on standard input in plain text';

interface Ending {
  exitCode: number | null;
  signal: string | null;
  stdout: string;
  stderr: string;
  printedTooMuch: boolean;
}

export function commandJudge(settings: CommandSettings): Judge {
  // A program that rejects its key may quote it.
  const secrets = Object.entries(settings.env).filter(([name]) => SECRET_NAME.test(name) && !/PWD$/.test(name));
  const mask = maskOf(
    secrets.flatMap(([, value]) => withSecretParts(value)).filter(({ length }) => length >= MIN_LENGTH),
  );

  async function rule(input: JudgeInput, signal: AbortSignal): Promise<JudgeAnswer> {
    const prompt = promptFor(input);
    const ending = await withScratchFolder((folder) => run(settings, textOf(prompt), folder, signal));
    const [stdout, stderr] = [afterEcho(ending.stdout, prompt), afterEcho(ending.stderr, prompt)];
    if (ending.exitCode !== 0 || ending.printedTooMuch) throw unavailable(ending, mask(`${stderr}\n${stdout}`), signal);
    const { verdict, reasons } = readVerdict(mask(stdout), prompt, input, TRY_IT);
    // A program does not say what it used, so the daily cap counts the estimate.
    return { verdict, reasons, model: commandName(settings), input_tokens: 0, output_tokens: 0 };
  }

  return {
    rule,
    estimate: (input) => Math.ceil(byteLength(textOf(promptFor(input))) / BYTES_PER_TOKEN) + REPLY_TOKENS,
  };
}

/** Only the program is named: its arguments may hold a key, and its model is not known. */
export function commandName({ command }: Pick<CommandSettings, 'command'>): string {
  return `${excerpt(basename(programOf(command)), 50)} (command)`;
}

/** The command's program, if the shell would not find it. */
export async function findMissingProgram(command: string): Promise<string | undefined> {
  const program = programOf(command);
  const isRelative = /^[^/~$].*\//.test(program);
  // Only the shell can expand a variable or a tilde.
  const isThere = /[~$]/.test(program) || (!isRelative && (await hasCommand(program, { PATH: trustedPath() })));
  return isThere ? undefined : program;
}

function programOf(command: string): string {
  const words = commandsIn(command).find(([name]) => !/^(|:|cd|mkdir|echo|printf|export)$/.test(name ?? '')) ?? [];
  return words.find((word) => !/^(env$|exec$|-|\w+=)/.test(word)) ?? 'sh';
}

function textOf({ system, prompt }: Prompt): string {
  return `${system}\n\n${prompt}\n`;
}

/** Some programs print the prompt before the reply. The agent's text in it may hold a verdict, but not the closing tag. */
function afterEcho(output: string, { closingTag }: Prompt): string {
  return stripVTControlCharacters(output).split(closingTag).at(-1) ?? '';
}

async function run({ command, env }: CommandSettings, input: string, cwd: string, stop: AbortSignal): Promise<Ending> {
  const child = spawn('/bin/sh', ['-c', LAUNCHER, 'sh', '/bin/sh', '-c', command, 'sh'], {
    cwd,
    // With the project's own folders on the PATH, an agent could supply its judge.
    env: { ...env, PATH: trustedPath(), PWD: cwd, NO_COLOR: '1', COUNTERSIGN_ROLE: 'judge' },
    detached: true,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
  });
  await once(child, 'spawn');
  const kill = (): void => signalGroup(child, 'SIGKILL');
  const output = { stdout: '', stderr: '', printedTooMuch: false };
  const closed = (['stdout', 'stderr'] as const).map((name) => {
    const stream = (child[name] as Readable).setEncoding('utf8').on('data', (piece: string) => {
      output.printedTooMuch ||= output[name].length > input.length + MAX_OUTPUT_LENGTH;
      if (output.printedTooMuch) kill();
      else output[name] += piece;
    });
    return once(stream, 'close').catch(() => {});
  });
  // A program that fails may not read its input.
  child.stdin?.on('error', () => {}).end(input);

  await once(child, 'exit', { signal: stop }).catch(() => {});
  const { exitCode, signalCode: signal } = child;
  kill();
  await Promise.race([Promise.all(closed), sleep(DRAIN_MS, undefined, { ref: false })]);
  for (const stream of child.stdio) stream?.destroy();
  return { ...output, exitCode, signal };
}

/** Only the program's own words tell a missing login from a usage limit, so they are passed on. */
function unavailable(
  { exitCode, signal, printedTooMuch }: Ending,
  output: string,
  stop: AbortSignal,
): JudgeUnavailable {
  const words = storable(printable(lastWords(output.trim(), 400)));
  const fault = (cause: string, isRetryable: boolean, advice = ''): JudgeUnavailable =>
    new JudgeUnavailable(
      `the judge's command ${cause}${words && `: "${words}"`}${advice && `; ${advice}`}`,
      isRetryable,
    );
  if (printedTooMuch)
    return new JudgeUnavailable(`the judge's command kept printing, and was stopped; ${TRY_IT}`, true);
  if (stop.aborted) return fault('did not answer in time', true, "if it is slow, raise the criterion's timeout");
  if (exitCode === null) return fault(`was killed by ${signal}`, true);
  return NOT_STARTED.includes(exitCode)
    ? fault(
        'could not be started',
        false,
        'install the program, or give its absolute path in COUNTERSIGN_JUDGE_COMMAND',
      )
    : fault(`ended with exit code ${exitCode}`, true);
}
