import type { CommittedFiles, Recipe } from './recipe.ts';

const REPORTS = 'target/junit';

/**
 * Rust's test harness prints one report for each test program, but only with an unstable option. The variable that
 * allows it is set for those programs alone, so it cannot change the build.
 */
const CARGO_TEST = `mkdir -p ${REPORTS}
cargo test --workspace --tests --no-fail-fast \\
  --config 'target."cfg(all())".runner="env RUSTC_BOOTSTRAP=1"' \\
  -- -Z unstable-options --format junit > ${REPORTS}/output || code=$?
awk '/<[?]xml/ { n++ } n { print > ("${REPORTS}/" n ".xml") }' ${REPORTS}/output
exit "\${code:-0}"
`;

const NEXTEST = `mkdir -p target
echo 'profile.default.junit.path = "junit.xml"' > target/junit.toml
cargo nextest run --workspace --no-fail-fast --tool-config-file "countersign:$PWD/target/junit.toml"
`;

export function cargoRecipe(files: CommittedFiles): Recipe | undefined {
  if (!files.has('Cargo.toml')) return undefined;
  const isLocked = files.has('Cargo.lock');
  const hasLibrary = files.paths.some((path) => /(^|\/)src\/lib\.rs$/.test(path));
  const hasInlineTests = files.paths
    .filter((path) => /(^|\/)src\/.*\.rs$/.test(path))
    .slice(0, 50)
    .some((path) => files.read(path).includes('#[test]'));
  return {
    runner: 'cargo',
    setup: ['cargo fetch'],
    ...(files.has('.config/nextest.toml')
      ? { run: NEXTEST, report: 'target/nextest/default/junit.xml' }
      : { run: CARGO_TEST, report: `${REPORTS}/*.xml` }),
    // A doc test's name holds its line number, so after any edit a report would show it as gone.
    otherTests: hasLibrary ? { name: 'the doc tests pass', run: 'cargo test --workspace --doc' } : undefined,
    tests: ['**/tests', '**/{tests,*_test,*_tests}.rs'],
    settings: [
      '**/{Cargo.toml,build.rs,.cargo,rust-toolchain,rust-toolchain.toml}',
      ...(isLocked ? ['Cargo.lock'] : []),
      '.config/nextest.toml',
      'target',
    ],
    output: ['target/', ...(isLocked ? [] : ['Cargo.lock'])],
    notes: hasInlineTests
      ? ['Some tests are inside source files. They cannot be removed or ignored, but their assertions can be edited.']
      : [],
  };
}
