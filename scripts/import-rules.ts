import { posix } from 'node:path';
import { parseSync } from 'oxc-parser';

/** What each folder may import besides itself. `types` allows `import type` only. */
const FOLDERS: Record<string, { values: string[]; types?: string[] }> = {
  'core/contract': { values: ['core'] },
  'core/task': { values: ['core', 'core/contract'] },
  'core/rules': { values: ['core', 'core/contract', 'core/task'] },
  core: { values: [] },
  criteria: { values: ['core/*'] },
  store: { values: ['core/*'] },
  runtime: { values: ['core/*', 'criteria', 'store'] },
  operations: { values: ['core/*', 'criteria', 'store', 'runtime'] },
  activities: { values: ['core/*', 'criteria', 'store', 'runtime', 'operations'] },
  workflows: { values: ['core/*'], types: ['activities'] },
  'workers/jobs': { values: ['core/*', 'criteria', 'store', 'runtime', 'operations'] },
  workers: { values: ['core/*', 'criteria', 'store', 'runtime', 'operations', 'activities', 'workers/jobs'] },
  server: { values: ['core/*', 'criteria', 'runtime', 'operations', 'workers/jobs'] },
  client: { values: [], types: ['core/*', 'criteria'] },
  cli: { values: ['core/*', 'criteria', 'store', 'runtime', 'operations', 'workers', 'server', 'client'] },
};

/** The only packages that these files may load, themselves or through other files. `import()` does not count. */
const PACKAGES: { files: RegExp; allowed: RegExp; because: string }[] = [
  {
    files: /^workflows\//,
    allowed: /^(@temporalio\/(workflow|common)|async-mutex|ms)$/,
    because: 'it would be in the workflow bundle',
  },
  {
    files: /^client\/workflow\.ts$/,
    allowed: /^@temporalio\/workflow$/,
    because: "it would be in users' workflow bundles",
  },
  { files: /^criteria\//, allowed: /^(?!@temporalio\/|pg$)/, because: 'criteria know neither Temporal nor the ledger' },
  {
    files: /^cli\/(main\.ts|commands\/)/,
    allowed: /^(node:.*|commander)$/,
    because: 'every command would start more slowly; use import()',
  },
];

interface Import {
  /** A file's path from the project's root, or a package's name. */
  target: string;
  isPackage: boolean;
  kind: 'values' | 'types' | 'lazy';
}

type Graph = Map<string, Import[]>;

/** `sources` has the text of each file, by its path from the project's root. */
export function violations(sources: Record<string, string>): string[] {
  const graph: Graph = new Map(Object.entries(sources).map(([file, source]) => [file, importsOf(file, source)]));
  return [...wrongDirections(graph), ...circles(graph), ...forbiddenPackages(graph)];
}

function wrongDirections(graph: Graph): string[] {
  const folderOf = (file: string): string => Object.keys(FOLDERS).find((name) => file.startsWith(`${name}/`)) ?? '';
  return [...graph].flatMap(([file, imports]) =>
    imports.flatMap(({ target, isPackage, kind }) => {
      const [from, to] = [folderOf(file), folderOf(target)];
      const { values = [], types = [] } = FOLDERS[from] ?? {};
      const allowed = [from, ...values, ...(kind === 'types' ? types : [])];
      const isAllowed = to !== '' && (allowed.includes(to) || allowed.includes(`${to.split('/')[0]}/*`));
      return isPackage || isAllowed ? [] : `${file} may not import ${target}`;
    }),
  );
}

/** Imports of types count too: a reader has to follow them just the same. */
function circles(graph: Graph): string[] {
  const done = new Set<string>();
  const visit = (file: string, path: string[]): string[] => {
    if (path.includes(file)) return [`a circle: ${[...path.slice(path.indexOf(file)), file].join(' → ')}`];
    if (done.has(file)) return [];
    const found = (graph.get(file) ?? []).flatMap(({ target }) => visit(target, [...path, file]));
    done.add(file);
    return found;
  };
  return [...new Set([...graph.keys()].flatMap((file) => visit(file, [])))];
}

function forbiddenPackages(graph: Graph): string[] {
  return PACKAGES.flatMap(({ files, allowed, because }) => {
    // A Map's iteration includes what is added meanwhile. Each value is the path that leads to its file.
    const loaded = new Map([...graph.keys()].filter((file) => files.test(file)).map((file) => [file, file]));
    const found: string[] = [];
    for (const [file, path] of loaded) {
      for (const { target, isPackage } of (graph.get(file) ?? []).filter(({ kind }) => kind === 'values')) {
        if (isPackage && !allowed.test(target)) found.push(`${path} may not load ${target}: ${because}`);
        if (!isPackage && !loaded.has(target)) loaded.set(target, `${path} → ${target}`);
      }
    }
    return found;
  });
}

function importsOf(file: string, source: string): Import[] {
  const { program, module } = parseSync(file, source);
  const eager = program.body.flatMap((node) => {
    if (!('source' in node && node.source)) return [];
    // `import { type A }` still loads the module; only `import type` does not.
    const typesOnly = (node.type === 'ImportDeclaration' ? node.importKind : node.exportKind) === 'type';
    return [{ specifier: node.source.value, kind: typesOnly ? 'types' : 'values' } as const];
  });
  const lazy = module.dynamicImports
    .map(({ moduleRequest: { start, end } }) => source.slice(start, end))
    .filter((argument) => argument.startsWith("'"))
    .map((literal) => ({ specifier: literal.slice(1, -1), kind: 'lazy' }) as const);
  return [...eager, ...lazy].map(({ specifier, kind }) => {
    const isPackage = !specifier.startsWith('.');
    return { target: isPackage ? specifier : posix.join(posix.dirname(file), specifier), isPackage, kind };
  });
}
