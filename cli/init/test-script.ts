// Reads how the scripts of a package.json call the test runner, so that `init` keeps the project's own options.
import type { Runner } from './recipe.ts';

export type JavaScriptRunner = Extract<Runner, 'vitest' | 'jest' | 'node'>;

/** The words are shell text, with the script's own quotes. */
export interface Invocation {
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

export function findInvocation(scripts: Record<string, string>, wanted?: Runner): Invocation | undefined {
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
