import { z } from 'zod';
import { searchText } from '../../core/contract/values.ts';
import type { Finding } from '../../core/task/criteria.ts';
import { excerpt } from '../../core/text.ts';
import type { FieldsOf } from '../define.ts';
import { type CheckContext, defineCriterion, isFinding, passIf } from '../define.ts';
import { rerunAloneIfDisturbed } from './locks.ts';
import { openShell, SHELL_FIELDS, withCauses } from './shell.ts';
import type { CommandExit } from './shell-faults.ts';
import { scriptWarnings } from './shell-script.ts';

const fields = {
  ...SHELL_FIELDS,
  exit_code: z
    .int()
    .min(0)
    .refine((code) => code < 256, 'needs a number from 0 to 255')
    .optional(),
  output_contains: searchText.optional(),
};
type Fields = FieldsOf<typeof fields>;

export const command = defineCriterion({
  type: 'command',
  fields,
  expects: ({ run, exit_code = 0, output_contains: text }) =>
    `"${excerpt(run, 200)}" to exit with ${exit_code}${text === undefined ? '' : ` and print "${text}"`}`,
  defaultTimeout: '10m',
  placeholders: { run: 'command', cwd: 'path' },
  traits: () => ({ needs_workspace: true, runs_command: true }),
  validate: (criterion) => scriptWarnings(criterion).map((warning) => ({ warning })),
  check,
  targets: ({ run, cwd, exit_code, output_contains }) => ({
    command: { run, cwd, exitCode: exit_code, prints: output_contains },
  }),
});

async function check(criterion: Fields, context: CheckContext): Promise<Finding> {
  const { output_contains, exit_code = 0 } = criterion;
  const shell = await openShell({ ...criterion, goesByExitCode: output_contains === undefined }, context);
  if (isFinding(shell)) return shell;
  const passes = ({ exitCode, printedText }: CommandExit): boolean => exitCode === exit_code && printedText;
  const ending = await rerunAloneIfDisturbed(
    shell.workspace,
    context.cancelled,
    () => shell.run(output_contains),
    // A command that hung is not rerun: other runs would have to wait for its whole timeout.
    (ended) => !isFinding(ended) && ended.exitCode !== null && !passes(ended),
  );
  if (isFinding(ending)) return ending;
  const observed = ending.printedText ? ending.account : `output without that text; ${ending.account}`;
  const finding = { ...passIf(passes(ending), observed), evidence: { output: ending.output } };
  return withCauses(finding, ending);
}
