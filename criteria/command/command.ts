import type { CriterionOf, Finding } from '../../core/task/criteria.ts';
import { type CheckContext, isFinding, passIf } from '../define.ts';
import { rerunAloneIfDisturbed } from './locks.ts';
import { type Ending, openShell } from './shell.ts';

export async function command(criterion: CriterionOf<'command'>, context: CheckContext): Promise<Finding> {
  const { run, output_contains, exit_code = 0 } = criterion;
  const shell = await openShell(criterion, context);
  if (isFinding(shell)) return shell;
  const passes = ({ exitCode, printedText }: Ending): boolean => exitCode === exit_code && printedText;
  const ending = await rerunAloneIfDisturbed(
    JSON.stringify([shell.folder, run]),
    context.cancelled,
    () => shell.run(output_contains),
    // One that hung is not run again: the others would wait for its whole timeout.
    (ended) => !isFinding(ended) && ended.exitCode !== null && !passes(ended),
  );
  if (isFinding(ending)) return ending;
  return passIf(passes(ending), ending.printedText ? ending.account : `output without that text; ${ending.account}`);
}
