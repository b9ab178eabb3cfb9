import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { DEFAULT_DEV_FOLDER, findDataFolder } from '../data-folder.ts';
import { abort } from '../exit.ts';
import { gitRevParse } from '../git.ts';

const FILE = 'credentials.json';

/** What `countersign login` saves, for hooks and MCP servers whose agent does not pass the environment on. */
export interface Credentials {
  url: string;
  /** The latest login comes first. */
  tokens: [SavedToken, ...SavedToken[]];
}

interface SavedToken {
  name: string;
  token: string;
}

export function findCredentials(given: string | undefined): Credentials | undefined {
  const folder = findDataFolder(given, FILE);
  if (folder === undefined) return undefined;
  try {
    const { url, tokens }: Credentials = JSON.parse(readFileSync(join(folder, FILE), 'utf8'));
    const isWhole = tokens?.length > 0 && tokens.every(({ name, token }) => name?.length && token?.length);
    if (!isWhole || !URL.canParse(url)) throw new Error('it needs a url and tokens');
    return { url, tokens };
  } catch (error) {
    // The parser's message may quote a token.
    const cause = error instanceof SyntaxError ? 'it is not JSON' : (error as Error).message;
    abort('invalid', `Cannot read ${join(folder, FILE)}: ${cause}. Delete it, and run "countersign login".`);
  }
}

/** Keeps the other names' tokens for the same server. Returns the file. */
export function saveCredentials(given: string | undefined, url: string, saved: SavedToken): string {
  const folder =
    findDataFolder(given, FILE) ?? resolve(given ?? join(gitRevParse('--show-toplevel') ?? '.', DEFAULT_DEV_FOLDER));
  const earlier = findCredentials(folder);
  const others = earlier?.url === url ? earlier.tokens.filter(({ name }) => name !== saved.name) : [];
  const isNew = mkdirSync(folder, { recursive: true, mode: 0o700 }) !== undefined;
  const ignore = join(folder, '.gitignore');
  if (!existsSync(ignore)) writeFileSync(ignore, isNew ? '*\n' : `/${FILE}\n`);
  const file = join(folder, FILE);
  writeFileSync(`${file}.part`, `${JSON.stringify({ url, tokens: [saved, ...others] }, null, 2)}\n`, { mode: 0o600 });
  renameSync(`${file}.part`, file);
  return file;
}
