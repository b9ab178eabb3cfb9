// Runs a project's default checks once, as a task's first claim would, and says what that means for its tasks.
import type { Project } from '../../core/contract/project.ts';
import type { TaskSpec } from '../../core/contract/requests.ts';
import type { Check } from '../../core/contract/responses.ts';
import { loadCriteria } from '../../criteria/plugins/plugins.ts';
import { measureLocally } from '../../operations/checks/local.ts';
import { readPluginFiles } from '../../runtime/settings.ts';
import { readCheckSettings } from '../../workers/settings.ts';
import { abort, interruption, progressOnStderr } from '../exit.ts';
import { printable } from '../output.ts';
import { NEW_TESTS } from '../task-files/project-file.ts';
import { parseTaskFile } from '../task-files/task-file.ts';
import { checkLines } from '../tasks/task-text.ts';

type TriedCheck = Pick<Check, 'name' | 'status' | 'expected' | 'observed' | 'question'> & {
  warning?: string | undefined;
};

export interface Trial {
  /** The checks could run. Tests may still have failed. */
  works: boolean;
  checks: TriedCheck[];
}

/** What `junit` observes when tests ran and some failed, as opposed to a command that ran none. */
const RAN_TESTS = /^\d+ tests? passed/;

export async function tryDefaults(
  project: Project,
  workspace: string,
  commit: string,
  sandbox: boolean,
): Promise<Trial> {
  const signal = interruption();
  const criteria = await loadCriteria(readPluginFiles(process.env, undefined));
  const { tasks } = await parseTaskFile('title: A trial', project.name, project, { registry: criteria });
  const settings = readCheckSettings(process.env, {
    workspace,
    allowCommands: true,
    sandbox,
    progress: progressOnStderr(signal),
  });
  const fault = await settings.permissions.sandbox?.prepare();
  if (fault) abort('unavailable', `The checks cannot run, since ${fault}.`);
  const { checked, obstacle } = await measureLocally({ criteria, settings, signal }, tasks[0] as TaskSpec, commit);
  if (obstacle) {
    const { status, observed } = obstacle;
    return { works: false, checks: [{ name: 'the checkout', status, expected: 'one that can be checked', observed }] };
  }
  return {
    works: checked.every(
      ({ check: { type, status, observed } }) => status !== 'error' && (type !== 'junit' || RAN_TESTS.test(observed)),
    ),
    checks: checked.map(({ name, check: { status, expected, observed, question }, warning }) => ({
      name,
      status,
      expected,
      observed,
      question,
      // The file was written a moment ago, so no commit has it yet.
      warning: /^no file matches countersign\.\S+$/.test(warning ?? '') ? undefined : warning,
    })),
  };
}

export function trialText(trial: Trial, project: Project): string {
  const warnings = trial.checks.flatMap(({ name, warning }) =>
    warning ? `  warning  ${printable(`${name}: ${warning}`)}` : [],
  );
  const lines = [...checkLines(trial.checks), ...warnings];
  return [...lines, '', conclusion(trial, project)].join('\n');
}

function conclusion({ works, checks }: Trial, { name, checks: named }: Project): string {
  if (!works) {
    return `The checks cannot run yet. Correct the commands in ${name}, and run "countersign init" again. Commands run in a sandbox, with few variables: name what else they need in COUNTERSIGN_SANDBOX_ALLOW and COUNTERSIGN_COMMAND_ENV.`;
  }
  if (checks.some(({ status }) => status === 'fail')) {
    return 'A task is verified only when these pass. If tests fail that no task is meant to fix, give their criterion "allow_failing_before: true".';
  }
  const advice = named.has(NEW_TESTS) ? ` For a fix or a feature, add --use ${NEW_TESTS}.` : '';
  return `All pass already, so they show only that a task broke nothing.${advice}`;
}
