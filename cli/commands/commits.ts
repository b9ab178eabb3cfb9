import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Gate } from '../../client/index.ts';
import { oneLine } from '../../core/shortening.ts';
import { shortId } from '../../core/task/commit-text.ts';
import { describeAmendment } from '../../core/task/verdict.ts';
import { connect } from '../connection/connect.ts';
import { abort, EXIT } from '../exit.ts';
import { gitRevParse } from '../git.ts';
import { print, printable } from '../output.ts';
import { noSandboxOption, pluginOption, readResult, withResult } from './options.ts';

export function addCommitCommands(program: Command): void {
  program
    .command('gate')
    .description('exit 0 only if a task with "commit: true" was verified at this commit, or at one with its tree')
    .argument('<revision>', 'a branch, a tag or a commit of the repository here')
    .action(async (revision: string, _, command) => {
      const resolve = (name: string): string =>
        gitRevParse('--verify', '--quiet', '--end-of-options', name) ??
        abort('invalid', `There is no commit ${printable(revision)} in the repository here.`);
      const commit = resolve(`${revision}^{commit}`);
      const gate = await connect(command).gate({ commit, tree: resolve(`${commit}^{tree}`) });
      print(command, gate, () => gateText(commit, gate));
      if (!gate.passes) process.exitCode = EXIT.notVerified;
    });

  program
    .command('land')
    .description(
      "merge a verified commit with its target, run the task's checks on the result, and then move the branch",
    )
    .argument('<tasks...>', 'ids of tasks with "commit: true"')
    .option('--into <branch>', "the target (default: the main checkout's branch at the task's claim)")
    .option('--with-tests', "add the tester's acceptance tests to the project, in a commit of their own")
    .action(async (ids: string[], options, command) => {
      process.exitCode = await (await import('../land/land.ts')).landTasks(command, ids, options);
    });

  withResult(program.command('verify'))
    .description("run a task file's criteria on this checkout, with no server")
    .argument('[file]', 'one task or a list; - for standard input')
    .option('--base <revision>', 'take the baseline, countersign.yaml and a tracked task file from there')
    .option('--summary <file>', 'append the checks to this file, as Markdown')
    .option('--allow-questions', "exit 0 if nothing fails and only questions are left, for the pull request's reviewer")
    .addOption(
      new Option('--history <n>', "instead, put each of the last n commits through countersign.yaml's default checks")
        .argParser(commitCount)
        .conflicts(['base', 'summary', 'allowQuestions', 'result', 'resultFile']),
    )
    .addOption(noSandboxOption())
    .addOption(pluginOption())
    .action(async (file: string | undefined, options, command) => {
      if (options.history && file === undefined) {
        const { historyText, verifyHistory } = await import('../history.ts');
        const history = await verifyHistory(options);
        print(command, history, historyText);
        if (history.interrupted || history.total.error > 0) process.exitCode = EXIT.notVerified;
        return;
      }
      if (options.history || file === undefined) abort('invalid', 'Give either a task file or --history.');
      const { leavesOnlyQuestions, verify, verifyText } = await import('../verify.ts');
      const outcome = await verify(file, { ...options, result: await readResult(options) });
      print(command, outcome, verifyText);
      const isAllowed = options.allowQuestions && leavesOnlyQuestions(outcome);
      if (!outcome.verified && !isAllowed) process.exitCode = EXIT.notVerified;
    });
}

function commitCount(text: string): number {
  if (!/^[1-9]\d{0,3}$/.test(text)) throw new InvalidArgumentError('It needs a whole number from 1 to 9999.');
  return Number(text);
}

function gateText(commit: string, { passes, verified, not_counted }: Gate): string {
  const describe = (verdict: Gate['verified'][number]): string => {
    const where = verdict.commit === commit ? '' : ` at ${shortId(verdict.commit)}, which has the same tree`;
    const amendment = describeAmendment(verdict.amended_by);
    const remarks = [
      amendment && `its ${printable(amendment)}`,
      verdict.checked_by_author && 'checked by its own author',
      verdict.passed_before_work && !('cause' in verdict) && 'its checks show only that nothing broke',
    ];
    const remark = remarks.some(Boolean) ? ` (${remarks.filter(Boolean).join('; ')})` : '';
    return `${verdict.task_id} (${oneLine(verdict.title, 80)}), from base ${shortId(verdict.base)}${where}${remark}`;
  };
  return [
    `${shortId(commit)} is ${passes ? 'verified' : 'not verified'}.`,
    ...verified.map((verdict) => `  by ${describe(verdict)}`),
    ...not_counted.map((verdict) => `  ${describe(verdict)} does not count: ${printable(verdict.cause)}`),
  ].join('\n');
}
