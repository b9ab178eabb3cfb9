import { type Command, Option } from 'commander';
import { numberArgument } from '../input.ts';

export function withPaging(command: Command): Command {
  return command
    .option('--limit <n>', 'how many to show (default: 50)', numberArgument)
    .option('--cursor <cursor>', 'go on from an earlier page');
}

export function idempotencyKeyOption(): Option {
  return new Option('--idempotency-key <key>', 'a repeat with the same key gets the first outcome');
}

export function reasonOption(): Option {
  return new Option('--reason <text>', 'why; it goes on record').makeOptionMandatory();
}

export function agentOption(): Option {
  return new Option(
    '--agent <name>',
    'who is working (default: named after the coding agent, or the git worktree)',
  ).env('COUNTERSIGN_AGENT');
}
