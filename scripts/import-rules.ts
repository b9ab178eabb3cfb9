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
  workers: { values: ['core/*', 'criteria', 'store', 'runtime', 'operations', 'activities'] },
  server: { values: ['core/*', 'criteria', 'runtime', 'operations'] },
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
  return [...wrongDirections(graph), ...fileCircles(graph), ...folderCircles(graph), ...forbiddenPackages(graph)];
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
function fileCircles(graph: Graph): string[] {
  const edges = new Map([...graph].map(([file, imports]) => [file, imports.map(({ target }) => target)]));
  return circlesIn(edges).map((circle) => `a circle: ${circle.join(' → ')}`);
}

/** At any depth, sibling folders have to form layers. A file that lies beside them is in none, and may be shared. */
function folderCircles(graph: Graph): string[] {
  const edges = new Map<string, string[]>();
  const examples = new Map<string, string>();
  for (const [file, imports] of graph) {
    for (const { target } of imports.filter(({ isPackage }) => !isPackage)) {
      const [from, to] = siblingFolders(file, target) ?? [];
      if (!from || !to) continue;
      edges.set(from, [...(edges.get(from) ?? []), to]);
      examples.set(`${from} ${to}`, `${file} imports ${target}`);
    }
  }
  return circlesIn(edges).map((circle) => {
    const imports = circle.slice(1).map((to, index) => examples.get(`${circle[index]} ${to}`));
    return `a circle of folders: ${imports.join(', and ')}`;
  });
}

/** The two folders at which the paths part. Undefined if either file lies in the folder that the paths share. */
function siblingFolders(file: string, target: string): [string, string] | undefined {
  const [from, to] = [posix.dirname(file).split('/'), posix.dirname(target).split('/')];
  const depth = from.findIndex((name, index) => name !== to[index]);
  if (depth < 0 || depth >= to.length) return undefined;
  return [from.slice(0, depth + 1).join('/'), to.slice(0, depth + 1).join('/')];
}

/** Each circle ends with the node that it starts with. */
function circlesIn(edges: Map<string, string[]>): string[][] {
  const done = new Set<string>();
  const visit = (node: string, path: string[]): string[][] => {
    if (path.includes(node)) return [[...path.slice(path.indexOf(node)), node]];
    if (done.has(node)) return [];
    const found = [...new Set(edges.get(node))].flatMap((next) => visit(next, [...path, node]));
    done.add(node);
    return found;
  };
  return [...edges.keys()].flatMap((node) => visit(node, []));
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
