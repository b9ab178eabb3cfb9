import type { Command } from 'commander';
import { EXIT } from '../exit.ts';
import { encodingOption, numberArgument } from '../input.ts';
import { print } from '../output.ts';

const RUBRIC = 'The result does what the task asks: all of it, correctly, and nothing that it forbids.';

export function addJudgeCommands(program: Command): void {
  program
    .command('judge')
    .description('measure the judge of llm_eval')
    .command('calibrate <file>')
    .description('score the judge in COUNTERSIGN_JUDGE on labelled cases; exit 1 if one got no answer')
    .option('--prompt <rubric>', 'the rubric for every case', RUBRIC)
    .option('--limit <n>', 'only the first so many cases', numberArgument)
    .addOption(encodingOption())
    .action(async (file, options, command) => {
      const { calibrate, calibrationText } = await import('../calibration.ts');
      const calibration = await calibrate(file, options);
      print(command, calibration, calibrationText);
      if (calibration.errors.length > 0) process.exitCode = EXIT.notVerified;
    });
}
