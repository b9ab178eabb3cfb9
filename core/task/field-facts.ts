// How `task show` and the dashboard list a task's fields.
import type { TaskView } from '../contract/responses.ts';
import type { FieldName } from '../contract/task-fields.ts';
import { whatTesterDid } from './acceptance.ts';

/** A label with its text. Nothing is listed without a text. */
type Fact = Record<string, string | false | null>;

/** Null for a field that is not listed, or that each page shows in a way of its own. */
const FACTS: Record<FieldName, ((task: TaskView) => Fact) | null> = {
  description: null,
  agent: null,
  depends_on: null,
  labels: null,
  due: null,
  max_attempts: null,
  lease: null,
  params: null,
  priority: ({ priority }) => ({ priority: priority !== 0 && `${priority}` }),
  redo: ({ redo }) => ({ redo: redo === 'manual' && "manual, only after an operator's retry" }),
  allow_no_work: ({ allow_no_work }) => ({ 'no work': allow_no_work && 'allowed' }),
  commit: ({ commit }) => ({ checks: commit && 'a fresh checkout of the commit' }),
  setup: ({ setup }) => ({ setup }),
  hidden_files: ({ hidden_files }) => ({ 'hidden files': hidden_files }),
  runner: ({ runner }) => ({ runner }),
  workspace: ({ workspace }) => ({ workspace }),
};

export function fieldFacts(task: TaskView): Fact {
  const { tester } = task;
  const ofTester = tester && { tester: `${tester.name} ${whatTesterDid(tester)}` };
  return Object.assign({}, ...Object.values(FACTS).map((fact) => fact?.(task)), ofTester);
}
