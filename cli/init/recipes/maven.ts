import { dirname, join } from 'node:path';
import { escape as literally } from 'glob';
import type { CommittedFiles, Recipe } from './recipe.ts';

export function mavenRecipe(files: CommittedFiles): Recipe | undefined {
  if (!files.has('pom.xml')) return undefined;
  const maven = `${files.has('mvnw') ? 'sh mvnw' : 'mvn'} --batch-mode --quiet`;
  const hasModules = files.read('pom.xml').includes('<module>');
  // Not **/target, which is also a name for a Java package.
  const targets = files.paths
    .filter((path) => /(^|\/)pom\.xml$/.test(path) && !/(^|\/)src\//.test(path))
    .map((path) => join(dirname(path), 'target'));
  return {
    runner: 'maven',
    // Modules depend on each other, so their dependencies cannot be resolved before they are built.
    setup: [`${maven} ${hasModules ? 'validate' : 'dependency:resolve'}`],
    // Maven would otherwise stop at the first module that fails. The reports still show each failure.
    run: `${maven} ${hasModules ? '-Dmaven.test.failure.ignore=true ' : ''}test`,
    report: `${hasModules ? '**/' : ''}target/surefire-reports/TEST-*.xml`,
    tests: ['**/src/test'],
    settings: [
      '**/{pom.xml,.mvn,mvnw}',
      '**/{junit-platform.properties,testng*.xml}',
      '**/META-INF/services/{org.junit,org.testng,javax.annotation.processing}.*',
      ...targets.map((path) => literally(path)),
    ],
    output: targets.map((path) => `/${path}/`),
  };
}
