// Recognises the data folders of `dev` and `login`, which no check, command or model may read, and other files of secrets.
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** What a data folder holds. `dev --dir .` puts these among the project's own files. */
const DATA_ENTRY = /^((dev|secrets|credentials)\.json|agents|sessions|postgres(\.log)?|temporal\..*|countersign\.log)$/;
const SECRET_NAME =
  /(^|\/)(\.git|\.ssh|\.aws|\.gnupg|\.env(\.(?!example|sample)[^/]*)?|\.envrc|\.npmrc|\.netrc|\.pgpass|\.pypirc|\.git-credentials|credentials(\.json)?|id_(rsa|ecdsa|ed25519)|[^/]*\.(pem|key|p12|pfx))(\/|$)/i;

/** Goes by the name alone. */
export function mayHoldSecrets(path: string): boolean {
  return SECRET_NAME.test(path);
}

/** The data folder of `dev`, under any name. It holds the operator's token and the databases. */
export function isDataFolder(path: string): boolean {
  return (
    basename(path) === '.countersign' ||
    ['secrets.json', 'countersign.log'].every((name) => existsSync(join(path, name)))
  );
}

/** Whether the path is, or is inside, one of the entries that `dev` writes. */
export function isDataEntry(path: string): boolean {
  const parent = dirname(path);
  return parent !== path && ((DATA_ENTRY.test(basename(path)) && isDataFolder(parent)) || isDataEntry(parent));
}

/** Matches each data folder below `root`, and all folders inside one. Each answer is cached, for long lists of files. */
export function dataFolderMatcher(root: string): (folder: string) => boolean {
  const known = new Map<string, boolean>();
  return function matches(folder: string): boolean {
    if (folder === root || folder === dirname(folder)) return false;
    const found = known.get(folder) ?? (isDataFolder(folder) || matches(dirname(folder)));
    known.set(folder, found);
    return found;
  };
}

/** The folders of any `dev` or `login` near the top of a project. The worker's own is known, wherever it is. */
export function findDataFolders(folder: string, depth = 2): string[] {
  if (isDataFolder(folder)) return [folder];
  const usual = join(folder, '.countersign');
  const below = depth > 0 ? subfoldersOf(folder).flatMap((inner) => findDataFolders(inner, depth - 1)) : [];
  return existsSync(usual) ? [usual, ...below] : below;
}

function subfoldersOf(folder: string): string[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
    return entries.flatMap(({ name }) => (name === 'node_modules' || name === '.git' ? [] : join(folder, name)));
  } catch {
    return [];
  }
}
