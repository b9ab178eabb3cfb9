import { type Command, InvalidArgumentError, Option } from 'commander';
import { listIn } from '../../core/text.ts';
import { RUNNERS } from '../init/recipes/recipe.ts';
import { noSandboxOption } from './options.ts';

export function addInitCommand(program: Command): void {
  program
    .command('init')
    .description("write countersign.yaml for this project's tests, and run its checks once")
    .addOption(new Option('--runner <name>', 'only this test runner (default: all that are found)').choices(RUNNERS))
    .option('--hooks <agents>', 'also install the hooks for claude, codex or gemini', hookAgents)
    .option('--force', 'replace an existing countersign.yaml')
    .option('--no-run', 'do not run the checks')
    .addOption(noSandboxOption())
    .action(async (_, command) => {
      process.exitCode = await (await import('../init/init.ts')).init(command);
    });
}

function hookAgents(text: string, earlier: string[] = []): string[] {
  const agents = listIn(text);
  if (agents.length === 0 || !agents.every((agent) => /^(claude|codex|gemini)$/i.test(agent))) {
    throw new InvalidArgumentError('It has to be claude, codex or gemini, or several with commas between them.');
  }
  return [...earlier, ...agents];
}
