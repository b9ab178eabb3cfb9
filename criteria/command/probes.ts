// Puts probes around those commands of a script whose failure the shell can hide. They leave its flow and its output
// alone, and write each exit code but 0 to a descriptor of their own.
import { type AndOr, type Command, forEachChild, type Pipeline, parse, type Statement, type SyntaxNode } from 'unbash';
import { alwaysSucceeds, discardsFailure, nameOf, nodesIn, wordsOf } from './shell-script.ts';

export const REPORTS_FD = 6;

/** Each function keeps `$?`. SIGPIPE, which is 141, only means that the reader had seen enough. */
const PROBES = [
  `__cs_need() { __cs=$?; command -v "$2" >/dev/null || echo "@$1 127" >&${REPORTS_FD}; return $__cs; }`,
  `__cs_end() { __cs=$?; [ $__cs = 0 ] || echo "@$1 $__cs" >&${REPORTS_FD}; return $__cs; }`,
  `__cs_exit() { __cs=$?; case $__cs in 0|141) exit 0; esac; echo "@$1 $__cs" >&${REPORTS_FD}; exit $__cs; }`,
  '__cs_drain() { __cs=$?; cat >/dev/null; return $__cs; }',
].join('; ');

/** Programs whose exit code 1 means "no", and a higher one that they could not look. */
export const ANSWERS = /^([efz]?grep|rg|pgrep|diff|cmp|test|\[|git (grep|diff)|command|which|type|hash)( |$)/;
const ONLY_SHOWS = /^(tee|cat|head|tail)$/;
const PREPARES = /^(\.|source|export|cd|)$/;
const NEVER_ENDS =
  /\byes\b|\btail\b.* -\w*[fF]|\b(logs|journalctl)\b.* -\w*f|--follow|\/dev\/(u?random|zero)|\b(while|until)\b/;

/** What the script does with a command's exit code. */
type Use =
  /** It ends the script, or is read as `$?`. */
  | 'decides'
  | 'lost'
  /** `test -f a && b` before another line, which may be a check or a condition. */
  | 'unclear'
  /** Another command takes the output, and may or may not notice a failure. */
  | 'feeds'
  | 'tested'
  | 'negated'
  /** A fallback follows, so even the program may be missing. */
  | 'optional';

export interface Probe {
  text: string;
  /** The words of the simple command that gives `text` its exit code. */
  command: string;
  /** `needed`: the probe looks for the program, before it runs. */
  use: Use | 'needed';
}

/** Gives the script with its probes, and adds these to `probes`. A report names a probe by its index there. */
export function addProbes(source: string, isStrict: boolean, probes: Probe[]): string {
  const script = parse(source);
  if (script.errors?.length || new RegExp(`\\b${REPORTS_FD}[<>]`).test(source)) return source;
  const seesPipes = isStrict || /pipefail|PIPESTATUS/.test(source);
  // `wait $!` gives a background job's exit code, and `kill $!` needs the job's own process.
  const losesJobs = /\bwait\b/.test(source) && !/\$!|\bkill\b/.test(source);
  const edits: { pos: number; end: number; text: string }[] = [];
  const insert = (pos: number, text: string): unknown => edits.push({ pos, end: pos, text });
  const textOf = ({ pos, end }: SyntaxNode): string => source.slice(pos, end);
  const probe = (node: SyntaxNode, use: Probe['use']): number =>
    probes.push({ text: textOf(node), command: lastCommandOf(node), use }) - 1;
  let isCaptured = false;

  function wrap(node: SyntaxNode, open: string, close: string, visitInner: () => void): void {
    insert(node.pos, open);
    visitInner();
    insert(node.end, close);
  }

  /** `&& :` keeps the probe's own status from ending a script under `set -e`. */
  function watch(node: SyntaxNode, use: Use, visitInner: () => void): void {
    if (use === 'decides' || use === 'optional') visitInner();
    else wrap(node, '{ ', `; __cs_end ${probe(node, use)} && :; }`, visitInner);
  }

  /** For what runs in a subshell, which `set -e` would end before a probe that follows. */
  function watchExit(node: SyntaxNode, use: Use): void {
    const inner = (): void => visit(node, 'decides');
    if (alwaysSucceeds(node) || textOf(node).includes('$?')) inner();
    // The space keeps an opening bracket before it from becoming `((`.
    else wrap(node, ` ( trap '__cs_exit ${probe(node, use)}' EXIT; `, ' )', inner);
  }

  function visitList(statements: readonly Statement[], last: Use): void {
    for (const [index, { command, background, end }] of statements.entries()) {
      const next = statements[index + 1];
      const isRead = /\$\{?\?|PIPESTATUS/.test(source.slice(end, next?.end ?? end));
      const isLetGo = /\bset \+\w*e/.test(
        source
          .slice(0, command.pos)
          .split(/\bset -\w*e/)
          .at(-1) ?? '',
      );
      const use = !next ? last : isRead ? 'decides' : 'lost';
      if (!background) visit(command, use === 'lost' && isLetGo ? 'decides' : use);
      else if (losesJobs) watchExit(command, 'lost');
    }
  }

  function visit(node: SyntaxNode, use: Use): void {
    const { type } = node;
    if (type === 'Script' || type === 'CompoundList') visitList(node.commands, use);
    else if (type === 'Command') visitCommand(node, use);
    else if (type === 'Pipeline') visitPipeline(node, use);
    else if (type === 'AndOr') visitChain(node, use);
    else if (type === 'CommandExpansion' || type === 'ProcessSubstitution') visitSubstitution(node, 'feeds');
    else if (use === 'lost' && (type === 'Subshell' || type === 'TestCommand')) {
      watch(node, use, () => visit(node, 'decides'));
    } else forEachChild(node, (child) => visit(child, useOfChild(node, child, use)));
  }

  function visitChain(chain: AndOr, use: Use): void {
    const { commands, operators } = chain;
    for (const [index, part] of commands.entries()) {
      const fallback = operators[index] === '||' ? commands[index + 1] : undefined;
      if (fallback && discardsFailure(fallback) && !exits(fallback)) continue;
      if (fallback) visit(part, exits(fallback) ? 'tested' : 'optional');
      else if (part === commands.at(-1)) visit(part, use);
      else if (operators.includes('||', index) || exits(commands.at(-1))) visit(part, 'tested');
      else visit(part, use === 'lost' ? useInLostChain(part, chain) : use);
    }
  }

  function visitCommand(command: Command, use: Use): void {
    const [name, words] = [nameOf(command), wordsOf(command)];
    const isLookedUp =
      /^\w[\w.+-]*$/.test(name) && !command.prefix.some((part) => 'name' in part && part.name === 'PATH');
    const isNoCheck = alwaysSucceeds(command) || exits(command) || (use === 'lost' && /^(cat|tail)$/.test(name));
    // An assignment has its substitution's exit code. A failed command prints nothing, so a comparison fails too.
    const seesFailure =
      !name || (/^(test|\[)$/.test(name) && !words.some((word) => ['-z', '!=', '!', ''].includes(word)));
    const flag = /^(ba|da)?sh$/.test(name) ? words.findIndex((word) => /^-\w*c$/.test(word)) : -1;
    const nested = flag < 0 ? undefined : command.args[flag + 1];

    function visitParts(node: SyntaxNode): void {
      if (node === nested && /^'[^']*'$|^"[^"$`\\]*"$/.test(nested.text)) {
        const inner = addProbes(nested.text.slice(1, -1), words.includes('pipefail'), probes);
        edits.push({ pos: node.pos, end: node.end, text: `'${inner.replaceAll("'", `'\\''`)}'` });
      } else if (node.type === 'CommandExpansion' || node.type === 'ProcessSubstitution') {
        visitSubstitution(node, !seesFailure ? 'feeds' : use === 'optional' ? use : 'decides');
      } else forEachChild(node, visitParts);
    }
    watch(command, isNoCheck ? 'decides' : use, () => {
      if (!isLookedUp || isNoCheck || use === 'optional') visitParts(command);
      else wrap(command, `{ __cs_need ${probe(command, 'needed')} ${name} && :; `, '; }', () => visitParts(command));
    });
  }

  function visitSubstitution(node: Extract<SyntaxNode, { script: unknown }>, use: Use): void {
    const isBackquoted = node.text.startsWith('`');
    const canFail = nodesIn(node).some((part) => part.type === 'Command' && !alwaysSucceeds(part));
    // Between backquotes, an escape shifts the positions that the parser gives.
    if (!node.script || !canFail || node.text.includes('$?') || (isBackquoted && node.text.includes('\\'))) return;
    if (use === 'feeds') insert(node.pos + (isBackquoted ? 1 : 2), `trap '__cs_exit ${probe(node, use)}' EXIT; `);
    const outer = isCaptured;
    isCaptured = true;
    visit(node.script, use === 'feeds' ? 'decides' : use);
    isCaptured = outer;
  }

  function visitPipeline(pipeline: Pipeline, use: Use): void {
    const { commands, prefixes } = pipeline;
    const isNegated = prefixes.some(({ type }) => type === 'Negation');
    const lastUse = isNegated ? (use === 'tested' ? use : 'negated') : use === 'lost' ? 'decides' : use;
    const canDrain = !NEVER_ENDS.test(textOf(pipeline));
    function visitMember(member: SyntaxNode, index: number): void {
      const readers = commands.slice(index + 1);
      const isShown = !isCaptured && readers.every((node) => node.type === 'Command' && ONLY_SHOWS.test(nameOf(node)));
      // With pipefail the shell sees the failure, but `!` and `if` cannot tell it from a search that found nothing.
      const isSeen = seesPipes && (isShown || !(isNegated || use === 'tested'));
      if (readers.length === 0) visit(member, lastUse);
      else watchExit(member, isSeen ? 'decides' : isShown ? 'lost' : 'feeds');
    }
    watch(pipeline, use === 'lost' ? use : 'decides', () => {
      // In /bin/sh, `time` is a program, and takes no group of commands.
      if (prefixes.some(({ type }) => type === 'Time')) return;
      for (const [index, member] of commands.entries()) {
        // A reader that stops early would end the command before it, whose own exit code is then never known.
        if (index > 0 && canDrain && stopsReading(member)) {
          wrap(member, '{ ', '; __cs_drain; }', () => visitMember(member, index));
        } else visitMember(member, index);
      }
    });
  }

  visit(script, 'decides');
  if (edits.length === 0) return source;
  const sorted = edits.toSorted((a, b) => a.pos - b.pos);
  const pieces = sorted.map(({ pos, text }, index) => source.slice(sorted[index - 1]?.end ?? 0, pos) + text);
  // On the script's first line, so that the shell's messages keep their line numbers.
  return `${PROBES}; ${pieces.join('')}${source.slice(sorted.at(-1)?.end)}`;
}

function useOfChild(node: SyntaxNode, child: SyntaxNode, use: Use): Use {
  switch (node.type) {
    case 'If':
    case 'Elif':
      if (child !== node.clause) return use;
      // A loop that is left by `break` waits for something, so its condition may fail in any way.
      return nodesIn(node).some((part) => part.type === 'Command' && nameOf(part) === 'break') ? 'decides' : 'tested';
    case 'For':
    case 'ArithmeticFor':
    case 'While':
      // A loop keeps only the status of its last round.
      return child === node.body ? 'lost' : 'decides';
    default:
      return node.type === 'Function' ? 'decides' : use;
  }
}

/** For `part && …`, where nothing looks at the chain's exit code. */
function useInLostChain(part: SyntaxNode, chain: SyntaxNode): Use {
  if (!ANSWERS.test(lastCommandOf(part))) return 'lost';
  return PREPARES.test(lastCommandOf(chain).split(' ')[0] ?? '') ? 'tested' : 'unclear';
}

/** The words of the simple command that gives the node its exit code. */
function lastCommandOf(node: SyntaxNode | undefined): string {
  if (!node) return '';
  if (node.type === 'Command') return [nameOf(node), ...wordsOf(node)].join(' ');
  if (node.type === 'TestCommand') return 'test';
  const children: SyntaxNode[] = [];
  forEachChild(node, (child) => children.push(child));
  return lastCommandOf(children.at(-1));
}

function exits(node: SyntaxNode | undefined): boolean {
  const leaves = (part: SyntaxNode): boolean =>
    part.type === 'Command' && /^(exit|return|break|continue)$/.test(nameOf(part));
  return node !== undefined && (node.type === 'BraceGroup' ? nodesIn(node).some(leaves) : leaves(node));
}

function stopsReading(node: SyntaxNode): boolean {
  return node.type === 'Command' && /^head\b|^([ef]?grep|rg) (.* )?(-\w*[qml]|--quiet)/.test(lastCommandOf(node));
}
