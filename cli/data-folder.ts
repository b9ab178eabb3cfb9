import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { abort } from './exit.ts';
import { gitRevParse } from './git.ts';

export const DEFAULT_DEV_FOLDER = '.countersign';
export const DEV_FILE = 'dev.json';
export const AGENT_TOKENS = 'agents';

/** What `countersign dev` writes when it is ready, and removes when it stops. */
export interface DevFile {
  api_url: string;
  operator_token: string;
  database_url: string;
  temporal_address: string;
  temporal_ui_url: string;
  workspace: string;
}

export function readDevFile(given: string | undefined): { folder: string; dev: DevFile } {
  const where = given ? `on ${resolve(given)}` : 'for this project';
  return (
    findDevFile(given) ??
    abort(
      'unavailable',
      `No Countersign is running ${where}. Start "countersign dev", or set COUNTERSIGN_URL and COUNTERSIGN_TOKEN. For hooks and MCP servers that do not get these variables, save them with "countersign login".`,
    )
  );
}

export function findDevFile(given: string | undefined): { folder: string; dev: DevFile } | undefined {
  const folder = findDataFolder(given, DEV_FILE);
  if (folder === undefined) return undefined;
  try {
    return { folder, dev: JSON.parse(readFileSync(join(folder, DEV_FILE), 'utf8')) };
  } catch (error) {
    abort('invalid', `Cannot read ${join(folder, DEV_FILE)}: ${(error as Error).message}`);
  }
}

/** The given folder or else the project's, from any subfolder or git worktree, if it has that file. */
export function findDataFolder(given: string | undefined, file: string): string | undefined {
  if (given) return existsSync(join(given, file)) ? resolve(given) : undefined;
  return findUpwards(process.cwd(), file) ?? findFromMainWorktree(file);
}

function findUpwards(start: string, file: string): string | undefined {
  const candidate = join(start, DEFAULT_DEV_FOLDER);
  if (existsSync(join(candidate, file))) return candidate;
  return dirname(start) === start ? undefined : findUpwards(dirname(start), file);
}

function findFromMainWorktree(file: string): string | undefined {
  const gitFolder = gitRevParse('--git-common-dir');
  return gitFolder && findUpwards(resolve(gitFolder, '..', gitRevParse('--show-prefix') ?? ''), file);
}
