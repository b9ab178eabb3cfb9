import type { Command } from 'commander';
import { connect } from '../connection/connect.ts';
import { numberArgument } from '../input.ts';
import { print } from '../output.ts';
import { matchLines } from '../tasks/task-text.ts';

export function addSearchCommand(program: Command): void {
  program
    .command('search <text...>')
    .description('find submitted work that resembles a text, and how it ended')
    .option('--failures', 'only attempts that got a PARTIAL or a FAIL')
    .option('--limit <n>', 'how many to show (default: 10)', numberArgument)
    .action(async (words: string[], { failures, limit }, command) => {
      const found = await connect(command).search(words.join(' '), { only: failures && 'failures', limit });
      print(command, found, ({ model, items }) =>
        items.length > 0 ? items.flatMap(matchLines).join('\n') : `Nothing resembles that (${model}).`,
      );
    });
}
