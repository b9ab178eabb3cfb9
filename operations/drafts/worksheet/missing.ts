// Proposes criteria for the tasks that have none. It only reads.

import type { MissingRequest, Worksheet, WorksheetGroup } from '../../../core/contract/drafts.ts';
import { groupBy } from '../../../core/groups.ts';
import { criterionKey } from '../../../core/task/criteria.ts';
import { agentOf, awaitsFirstClaim, type Task } from '../../../core/task/task.ts';
import { excerpt, listSome } from '../../../core/text.ts';
import type { Services } from '../../../runtime/services.ts';
import { countWithoutCriteria, tasksWithoutCriteria, verifiedWithCriteria } from '../../../store/task-lists.ts';
import { markLooksAtNothing } from '../../checks/validation.ts';
import { type Drafter, proposeFromModel } from './from-model.ts';
import { type SiblingProposal, siblingProposer } from './from-siblings.ts';
import { groupByLikeness } from './likeness.ts';
import type { Proposal } from './reuse.ts';

const MAX_TASKS = 2000;
const MAX_SIBLINGS_OF_AN_AGENT = 500;
const SIBLINGS_NAMED = 10;
const NOTES_SHOWN = 20;
const BY_ID = new Intl.Collator('en', { numeric: true });

interface Entry extends SiblingProposal {
  task: Task;
  title: string;
  source: WorksheetGroup['source'];
}

/** With `draft`, a model is asked about the tasks that get no criteria from siblings. */
export async function draftMissing(services: Services, { agent }: MissingRequest, draft?: Drafter): Promise<Worksheet> {
  const { db, criteria: registry } = services;
  const [tasks, { unfinished, final }] = await Promise.all([
    tasksWithoutCriteria(db, agent, MAX_TASKS),
    countWithoutCriteria(db, agent),
  ]);

  const entries: Entry[] = [];
  for (const own of groupBy(tasks, agentOf)) {
    const verified = await verifiedWithCriteria(db, agentOf(own[0]), MAX_SIBLINGS_OF_AN_AGENT);
    // Of the criteria that 0.2.0 stored, only the plainest that look at nothing are marked so.
    const marked = verified.map(async (task) => ({
      ...task,
      criteria: await markLooksAtNothing(registry, task.criteria),
    }));
    const propose = siblingProposer(registry, await Promise.all(marked));
    for (const task of own) {
      const proposal = propose(task);
      entries.push({ task, title: task.title, ...proposal, source: proposal.siblings.length > 0 ? 'siblings' : null });
    }
  }
  const open = entries.filter(({ criteria }) => criteria.length === 0).map(({ task }) => task);
  const drafts = draft && (await proposeFromModel(registry, open, draft));

  const groups = groupBy(
    entries.map((entry) => withDraft(entry, drafts?.get(entry.task.id))),
    ({ task }) => [agentOf(task), stageOf(task)],
  )
    .flatMap(groupByLikeness)
    .flatMap((alike) =>
      groupBy(alike, ({ source, criteria, suggestions }) => [
        source,
        criteria.map(criterionKey),
        suggestions.map(criterionKey),
      ]),
    )
    .map(toGroup);
  return { groups, more: Math.max(0, unfinished - tasks.length), final };
}

function stageOf(task: Task): WorksheetGroup['stage'] {
  if (task.state === 'done' || task.state === 'pending_review') return 'finished';
  return awaitsFirstClaim(task) ? 'open' : 'started';
}

/** The siblings' suggestions stay, unless the model has something in their place. */
function withDraft(entry: Entry, draft: Proposal | undefined): Entry {
  if (!draft) return entry;
  if (draft.criteria.length + draft.suggestions.length > 0)
    return { ...entry, ...draft, siblings: [], source: 'model' };
  return { ...entry, notes: [...entry.notes, ...draft.notes] };
}

function toGroup(entries: [Entry, ...Entry[]]): WorksheetGroup {
  const [{ task, criteria, suggestions, source }] = entries;
  const notes = [...new Set(entries.flatMap((entry) => entry.notes))].map((note) => excerpt(note, 1000));
  const routines = entries.flatMap((entry) => entry.task.routine_id ?? []);
  return {
    agent: agentOf(task),
    stage: stageOf(task),
    tasks: entries
      .map((entry) => ({ id: entry.task.id, title: excerpt(entry.title, 200) }))
      .sort((a, b) => BY_ID.compare(a.id, b.id)),
    criteria,
    suggestions,
    source,
    siblings: [...new Set(entries.flatMap(({ siblings }) => siblings))].slice(0, SIBLINGS_NAMED),
    notes: [
      ...notes.slice(0, NOTES_SHOWN),
      ...(notes.length > NOTES_SHOWN ? [`There are ${notes.length - NOTES_SHOWN} more notes like these.`] : []),
      ...(routines.length > 0
        ? [`Later runs of ${listSome([...new Set(routines)])} get criteria only from "routine update".`]
        : []),
    ],
  };
}
