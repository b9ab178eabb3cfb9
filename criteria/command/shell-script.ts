import { type Command, forEachChild, parse, type SyntaxNode } from 'unbash';
import { excerpt } from '../../core/text.ts';

export interface Script {
  run: string;
  shell?: 'bash' | undefined;
  /** No check reads what the script prints or reports. */
  goesByExitCode?: boolean;
}

/** Commands that are never used as checks, so their exit status does not matter. */
const HARMLESS = /^(:|true|echo|printf|set|shopt|export|unset|trap|sleep|pwd|date|dirname|basename|nproc|mktemp|id)$/;
/** Programs whose exit code 1 means "no", and a higher one that they could not look. */
export const ANSWERS =
  /^(xargs (-\S+ )*)?([efz]?grep|rg|pgrep|kill -0|diff|cmp|test|\[|git (grep|diff)|command|which|type|hash)( |$)/;
const BASH_BUILTINS = /^(source|pushd|popd|shopt|declare|let|mapfile)$/;

export function scriptWarnings({ run }: Script): string[] {
  const { errors = [] } = parse(run);
  return errors[0] ? [`the shell cannot read this (${excerpt(errors[0].message, 100)}), so it will give an error`] : [];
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

/** Whether the script has syntax that /bin/sh lacks or, as with `a &> b` and `**`, silently misreads. */
export function needsBash({ run, shell }: Script): boolean {
  const isBashOnly = (node: SyntaxNode): boolean => {
    if (node.type === 'Redirect') return node.operator.startsWith('&>');
    if (node.type !== 'Command')
      return /^(TestCommand|HereString|ProcessSubstitution|ArrayValue|BraceExpansion)$/.test(node.type);
    const [name, words] = [nameOf(node), wordsOf(node)];
    return (
      BASH_BUILTINS.test(name) ||
      (/^(test|\[)$/.test(name) && words.includes('==')) ||
      (name === 'set' && words.includes('pipefail')) ||
      node.args.some(({ text }) => /^[^'"]*\*\*\//.test(text))
    );
  };
  return shell === 'bash' || nodesIn(parse(run)).some(isBashOnly);
}

/** A script of several lines runs under `set -e`. */
export function stopsAtEachLine(run: string): boolean {
  return run.trim().includes('\n');
}

export function exits(node: SyntaxNode): boolean {
  const leaves = (part: SyntaxNode): boolean =>
    part.type === 'Command' && /^(exit|return|break|continue)$/.test(nameOf(part));
  return node.type === 'BraceGroup' ? nodesIn(node).some(leaves) : leaves(node);
}

export function alwaysSucceeds(node: SyntaxNode | undefined): boolean {
  if (node?.type !== 'Command') return false;
  if (!node.name) return substitutionsIn(node).length === 0;
  return HARMLESS.test(nameOf(node)) || (nameOf(node) === 'exit' && wordsOf(node)[0] === '0');
}

/** Whether this fallback after `||` discards the failure. An assignment, as in `|| code=$?`, keeps it for later. */
export function discardsFailure(node: SyntaxNode | undefined): boolean {
  return node?.type === 'Command' && node.name !== undefined && alwaysSucceeds(node);
}

/** Whether the text is one `echo` or `printf`, whose output goes to no file or pipe. */
export function onlyPrints(text: string): boolean {
  return /^(echo|printf) /.test(text) && !/[|>]/.test(text.replace(/>&2|"[^"]*"|'[^']*'/g, ''));
}

/** Whether the rest of `source` does more with a variable or a file that the node fills than show or delete it. */
export function isReadLater(node: SyntaxNode, source: string): boolean {
  const later = source
    .slice(node.end)
    .split(/[;\n]/)
    .filter((piece) => !/^\s*(echo|printf|cat|head|tail|rm) ([^|>&]|>&2)*$/.test(piece))
    .join('\n');
  const words = new Set(later.split(/[\s"'`;|&<>()]+/));
  const isNamed = (file: string): boolean => !/^(\/dev\/|-|$)/.test(file) && words.has(file);
  return nodesIn(node).some((part) => {
    if (part.type === 'Redirect') return /^&?>>?$/.test(part.operator) && isNamed(part.target?.value ?? '');
    if (part.type !== 'Command') return false;
    if (part.name) return nameOf(part) === 'tee' && wordsOf(part).some(isNamed);
    return part.prefix.some((set) => set.type === 'Assignment' && new RegExp(`[$({#] *${set.name}\\b`).test(later));
  });
}

/** Whether the script may end with the exit code of a signal that it has sent itself. */
export function stopsItsJob(run: string): boolean {
  return /\bp?kill (?!-0).*\bwait\b/s.test(run);
}

/** Each `$(…)` whose commands can fail. */
function substitutionsIn(node: SyntaxNode): SyntaxNode[] {
  const canFail = (part: SyntaxNode): boolean => part.type === 'Command' && !alwaysSucceeds(part);
  return nodesIn(node).filter((part) => part.type === 'CommandExpansion' && nodesIn(part).some(canFail));
}

export function nodesIn(root: SyntaxNode): SyntaxNode[] {
  const nodes = [root];
  for (const node of nodes) forEachChild(node, (child) => nodes.push(child));
  return nodes;
}

export function commandsNamed(root: SyntaxNode, name: string): Command[] {
  return nodesIn(root).filter((node): node is Command => node.type === 'Command' && nameOf(node) === name);
}

/** The words of the simple command that gives the node its exit code. */
export function lastCommandOf(node: SyntaxNode | undefined): string {
  if (!node) return '';
  if (node.type === 'Command' && node.name) return [nameOf(node), ...wordsOf(node)].join(' ');
  if (node.type === 'TestCommand') return 'test';
  const children: SyntaxNode[] = [];
  forEachChild(node, (child) => children.push(child));
  return lastCommandOf(children.at(-1));
}

export function nameOf({ name }: Command): string {
  return name?.value ?? '';
}

export function wordsOf({ args }: Command): string[] {
  return args.map((arg) => (arg.type === 'Word' ? arg.value : arg.text));
}
