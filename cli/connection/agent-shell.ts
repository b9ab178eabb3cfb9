// The client for a command that an agent's own shell runs under `dev`. It is the agent's, and never the operator's.
import type { Countersign } from '../../client/index.ts';
import { latestFix } from '../agents/claims.ts';
import type { Mark } from '../agents/marks.ts';
import { abort, codeOf } from '../exit.ts';

interface Inside {
  client: Countersign;
  /** Why the command acts as an agent. */
  cause: string;
}

type Method = (...args: unknown[]) => Promise<unknown>;

/** Which client to use is known only after asking the server, so it is chosen at the first call. */
export function clientInside(
  marks: Mark[],
  operator: Countersign,
  connectAs: (agent: string) => Promise<Countersign>,
): Countersign {
  let found: Promise<Inside | undefined> | undefined;
  const forward =
    (name: keyof Countersign): Method =>
    async (...args) => {
      found ??= findHeldTask(marks, connectAs);
      const inside = await found;
      return ((inside?.client ?? operator)[name] as Method)(...args).catch((error) => {
        if (!inside || codeOf(error) !== 'forbidden') throw error;
        const advice = 'A person can run it in a terminal of their own.';
        abort('forbidden', `${error.message} ${inside.cause}, so it does not act as the operator. ${advice}`);
      });
    };
  const names = Object.keys(operator) as (keyof Countersign)[];
  return { ...operator, ...Object.fromEntries(names.map((name) => [name, forward(name)])) };
}

async function findHeldTask(
  marks: Mark[],
  connectAs: (agent: string) => Promise<Countersign>,
): Promise<Inside | undefined> {
  for (const { kind, work } of marks) {
    if (!work) continue;
    const client = await connectAs(work.agent);
    if (kind === 'run') return { client, cause: 'This command was started inside "countersign run"' };
    if (await stillHolds(client, work))
      return { client, cause: `This command was started by an agent's session that holds ${work.root_id}` };
  }
  return undefined;
}

/** A task that is blocked, failed or waits for review still counts: that is when an agent would approve or retry it. */
async function stillHolds(client: Countersign, { agent, root_id }: NonNullable<Mark['work']>): Promise<boolean> {
  const task = await latestFix(client, root_id).catch((error) =>
    codeOf(error) === 'not_found' ? null : Promise.reject(error),
  );
  return task !== null && task.state !== 'verified' && task.state !== 'cancelled' && (task.agent ?? agent) === agent;
}
