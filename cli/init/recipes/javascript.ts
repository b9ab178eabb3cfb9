import { dirname, join } from 'node:path';
import { escape as literally } from 'glob';
import { z } from 'zod';
import { messageOf, refuse } from '../../../core/errors.ts';
import { type CommittedFiles, type Recipe, type Runner, TOOLS } from './recipe.ts';

const JEST_JUNIT = 'jest-junit@17.0.0';
const EXTENSIONS = ['js', 'cjs', 'mjs', 'jsx', 'ts', 'cts', 'mts', 'tsx'];

const MANAGERS = [
  { lock: 'pnpm-lock.yaml', install: 'pnpm install --frozen-lockfile', exec: 'pnpm exec' },
  { lock: '.yarnrc.yml', install: 'yarn install --immutable', exec: 'yarn' },
  { lock: 'yarn.lock', install: 'yarn install --frozen-lockfile', exec: 'npx' },
  { lock: 'bun.lock', install: 'bun install --frozen-lockfile', exec: 'bunx' },
  { lock: 'package-lock.json', install: 'npm ci --no-audit', exec: 'npx' },
  { lock: 'npm-shrinkwrap.json', install: 'npm ci --no-audit', exec: 'npx' },
];
const WITHOUT_LOCK = { lock: undefined, install: 'npm install --no-audit --no-package-lock', exec: 'npx' };

const SETTINGS: Record<JavaScriptRunner, string[]> = {
  vitest: ['**/{vite,vitest}.{config,workspace,projects,setup}*', '**/__mocks__', '.env{,.local,.test,.test.local}'],
  jest: ['**/{jest,babel}.{config,setup}*', '**/{.babelrc*,.swcrc,__mocks__}'],
  node: ['node.config.json'],
};

/** The options of vitest and jest whose values are code that runs around the tests. */
const CODE_OPTIONS =
  /\b(?:setupFiles\w*|global(?:Setup|Teardown)|(?:testE|e)nvironment|(?:testR|r)unner|reporters|preset|resolver|transform|snapshotSerializers|testSequencer|testResultsProcessor)["']?\s*:\s*(\[(?:"[^"\n]*"|'[^'\n]*'|[^\]"'])*|\{[^}]*\}|[^\n]*)|\b(?:from|import|require)\s*\(?\s*(["']\.[^"']*["'])/g;

const names = z.record(z.string(), z.string()).catch({});
const manifest = z.looseObject({ scripts: names, dependencies: names, devDependencies: names });

type Manifest = z.output<typeof manifest>;

type JavaScriptRunner = Extract<Runner, 'vitest' | 'jest' | 'node'>;

/** The words are shell text, with the script's own quotes. */
interface Invocation {
  runner: JavaScriptRunner;
  variables: string[];
  args: string[];
}

const WORD = /&&|\|\||[;|]|(?:"[^"]*"|'[^']*'|[^\s;&|"'])+/g;
const SEPARATOR = /^(&&|\|\||[;|])$/;
/** Options that would stop early, wait for edits, leave tests out, rewrite snapshots or replace our report. */
const UNWANTED =
  /^(--(test|run|watch\w*|ui|bail|coverage[\w.]*|reporters?|outputFile[\w.]*|test-reporter[\w-]*|onlyChanged|changed|update\w*)(=.*)?|-[uwbo])$/;
const TAKES_VALUE = /^--(reporters?|outputFile[\w.]*|test-reporter[\w-]*|coverage\.(provider|reporter))$/;

export function javascriptRecipe(files: CommittedFiles, report: string, wanted?: Runner): Recipe | undefined {
  const project = readManifest(files);
  const packages = { ...project.dependencies, ...project.devDependencies };
  const invocation = findInvocation(project.scripts, wanted) ?? guessInvocation(files, packages, wanted);
  if (!invocation) return undefined;

  const { runner } = invocation;
  const manager = MANAGERS.find(({ lock }) => files.has(lock)) ?? WITHOUT_LOCK;
  const hasPackages = Object.keys(packages).length > 0 || 'workspaces' in project || files.has('pnpm-workspace.yaml');
  const needsReporter = runner === 'jest' && !('jest-junit' in packages);
  const reporter = needsReporter ? `./${TOOLS}/node_modules/jest-junit` : 'jest-junit';
  const { pretest = '', test = '', build } = project.scripts;
  const buildsFirst = build && /\b(run|yarn|pnpm) build\b|\btsc(?!.*--noEmit)\b/.test(`${pretest}\n${test}`);
  return {
    runner,
    setup: [
      ...(hasPackages ? [manager.install] : []),
      ...(needsReporter ? [`npm install --no-audit --no-save --prefix ${TOOLS} ${JEST_JUNIT}`] : []),
    ],
    // The build belongs to the test command: code that does not compile yet must not count as a broken set-up.
    run: (buildsFirst ? 'npm run build && ' : '') + testCommand(invocation, manager.exec, report, reporter),
    report,
    tests: [
      '**/{test,tests,__tests__,__snapshots__,__fixtures__}',
      `**/*{.test,.spec,-test,_test}.{${EXTENSIONS}}`,
      ...(runner === 'node' ? [`**/{test,test-*}.{${EXTENSIONS}}`] : []),
    ],
    settings: [
      '**/{package.json,tsconfig*.json,node_modules}',
      '{.npmrc,.yarnrc*,.yarn,.pnpmfile.*,pnpm-workspace.yaml,bunfig.toml,binding.gyp}',
      ...(manager.lock ? ['{package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,yarn.lock,bun.lock}'] : []),
      ...SETTINGS[runner],
      ...loadedFiles(files, project, invocation).map((path) => literally(path)),
      ...(needsReporter ? [TOOLS] : []),
    ],
    output: ['node_modules/', ...(needsReporter ? [`${TOOLS}/`] : [])],
  };
}

function readManifest(files: CommittedFiles): Manifest {
  try {
    return manifest.parse(JSON.parse(files.read('package.json') || '{}'));
  } catch (error) {
    refuse('invalid', `The committed package.json is not a JSON object: ${messageOf(error)}`);
  }
}

/** For a project whose scripts name no runner. */
function guessInvocation(files: CommittedFiles, packages: object, wanted?: Runner): Invocation | undefined {
  const usesNodeTest = (): boolean =>
    files.paths
      .filter((path) => /test.*\.[cm]?[jt]s$/.test(path))
      .slice(0, 50)
      .some((path) => /["']node:test["']/.test(files.read(path)));
  const runner = (['vitest', 'jest', 'node'] as const).find((name) =>
    wanted ? name === wanted : name === 'node' ? usesNodeTest() : name in packages,
  );
  return runner && { runner, variables: [], args: [] };
}

/** The runner's own reporter stays on, since a report lacks some errors: vitest's of types, and node's at loading. */
function testCommand({ runner, variables, args }: Invocation, exec: string, report: string, reporter: string): string {
  const words = {
    vitest: [exec, 'vitest run', ...args, `--reporter=default --reporter=junit --outputFile=${report}`],
    jest: [`JEST_JUNIT_OUTPUT_FILE=${report}`, exec, 'jest', ...args, `--reporters=default --reporters=${reporter}`],
    node: [
      `node --test --test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination=${report}`,
      ...args,
    ],
  };
  return [...variables, ...words[runner]].join(' ');
}

/** The project's own files that the test command or the runner's configuration loads, whatever they are called. */
function loadedFiles(files: CommittedFiles, project: Manifest, { variables, args }: Invocation): string[] {
  const resolve = (folder: string, name: string): string[] => {
    const path = join(folder, name.replace('<rootDir>', '.'));
    const candidates = [path, ...EXTENSIONS.map((extension) => `${path.replace(/\.[cm]?js$/, '')}.${extension}`)];
    return candidates.filter(files.has).slice(0, 1);
  };
  const mentionedIn = (text: string, folder: string): string[] =>
    [...text.matchAll(CODE_OPTIONS)]
      .flatMap(([, value, imported]) => [...`${value ?? imported}`.matchAll(/["'`]([^"'`\n]+)["'`]/g)])
      .flatMap(([, name = '']) => resolve(folder, name));

  const options = [...variables, ...args].join(' ');
  const named = [
    ...options.matchAll(
      /(?:--(?:import|require|(?:experimental-)?loader|config|env-file)|\B-[rc])[= ]["']?([^\s"']+)/g,
    ),
  ].flatMap(([, name = '']) => resolve('.', name));
  const configs = files.paths.filter((path) => /(^|\/)(vite|vitest|jest)\.(config|workspace)[^/]*$/.test(path));
  const loaded = [...configs, ...named.filter((path) => path.includes('config'))].flatMap((path) =>
    mentionedIn(files.read(path), dirname(path)),
  );
  return [...new Set([...named, ...loaded, ...mentionedIn(JSON.stringify(project.jest ?? {}, null, 1), '.')])];
}

/** How the scripts of a package.json call the test runner, so that `init` keeps the project's own options. */
function findInvocation(scripts: Record<string, string>, wanted?: Runner): Invocation | undefined {
  const called = [...(scripts.test ?? '').matchAll(/\b(?:npm run|yarn(?: run)?|pnpm(?: run)?) ([\w:-]+)/g)];
  return ['test', ...called.map(([, name = '']) => name), 'test:unit', 'unit']
    .flatMap((name) => commandsIn(scripts[name] ?? ''))
    .map(invocationOf)
    .find((found) => found && (!wanted || found.runner === wanted));
}

function commandsIn(script: string): string[][] {
  const commands: string[][] = [[]];
  for (const word of script.match(WORD) ?? []) {
    if (SEPARATOR.test(word)) commands.push([]);
    else commands.at(-1)?.push(word);
  }
  return commands;
}

/** Wrappers in front of the runner, such as c8 and cross-env, are left out. */
function invocationOf(words: string[]): Invocation | undefined {
  const programs = words.map((word) => word.replace(/^.*\/|\.m?js$/g, ''));
  const start = programs.findIndex((name) =>
    words.includes('--test') ? name === 'node' || name === 'tsx' : name === 'vitest' || name === 'jest',
  );
  if (start < 0) return undefined;

  const [before, after] = [words.slice(0, start), words.slice(start + 1)];
  const variables = before.filter((word) => /^[A-Za-z_]\w*=/.test(word));
  const args = after.filter((word, index) => {
    const previous = after[index - 1] ?? '';
    const isValue = TAKES_VALUE.test(previous) || (UNWANTED.test(previous) && /^(\d+|true|false)$/.test(word));
    return !UNWANTED.test(word) && !isValue && !(index === 0 && /^(run|watch|dev)$/.test(word));
  });
  if (programs[start] === 'tsx') return { runner: 'node', variables, args: ['--import tsx', ...args] };
  // As in `node --experimental-vm-modules node_modules/jest/bin/jest.js`.
  const nodeOptions = before.includes('node') ? before.filter((word) => word.startsWith('--experimental')) : [];
  if (nodeOptions.length > 0) variables.push(`NODE_OPTIONS='${nodeOptions.join(' ')}'`);
  return { runner: programs[start] as JavaScriptRunner, variables, args };
}
