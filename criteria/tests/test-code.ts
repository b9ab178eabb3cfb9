// Reads a file's tests, and all that they expect: assertions, and the cases of tables.
import { cannotFail, findAssertions, hasEqualSides } from './assertions.ts';
import { conditionCounter, isUnreachable } from './conditions.ts';
import {
  argumentsOf,
  chainOf,
  DIALECTS,
  type Dialect,
  expectsOutcome,
  importsIn,
  isCall,
  isFunction,
  isStatement,
  marksOf,
  nameOfFunction,
} from './dialects.ts';
import { docTestsIn, inlineTestsIn } from './inline-tests.ts';
import {
  isCollection,
  LOOP_HEADS,
  partsOf,
  print,
  VARIABLES_FOLLOWED,
  type Variables,
  variablesIn,
} from './printing.ts';
import { type StandIns, standInsIn } from './stand-ins.ts';
import { ancestors, childOf, descendants, languageOf, named, parseCode, type Syntax } from './syntax.ts';

const SNAPSHOT = /\.(snap|snap\.new|ambr|golden)$|(^|\/)(__)?snapshots(__)?\//;
const ASSERTING_MODULES = ['assert', 'strict'];
const MAKES_CASES = /^(parametrize|each|for|fixture)$/;
const WRAPS_LIST = /^(enumerate|zip|entries|items|iter|into_iter|of|asList|keys|values|product)$/;
const PICKS_ROWS = /^(subscript|(slice|index|subscript|ternary|conditional)_expression)$/;
const PATCHES = /^(setattr|defineProperty|assign|setPrototypeOf|start|Setenv)$/;

export interface DeclaredTest {
  path: string;
  line: number;
  /** `*` stands for any text. */
  title: string;
  /** Equal for two tests with the same code, whatever their titles. */
  code: string;
  /** It has an assertion that could fail. */
  asserts: boolean;
}

export interface Expectation {
  path: string;
  line: number;
  text: string;
  /** Absent in a helper, or in a table that tests share. */
  test: DeclaredTest | undefined;
  /** As it is written, and then with its variables' values in place of their names. */
  forms: Form[];
  /** How many things could keep it from running or from failing. */
  conditions: number;
  /** By the names that it calls. */
  standIns?: Map<string, number>;
  /** A plain call, which is all that a test with no assertion expects: that it goes through. */
  isCall?: boolean;
}

export interface Form {
  /** The code without what its lists and objects hold. */
  shape: string;
  parts: string[];
}

export interface TestCode {
  tests: DeclaredTest[];
  expectations: Expectation[];
  /** Code that could change what the tests of other files find, if they run in the same process. */
  effects: string[];
}

/** Another file of the project's tests. */
export interface Helper {
  /** Its name, without folder or extension. */
  module: string;
  asserts: boolean;
}

export interface Reading {
  /** The file is source code, so only the tests inside it are read. */
  isSource?: boolean;
  /** Those that the file imports. */
  helpers?: Helper[];
}

export function readTestCode(path: string, text: string, reading: Reading = {}): TestCode {
  const [language, file] = [languageOf(path), parseCode(path, text)];
  if (!language || !file)
    return { tests: [], expectations: SNAPSHOT.test(path) ? [] : linesOf(path, text), effects: [] };
  const regions = reading.isSource ? inlineTestsIn(file) : [file];
  const nodes = descendants(file).filter(({ start, end }) =>
    regions.some((region) => region.start <= start && end <= region.end),
  );
  const code = readNodes(path, file, nodes, DIALECTS[language], reading.helpers ?? []);
  const docTests = language === 'rust' && reading.isSource ? readTestCode(path, docTestsIn(text)).expectations : [];
  return { ...code, expectations: [...code.expectations, ...docTests] };
}

/** The file without the tests that have these titles. */
export function withoutTests(path: string, text: string, titles: string[]): string {
  const [language, file] = [languageOf(path), parseCode(path, text)];
  const isUnwanted = (node: Syntax): boolean =>
    titles.some((title) => title === (language && DIALECTS[language].titleOf(node)));
  const test = file && descendants(file).find(isUnwanted);
  if (!test) return text;
  const before = text.slice(0, Math.min(...[test, ...marksOf(test)].map(({ start }) => start))).trimEnd();
  return withoutTests(path, before + text.slice(test.end).replace(/^;/, ''), titles);
}

/** In data, or in a language that has no grammar here, any line may be a case or an assertion. */
function linesOf(path: string, text: string): Expectation[] {
  return text.split('\n').flatMap((line, index) => {
    const shape = line.replace(/\s+|[,;]\s*$/g, '').replaceAll("'", '"');
    const expectation = { path, line: index + 1, text: line, test: undefined, conditions: 0 };
    return /[\p{L}\p{N}]/u.test(shape) ? { ...expectation, forms: [{ shape, parts: [] }] } : [];
  });
}

function readNodes(path: string, file: Syntax, nodes: Syntax[], dialect: Dialect, helpers: Helper[]): TestCode {
  const variables = variablesIn(file, isFunction);
  const inlined = { rename: variables.inline };
  const countConditions = conditionCounter(file, dialect);
  const imports = importsIn(file);
  const namesFrom = (modules: string[]): string[] =>
    imports.flatMap(([name, module]) => (modules.includes(module) ? name : []));
  const standIns = standInsIn(file, variables, imports, namesFrom(helpers.map(({ module }) => module)));
  const asserting = helpers.flatMap(({ module, asserts }) => (asserts ? module : []));
  const assertions = findAssertions(nodes, dialect, namesFrom([...ASSERTING_MODULES, ...asserting]));

  const tests = new Map<Syntax, DeclaredTest>();
  for (const node of nodes) {
    const title = dialect.titleOf(node);
    if (title !== undefined) tests.set(node, { path, line: node.line, title, code: codeOf(node), asserts: false });
  }
  const testsAround = (node: Syntax): DeclaredTest[] =>
    [node, ...ancestors(node)].flatMap((outer) => tests.get(outer) ?? []);
  const formsOf = (compared: Syntax[]): Form[] =>
    [{}, inlined].map((options) => {
      const parts: string[] = [];
      return { shape: compared.map((node) => print(node, { ...options, parts })).join(' '), parts };
    });
  const expectations: Expectation[] = [];
  const add = (node: Syntax, found: Pick<Expectation, 'forms' | 'conditions' | 'standIns' | 'isCall'>): void => {
    expectations.push({ path, line: node.line, text: node.text, test: testsAround(node)[0], ...found });
  };

  for (const [node, compared] of assertions) {
    const isEmpty = cannotFail(compared, variables);
    if (!isEmpty && !isUnreachable(node)) for (const test of testsAround(node)) test.asserts = true;
    // Two values that are made in the same way may be a test of equality, but not if they differed before.
    const weakness = Number(isEmpty) + Number(isEmpty || hasEqualSides(compared, inlined));
    const conditions = countConditions(node) + weakness;
    add(node, { forms: formsOf(compared), conditions, standIns: standIns.countFor(node, compared) });
  }
  for (const [node, test] of tests) {
    const outcome = expectsOutcome(node);
    if (outcome) add(node, { forms: [{ shape: outcome.replace(/\s+/g, ''), parts: [] }], conditions: 0 });
    test.asserts ||= Boolean(outcome);
  }
  for (const node of nodes.filter((found) => isCall(found) && isStatement(found))) {
    if (assertions.has(node) || tests.has(node) || testsAround(node).length === 0) continue;
    add(node, { forms: formsOf([node]), conditions: countConditions(node), isCall: true });
  }
  for (const [row, cuts] of findCases(nodes, variables, standIns)) {
    add(row, {
      forms: [{ shape: 'case', parts: partsOf(row, {}) }],
      conditions: cuts + Number(/\.(skip|xfail)/.test(row.text)),
    });
  }
  const effects = nodes
    .filter((node) => !tests.has(node) && mayAffectOthers(node, variables))
    .map((node) => print(node));
  return { tests: [...tests.values()], expectations, effects };
}

/** Code that runs as the file loads, or that changes something which the test did not make. */
function mayAffectOthers(node: Syntax, variables: Variables): boolean {
  if (isFunction(node))
    return (
      /^(init|TestMain)$/.test(nameOfFunction(node) ?? '') || marksOf(node).some(({ text }) => text.includes('autouse'))
    );
  if (isCall(node) && isStatement(node)) {
    const chain = chainOf(node);
    const runsAtLoad = !ancestors(node).some(isFunction) && !/^(describe|suite|context)$/.test(chain[0] ?? '');
    return runsAtLoad || (PATCHES.test(chain.at(-1) ?? '') && !/^(monkeypatch|t)$/.test(chain[0] ?? ''));
  }
  const target = node.kind.includes('assignment')
    ? descendants(node).find(({ children }) => children.length === 0)
    : undefined;
  const isDeclaration = node.kind === 'assignment' && !/^(attribute|subscript)$/.test(named(node)[0]?.kind ?? '');
  if (target?.kind !== 'identifier' || isDeclaration || target.text === '_') return false;
  const value = variables.valueOf(target);
  return variables.inline(target) === undefined || /^(await import|require)\(/.test(value?.text ?? '');
}

function codeOf(test: Syntax): string {
  const parts = isCall(test)
    ? [test.children[0] ?? test, ...argumentsOf(test).slice(1)]
    : [...marksOf(test), ...named(test).slice(-1)];
  return parts.map((part) => print(part)).join(' ');
}

/** The rows of each list that a loop goes through, or from which the runner makes tests, with how often it is cut. */
function findCases(nodes: Syntax[], variables: Variables, standIns: StandIns): Map<Syntax, number> {
  const sources = nodes.flatMap((node): Syntax[] => {
    if (LOOP_HEADS.includes(node.kind)) {
      const sign = node.children.findIndex(({ kind }) => ['in', 'of', 'range', ':'].includes(kind));
      return sign === -1 ? [] : node.children.slice(sign + 1, sign + 2);
    }
    if (node.kind === 'annotation' && /^@\w+Source/.test(node.text)) return [node];
    if (!isCall(node)) return [];
    const name = chainOf(node).at(-1) ?? '';
    if (name === 'forEach') return node.children.slice(0, 1);
    const isCurried = isCall(node.children[0] ?? node);
    // The first argument of `parametrize` names the parameters, and `ids` the cases.
    const given = argumentsOf(node).filter(({ text }) => !/^ids ?=/.test(text));
    return MAKES_CASES.test(name) && !isCurried ? given.slice(name === 'parametrize' ? 1 : 0) : [];
  });
  const rowsOf = (node: Syntax, depth: number, cuts: number): [Syntax, number][] => {
    if (isCollection(node)) return named(node).map((row) => [row, cuts]);
    const value = node.kind === 'identifier' && depth < VARIABLES_FOLLOWED ? variables.valueOf(node) : undefined;
    if (value) return rowsOf(value, depth + 1, cuts + standIns.countCuts(node));
    // The arguments of a call are input for the code under test, unless the call only wraps a list.
    const wraps = !isCall(node) || childOf(node, 'token_tree') || WRAPS_LIST.test(chainOf(node).at(-1) ?? '');
    const picks = Number(PICKS_ROWS.test(node.kind) || Boolean(childOf(node, 'if_clause')));
    return wraps && !isFunction(node) ? named(node).flatMap((inner) => rowsOf(inner, depth, cuts + picks)) : [];
  };
  // A table that is used whole somewhere has lost nothing, and the last of a row's entries counts.
  return new Map(sources.flatMap((source) => rowsOf(source, 0, 0)).sort(([, a], [, b]) => b - a));
}
