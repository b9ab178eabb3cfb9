// Reads each coding agent's own settings: which hooks are installed, and whether the agent would silently skip them.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, sep } from 'node:path';
import { parse, parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import type { Tool } from '../agents/tools.ts';
import { gitRevParseIn } from '../git.ts';

/** Where each agent reads a project's hooks. `hook install` writes the first. */
export const SETTINGS_FILES = {
  claude: ['.claude/settings.json', '.claude/settings.local.json'],
  codex: ['.codex/hooks.json'],
  gemini: ['.gemini/settings.json'],
} as const satisfies Record<Tool, readonly string[]>;

export const hookGroups = z.array(
  z.looseObject({ hooks: z.array(z.looseObject({ command: z.unknown().optional() })).optional() }),
);

export interface InstalledHook {
  event: string;
  group: number;
  position: number;
  command: string;
  matcher?: unknown;
  timeout?: unknown;
  statusMessage?: unknown;
}

export interface HookFault {
  cause: string;
  mend: string;
}

interface CodexConfig {
  features?: { hooks?: boolean };
  projects?: Record<string, { trust_level?: string }>;
  hooks?: { state?: Record<string, { trusted_hash?: string; enabled?: boolean }> };
}

interface JsonSettings {
  disableAllHooks?: boolean;
  worktree?: { baseRef?: string };
  hooksConfig?: { enabled?: boolean };
  security?: { folderTrust?: { enabled?: boolean } };
}

/** Why the agent would skip the hooks of the project at `top`. */
export const FIND_SKIPPED_HOOKS: Record<Tool, (top: string) => HookFault | undefined> = {
  claude(top) {
    const [shared, local] = SETTINGS_FILES.claude;
    const user = join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'), 'settings.json');
    const files = [join(mainCheckout(top), local), join(top, local), join(top, shared), user];
    if (setting(files, ({ disableAllHooks }) => disableAllHooks))
      return { cause: 'Claude Code runs no hooks, since disableAllHooks is set.', mend: 'Remove that setting.' };

    // The user's settings, and the main checkout's local ones, also apply in a worktree.
    const appliesEverywhere = [files[0] as string, user].some((file) => installedHooks(readOrEmpty(file)).length > 0);
    if (appliesEverywhere || gitRevParseIn(top, '--git-dir') === undefined) return undefined;
    const fromHead = setting(files, ({ worktree }) => worktree?.baseRef) === 'head';
    const remotes = fromHead ? [] : ['origin/HEAD', 'origin/main', 'origin/master'];
    const base = remotes.find((name) => gitRevParseIn(top, '--verify', name)) ?? 'HEAD';
    const { stdout } = spawnSync('git', ['show', `${base}:${shared}`], { cwd: top, encoding: 'utf8' });
    if (installedHooks(stdout).length > 0) return undefined;
    return {
      cause: `"claude --worktree" starts from ${base}, which lacks the hooks, so nothing is checked in such a session.`,
      mend: `Commit${base === 'HEAD' ? '' : ' and push'} ${shared}, or run "countersign hook install claude --file ${local}".`,
    };
  },

  codex(top) {
    const configFile = join(process.env.CODEX_HOME || join(homedir(), '.codex'), 'config.toml');
    const config = parseToml(readOrEmpty(configFile)) as CodexConfig;
    if (config.features?.hooks === false)
      return {
        cause: `Codex runs no hooks, since ${configFile} turns them off.`,
        mend: 'Remove features.hooks there.',
      };
    // In a linked worktree, Codex reads the main checkout's hooks.
    const main = mainCheckout(top);
    const file = join(main, SETTINGS_FILES.codex[0]);
    const hooks = installedHooks(readOrEmpty(file));
    if (hooks.length === 0)
      return { cause: `Codex reads hooks from ${file}, which lacks them.`, mend: `Install them in ${main}.` };
    const isTrusted = ({ event, group, position, ...hook }: InstalledHook): boolean => {
      const eventName = event.replace(/\B[A-Z]/g, '_$&').toLowerCase();
      const state = config.hooks?.state?.[`${file}:${eventName}:${group}:${position}`];
      return state?.enabled !== false && state?.trusted_hash === codexHash(eventName, hook);
    };
    const trustsProject = [top, main].some((folder) => config.projects?.[folder]?.trust_level === 'trusted');
    if (trustsProject && hooks.every(isTrusted)) return undefined;
    return {
      cause: `Codex does not trust ${trustsProject ? 'the hooks as they are now' : 'this project yet'}, so it skips the hooks and nothing is checked.`,
      mend: 'Start "codex" here, trust the project, and trust both hooks with /hooks.',
    };
  },

  gemini(top) {
    const { GEMINI_CLI_HOME, GEMINI_CLI_TRUST_WORKSPACE: trustedByEnv, GEMINI_CLI_TRUSTED_FOLDERS_PATH } = process.env;
    const home = join(GEMINI_CLI_HOME || homedir(), '.gemini');
    const user = join(home, 'settings.json');
    if (setting([join(top, SETTINGS_FILES.gemini[0]), user], ({ hooksConfig }) => hooksConfig?.enabled) === false)
      return { cause: 'Gemini runs no hooks, since hooksConfig.enabled is false.', mend: 'Remove that setting.' };

    const rules = parseJsonc(readOrEmpty(GEMINI_CLI_TRUSTED_FOLDERS_PATH || join(home, 'trustedFolders.json')));
    const [, level] =
      Object.entries<string>(rules ?? {})
        .filter(([path, trust]) => isInExistingFolder(trust === 'TRUST_PARENT' ? dirname(path) : path, top))
        .sort(([a], [b]) => b.length - a.length)[0] ?? [];
    const trustsAll = setting([user], ({ security }) => security?.folderTrust?.enabled) === false;
    const trustsFolder = trustsAll || level === 'TRUST_FOLDER' || level === 'TRUST_PARENT';
    if (trustedByEnv === 'true' || (trustsFolder && trustedByEnv !== 'false')) return undefined;
    return {
      cause: 'Gemini does not trust this folder, so it skips the hooks and nothing is checked.',
      mend: 'Start "gemini" here and trust the folder, or set GEMINI_CLI_TRUST_WORKSPACE=true. With --skip-trust no hook runs.',
    };
  },
};

/** Countersign's hooks in the text of a settings file. */
export function installedHooks(text: string | null): InstalledHook[] {
  const events = Object.entries(parse(text ?? '', [], { allowTrailingComma: true })?.hooks ?? {});
  return events.flatMap(([event, groups]) =>
    (hookGroups.safeParse(groups).data ?? []).flatMap(({ hooks = [], matcher }, group) =>
      hooks.flatMap((hook, position) => {
        const command = String(hook.command);
        const isOurs = /(countersign|cli\/main\.js)'? hook (start|stop)\b/.test(command);
        return isOurs ? { ...hook, event, group, position, command, matcher } : [];
      }),
    ),
  );
}

export function readOrEmpty(file: string): string {
  return existsSync(file) ? new TextDecoder().decode(readFileSync(file)) : '';
}

function mainCheckout(top: string): string {
  const gitFolder = gitRevParseIn(top, '--path-format=absolute', '--git-common-dir');
  return gitFolder?.endsWith(`${sep}.git`) ? dirname(gitFolder) : top;
}

/** Codex trusts a hook by the hash of this JSON, with its defaults filled in and its keys sorted. */
function codexHash(event_name: string, hook: Omit<InstalledHook, 'event' | 'group' | 'position'>): string {
  const { command, timeout = 600, statusMessage, matcher } = hook;
  const hooks = [{ async: false, command, statusMessage, timeout, type: 'command' }];
  return `sha256:${createHash('sha256').update(JSON.stringify({ event_name, hooks, matcher })).digest('hex')}`;
}

/** The value from the first file that sets it. */
function setting<Value>(files: string[], pick: (settings: JsonSettings) => Value | undefined): Value | undefined {
  return files.map((file) => pick(parseJsonc(readOrEmpty(file)) ?? {})).find((value) => value !== undefined);
}

function isInExistingFolder(folder: string, path: string): boolean {
  return existsSync(folder) && join(path, sep).startsWith(join(realpathSync(folder), sep));
}
