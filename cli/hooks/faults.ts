import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { HealthCheck } from '../../core/contract/responses.ts';
import { messageOf } from '../../core/errors.ts';
import { TOOLS, type Tool } from '../agents/tools.ts';
import { findCredentials } from '../connection/saved-login.ts';
import { gitRevParse } from '../git.ts';
import {
  FIND_SKIPPED_HOOKS,
  type HookFault,
  type InstalledHook,
  installedHooks,
  readOrEmpty,
  SETTINGS_FILES,
} from './agent-settings.ts';

/** A check for each agent that has hooks in this project. */
export function checkHooks(dataFolder: string | undefined): HealthCheck[] {
  return TOOLS.filter((tool) => hooksOf(tool).length > 0).map((tool) => {
    const faults = findHookFaults(tool, dataFolder);
    const all = (part: keyof HookFault): string | null => faults.map((fault) => fault[part]).join(' ') || null;
    return { name: `${tool} hooks`, ok: faults.length === 0, cause: all('cause'), mend: all('mend') };
  });
}

/** Why this project's hooks would check nothing. */
export function findHookFaults(tool: Tool, dataFolder: string | undefined): HookFault[] {
  const hooks = hooksOf(tool);
  if (hooks.length === 0) return [];
  const reinstall = `Run "countersign hook install ${tool}".`;
  const gone = hooks
    .map(({ command }) => /^node '?(\/.*?main\.js)/.exec(command)?.[1])
    .find((path) => path !== undefined && !existsSync(path));
  const losesVariables = tool === 'gemini' && process.env.GITHUB_SHA;
  const losesToken = losesVariables && process.env.COUNTERSIGN_TOKEN && !findCredentials(dataFolder);
  const faults = [
    findSkippedHooks(tool),
    gone !== undefined && { cause: `The hooks run ${gone}, which is gone.`, mend: reinstall },
    !hooks.some(({ command }) => / hook stop\b/.test(command)) && {
      cause: 'The stop hook is missing.',
      mend: reinstall,
    },
    Boolean(losesToken) && {
      cause: 'In GitHub Actions, Gemini does not pass COUNTERSIGN_TOKEN to hooks.',
      mend: 'Run "countersign login" first.',
    },
    Boolean(losesVariables && process.env.COUNTERSIGN_TASK) && {
      cause: 'In GitHub Actions, Gemini does not pass COUNTERSIGN_TASK to hooks.',
      mend: 'Leave it unset, and run "countersign task claim ID" before Gemini starts.',
    },
  ];
  return faults.flatMap((fault) => fault || []);
}

function findSkippedHooks(tool: Tool): HookFault | undefined {
  try {
    return FIND_SKIPPED_HOOKS[tool](projectTop());
  } catch (error) {
    // A parser's later lines quote the file, which may hold secrets.
    const [cause] = messageOf(error).split('\n');
    return { cause: `The settings of ${tool} cannot be read: ${cause}.`, mend: 'Correct them.' };
  }
}

function hooksOf(tool: Tool): InstalledHook[] {
  const top = projectTop();
  return SETTINGS_FILES[tool].flatMap((file) => installedHooks(readOrEmpty(join(top, file))));
}

function projectTop(): string {
  return gitRevParse('--show-toplevel') ?? process.cwd();
}
