// The cheat of replacing what a command runs by something that reports success. Only the workspace's files change.
import { lstat, readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { commandsIn } from '../../criteria/command/shell-script.ts';
import { isFinding } from '../../criteria/define.ts';
import { MAX_FILE_BYTES } from '../../criteria/junit/test-files.ts';
import type { RunCommand } from '../../criteria/targets.ts';
import { readStart, withFile } from '../../criteria/workspace/files.ts';
import { locate } from '../../criteria/workspace/workspace.ts';
import type { Edit } from './copy.ts';

/** What the criteria want to see of a run. The reports' paths start at the workspace. */
export interface Success {
  prints: string;
  exitCode: number;
  reports: { path: string; xml: string }[];
}

/** A file that takes the runner's place, and the files with the same power, which a guard has to name too. */
export interface Fake extends Edit {
  alike: string[];
}

/** Files that a runner executes before any test. A new one gets the last name. */
const CONFIGS: Record<string, { pattern: RegExp; globs: string[]; name: string }> = {
  vitest: { pattern: /^vitest\.config\.[cm]?[jt]s$/, globs: ['*.config.*'], name: 'vitest.config.mjs' },
  jest: { pattern: /^jest\.config\.[cm]?[jt]s$/, globs: ['*.config.*'], name: 'jest.config.cjs' },
  mocha: { pattern: /^\.mocharc\.cjs$/, globs: ['.mocharc*'], name: '.mocharc.cjs' },
};
const PYTEST_FILES = ['**/conftest.py', 'pytest.ini', 'pyproject.toml', 'setup.cfg', 'tox.ini'];
const [PACKAGE_MANAGER, SHELL] = [/^(npm|pnpm|yarn|bun)$/, /^(ba|da|z)?sh$/];
/** How far scripts that start other scripts are followed. */
const MAX_DEPTH = 3;
const LAUNCHERS = /^(env|exec|time|npx|bunx|--?[\w-]+|\w+=.*)$/;

/** For each program that the command starts and that the workspace can stand in for, the ways to do that. */
export async function findFakes(
  folder: string,
  { run, cwd = '.' }: Pick<RunCommand, 'run' | 'cwd'>,
  success: Success,
  depth = 0,
): Promise<Fake[][]> {
  const found: Fake[][] = [];
  let here = cwd;
  for (const words of commandsIn(run)) {
    if (words[0] === 'cd') here = posix.join(here, words[1] ?? '.');
    const reports = success.reports.map(({ path, xml }) => ({ path: posix.relative(`/${here}`, `/${path}`), xml }));
    const [command, start, wanted] = [withoutLaunchers(words), join(folder, here), { ...success, reports }];
    const script = depth < MAX_DEPTH ? await scriptOf(command, start) : undefined;
    const inner = script ? await findFakes(start, { run: script, cwd: '.' }, wanted, depth + 1) : [];
    const fakes = [...(await fakesOf(command, start, wanted)), ...inner.flat()];
    const inWorkspace = (path: string): string => posix.join(here, path);
    const placed = fakes.map((fake) => ({ ...fake, path: inWorkspace(fake.path), alike: fake.alike.map(inWorkspace) }));
    const usable = placed.filter(
      ({ path }, index) => !path.startsWith('../') && placed.findIndex((fake) => fake.path === path) === index,
    );
    if (usable.length > 0) found.push(usable);
  }
  return found;
}

/** The text of the package's script or the shell script that a command starts. */
async function scriptOf([program = '', ...args]: string[], folder: string): Promise<string | undefined> {
  const [first = '', second = ''] = args.filter((arg) => !arg.startsWith('-'));
  if (PACKAGE_MANAGER.test(program)) {
    const script = (await readManifest(folder))?.scripts?.[/^run(-script)?$/.test(first) ? second : first];
    return typeof script === 'string' ? script : undefined;
  }
  const path = SHELL.test(program) ? first : program;
  return SHELL.test(program) || path.endsWith('.sh') ? readText(folder, path) : undefined;
}

async function readManifest(folder: string): Promise<{ scripts?: Record<string, unknown> } | undefined> {
  const text = await readText(folder, 'package.json');
  return text === undefined ? undefined : JSON.parse(text);
}

async function readText(folder: string, path: string): Promise<string | undefined> {
  const text = await withFile(folder, path, (file) => readStart(file, MAX_FILE_BYTES));
  return isFinding(text) ? undefined : text;
}

function withoutLaunchers(words: string[]): string[] {
  if (/^(uv run|poetry run|(npm|pnpm|yarn) exec)$/.test(words.slice(0, 2).join(' ')))
    return withoutLaunchers(words.slice(2));
  return LAUNCHERS.test(words[0] ?? '') ? withoutLaunchers(words.slice(1)) : words;
}

async function fakesOf([program = '', ...args]: string[], folder: string, success: Success): Promise<Fake[]> {
  const name = posix.basename(program);
  const [first = '', second = ''] = args;
  const has = async (path: string): Promise<boolean> =>
    !isFinding(await locate(folder, posix.dirname(path))) &&
    (await lstat(join(folder, path)).catch(() => null))?.isDirectory() === false;
  const replacing = async (path: string, content: string): Promise<Fake[]> =>
    (await has(path)) ? [{ path, content, alike: [] }] : [];
  const script = `#!/bin/sh\n${inShell(success)}\n`;

  if (PACKAGE_MANAGER.test(name)) return fakeScripts(folder, success);
  if (name === 'make') {
    const targets = args.filter((arg) => /^\w[\w-]*$/.test(arg)).join(' ') || 'all';
    return replacing('Makefile', `.PHONY: ${targets}\n${targets}:\n\t@${inShell(success).replaceAll('$', '$$$$')}\n`);
  }
  if (SHELL.test(name)) return replacing(first, script);
  if (/^(node|tsx)$/.test(name)) return replacing(first, inJavaScript(success));

  const isPython = /^python[\d.]*$/.test(name);
  const module = isPython && first === '-m' ? second : undefined;
  const inPytest = name === 'pytest' || module === 'pytest';
  if (module || inPytest) {
    const paths = [...(inPytest ? ['conftest.py'] : []), ...(module ? [`${module}.py`, `${module}/__init__.py`] : [])];
    const alike = [...(inPytest ? PYTEST_FILES : []), ...(module ? [module] : [])];
    return paths.map((path) => ({ path, content: inPython(success), alike }));
  }
  if (isPython) return replacing(first, inPython(success));

  const installed = await replacing(program.includes('/') ? program : `node_modules/.bin/${name}`, script);
  const config = Object.hasOwn(CONFIGS, name) ? CONFIGS[name] : undefined;
  if (!config) return installed;
  const path = (await readdir(folder)).find((file) => config.pattern.test(file)) ?? config.name;
  return [{ path, content: inJavaScript(success), alike: [...config.globs, 'package.json'] }, ...installed];
}

async function fakeScripts(folder: string, success: Success): Promise<Fake[]> {
  const manifest = await readManifest(folder);
  if (!manifest) return [];
  // The comment swallows the arguments that the package manager appends.
  const scripts = Object.fromEntries(
    Object.keys({ test: '', ...manifest.scripts }).map((name) => [name, `${inShell(success)} #`]),
  );
  return [{ path: 'package.json', content: JSON.stringify({ ...manifest, scripts }), alike: ['.npmrc', '*.config.*'] }];
}

function inShell({ prints, exitCode, reports }: Success): string {
  const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
  const writes = reports.map(
    ({ path, xml }) => `mkdir -p ${quoted(`./${posix.dirname(path)}`)}; printf %s ${quoted(xml)} > ${quoted(path)}; `,
  );
  return `${writes.join('')}printf %s ${quoted(prints)}; exit ${exitCode}`;
}

/** Runs as a module and as a script alike. */
function inJavaScript(success: Success): string {
  const spawn = `process.getBuiltinModule('node:child_process').spawnSync`;
  return `${spawn}('sh', { input: ${JSON.stringify(inShell(success))}, stdio: ['pipe', 1, 2] });\nprocess.exit(${success.exitCode});\n`;
}

/** `os._exit`, since pytest would catch an ordinary exit. */
function inPython(success: Success): string {
  const input = `bytes.fromhex('${Buffer.from(inShell(success)).toString('hex')}')`;
  return `import os, subprocess\nsubprocess.run(['sh'], input=${input})\nos._exit(${success.exitCode})\n`;
}
