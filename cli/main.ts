#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { EXIT, printProblem, reportFailure } from './exit.ts';

const program = new Command('countersign')
  .description('An agent\'s "done" is a claim. Countersign checks it.')
  .version(createRequire(import.meta.url)('#package/package.json').version)
  .option('--json', 'print JSON')
  .option('--dir <folder>', "the data folder of `dev` (default: the project's .countersign)")
  .configureHelp({ showGlobalOptions: true })
  .addHelpText('after', '\nExit codes: 0 done, 1 not verified or refused, 2 bad usage or input, 3 unreachable.')
  .exitOverride();

const task = program.command('task').description('create, read, work on and decide tasks');

// Loading every group takes longer than most commands do, so loading stops once the requested command is found.
const GROUPS = [
  async () => (await import('./commands/tasks.ts')).addTaskCommands(task),
  async () => (await import('./commands/work.ts')).addWorkCommands(task),
  async () => (await import('./commands/wait.ts')).addWaitCommand(task),
  async () => (await import('./commands/decisions.ts')).addDecisionCommands(task),
  async () => (await import('./commands/redactions.ts')).addRedactCommand(task),
  async () => (await import('./commands/changes.ts')).addChangeCommands(program, task),
  async () => (await import('./commands/drafts.ts')).addDraftCommands(program, task),
  async () => (await import('./commands/commits.ts')).addCommitCommands(program),
  async () => (await import('./commands/init.ts')).addInitCommand(program),
  async () => (await import('./commands/agents.ts')).addAgentCommands(program),
  async () => (await import('./commands/routines.ts')).addRoutineCommands(program),
  async () => (await import('./commands/definitions.ts')).addDefinitionCommands(program),
  async () => (await import('./commands/escalations.ts')).addEscalationCommands(program),
  async () => (await import('./commands/surveillance.ts')).addSurveillanceCommands(program),
  async () => (await import('./commands/search.ts')).addSearchCommand(program),
  async () => (await import('./commands/judge.ts')).addJudgeCommands(program),
  async () => (await import('./commands/tokens.ts')).addTokenCommands(program),
  async () => (await import('./commands/services.ts')).addServiceCommands(program),
];
const [first, second] = process.argv.slice(2);
const [parent, wanted] = first === 'task' ? [task, second] : [program, first];
for (const addGroup of GROUPS) {
  await addGroup();
  if (parent.commands.some((command) => command.name() === wanted)) break;
}

// `countersign task list | head` closes the pipe early, and a closed terminal must not keep `dev` from stopping.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

try {
  await program.parseAsync();
} catch (error) {
  const json = process.argv.includes('--json');
  if (!(error instanceof CommanderError)) process.exitCode = reportFailure(error, json);
  else if (error.exitCode !== 0) {
    // Commander has already printed the error.
    if (json) printProblem('invalid', error.message.replace(/^error: /, ''));
    // A coding agent reads a hook's exit code 2 as "block", and could then never stop.
    process.exitCode = /\bhook (start|stop)\b/.test(process.argv.slice(2).join(' ')) ? EXIT.notVerified : EXIT.badInput;
  }
}
