// Criteria from a model, for tasks that their siblings give none. A draft is shared only as a sibling's criteria would be.

import { messageOf } from '../../../core/errors.ts';
import { groupBy } from '../../../core/groups.ts';
import { criterionKey, withoutTraits } from '../../../core/task/criteria.ts';
import { agentOf, awaitsFirstClaim, type Task } from '../../../core/task/task.ts';
import { excerpt } from '../../../core/text.ts';
import type { Registry } from '../../../criteria/registry.ts';
import { markLooksAtNothing } from '../../checks/validation.ts';
import { kindOf } from './likeness.ts';
import {
  checksRealState,
  NOT_ITS_OWN_WORK,
  type Proposal,
  reuseCriteria,
  showsOwnWork,
  usableFor,
  withheld,
} from './reuse.ts';
import { precedentOf } from './specific.ts';

/** Each draft may take a model many steps, so one worksheet asks for no more than this. */
export const MAX_DRAFTS = 20;

export type Drafter = (task: Task) => Promise<{ criteria: unknown[]; assumptions: string[] } | { cannotTell: string }>;

interface Drafted {
  /** The task that the model was asked about, with the criteria that it gave. */
  task: Task;
  proposal: Proposal;
  assumptions: string[];
}

const nothing = (note: string): Proposal => ({ criteria: [], suggestions: [], notes: [excerpt(note, 1000)] });

/** A proposal for each task, by its id. A model that fails is not asked again, and costs no other proposal. */
export async function proposeFromModel(
  registry: Registry,
  tasks: Task[],
  draft: Drafter,
): Promise<Map<string, Proposal>> {
  const proposals = new Map<string, Proposal>();
  const drafts: Drafted[] = [];
  let obstacle: string | undefined;
  for (const task of tasks) {
    let proposal = reuse(registry, drafts, task);
    if (!proposal && drafts.length === MAX_DRAFTS) {
      obstacle = `The model was not asked, since a worksheet has at most ${MAX_DRAFTS} drafts. Choose one agent, or draft again after amending.`;
    }
    if (!proposal && !obstacle) {
      try {
        const drafted = await read(registry, task, await draft(task));
        drafts.push(drafted);
        proposal = drafted.proposal;
      } catch (error) {
        obstacle = `The model gave no draft: ${messageOf(error)}`;
      }
    }
    proposals.set(task.id, proposal ?? nothing(obstacle ?? ''));
  }
  withholdShared(registry, proposals);
  return proposals;
}

async function read(registry: Registry, task: Task, answer: Awaited<ReturnType<Drafter>>): Promise<Drafted> {
  if ('cannotTell' in answer)
    return { task, assumptions: [], proposal: nothing(`The model cannot tell: ${answer.cannotTell}`) };
  const criteria = await markLooksAtNothing(registry, registry.parse(answer.criteria).map(registry.withTraits));
  const assumptions = answer.assumptions.map((assumption) => excerpt(`The model assumes: ${assumption}`, 1000));
  const { usable, notes } = usableFor(criteria, task);
  const proposal = { criteria: usable.map(withoutTraits), suggestions: [], notes: [...notes, ...assumptions] };
  const isSound = usable.some(checksRealState);
  return {
    task: { ...task, criteria },
    assumptions,
    proposal: isSound ? proposal : withheld(proposal, 'no criterion of the draft looks at data, files or services'),
  };
}

function reuse(registry: Registry, drafts: Drafted[], task: Task): Proposal | undefined {
  const kind = (one: Task): string =>
    JSON.stringify([agentOf(one), awaitsFirstClaim(one), kindOf(one.title), kindOf(one.description ?? '')]);
  for (const { task: other, proposal, assumptions } of drafts.filter((drafted) => kind(drafted.task) === kind(task))) {
    // Another number or date in the title would not help a model that could not tell.
    if (other.criteria.length === 0) return proposal;
    const reused = reuseCriteria(registry, precedentOf(registry, other), task);
    const hasSameWords = other.title === task.title && other.description === task.description;
    if (reused.criteria.length > 0 || hasSameWords) return { ...reused, notes: [...reused.notes, ...assumptions] };
  }
  return undefined;
}

/** A fixed file may suit one task. If the model gave it to several, the work of one would verify them all. */
function withholdShared(registry: Registry, proposals: Map<string, Proposal>): void {
  const looksAt = ({ criteria, suggestions }: Proposal): string[] =>
    [...criteria, ...suggestions].map(({ name, ...criterion }) => criterionKey(criterion));
  for (const sharing of groupBy([...proposals], ([, proposal]) => looksAt(proposal))) {
    for (const [id, proposal] of sharing.length > 1 ? sharing : []) {
      const criteria = proposal.criteria.map(registry.withTraits);
      if (criteria.length === 0 || criteria.some((criterion) => showsOwnWork(registry, criterion))) continue;
      proposals.set(id, withheld(proposal, NOT_ITS_OWN_WORK));
    }
  }
}
