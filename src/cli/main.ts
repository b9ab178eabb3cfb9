#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { addAgentCommands } from './commands/agents.ts';
import { addDecisionCommands } from './commands/decisions.ts';
import { addEscalationCommands } from './commands/escalations.ts';
import { addJudgeCommands } from './commands/judge.ts';
import { addOversightCommands } from './commands/oversight.ts';
import { addRoutineCommands } from './commands/routines.ts';
import { addSearchCommand } from './commands/search.ts';
import { addServiceCommands } from './commands/services.ts';
import { addTaskCommands } from './commands/tasks.ts';
import { addTokenCommands } from './commands/tokens.ts';
import { addWorkCommands } from './commands/work.ts';
import { EXIT, printProblem, reportFailure } from './exit.ts';

const program = new Command('countersign')
  .description('An agent\'s "done" is a claim. Countersign checks it.')
  .version(createRequire(import.meta.url)('../../package.json').version)
  .option('--json', 'print JSON')
  .option('--dir <folder>', "the data folder of `dev` (default: the project's .countersign)")
  .configureHelp({ showGlobalOptions: true })
  .addHelpText('after', '\nExit codes: 0 done, 1 not verified or refused, 2 bad usage or input, 3 unreachable.')
  .exitOverride();

const task = program.command('task').description('create, read, work on and decide tasks');
addTaskCommands(task);
addWorkCommands(task);
addDecisionCommands(task);
addAgentCommands(program);
addRoutineCommands(program);
addEscalationCommands(program);
addOversightCommands(program);
addSearchCommand(program);
addJudgeCommands(program);
addTokenCommands(program);
addServiceCommands(program);

// `countersign task list | head` closes the pipe early, and a closed terminal must not keep `dev` from stopping.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

try {
  await program.parseAsync();
} catch (error) {
  const json = process.argv.includes('--json');
  if (!(error instanceof CommanderError)) process.exitCode = reportFailure(error, json);
  else if (error.exitCode !== 0) {
    // Commander has told the terminal already.
    if (json) printProblem('invalid', error.message.replace(/^error: /, ''));
    // To a coding agent, a hook's 2 means "block", and it could then never stop.
    process.exitCode = /\bhook (start|stop)\b/.test(process.argv.slice(2).join(' ')) ? EXIT.notVerified : EXIT.badInput;
  }
}
