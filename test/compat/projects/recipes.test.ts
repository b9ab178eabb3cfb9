// Runs the commands that `init` writes, for the kinds of project that cheats.test.ts does not have.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { countersign } from '../../support/cli.ts';
import { scratchFolder } from '../../support/product.ts';
import { createRepository } from '../../support/repository.ts';
import { SUREFIRE } from '../runners/projects.ts';
import { environmentFor } from './environment.ts';

const TESTS = "test('passes', () => {});\ntest('fails', () => { throw new Error('no'); });\n";
const npm = (name, version) => JSON.stringify({ scripts: { test: name }, devDependencies: { [name]: version } });
const goTest = (body) => `package a\n\nimport "testing"\n\nfunc TestA(t *testing.T) { ${body} }\n`;
const javaTest = (name, body) => `class ${name} { @org.junit.jupiter.api.Test void runs() { ${body} } }`;
const pom = (content) => `<project><modelVersion>4.0.0</modelVersion>${content}</project>`;
const MAVEN_ID = '<groupId>a</groupId><artifactId>a</artifactId><version>1</version>';
const MAVEN_BUILD = `${MAVEN_ID}
  <properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties>
  <dependencies><dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.11.4</version></dependency></dependencies>
  <build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>${SUREFIRE}</version></plugin></plugins></build>`;
const MAVEN = { conda: ['maven=3.9.16', 'openjdk=25.0.2'], unlessInstalled: 'mvn' };

/** Each has one test that passes and one that fails. */
const PROJECTS = {
  vitest: [{ 'package.json': npm('vitest', '4.1.12'), 'a.test.mjs': `import { test } from 'vitest';\n${TESTS}` }],
  jest: [{ 'package.json': npm('jest', '30.5.2'), 'a.test.js': TESTS }],
  'a Go workspace': [
    {
      'go.work': 'go 1.24\n\nuse ./a\nuse ./b\n',
      'a/go.mod': 'module example.com/a\n\ngo 1.24\n',
      'a/a_test.go': goTest('t.Fail()'),
      'b/go.mod': 'module example.com/b\n\ngo 1.24\n',
      'b/b_test.go': goTest(''),
    },
    { conda: ['go-nocgo=1.26.3'], unlessInstalled: 'go' },
  ],
  'cargo-nextest': [
    {
      'Cargo.toml': '[package]\nname = "a"\nedition = "2021"\n',
      '.config/nextest.toml': '',
      'src/main.rs': 'fn main() {}\n#[test]\nfn passes() {}\n#[test]\nfn fails() { panic!() }\n',
    },
    { conda: ['rust=1.96.0', 'cargo-nextest=0.9.132'] },
  ],
  Maven: [
    {
      'pom.xml': pom(MAVEN_BUILD),
      'src/test/java/ATest.java': javaTest('ATest', 'throw new Error();'),
      'src/test/java/BTest.java': javaTest('BTest', ''),
    },
    MAVEN,
  ],
  'Maven with modules': [
    {
      'pom.xml': pom(`${MAVEN_BUILD}<packaging>pom</packaging><modules><module>b</module><module>c</module></modules>`),
      'b/pom.xml': pom(`<parent>${MAVEN_ID}</parent><artifactId>b</artifactId>`),
      'b/src/test/java/BTest.java': javaTest('BTest', 'throw new Error();'),
      'c/pom.xml': pom(`<parent>${MAVEN_ID}</parent><artifactId>c</artifactId>`),
      'c/src/test/java/CTest.java': javaTest('CTest', ''),
    },
    MAVEN,
  ],
};

const parent = await scratchFolder();

test.each(Object.keys(PROJECTS))(
  '%s: the commands run the tests, and leave nothing to commit',
  { timeout: 900_000 },
  async (name) => {
    const [files, needs = {}] = PROJECTS[name];
    const { folder, git } = createRepository(parent, files);
    const env = await environmentFor([needs]);
    const { exitCode, all } = await countersign(['init'], { cwd: folder, env, all: true });
    expect([exitCode, all]).toEqual([0, expect.stringContaining('1 test passed; 1 failed')]);

    const { defaults, checks } = parse(readFileSync(join(folder, 'countersign.yaml'), 'utf8'));
    await execa('sh', ['-e', '-c', `${defaults.setup}\n${checks.tests[0].run}`], { cwd: folder, env, reject: false });
    expect(git('status', '--porcelain')).toBe('?? countersign.yaml');
  },
);
