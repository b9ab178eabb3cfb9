import { shellWord } from '../../output.ts';
import { type CommittedFiles, type Recipe, TOOLS } from './recipe.ts';

const GOTESTSUM = 'gotest.tools/gotestsum@v1.13.0';

export function goRecipe(files: CommittedFiles, report: string): Recipe | undefined {
  if (!files.has('go.mod') && !files.has('go.work')) return undefined;
  const nested = files.paths.filter((path) => path.endsWith('/go.mod') && !/(^|\/)(testdata|vendor)\//.test(path));
  const modules = [...files.read('go.work').matchAll(/^(?:use)?\s*"?(\.[^\s"]*?)\/?"?\s*(?:\/\/.*)?$/gm)];
  const packages = shellWord(modules.map(([, folder]) => `${folder}/...`).join(' ') || './...');
  return {
    runner: 'go',
    setup: [
      ...(files.has('vendor/modules.txt') ? [] : ['go mod download']),
      `GOBIN="$PWD/${TOOLS}" go install ${GOTESTSUM}`,
    ],
    run: `${TOOLS}/gotestsum --junitfile ${report} --packages ${packages} -- -count=1`,
    report,
    tests: ['**/*_test.go', '**/testdata'],
    settings: ['**/{go.mod,go.sum,go.work,go.work.sum}', 'vendor', TOOLS],
    output: [`${TOOLS}/`],
    notes:
      nested.length > 0 && !files.has('go.work')
        ? [`The tests of other modules (${nested[0]}) do not run. Give each a junit criterion with its own cwd.`]
        : [],
  };
}
