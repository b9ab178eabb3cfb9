// A sibling is a verified task of the same agent, with a title like the task's own.
import { groupBy } from '../../../core/groups.ts';
import { criterionKey } from '../../../core/task/criteria.ts';
import type { Task } from '../../../core/task/task.ts';
import { caveats } from '../../../core/task/verdict.ts';
import { listSome } from '../../../core/text.ts';
import type { Registry } from '../../../criteria/registry.ts';
import { areAlike, kindOf } from './likeness.ts';
import { checksRealState, type Proposal, reuseCriteria, withheld } from './reuse.ts';
import { type Precedent, precedentOf } from './specific.ts';

export interface SiblingProposal extends Proposal {
  siblings: string[];
}

interface Sibling {
  task: Task;
  kind: string[];
  precedent: Precedent;
  /** Equal for siblings that have the same criteria, whatever those are named. */
  key: string;
  weakness: string | undefined;
}

/** `verified` has the newest first. The function that is returned proposes criteria for one task. */
export function siblingProposer(registry: Registry, verified: Task[]): (task: Task) => SiblingProposal {
  const candidates = verified.map((task): Sibling => {
    const precedent = precedentOf(registry, task);
    const key = precedent.criteria.map(({ name, ...criterion }) => criterionKey(criterion)).join();
    return { task, kind: kindOf(task.title), precedent, key, weakness: weaknessOf(task) };
  });
  const kinds = groupBy(candidates, ({ kind }) => kind);

  return (task) => {
    const kind = kindOf(task.title);
    const alike = kinds.filter(([first]) => areAlike(first.kind, kind)).flat();
    const sound = alike.filter(({ weakness }) => !weakness);
    const same = sound.filter((sibling) => String(sibling.kind) === String(kind));
    const nearest = same.length > 0 ? same : sound;
    const [agreeing] = groupBy(nearest, ({ key }) => key).sort((a, b) => b.length - a.length);
    if (!agreeing) return { criteria: [], suggestions: [], siblings: [], notes: whyNoSibling(alike) };

    const tasks = agreeing.map((sibling) => sibling.task) as Precedent['tasks'];
    const idReplaced = agreeing.some(({ precedent }) => precedent.idReplaced);
    const proposal = reuseCriteria(registry, { criteria: agreeing[0].precedent.criteria, tasks, idReplaced }, task);
    proposal.notes.push(...remarksOn(tasks, task));
    const objections = [
      2 * agreeing.length <= nearest.length && "the siblings' criteria differ from task to task",
      same.length === 0 && !fitsSiblingTitles(kind, agreeing) && `${tasks[0].id} is only similar ("${tasks[0].title}")`,
    ].filter((objection) => typeof objection === 'string');
    return {
      ...(objections.length > 0 ? withheld(proposal, ...objections) : proposal),
      siblings: tasks.map(({ id }) => id),
    };
  };
}

/** Siblings with different titles and the same criteria show which words do not matter. The task needs all the others. */
function fitsSiblingTitles(kind: string[], [first, ...rest]: [Sibling, ...Sibling[]]): boolean {
  const shared = first.kind.filter((word) => rest.every((sibling) => sibling.kind.includes(word)));
  const ownWords = (words: string[]): number => words.filter((word) => !shared.includes(word)).length;
  const mostOwnWords = Math.max(...[first, ...rest].map((sibling) => ownWords(sibling.kind)));
  return shared.every((word) => kind.includes(word)) && mostOwnWords > 0 && ownWords(kind) <= mostOwnWords;
}

function weaknessOf({ criteria, verification }: Task): string | undefined {
  if (!criteria.some(checksRealState)) return 'no criterion looks at data, files or services';
  if (!verification?.imported && verification?.checks.some(({ status }) => status !== 'pass'))
    return 'an operator overrode its checks';
  return caveats(verification).slice(2, -1) || undefined;
}

function whyNoSibling(weak: Sibling[]): string[] {
  if (weak.length === 0) return ['No verified task is like these.'];
  return groupBy(weak, ({ weakness }) => weakness).map(
    (siblings) => `Not taken from ${listSome(siblings.map(({ task }) => task.id))}: ${siblings[0].weakness}.`,
  );
}

function remarksOn(siblings: Task[], { description }: Task): string[] {
  const isDescribed = (sibling: Task): boolean =>
    String(kindOf(sibling.description ?? '')) === String(kindOf(description ?? ''));
  return [
    siblings.every(({ verification }) => verification?.imported) &&
      'The siblings were imported as verified, so Countersign has never run these criteria.',
    description && !siblings.some(isDescribed) && "The descriptions differ from the siblings', and may ask for more.",
  ].filter((remark): remark is string => Boolean(remark));
}
