import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { abort } from './exit.ts';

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
      `No Countersign is running ${where}. Start "countersign dev", or set COUNTERSIGN_URL and COUNTERSIGN_TOKEN.`,
    )
  );
}

export function findDevFile(given: string | undefined): { folder: string; dev: DevFile } | undefined {
  const folder = given ? resolve(given) : (findUpwards(process.cwd()) ?? findFromMainWorktree());
  if (folder === undefined || !existsSync(join(folder, DEV_FILE))) return undefined;
  try {
    return { folder, dev: JSON.parse(readFileSync(join(folder, DEV_FILE), 'utf8')) };
  } catch (error) {
    abort('invalid', `Cannot read ${join(folder, DEV_FILE)}: ${(error as Error).message}`);
  }
}

/** Undefined outside a git repository, and where there is no git. */
export function gitRevParse(...args: string[]): string | undefined {
  try {
    return execFileSync('git', ['rev-parse', ...args], {
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'ignore'],
    }).trim();
  } catch {
    return undefined;
  }
}

function findUpwards(start: string): string | undefined {
  const candidate = join(start, DEFAULT_DEV_FOLDER);
  if (existsSync(join(candidate, DEV_FILE))) return candidate;
  return dirname(start) === start ? undefined : findUpwards(dirname(start));
}

function findFromMainWorktree(): string | undefined {
  const gitFolder = gitRevParse('--git-common-dir');
  return gitFolder && findUpwards(resolve(gitFolder, '..', gitRevParse('--show-prefix') ?? ''));
}
