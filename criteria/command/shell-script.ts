import { type Command, forEachChild, parse, type Statement, type SyntaxNode } from 'unbash';
import { excerpt } from '../../core/text.ts';

export interface Script {
  run: string;
  shell?: 'bash' | undefined;
}

interface Options {
  errexit: boolean;
  pipefail: boolean;
}

const STRICT = 'add shell: bash';

const WARNINGS = {
  pipe: `only the last command of the pipe % decides, so a failure before it is lost; ${STRICT}`,
  closed_pipe: 'in % a command that stops reading can make the one before it fail; redirect to /dev/null instead',
  sequence: `a failure of % is lost, since the commands after it still run; join them with &&, or ${STRICT}`,
  negation: 'the shell goes on after % whatever it finds; add "|| exit 1" to it',
  chain: 'the shell goes on if an early part of % fails; add "|| exit 1" to it, or give each part a line',
  fallback: '% succeeds whatever happens; take out the part after ||',
  background: '% runs in the background, so its failure is lost unless "wait $!" follows',
  substitution: 'a failure inside % is lost; assign it to a variable first, on a line of its own',
  find: '% ignores what its command finds; end -exec with + instead',
  bash_only: `% needs bash, and this runs in /bin/sh; ${STRICT}`,
};

/** Commands that are never used as checks, so their exit status does not matter. */
const HARMLESS = /^(:|true|echo|printf|set|shopt|export|unset|trap|sleep|pwd|date|dirname|basename|nproc|mktemp|id)$/;
export const BASH_BUILTINS = ['[[', 'source', 'pushd', 'popd', 'shopt', 'declare', 'let', 'mapfile'];

/** A multi-line script stops at its first failure in either shell. Otherwise only its last line would count. */
export function optionsOf({ run, shell }: Script): Options {
  return { errexit: shell === 'bash' || run.trim().includes('\n'), pipefail: shell === 'bash' };
}

/** Warns where the shell can lose a failure, or cannot run the script. One warning for each kind. */
export function scriptWarnings(script: Script): string[] {
  const found = new Map<keyof typeof WARNINGS, string>();
  const { errors = [] } = parse(script.run);
  if (errors[0]) return [`the shell cannot read this (${excerpt(errors[0].message, 100)}), so it will give an error`];
  findLostFailures(script.run, optionsOf(script), (kind, text) => found.has(kind) || found.set(kind, text));
  const [bashOnly] = script.shell ? [] : bashSyntaxIn(script.run);
  if (bashOnly) found.set('bash_only', bashOnly);
  return [...found].map(([kind, text]) => WARNINGS[kind].replace('%', () => `"${excerpt(text, 80)}"`));
}

/** The script's simple commands in their order, each as its words. */
export function commandsIn(run: string): string[][] {
  const commands = nodesIn(parse(run)).filter((node) => node.type === 'Command');
  return commands.sort((a, b) => a.pos - b.pos).map((command) => [nameOf(command), ...wordsOf(command)]);
}

/** Whether the script ends the same way whatever the files hold. With `isOutputRead`, it has to print the same too. */
export function ignoresTheWorld(run: string, isOutputRead: boolean): boolean {
  const script = parse(run);
  const [only, ...others] = script.commands.map(({ command }) => command);
  const endsWell = only?.type === 'AndOr' && only.operators.at(-1) === '||' && discardsFailure(only.commands.at(-1));
  if (endsWell && others.length === 0 && !isOutputRead) return true;
  const isFixed = (node: SyntaxNode): boolean =>
    node.type === 'Command' ? alwaysSucceeds(node) || nameOf(node) === 'exit' : !/Test|Redirect/.test(node.type);
  return !script.errors?.length && nodesIn(script).every(isFixed) && !/[*?`]|\$\(/.test(run);
}

/** The script's bash syntax, which /bin/sh may lack or misread. */
export function bashSyntaxIn(run: string): string[] {
  return nodesIn(parse(run)).flatMap((node) => {
    if (node.type === 'TestCommand') return '[[';
    if (node.type === 'HereString' || (node.type === 'Redirect' && node.operator.startsWith('&>')))
      return node.operator;
    if (node.type === 'ProcessSubstitution') return `${node.operator}(`;
    if (node.type === 'ArrayValue') return '=(';
    if (node.type === 'BraceExpansion') return node.text;
    if (node.type !== 'Command') return [];
    if (/^(test|\[)$/.test(nameOf(node)) && wordsOf(node).includes('==')) return '==';
    if (node.args.some(({ text }) => /^[^'"]*\*\*\//.test(text))) return '**';
    if (nameOf(node) === 'set' && wordsOf(node).includes('pipefail')) return 'pipefail';
    return BASH_BUILTINS.filter((name) => name === nameOf(node));
  });
}

/** The programs that a script looks for on the PATH, without those for which it has a fallback after `||`. */
export function requiredPrograms(run: string): string[] {
  const nodes = nodesIn(parse(run));
  const own = nodes.flatMap((node) => (node.type === 'Function' ? node.name.value : []));
  const optional = new Set(
    nodes.flatMap((node) =>
      node.type === 'AndOr'
        ? node.commands.filter((_, index) => node.operators[index] === '||' && !exits(node.commands[index + 1]))
        : [],
    ),
  );
  const names = nodes.flatMap((node) => {
    if (node.type === 'TestCommand') return '[[';
    if (node.type !== 'Command' || (optional.has(node) && !BASH_BUILTINS.includes(nameOf(node)))) return [];
    return /^\w[\w.+-]*$/.test(nameOf(node)) ? nameOf(node) : [];
  });
  return [...new Set(names)].filter((name) => !own.includes(name));
}

/**
 * The programs whose absence could go unnoticed, since `!` or a pipe hides their exit code. None if the script changes
 * the PATH. Conditions are left out: `if ! docker info` may be testing for a missing program.
 */
export function maskedPrograms(run: string): string[] {
  const nodes = nodesIn(parse(run));
  const names = (within: SyntaxNode[]): string[] =>
    within.flatMap((node) => (node.type === 'Command' ? nameOf(node) : []));
  if (/\bPATH=/.test(run) || names(nodes).some((name) => /^(\.|source|eval)$/.test(name))) return [];
  const conditional = new Set(nodes.flatMap((node) => ('clause' in node || node.type === 'Case' ? nodesIn(node) : [])));
  return nodes.flatMap((node) => (node.type === 'Pipeline' && !conditional.has(node) ? names([...node.commands]) : []));
}

function findLostFailures(
  source: string,
  initial: Options,
  report: (kind: keyof typeof WARNINGS, text: string) => void,
): void {
  const warn = (kind: keyof typeof WARNINGS, { pos, end }: SyntaxNode): void => report(kind, source.slice(pos, end));

  /** `decides`: the list's own exit status is used. */
  function visitList(statements: readonly Statement[], given: Options, decides: boolean): void {
    let options = given;
    statements.forEach((statement, index) => {
      const { command, background } = statement;
      const rest = source.slice(statement.end, statements[index + 1]?.end ?? statement.end);
      const isRead = rest.includes('$?') || (decides && index === statements.length - 1);
      if (background && !/\bwait +["$]/.test(source.slice(statement.end))) warn('background', command);
      if (!isRead && !background && !isHandled(command)) {
        if (command.type === 'Pipeline' && command.prefixes.some(({ type }) => type === 'Negation')) {
          warn('negation', command);
        } else if (!options.errexit) warn('sequence', command);
        else if (command.type === 'AndOr' && command.operators.at(-1) === '&&') warn('chain', command);
      }
      visit(command, options, isRead);
      if (command.type === 'Command' && nameOf(command) === 'set') options = withFlags(options, wordsOf(command));
    });
  }

  function visit(node: SyntaxNode, options: Options, decides: boolean): void {
    // The shell ignores errexit inside a condition.
    const tested = { ...options, errexit: false };
    switch (node.type) {
      case 'Script':
      case 'CompoundList':
        visitList(node.commands, options, decides);
        return;
      case 'AndOr':
        if (node.operators.at(-1) === '||' && discardsFailure(node.commands.at(-1))) warn('fallback', node);
        for (const part of node.commands) visit(part, part === node.commands.at(-1) ? options : tested, true);
        return;
      case 'Pipeline':
        if (!options.pipefail && !node.commands.slice(0, -1).every(alwaysSucceeds)) warn('pipe', node);
        if (options.pipefail && node.commands.slice(1).some(stopsReading)) warn('closed_pipe', node);
        break;
      case 'Command':
        visitCommand(node);
        break;
      case 'For':
        for (const lost of (node.wordlist ?? []).flatMap(substitutionsIn)) warn('substitution', lost);
        break;
      case 'ProcessSubstitution':
        warn('substitution', node);
        break;
    }
    // A loop keeps only the status of its last iteration.
    const isLoop = node.type === 'For' || node.type === 'While' || node.type === 'ArithmeticFor';
    const passesOn = ['If', 'Elif', 'Case', 'CaseItem', 'BraceGroup', 'Redirected'].includes(node.type);
    forEachChild(node, (child) =>
      'clause' in node && child === node.clause
        ? visit(child, tested, true)
        : visit(child, options, passesOn ? decides : !isLoop),
    );
  }

  function visitCommand(command: Command): void {
    const [name, words] = [nameOf(command), wordsOf(command)];
    if (name === 'find' && words.includes('-exec') && words.includes(';')) warn('find', command);
    const inner = /^(ba|da)?sh$/.test(name) ? words.findIndex((word) => /^-\w*c$/.test(word)) + 1 : 0;
    if (inner > 0) {
      findLostFailures(
        words[inner] ?? '',
        withFlags({ errexit: false, pipefail: false }, words.slice(0, inner)),
        report,
      );
    }
    // A failed command prints nothing, so comparing with a value fails too. A pipe may still print a count of 0.
    const needsValue = /^(test|\[)$/.test(name) && !words.some((word) => ['-z', '!=', '!', ''].includes(word));
    for (const lost of command.args.flatMap(substitutionsIn)) {
      if (!needsValue || nodesIn(lost).some(({ type }) => type === 'Pipeline')) warn('substitution', lost);
    }
  }

  visit(parse(source), initial, true);
}

function withFlags({ errexit, pipefail }: Options, words: string[]): Options {
  const flags = words.join(' ');
  const sign = (pattern: RegExp): string | undefined => pattern.exec(flags)?.[1];
  const [stops, pipes] = [sign(/(?:^| )([+-])(?:\w*e|o errexit)/), sign(/([+-])\w*o pipefail/)];
  return { errexit: stops ? stops === '-' : errexit, pipefail: pipes ? pipes === '-' : pipefail };
}

/**
 * Whether the node's status can be ignored: it cannot fail, only prints a file, has a fallback, or its statements are
 * visited separately.
 */
function isHandled(node: SyntaxNode): boolean {
  if (node.type === 'AndOr') return node.operators.at(-1) === '||' || exits(node.commands.at(-1));
  if (node.type === 'Command' && /^(cat|tail)$/.test(nameOf(node))) return true;
  const isSimple = ['Command', 'Pipeline', 'Subshell', 'TestCommand', 'ArithmeticCommand'].includes(node.type);
  return !isSimple || alwaysSucceeds(node) || exits(node);
}

function alwaysSucceeds(node: SyntaxNode | undefined): boolean {
  if (node?.type !== 'Command') return false;
  if (!node.name) return substitutionsIn(node).length === 0;
  return HARMLESS.test(nameOf(node)) || (nameOf(node) === 'exit' && wordsOf(node)[0] === '0');
}

/** Whether this fallback after `||` discards the failure. An assignment, as in `|| code=$?`, keeps it for later. */
function discardsFailure(node: SyntaxNode | undefined): boolean {
  return node?.type === 'Command' && node.name !== undefined && alwaysSucceeds(node);
}

function exits(node: SyntaxNode | undefined): boolean {
  const leaves = (part: SyntaxNode): boolean =>
    part.type === 'Command' && /^(exit|return|break|continue)$/.test(nameOf(part));
  return node !== undefined && (node.type === 'BraceGroup' ? nodesIn(node).some(leaves) : leaves(node));
}

function stopsReading(node: SyntaxNode): boolean {
  if (node.type !== 'Command') return false;
  return nameOf(node) === 'head' || (nameOf(node) === 'grep' && wordsOf(node).some((word) => /^-\w*[qm]/.test(word)));
}

/** Each `$(…)` whose commands can fail. */
function substitutionsIn(node: SyntaxNode): SyntaxNode[] {
  const canFail = (part: SyntaxNode): boolean => part.type === 'Command' && !alwaysSucceeds(part);
  return nodesIn(node).filter((part) => part.type === 'CommandExpansion' && nodesIn(part).some(canFail));
}

function nodesIn(root: SyntaxNode): SyntaxNode[] {
  const nodes = [root];
  for (const node of nodes) forEachChild(node, (child) => nodes.push(child));
  return nodes;
}

function nameOf({ name }: Command): string {
  return name?.value ?? '';
}

function wordsOf({ args }: Command): string[] {
  return args.map((arg) => (arg.type === 'Word' ? arg.value : arg.text));
}
