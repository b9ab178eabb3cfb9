import { type Command, Option } from 'commander';
import { connect } from '../connection/connect.ts';
import { encodingOption, numberArgument } from '../input.ts';
import { print, printable, table } from '../output.ts';
import { workspaceOf, workspaceOption } from '../workspace.ts';

const MORE = '(there is more)';

export function addDraftCommands(program: Command, task: Command): void {
  task
    .command('probe')
    .description('try to cheat the criteria; exits 1 if a cheat passes')
    .argument('<file-or-id>', 'a task file (- for standard input), or the id of a task')
    .addOption(workspaceOption('the folder to copy, unless the task names one'))
    .addOption(encodingOption())
    .action(async (target, _, command) => (await import('../tasks/drafts.ts')).probe(target, command));

  withPlace(task.command('draft'))
    .description("have a model draft criteria from a task's words; prints a task file")
    .argument('[text...]', 'the task, in words')
    .option('--task <id>', 'draft for a stored task')
    .addOption(
      new Option(
        '--missing',
        'for every task that has no criteria; prints a worksheet for "task amend --worksheet"',
      ).conflicts(['task', 'create', 'prompt', 'runCommands', 'workspace', 'runner']),
    )
    .option('--agent <name>', 'with --missing: only the tasks of this agent')
    .option('--out <file>', 'with --missing: write to this new file')
    .option('--create', 'create the task too, unless a cheat passes')
    .option('--run-commands', 'let the probe run commands that the model wrote')
    .addOption(
      new Option('--prompt', 'print the prompt for a coding agent of your own, and ask no model').conflicts('create'),
    )
    .action(async (words, options, command) =>
      (await import('../tasks/drafts.ts')).draft(words.join(' '), options, command),
    );

  addInspectCommands(
    program.command('inspect').description('look at sources and files as a check does, to write criteria'),
  );
}

function addInspectCommands(inspect: Command): void {
  inspect
    .command('source [source]')
    .description("list a source's tables and columns")
    .option('--table <text>', 'only tables with this in their name')
    .action(async (source, { table: name }, command) => {
      const found = await connect(command).inspect('describe_source', { source, table: name });
      print(command, found, ({ sources, tables, more }) => {
        const rows = tables.map(({ name, kind, tracked, key, columns }) => [
          name,
          tracked ? 'tracked' : kind,
          key.join(', '),
          columns.join(', '),
        ]);
        const listing =
          rows.length > 0 ? table(['NAME', 'KIND', 'KEY', 'COLUMNS'], rows) : 'No table that the source may read.';
        return withMore(`Sources: ${sources.join(', ')}\n${listing}`, more);
      });
    });

  inspect
    .command('query <sql>')
    .description('run one SELECT in the read-only sandbox')
    .option('--source <name>', 'the source (default: default)')
    .option('--limit <n>', 'how many rows, up to 200 (default: 50)', numberArgument)
    .action(async (sql, options, command) => {
      print(command, await connect(command).inspect('query_source', { sql, ...options }), ({ columns, rows, more }) => {
        const cells = rows.map((row) => row.map((value) => value ?? 'NULL'));
        return withMore(rows.length > 0 ? table(columns.map(printable), cells) : 'No rows.', more);
      });
    });

  withPlace(inspect.command('files [glob]'))
    .description("list the workspace's files")
    .action(async (glob, { runner }, command) => {
      const found = await connect(command).inspect('list_files', { glob, runner, workspace: workspaceOf(command) });
      print(command, found, ({ files, more }) => withMore(files.map(printable).join('\n') || 'No files.', more));
    });

  withPlace(inspect.command('file <path>'))
    .description('print the start of a file of the workspace')
    .action(async (path, { runner }, command) => {
      const found = await connect(command).inspect('read_file', { path, runner, workspace: workspaceOf(command) });
      print(command, found, ({ text, more }) =>
        withMore(text.trimEnd().replace(/\S+/g, printable).replaceAll('\r', ''), more),
      );
    });
}

function withPlace(command: Command): Command {
  return command
    .addOption(workspaceOption('the folder to look at'))
    .option('--runner <name>', 'the runner that has the files');
}

function withMore(text: string, more: boolean): string {
  return more ? `${text}\n${MORE}` : text;
}
