import type { Command } from 'commander';
import type { CallOptions, Countersign, State, Task } from '../../client/index.ts';
import { callOptions, connect } from '../connect.ts';
import { abort, EXIT } from '../exit.ts';
import { print, printable } from '../output.ts';

export function withSelection(command: Command): Command {
  return command
    .option('--state <state>', 'in place of an id: every task in this state')
    .option('--agent <name>', 'with --state: only those of this agent');
}

/** Acts on the task that is named, or on each one that the filter matches. One refusal stops no other. */
export async function forSelected<Answer extends Task>(
  command: Command,
  id: string | undefined,
  act: (client: Countersign, id: string, options: CallOptions) => Promise<Answer>,
  describe: (answer: Answer) => string,
): Promise<void> {
  const { state, agent } = command.opts<{ state?: State; agent?: string }>();
  if (id === undefined ? state === undefined : (state ?? agent) !== undefined)
    abort('invalid', 'Name one task, or choose many with --state.');
  const client = connect(command);
  const { idempotencyKey: key } = callOptions(command);
  if (id !== undefined) return print(command, await act(client, id, { idempotencyKey: key }), describe);

  // All are listed first, since acting on one may take it out of the filter, or bring another in.
  const ids: string[] = [];
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page = await client.list({ state, agent, cursor, limit: 200 });
    ids.unshift(...page.items.map((task) => task.id).reverse());
    cursor = page.next_cursor;
  }

  const items: Answer[] = [];
  const refused: { id: string; code: string; detail: string }[] = [];
  for (const each of ids) {
    try {
      items.push(await act(client, each, { idempotencyKey: key && `${key}:${each}` }));
    } catch (error) {
      const { code, message } = error as { code: string; message: string };
      if (code !== 'wrong_state' && code !== 'forbidden') throw error;
      refused.push({ id: each, code, detail: message });
    }
  }
  print(command, { items, refused }, () =>
    [
      ...items.map((task) => `${task.id}  ${task.state}`),
      ...refused.map(({ detail }) => `refused: ${printable(detail)}`),
      ids.length === 0 ? 'No task matches.' : `Changed ${items.length} of ${ids.length}.`,
    ].join('\n'),
  );
  if (refused.length > 0) process.exitCode = EXIT.notVerified;
}
