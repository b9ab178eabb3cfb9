// What the tester is told. docs/measurements.md has a figure for these words, so measure again after changing their sense.
import type { Task } from '../../client/index.ts';
import { testSuitesOf } from '../../core/task/acceptance.ts';
import { valueLines } from '../../core/task/briefing.ts';

/** The tester answers in files, since each coding agent wraps its output in a way of its own. */
export const ANSWER_FILES = { interface: 'TESTER-INTERFACE.md', declined: 'TESTER-DECLINES.md' };

const ROLE = `You are the tester of the task below. Another agent will do the task, and will not see your tests. Its work is accepted only if they all pass. So they have to fail for work that is wrong or half done, and pass for every right solution.

This folder is a throwaway checkout of the code before the work. Only the new test files that you leave in it are kept. Change nothing outside it.`;

const WHAT_TO_TEST = `What to test:
- First read the code that the task is about, and find the cause of what it describes.
- Cover the task's examples, and close variants that any right solution handles, so that a special case for the examples fails.
- Check that each result is right, and not only that an error is gone.
- Think of the quick, careless fixes that hide the symptom. Add tests of neighbouring behaviour, which pass now and which such a fix would break.
- Assert only what the task states or clearly implies. Accept every right form of an answer: do not pin a message's wording, a layout, an order or an inner structure that the task leaves open.
- Keep to inputs that the task's author would try. Leave out corrupt or exotic ones, combinations with features that the task does not mention, and other faults that you notice.
- A test that fails right work does as much harm as one that is missing. Think of two or three different solutions that a maintainer would merge, the smallest among them, and remove each assertion that one of them would fail.
- Use only names that the code has or that the task gives. If you have to choose a name or a signature, write it into ${ANSWER_FILES.interface}, with no test case or expected value. The other agent gets that text.`;

const HOW_TO_WRITE = `How to write them:
- Put them in new files, in the project's style, with "acceptance" and the task's subject in each file's name. Each file has to stand alone: edits of existing files, new helpers and new data files are not kept.
- Give each test an assertion, and a name of its own that reads as a sentence about behaviour and gives away no input or expected value. The other agent learns the names of those that fail.
- At least one test has to fail now. None may be skipped or slow, or give another result in a second run.
- Run them. Then try a fix of your own, to see that they can all pass. It is thrown away.`;

const DECLINING = `If tests cannot show whether this task is done, write none, and say why in one sentence in ${ANSWER_FILES.declined}.`;

/** `objection` is why the files that the tester has left so far cannot be used. */
export function testerPrompt(task: Task, objection?: string): string {
  const suites = testSuitesOf(task.criteria).map(
    ({ run, cwd, test_files }) =>
      `Test files have to match ${test_files.join(', ')}, and be found by this command${cwd ? `, which runs in ${cwd}` : ''}:\n${run}`,
  );
  return `${[
    ROLE,
    `The task: ${task.title}`,
    task.description,
    valueLines({ ...task, params: namedParams(task) }).join('\n'),
    WHAT_TO_TEST,
    HOW_TO_WRITE,
    task.setup && `To install what the tests need:\n${task.setup}`,
    ...suites,
    DECLINING,
    objection && `This is your second and last try. What you left in this folder cannot be used: ${objection}`,
  ]
    .filter(Boolean)
    .join('\n\n')}\n`;
}

function namedParams({ params, title, description }: Task): Task['params'] {
  return Object.fromEntries(
    Object.entries(params).filter(([name]) => `${title}\n${description}`.includes(`params.${name}`)),
  );
}
