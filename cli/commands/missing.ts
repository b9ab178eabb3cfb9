import type { Command } from 'commander';

export function addMissingCommand(task: Command): void {
  task
    .command('draft')
    .description('propose criteria; it creates and changes nothing')
    .requiredOption('--missing', 'for every task that has none, as a worksheet for "task amend --worksheet"')
    .option('--agent <name>', 'with --missing: only the tasks of this agent')
    .option('--out <file>', 'write to this new file (default: standard output)')
    .action(async (options, command) => (await import('../worksheet.ts')).writeWorksheet(command, options));
}
