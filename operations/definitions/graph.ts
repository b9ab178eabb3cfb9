import type { ApplyRequest } from '../../core/contract/definitions.ts';
import { FIX_SUFFIX } from '../../core/names.ts';
import { inWaves } from '../../core/task/dependency-order.ts';
import type { Routine } from '../../core/task/routine.ts';
import { isFinal } from '../../core/task/states.ts';
import type { Queryable } from '../../store/database.ts';
import { findLastFix } from '../../store/task-lists.ts';
import { findTask } from '../../store/tasks.ts';

interface Node {
  id: string;
  depends_on: string[];
}

export interface Graph {
  /** Every id, each after those that it depends on. */
  order: string[];
  problems: string[];
}

/** The dependencies as they will be after the apply. `kept` are the stored routines that it neither names nor prunes. */
export async function inspectGraph(
  db: Queryable,
  { tasks, routines }: ApplyRequest,
  { kept, pruned }: Record<'kept' | 'pruned', Routine[]>,
): Promise<Graph> {
  const problems: string[] = [];
  const nodes = new Map<string, Node>();
  const add = ({ id, depends_on }: Node): void => {
    nodes.set(id, { id, depends_on: depends_on.map(rootOf) });
  };
  const idsOf = (list: { id: string }[]): Set<string> => new Set(list.map(({ id }) => id));
  const [taskIds, routineIds, prunedIds] = [idsOf(tasks), idsOf([...routines, ...kept]), idsOf(pruned)];

  const causeAgainst = async (dependent: string, needed: string): Promise<string | undefined> => {
    if (prunedIds.has(needed)) return `${needed} would be pruned`;
    if (routineIds.has(needed))
      return routineIds.has(dependent) ? undefined : `${needed} is a routine, so a task has to name one of its runs`;
    return taskIds.has(needed) || (await findTask(db, needed)) ? undefined : `there is no task or routine ${needed}`;
  };
  const keptNodes = kept.map(({ id, job }) => ({ id, depends_on: job.depends_on }));
  for (const node of [...tasks, ...routines, ...keptNodes]) {
    if (nodes.has(node.id)) problems.push(`${node.id}: two entries have this id`);
    const stored = taskIds.has(node.id) ? await findLastFix(db, node.id) : undefined;
    // A final task keeps its dependencies, whatever its file says.
    const effective = stored && isFinal(stored.state) ? { ...node, depends_on: stored.depends_on } : node;
    add(effective);
    for (const needed of effective.depends_on) {
      const cause = await causeAgainst(node.id, needed);
      if (cause) problems.push(`${node.id}: depends_on: ${cause}`);
    }
  }

  // A circle may lead through stored tasks that no file has. The loop also visits the nodes that it adds.
  for (const { depends_on } of nodes.values()) {
    for (const id of depends_on) {
      if (!nodes.has(id)) add({ id, depends_on: (await findLastFix(db, id))?.depends_on ?? [] });
    }
  }
  const { waves, circular } = inWaves([...nodes.values()]);
  if (circular[0]) problems.push(circular[0].cause);
  return { order: inGivenOrder(waves.flat(), [...nodes.keys()]), problems };
}

/** `next` takes the oldest task first, so tasks keep the order of their files where their dependencies allow. */
function inGivenOrder(acyclic: Node[], given: string[]): string[] {
  const nodes = new Map(acyclic.map((node) => [node.id, node]));
  const order = new Set<string>();
  const visit = (id: string): void => {
    if (order.has(id)) return;
    for (const needed of nodes.get(id)?.depends_on ?? []) visit(needed);
    order.add(id);
  };
  for (const id of given) visit(id);
  return [...order];
}

function rootOf(id: string): string {
  return id.replace(FIX_SUFFIX, '');
}
