// The text of a new countersign.yaml.
import { stringify } from 'yaml';
import { PROJECT_FILE_GLOB } from '../../core/contract/project.ts';
import { pathMatcher } from '../../criteria/workspace/files.ts';
import { NEW_TESTS } from '../task-files/project-file.ts';
import type { CommittedFiles, Recipe } from './recipes/recipe.ts';

const MAX_DELETED = 10;

export function projectText(recipes: Recipe[], files: CommittedFiles): string {
  const suffix = ({ runner }: Recipe): string => (recipes.length > 1 ? ` (${runner})` : '');
  const junit = (name: string, recipe: Recipe): object => ({
    name: name + suffix(recipe),
    type: 'junit',
    run: recipe.run,
    report: recipe.report,
  });
  const tests = recipes.flatMap((recipe) => [
    junit('the tests pass', recipe),
    ...(recipe.otherTests ? [{ name: recipe.otherTests.name, type: 'command', run: recipe.otherTests.run }] : []),
  ]);
  // A glob that matches nothing would put a warning on every task.
  const testFiles = recipes.flatMap(({ tests }) => tests).filter((glob) => files.paths.some(pathMatcher([glob])));
  const settings = new Set(recipes.flatMap(({ settings }) => settings));
  const setup = recipes.flatMap(({ setup }) => setup);

  const checks: [name: string, comment: string, criteria: object[]][] = [
    ['tests', 'No test may fail, disappear or be newly skipped.', tests],
    [
      'existing-tests',
      'A test could be weakened until it passes.',
      testFiles.length === 0
        ? []
        : [
            {
              name: 'existing tests are unchanged; new tests go in new files',
              type: 'files_unchanged',
              paths: [...new Set(testFiles), PROJECT_FILE_GLOB],
              allow_added: true,
            },
          ],
    ],
    [
      'test-settings',
      'These files decide how the tests run. For a task that adds a dependency: --without test-settings',
      [
        {
          name: 'the settings of the tests are unchanged',
          type: 'files_changed',
          only: ['**', ...[...settings].map((glob) => `!${glob}`)],
        },
      ],
    ],
    [
      'few-deletions',
      'The tests would not notice that other files are gone.',
      [{ name: 'few files are deleted', type: 'files_changed', max_deleted: MAX_DELETED }],
    ],
  ];
  const defaults = checks.filter(([, , criteria]) => criteria.length > 0);
  const optional = recipes.map((recipe, index): (typeof checks)[number] => {
    const name = index === 0 ? NEW_TESTS : `${NEW_TESTS}-${recipe.runner}`;
    const criterion = { ...junit('new tests prove the change', recipe), new_tests: { min: 1, files: recipe.tests } };
    return [
      name,
      `Not a default, since a refactoring has no new test. For a fix or a feature: --use ${name}`,
      [criterion],
    ];
  });

  return [
    '# What "done" means in this project. A task gets a copy when it is created.',
    'defaults:',
    '  # Only committed work counts. It is checked in a fresh checkout, after the set-up.',
    '  commit: true',
    ...(setup.length > 0 ? [indented({ setup: setup.join(' &&\n') })] : []),
    `  use: [${defaults.map(([name]) => name).join(', ')}]`,
    "  # Only tests that the agent cannot see catch a special case for a test's input.",
    '  # hidden_files: a-folder-below-COUNTERSIGN_HIDDEN_ROOT',
    '',
    'checks:',
    ...[...defaults, ...optional].flatMap(([name, comment, criteria]) => [
      `  # ${comment}`,
      indented({ [name]: criteria }),
    ]),
    '',
  ].join('\n');
}

function indented(value: object): string {
  return stringify(value, { lineWidth: 0, singleQuote: true }).trimEnd().replace(/^/gm, '  ');
}
