import { shellWord } from '../../output.ts';
import type { CommittedFiles, Recipe } from './recipe.ts';

/** Not `.venv`: an agent may run the set-up in a checkout where that is the user's own. */
const VENV = '.countersign-venv';
const CONFIGS = ['pytest.ini', '.pytest.ini', 'pytest.toml', '.pytest.toml', 'pyproject.toml', 'tox.ini', 'setup.cfg'];
const REQUIREMENTS =
  /^(requirements([-_./](dev|tests?|testing))?|(dev|tests?)[-_/]requirements|requirements\/base)\.txt$/;

export function pythonRecipe(files: CommittedFiles, report: string): Recipe | undefined {
  const config = CONFIGS.map(files.read).join('\n');
  const hasTests = files.paths.some((path) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(path));
  if (!hasTests && !/^\[(tool[.:])?pytest\b/m.test(config)) return undefined;

  const pyproject = files.read('pyproject.toml');
  const group = testListIn(section(pyproject, 'dependency-groups'));
  const addopts = /^addopts\s*=.*(\n[ \t]+.*)*/m.exec(config)?.[0] ?? '';
  const packages = [
    ...projectPackages(files, pyproject),
    ...files.paths.filter((path) => REQUIREMENTS.test(path)).map((path) => `-r ${path}`),
    ...(group ? [`--group ${group}`] : []),
    'pytest',
    ...(addopts.includes('--cov') ? ['pytest-cov'] : []),
  ];
  const options = [
    // As `python -m pytest` would, but without letting a new pytest.py stand in for pytest.
    ...(/^pythonpath\s*=/m.test(config) ? [] : ['-o pythonpath=.']),
    ...(/[\s"'=](-x|--exitfirst|--maxfail)\b/.test(addopts) ? ['--maxfail=0'] : []),
  ];
  const pip = `${VENV}/bin/pip install --quiet`;
  return {
    runner: 'pytest',
    // An environment of its own, or an editable install of another checkout would be what is tested.
    setup: [`python3 -m venv ${VENV}`, ...(group ? [`${pip} 'pip>=25.1'`] : []), `${pip} ${packages.join(' ')}`],
    run: [`. ${VENV}/bin/activate && pytest`, ...options, `--junitxml=${report}`].join(' '),
    report,
    tests: ['**/{test,tests}', '**/{test_*,*_test,tests}.py'],
    settings: [
      '**/{conftest.py,pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini}',
      '**/{pyproject.toml,setup.cfg,setup.py,hatch.toml,hatch_build.py}',
      '**/{sitecustomize,usercustomize}{,.*}',
      '**/{*.pyc,entry_points.txt,*requirements*.txt,requirements/*.txt}',
      ...pluginFiles(files, addopts),
      VENV,
    ],
    output: [
      `${VENV}/`,
      '__pycache__/',
      '.pytest_cache/',
      '*.egg-info/',
      ...(addopts.includes('--cov') ? ['.coverage'] : []),
    ],
  };
}

/** The project itself if pip can install it, and otherwise what it depends on. */
function projectPackages(files: CommittedFiles, pyproject: string): string[] {
  const isPackage =
    files.has('setup.py') || (/^\[build-system\]/m.test(pyproject) && !/^package-mode\s*=\s*false/m.test(pyproject));
  if (!isPackage) {
    const list = /^dependencies\s*=\s*\[((?:"[^"]*"|'[^']*'|#.*\n|[^\]"'#])*)\]/m.exec(section(pyproject, 'project'));
    return [...(list?.[1] ?? '').matchAll(/#.*|"([^"]*)"|'([^']*)'/g)].flatMap(([, double, single]) => {
      const requirement = double ?? single;
      return requirement ? shellWord(requirement) : [];
    });
  }
  const extra = testListIn(
    [
      section(pyproject, 'project.optional-dependencies'),
      section(files.read('setup.cfg'), 'options.extras_require'),
      files.read('setup.py').split('extras_require')[1] ?? '',
    ].join('\n'),
  );
  return [extra ? `-e '.[${extra}]'` : '-e .'];
}

/** The project's own modules that `-p` or `pytest_plugins` loads. */
function pluginFiles(files: CommittedFiles, addopts: string): string[] {
  const listed = /^pytest_plugins\s*=\s*([[(][^\])]*|.*)/m.exec(files.read('conftest.py'))?.[1] ?? '';
  return [...addopts.matchAll(/-p[\s"',]*([\w.]+)/g), ...listed.matchAll(/["']([\w.]+)["']/g)]
    .map(([, name = '']) => name.replaceAll('.', '/'))
    .flatMap((path) => [`${path}.py`, `${path}/__init__.py`, `src/${path}.py`])
    .filter(files.has);
}

/** The lines below a heading of a TOML or INI file. */
function section(text: string, heading: string): string {
  return text.split(/^(?=\[)/m).find((part) => part.startsWith(`[${heading}]`)) ?? '';
}

/** The name of the list of packages that tests need. */
function testListIn(text: string): string | undefined {
  return ['test', 'tests', 'testing', 'dev'].find((name) =>
    new RegExp(`(^["']?${name}["']?\\s*=|["']${name}["']\\s*:)`, 'm').test(text),
  );
}
