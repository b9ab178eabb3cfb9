import { basename, resolve } from 'node:path';
import type { Command } from 'commander';
import { ACTOR_NAME } from '../../core/names.ts';
import { toolOfCommand } from '../agents/tools.ts';
import { abort } from '../exit.ts';
import { shellWord } from '../output.ts';
import { findProjectFile } from '../task-files/project-file.ts';
import { type Invocation, requireProgram } from './agent-process.ts';

export interface TesterCommand {
  name: string;
  argv: Invocation['argv'];
  /** `--tester` gave it. Otherwise it is the worker's command. */
  isNamed: boolean;
}

/** Undefined if there is to be no tester. A program's relative path starts here, and not in the throwaway checkout. */
export async function chooseTester(command: Command, worker: Invocation['argv']): Promise<TesterCommand | undefined> {
  const { tester: given, tool } = command.optsWithGlobals<{ tester?: string | false; tool?: string }>();
  const fromHere = (program: string): string => (program.includes('/') ? resolve(program) : program);
  if (given === false || (given === undefined && !(await findProjectFile())?.tester)) return undefined;
  if (given === undefined) {
    const [program, ...args] = worker;
    return { name: tool ?? nameOf(worker), argv: [fromHere(program), ...args], isNamed: false };
  }

  const words = given.trim().split(/\s+/);
  const [first = ''] = words;
  if (first === '') abort('invalid', '--tester needs a command.');
  // Anything else is the shell's own syntax, such as a variable or a quote.
  const isProgram = /^[\w./+-]+$/.test(first);
  if (isProgram) await requireProgram(first);
  const script = isProgram ? shellWord(fromHere(first)) + given.trim().slice(first.length) : given;
  return { name: nameOf(words.filter((word) => !/^\w+=/.test(word))), argv: ['/bin/sh', '-c', script], isNamed: true };
}

function nameOf(words: string[]): string {
  const name = toolOfCommand(words) ?? basename(words[0] ?? '');
  return ACTOR_NAME.test(name) ? name : 'command';
}
