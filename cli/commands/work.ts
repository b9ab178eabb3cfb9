import type { Command } from 'commander';
import { markClaim } from '../agents/marks.ts';
import { connectAsAgent } from '../connection/agent-names.ts';
import { callOptions, devFolder } from '../connection/connect.ts';
import { abort, EXIT } from '../exit.ts';
import { numberArgument } from '../input.ts';
import { print, shortTime } from '../output.ts';
import { dryRunText, fullText, outcome } from '../tasks/task-text.ts';
import { folderForDryRun, requireTaskWorktree, warnIfElsewhere, workspaceOf, workspaceOption } from '../workspace.ts';
import { agentOption, idempotencyKeyOption, labelOption, readResult, reasonOption, withResult } from './options.ts';

export function addWorkCommands(task: Command): void {
  const agentCommand = (usage: string, description: string): Command =>
    task.command(usage).description(description).addOption(agentOption()).addOption(idempotencyKeyOption());
  const claimCommand = (usage: string, description: string): Command =>
    agentCommand(usage, description).addOption(workspaceOption());
  const holderCommand = (usage: string, description: string): Command =>
    agentCommand(usage, description).option('--claim-id <id>', 'refuse unless this claim still stands');

  claimCommand('claim <id>', 'claim a task').action(async (id, _, command) => {
    const client = await connectAsAgent(command, id);
    const workspace = workspaceOf(command);
    const claimed = await client.claim(id, { workspace }, callOptions(command));
    markClaim(devFolder(command), claimed);
    print(command, claimed, fullText);
    warnIfElsewhere(claimed, workspace);
  });

  claimCommand('next', 'claim a ready task, by priority and then the oldest; exit 1 if none is ready')
    .addOption(labelOption('take only a task with this label'))
    .action(async ({ label }, command) => {
      const client = await connectAsAgent(command);
      const claimed = await client.next({ workspace: workspaceOf(command), label }, callOptions(command));
      if (claimed) markClaim(devFolder(command), claimed);
      print(command, claimed, () => (claimed ? fullText(claimed) : 'Nothing is ready.'));
      if (!claimed) process.exitCode = EXIT.notVerified;
    });

  holderCommand('heartbeat <id>', 'renew the lease').action(async (id, { claimId }, command) => {
    const client = await connectAsAgent(command, id);
    print(
      command,
      await client.heartbeat(id, { claim_id: claimId }, callOptions(command)),
      ({ lease_expires_at: end }) =>
        end ? `The lease now ends at ${shortTime(end)}.` : 'The lease is suspended during the review.',
    );
  });

  withResult(holderCommand('check <id>', 'run the checks and change nothing; exit 1 if one fails or cannot run'))
    .addOption(workspaceOption("the folder to check, instead of the task's own"))
    .action(async (id, { claimId, workspace: named, ...options }, command) => {
      const result = await readResult(options);
      // Connect as the agent, like `complete`, so that a routine's id resolves to the occurrence that it works on.
      const client = await connectAsAgent(command, id);
      const checked = await client.get(id);
      const here = workspaceOf(command);
      if (named === undefined) {
        await requireTaskWorktree(() => checked, here);
        warnIfElsewhere(checked, here);
      }
      const workspace = named ?? folderForDryRun(checked, here);
      const dryRun = await client.check(id, { result, claim_id: claimId, workspace }, callOptions(command));
      print(command, dryRun, () => dryRunText(id, dryRun));
      if (dryRun.checks.some(({ status }) => status === 'fail' || status === 'error'))
        process.exitCode = EXIT.notVerified;
    });

  withResult(holderCommand('complete <id>', 'say that the work is done; exit 0 only if it is verified'))
    .addOption(workspaceOption())
    .option('--wait <seconds>', 'how long to wait for the verdict (default: 30)', numberArgument)
    .action(async (id, { claimId, wait, ...options }, command) => {
      const result =
        (await readResult(options)) ?? abort('invalid', 'Say what was done, with --result or --result-file.');
      const client = await connectAsAgent(command, id);
      const workspace = workspaceOf(command);
      await requireTaskWorktree(() => client.get(id), workspace);
      const completed = await client.complete(id, { result, claim_id: claimId, workspace, wait }, callOptions(command));
      markClaim(devFolder(command), completed);
      print(command, completed, outcome);
      warnIfElsewhere(completed, workspace);
      if (completed.state !== 'verified') process.exitCode = EXIT.notVerified;
    });

  const ways = { fail: 'give up on a task', block: 'release the claim and ask for an operator' };
  for (const way of ['fail', 'block'] as const) {
    holderCommand(`${way} <id>`, ways[way])
      .addOption(reasonOption())
      .action(async (id, { claimId, reason }, command) => {
        const client = await connectAsAgent(command, id);
        print(command, await client[way](id, { claim_id: claimId, reason }, callOptions(command)), outcome);
      });
  }
}
