import { refuse } from '../errors.ts';
import { keptTests, takesTests, testerView, whatTesterDid } from '../task/acceptance.ts';
import type { Command } from '../task/commands.ts';
import { isFinal } from '../task/states.ts';
import { liveClaim, type Task } from '../task/task.ts';
import { startLease } from './leases.ts';
import { note, requireState, type StepBuilder } from './step-builder.ts';
import { requireHolder } from './work.ts';

export function addTests(step: StepBuilder, command: Command<'add_tests'>): void {
  const { task } = step;
  requireState(step, 'add tests to', ['in_progress']);
  requireHolder(task, command);
  if (!takesTests(task)) refuse('wrong_state', `${task.id} has had its tester, or its work has been handed in.`);
  task.tester = command.tester;
  // The tester's time does not count against the worker.
  const claim = liveClaim(task);
  if (claim) startLease(step, claim);
  const view = testerView(command.tester);
  note(step, 'tester_finished', `The tester ${view.name} ${whatTesterDid(view)}`, view);
}

export function showTest(step: StepBuilder, { name }: Command<'show_test'>): void {
  const { id, tester, state } = step.task;
  if (!tester || tester.shown || isFinal(state)) refuse('wrong_state', `${id} shows no further test.`);
  step.task.tester = { ...tester, shown: name };
  note(step, 'test_shown', `A dry run has shown why the tester's test "${name}" fails`);
}

export function dropTests(task: Task, names: string[]): void {
  const { id, tester } = task;
  if (!tester?.digest) refuse('invalid', `drop_tests: ${id} has no acceptance tests.`);
  const unknown = names.find((name) => !keptTests(tester).some((test) => test.name === name));
  if (unknown !== undefined)
    refuse('invalid', `drop_tests: ${id} has no test "${unknown}". "countersign task evidence ${id}" lists them.`);
  const tests = tester.tests.map((test) => (names.includes(test.name) ? { ...test, dropped: true as const } : test));
  task.tester = { ...tester, tests, shown: names.includes(tester.shown ?? '') ? undefined : tester.shown };
}
