import { type Command, InvalidArgumentError, Option } from 'commander';
import { encodingOption, numberArgument, readLossyText } from '../input.ts';

export function withPaging(command: Command): Command {
  return command
    .option('--limit <n>', 'how many to show (default: 50)', numberArgument)
    .option('--cursor <cursor>', 'go on from an earlier page');
}

export function idempotencyKeyOption(): Option {
  return new Option('--idempotency-key <key>', 'a repeat with the same key gets the first outcome');
}

export function noSandboxOption(): Option {
  return new Option('--no-sandbox', "run the checks' commands with all your rights; for a disposable machine");
}

export function reasonOption(): Option {
  return new Option('--reason <text>', 'why; it goes on record').makeOptionMandatory();
}

/** The API ignores an empty parameter, so an unset shell variable would otherwise select everything. */
export function labelOption(description: string): Option {
  return new Option('--label <label>', description).argParser((label, earlier) => {
    if (label === '') throw new InvalidArgumentError('It is empty.');
    if (earlier !== undefined) throw new InvalidArgumentError('Give only one label.');
    return label;
  });
}

export function agentOption(): Option {
  return new Option(
    '--agent <name>',
    'who is working (default: named after the coding agent, or the git worktree)',
  ).env('COUNTERSIGN_AGENT');
}

export function pluginOption(): Option {
  return new Option(
    '--plugin <file>',
    'load your own types of criterion; repeatable (default: COUNTERSIGN_PLUGINS)',
  ).argParser((file, files: string[] = []) => [...files, file]);
}

interface ResultOptions {
  result?: string;
  resultFile?: string;
  encoding?: string;
}

export function withResult(command: Command): Command {
  return command
    .addOption(new Option('--result <text>', "the agent's own account of the work").conflicts('resultFile'))
    .option('--result-file <file>', 'the same, from a file; - for standard input')
    .addOption(encodingOption());
}

export async function readResult({ result, resultFile, encoding }: ResultOptions): Promise<string | undefined> {
  return resultFile === undefined ? result : readLossyText(resultFile, encoding);
}
