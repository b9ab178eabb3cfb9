import { type Command, Option } from 'commander';
import type { ActionInput, CreatedTask, State, Task } from '../../client/index.ts';
import type { BulkAction } from '../../core/contract/requests.ts';
import { listIn } from '../../core/text.ts';
import { callOptions, connect } from '../connection/connect.ts';
import { abort, EXIT } from '../exit.ts';
import { encodingOption, numberArgument } from '../input.ts';
import { print, printable } from '../output.ts';
import { headline, outcome } from '../tasks/task-text.ts';
import { idempotencyKeyOption, labelOption, reasonOption } from './options.ts';

export function addDecisionCommands(task: Command): void {
  const decision = (usage: string, description: string): Command =>
    task.command(usage).description(description).addOption(reasonOption()).addOption(idempotencyKeyOption());
  const judgement = (usage: string, description: string): Command =>
    decision(usage, description)
      .option('--attempt <n>', 'refuse unless this is still the latest attempt', numberArgument)
      .option('--criteria-revision <n>', 'refuse unless the criteria are still at this revision', numberArgument)
      .option('--checked-at <time>', 'refuse unless the latest checks are still those of this time (verification.at)');

  withSelection(judgement('approve [id]', 'answer yes to the open questions, which verifies the task'))
    .option('--override', 'verify it although other checks did not pass')
    .action(async (id, { reason, override, attempt, criteriaRevision, checkedAt }, command) => {
      const body = { reason, override, attempt, criteria_revision: criteriaRevision, checked_at: checkedAt };
      await decideSelected(command, id, 'approve', body, outcome);
    });

  judgement('reject <id>', 'reject the work, or answer no, with a correction task').action(
    async (id, { reason, attempt, criteriaRevision, checkedAt }, command) => {
      const body = { reason, attempt, criteria_revision: criteriaRevision, checked_at: checkedAt };
      print(command, await connect(command).reject(id, body, callOptions(command)), outcome);
    },
  );

  withSelection(decision('retry [id]', 'unblock, grant attempts, check again, or create the next correction task'))
    .option('--attempts <n>', 'how many to grant (default: 1, if none is left)', numberArgument)
    .option('--recheck', 'submit the last result again, so that no agent repeats the work')
    .action(async (id, { reason, attempts, recheck }, command) => {
      const describe = (retried: CreatedTask): string =>
        recheck && retried.correction_task_id
          ? `${headline(retried)}\nThe same result is being checked in ${retried.correction_task_id}.`
          : outcome(retried);
      await decideSelected(command, id, 'retry', { reason, attempts, recheck }, describe);
    });

  decision('reassign <id>', 'release the claim and change the assignee')
    .addOption(new Option('--agent <name>', 'the new assignee').conflicts('anyone'))
    .option('--anyone', 'let any agent claim it')
    .action(async (id, { reason, agent = null, anyone }, command) => {
      if (agent === null && !anyone) abort('invalid', 'Say who gets it, with --agent or --anyone.');
      const reassigned = await connect(command).reassign(id, { reason, agent }, callOptions(command));
      const { waits } = reassigned;
      const held = waits?.on === 'blocked' ? 'blocked' : waits?.on === 'person' && waits.detail;
      const rest = held ? ` It still waits for an operator (${held}).` : '';
      print(command, reassigned, () => `${headline(reassigned)}\nAssigned to ${agent ?? 'any agent'}.${rest}`);
    });

  withSelection(decision('amend [id]', 'change what is checked, or where; the old ones stay on record'))
    .option('--criteria <file>', 'a YAML or JSON list of criteria, or a task that has them')
    .addOption(
      new Option(
        '--add <file>',
        'one criterion or a list: each replaces the one with its name, and the others stay',
      ).conflicts('criteria'),
    )
    .addOption(encodingOption())
    .option('--workspace <folder>', 'where the files are checked')
    .option('--runner <name>', 'the worker that has the files; "" for any')
    .option('--setup <command>', 'with commit: true, what prepares each checkout; "" for nothing')
    .option('--hidden-files <folder>', 'with commit: true, the tests that the agent does not get; "" for none')
    .option(
      '--drop-test <name>',
      "a test of the tester's that is wrong; may be repeated",
      (name, earlier: string[] = []) => [...earlier, name],
    )
    .option('--rebaseline', 'compare with how things are now, and no longer with the first claim')
    .option('--depends-on <ids>', 'separated by commas; "" for none', listIn)
    .option('--labels <labels>', 'the new labels, separated by commas; "" for none', (text) =>
      text
        .split(',')
        .map((label) => label.trim())
        .filter(Boolean),
    )
    .option('--priority <n>', 'the new priority', numberArgument)
    .option('--due <when>', 'a time, or a duration from its creation; "" for none')
    .addOption(
      new Option('--worksheet <file>', 'in place of an id: an edited worksheet from "task draft --missing"').conflicts([
        'criteria',
        'add',
        'workspace',
        'runner',
        'setup',
        'hiddenFiles',
        'dropTest',
        'rebaseline',
        'dependsOn',
        'labels',
        'priority',
        'due',
      ]),
    )
    .option('--dry-run', 'show the verdicts that would follow, and change nothing')
    .action(async (id, options, command) => (await import('../tasks/amend.ts')).amend(id, options, command));

  withSelection(decision('cancel [id]', 'end a task unverified')).action(async (id, { reason }, command) => {
    await decideSelected(command, id, 'cancel', { reason }, headline);
  });

  decision('reopen <id>', 'create the next correction task of a verified task').action(
    async (id, { reason }, command) => {
      const reopened = await connect(command).reopen(id, { reason }, callOptions(command));
      print(command, reopened, () => `${headline(reopened)}\nThe work continues in ${reopened.correction_task_id}.`);
    },
  );
}

function withSelection(command: Command): Command {
  return command
    .option('--state <state>', 'in place of an id: every task in this state')
    .addOption(labelOption('in place of an id: every unfinished task with this label, or those in --state'))
    .option('--agent <name>', 'with --state or --label: only those of this agent');
}

/** An approval of many tasks answers questions that the operator may not have read. */
function answeredLines({ verification }: Task): string[] {
  return (verification?.checks ?? []).flatMap(({ question }) => (question ? `  yes to: ${printable(question)}` : []));
}

/** Applies a decision to the task that is named, or to each one that --state and --label select. */
async function decideSelected<Name extends BulkAction>(
  command: Command,
  id: string | undefined,
  action: Name,
  decision: ActionInput<Name>,
  describe: (task: CreatedTask) => string,
): Promise<void> {
  const { state, agent, label } = command.opts<{ state?: State; agent?: string; label?: string }>();
  if (id === undefined ? (state ?? label) === undefined : (state ?? agent ?? label) !== undefined) {
    abort('invalid', 'Name one task, or choose many with --state or --label.');
  }
  const client = connect(command);
  if (id !== undefined) {
    return print(command, (await client[action](id, decision as never, callOptions(command))) as CreatedTask, describe);
  }

  const outcome = await client.decideMany(action, { state, agent, label }, decision, callOptions(command));
  const { items, refused } = outcome;
  const total = items.length + refused.length;
  print(command, outcome, () =>
    [
      ...items.flatMap((task) => [`${task.id}  ${task.state}`, ...(action === 'approve' ? answeredLines(task) : [])]),
      ...refused.map(({ detail }) => `refused: ${printable(detail)}`),
      total === 0 ? 'No task matches.' : `Changed ${items.length} of ${total}.`,
    ].join('\n'),
  );
  if (refused.length > 0) process.exitCode = EXIT.notVerified;
}
