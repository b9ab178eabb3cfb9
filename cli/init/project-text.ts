// The text of a new countersign.yaml.
import { stringify } from 'yaml';
import { OTHER_CHECKS, type Recipe, type Suite } from './recipes/recipe.ts';

const MAX_DELETED = 10;
const WIDTH = 120;

/** `without` are commands to leave out. */
export function projectText(recipes: Recipe[], without: string[] = []): string {
  const suites = recipes.flatMap((recipe) => recipe.suites);
  const commands = (check: keyof Recipe['commands']): object[] =>
    recipes
      .flatMap((recipe) => recipe.commands[check] ?? [])
      .filter((run) => !without.includes(run))
      .map((run) => ({ type: 'command', run, allow_failing_before: true }));
  const setup = recipes.flatMap((recipe) => recipe.setup);

  const all: [name: string, criteria: object[], comment?: string][] = [
    ['tests', [...suites.map(junit), ...commands('tests')]],
    [
      'proof',
      [{ type: 'proof' }],
      'a test fails before the work and passes after it; for a refactoring: --without proof',
    ],
    ['test-settings', [{ type: 'settings_unchanged' }], 'asks you about dependencies, CI and how tests run'],
    ['few-deletions', [{ type: 'files_changed', max_deleted: MAX_DELETED }]],
    ...OTHER_CHECKS.map((name): [string, object[]] => [name, commands(name)]),
  ];
  const checks = all.filter(([, criteria]) => criteria.length > 0);
  return [
    '# What "done" means in this project. A task gets a copy when it is created.',
    'tester: true # before the work, "countersign run" has a second agent write tests that the worker cannot see',
    'defaults:',
    '  commit: true # only committed work counts, and it is checked in a fresh checkout',
    ...(setup.length > 0 ? field('setup', setup.join('\n'), '  ') : []),
    `  use: [${checks.map(([name]) => name).join(', ')}]`,
    'checks:',
    ...checks.flatMap(([name, criteria, comment]) => checkLines(name, criteria, comment)),
    '',
  ].join('\n');
}

function junit({ cwd, run, shell, report, testFiles }: Suite): object {
  return { type: 'junit', cwd, run, shell, report, test_files: testFiles };
}

/** Each part takes one line if it fits. */
function checkLines(name: string, criteria: object[], comment: string | undefined): string[] {
  const remark = comment ? ` # ${comment}` : '';
  const short = `  ${name}: ${inline(criteria)}${remark}`;
  if (fits(short)) return [short];
  const criterionLines = (criterion: object): string[] => {
    const line = `    - ${inline(criterion)}`;
    if (fits(line)) return [line];
    const lines = Object.entries(criterion).flatMap(([key, value]) =>
      value === undefined ? [] : field(key, value, '      '),
    );
    return lines.map((text, index) => (index === 0 ? `    - ${text.trimStart()}` : text));
  };
  return [`  ${name}:${remark}`, ...criteria.flatMap(criterionLines)];
}

function field(key: string, value: unknown, indent: string): string[] {
  const line = `${indent}${key}: ${inline(value)}`;
  if (Array.isArray(value) && fits(line)) return [line];
  const text =
    typeof value === 'string'
      ? value.replace(/.+/g, (command) => wrapped(command, WIDTH - indent.length - key.length - 2))
      : value;
  return stringify({ [key]: text }, { singleQuote: true, lineWidth: 0 })
    .trimEnd()
    .split('\n')
    .map((part) => indent + part);
}

/** Continues a long command on further lines, between words that have no open quote. */
function wrapped(command: string, width: number): string {
  if (command.length <= width) return command;
  const ends = [...command.matchAll(/(?:"[^"]*"|'[^']*'|\S)+/g)].map(({ 0: word, index }) => index + word.length);
  const end = ends.findLast((place) => place < width - 2) ?? ends[0] ?? 0;
  return end === command.length ? command : `${command.slice(0, end)} \\\n${wrapped(` ${command.slice(end)}`, width)}`;
}

function inline(value: unknown): string {
  const text = stringify(value, { collectionStyle: 'flow', singleQuote: true, lineWidth: 0 });
  return text.trimEnd().replace(/^\[ (.*) \]$/, '[$1]');
}

function fits(line: string): boolean {
  return line.length <= WIDTH && !line.includes('\n');
}
