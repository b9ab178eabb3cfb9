import { posix } from 'node:path';
import { parseSync } from 'oxc-parser';

/** What each folder may import from the others. Any entry also allows that import as types. */
const RULES: Record<string, { values: string[]; types?: string[]; lazily?: string[] }> = {
  core: { values: [] },
  store: { values: ['core/'] },
  workflows: { values: ['core/'], types: ['activities/'] },
  operations: { values: ['core/', 'store/', 'workflows/messages.ts', 'workflows/captions.ts'] },
  activities: { values: ['core/', 'store/', 'operations/'] },
  'activities/criteria': { values: ['core/'] },
  workers: { values: ['core/', 'store/', 'workflows/', 'operations/', 'activities/'] },
  server: { values: ['core/', 'operations/'] },
  client: { values: [], types: ['core/'] },
  cli: { values: ['client/'], types: ['core/'], lazily: [''] },
};

/** The parts of the CLI that may import anything, because they are themselves loaded only when needed. */
const LAZY = [
  'cli/dev/',
  'cli/adoption/',
  'cli/agents/',
  'cli/calibration.ts',
  'cli/production.ts',
  'cli/task-file.ts',
];

/** These bring zod, Ajv, RE2 or a shell parser, of which the workflow bundle would hold a copy for each cached workflow. */
const HEAVY = ['core/contract/', 'core/json-schema.ts', 'core/patterns.ts', 'core/shell-script.ts'];

type Kind = 'values' | 'types' | 'lazily';

/** `file` is relative to src/. */
export function violations(file: string, source: string): string[] {
  return importsOf(file, source)
    .filter(({ target, kind }) => !isAllowed(file, target, kind))
    .map(({ target }) => `src/${file} may not import ${target}`);
}

function isAllowed(file: string, target: string, kind: Kind): boolean {
  if (target.startsWith('../')) return false;
  if (isUnder(LAZY, file)) return true;
  if (isUnder(LAZY, target) && kind === 'values') return false;
  const mayBeInBundle = isUnder(['core/', 'workflows/'], file) && !isUnder(HEAVY, file);
  if (mayBeInBundle && isUnder(HEAVY, target) && kind !== 'types') return false;

  const folder = Object.keys(RULES).findLast((name) => file.startsWith(`${name}/`));
  const rule = folder && RULES[folder];
  return Boolean(rule && isUnder([`${folder}/`, ...rule.values, ...(rule[kind] ?? [])], target));
}

function isUnder(prefixes: string[], path: string): boolean {
  return prefixes.some((prefix) => path.startsWith(prefix));
}

function importsOf(file: string, source: string): { target: string; kind: Kind }[] {
  const { program, module } = parseSync(file, source);
  const eager = program.body.flatMap((node) => {
    if (!('source' in node && node.source)) return [];
    // `import { type A }` still loads the module; only `import type` does not.
    const typesOnly = (node.type === 'ImportDeclaration' ? node.importKind : node.exportKind) === 'type';
    return [{ specifier: node.source.value, kind: typesOnly ? 'types' : 'values' } as const];
  });
  const lazy = module.dynamicImports.map(
    ({ moduleRequest: { start, end } }) => ({ specifier: source.slice(start + 1, end - 1), kind: 'lazily' }) as const,
  );
  return [...eager, ...lazy]
    .filter(({ specifier }) => specifier.startsWith('.'))
    .map(({ specifier, kind }) => ({ target: posix.join(posix.dirname(file), specifier), kind }));
}
