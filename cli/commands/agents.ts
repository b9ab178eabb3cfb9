import { type Command, Option } from 'commander';
import { listIn } from '../../core/text.ts';
import { toolOption } from '../agents/tools.ts';
import { abort } from '../exit.ts';
import { print } from '../output.ts';
import { workspaceOption } from '../workspace.ts';
import { agentOption, labelOption } from './options.ts';

const NEXT = ['--next', 'with no task of its own, a session claims any that is ready'] as const;
const addNames = (text: string, earlier: string[] = []): string[] => [...earlier, ...listIn(text)];

export function addAgentCommands(program: Command): void {
  const asAgent = (command: Command): Command =>
    command.addOption(agentOption()).addOption(toolOption()).addOption(workspaceOption());

  asAgent(program.command('run'))
    .description('claim a task, run a command on it, submit its output, and run it again until that is verified')
    .usage('[options] [task] -- <command> [arguments...]')
    .argument('[words...]')
    .addOption(
      new Option('--new <title>', 'first create the task, from the defaults in countersign.yaml').conflicts('loop'),
    )
    .option('--use <check>', 'with --new: add this check of countersign.yaml', addNames)
    .option('--without <check>', 'with --new: leave out this default check', addNames)
    .addOption(new Option('--worktree', 'give the task a branch and a git worktree').conflicts(['loop', 'workspace']))
    .addOption(new Option('--land', 'then land the verified work, as `land` does').conflicts('loop'))
    .option(
      '--tester <command>',
      'the agent that first writes acceptance tests (default: the command, if countersign.yaml has "tester: true")',
    )
    .option('--no-tester', 'have no acceptance tests written')
    .option('--loop', 'keep taking the next task, until interrupted')
    .addOption(labelOption('take only tasks with this label').conflicts('new'))
    .option('--timeout <duration>', 'end the command if one run of it takes longer, such as 30m')
    .option('--backoff <duration>', 'the first wait after a rate limit (default: 30s)')
    .option('--no-pgoptions', "do not label the command's Postgres connections for sql_changes; for a pooler")
    .action(async (words: string[], options, command) => {
      // Commander drops the "--" that separates the task from the command.
      const divider = process.argv.indexOf('--');
      const [program, ...args] = divider < 0 ? [] : process.argv.slice(divider + 1);
      const [id, ...surplus] = words.slice(0, -args.length - 1);
      if (program === undefined || surplus.length > 0) {
        abort('invalid', 'Put the command after "--", as in: countersign run my-task -- ./agent.sh');
      }
      const run = ['new', 'use', 'without', 'worktree', 'land'].some((name) => name in options)
        ? (await import('../run/run-on-branch.ts')).runOnBranch
        : (await import('../run/run.ts')).runAgent;
      process.exitCode = await run(command, id, [program, ...args]);
    });

  asAgent(program.command('mcp'))
    .description('serve the MCP tools on standard input and output')
    .action(async (_, command) => (await import('../mcp.ts')).serveMcp(command));

  const hook = program.command('hook').description('keep a coding agent from stopping on unverified work');
  hook
    .command('install <claude|codex|gemini>')
    .description("add the two hooks below to this project's settings for that agent")
    .option('--file <path>', 'another settings file, such as .claude/settings.local.json')
    .addOption(agentOption())
    .addOption(workspaceOption())
    .option(...NEXT)
    .action(async (name, _, command: Command) => {
      const installed = (await import('../hooks/install.ts')).installHooks(name, command.optsWithGlobals());
      print(
        command,
        installed,
        ({ file, changed, note }) => `The hooks are ${changed ? 'now' : 'already'} in ${file}.${note}`,
      );
    });
  asAgent(hook.command('start'))
    .description('for the start of a session: claim the task, and tell the agent its criteria')
    .option(...NEXT)
    .action(async (_, command) => (await import('../hooks/run-hook.ts')).runHook('start', command));
  asAgent(hook.command('stop'))
    .description('for the end of a turn: submit the work, or send the agent back with the failed checks')
    .action(async (_, command) => (await import('../hooks/run-hook.ts')).runHook('stop', command));
}
