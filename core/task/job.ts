// Apart from task.ts, since the fields' definitions load zod, which the workflow bundle must not.
import type { Criterion } from '../contract/criteria.ts';
import type { TaskSpec } from '../contract/requests.ts';
import { withDefaults } from '../contract/task-fields.ts';
import { dueAt, timestamp } from '../time.ts';
import { initialFields, type Task } from './task.ts';
import type { StoredCriterion } from './traits.ts';

/** A task's fields as its author wrote them. */
export interface WrittenJob extends Omit<TaskSpec, 'id' | 'criteria'> {
  criteria: Criterion[];
}

/** What a task is created from: the author's fields, with the criteria validated. A routine stores one as `job`. */
export interface Job extends WrittenJob {
  criteria: StoredCriterion[];
}

export function newTask(id: string, job: Job, now: number): Task {
  const { agent, ...fields } = withDefaults(job);
  return {
    ...initialFields(now),
    ...fields,
    id,
    title: job.title,
    assignee: agent,
    workspace_from_claim: false,
    worktree: null,
    baseline: null,
    tester: null,
    due_at: dueAt(fields.due, now),
    overdue: false,
    date: timestamp(now).slice(0, 10),
    criteria: job.criteria,
    waiting_for: fields.depends_on,
    contributors: [],
    feedback: [],
    root_id: id,
    fix_number: 0,
    routine_id: null,
    occurrence: null,
    import_id: null,
    metadata: {},
    hidden: false,
    redacted_at: null,
    started_at: null,
  };
}
