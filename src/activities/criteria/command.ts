import type { CriterionOf, Finding } from '../../core/criteria.ts';
import { type CheckContext, isFinding, passIf } from './checker.ts';
import { openShell } from './tools/shell.ts';

export async function command(criterion: CriterionOf<'command'>, context: CheckContext): Promise<Finding> {
  const shell = await openShell(criterion, context);
  const ending = isFinding(shell) ? shell : await shell.run(criterion.output_contains);
  if (isFinding(ending)) return ending;
  const { exitCode, printedText, account } = ending;
  return passIf(
    exitCode === (criterion.exit_code ?? 0) && printedText,
    printedText ? account : `output without that text; ${account}`,
  );
}
