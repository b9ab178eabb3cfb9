// Puts probes around those commands of a script whose failure the shell can hide. They leave its flow and its output
// alone, and write each exit code but 0 to a descriptor of their own.
import { type AndOr, type Command, forEachChild, type Pipeline, parse, type Statement, type SyntaxNode } from 'unbash';
import {
  alwaysSucceeds,
  discardsFailure,
  isReadLater,
  nameOf,
  nodesIn,
  onlyPrints,
  type Script,
  wordsOf,
} from './shell-script.ts';

export const REPORTS_FD = 6;

/** Each function keeps `$?`. SIGPIPE, which is 141, only means that the reader had seen enough. */
const PROBES = [
  `__cs_need() { __cs=$?; command -v "$2" >/dev/null || echo "@$1 127" >&${REPORTS_FD}; return $__cs; }`,
  `__cs_end() { __cs=$?; [ $__cs = 0 ] || echo "@$1 $__cs" >&${REPORTS_FD}; return $__cs; }`,
  `__cs_exit() { __cs=$?; case $__cs in 0|141) exit 0; esac; echo "@$1 $__cs" >&${REPORTS_FD}; exit $__cs; }`,
  `__cs_at() { __cs=$?; echo "@$1 1" >&${REPORTS_FD}; return $__cs; }`,
  '__cs_drain() { __cs=$?; cat >/dev/null; return $__cs; }',
].join('; ');

/** Programs whose exit code 1 means "no", and a higher one that they could not look. */
export const ANSWERS =
  /^(xargs (-\S+ )*)?([efz]?grep|rg|pgrep|kill -0|diff|cmp|test|\[|git (grep|diff)|command|which|type|hash)( |$)/;
const ONLY_SHOWS = /^(tee|cat|head|tail)$/;
const PRINTS = /^(echo|printf)( |$)/;
/** Commands that show a log or stop a server. */
const TIDIES = /^(cat|tail|p?kill(?! -0))( |$)/;
const NEVER_ENDS =
  /\byes\b|\btail\b.* -\w*[fF]|\b(logs|journalctl)\b.* -\w*f|--follow|\/dev\/(u?random|zero)|\b(while|until)\b/;

/** A script that has reached its last command has not stopped early. */
const NOTHING = { text: '', command: '' };

/** What the script does with a command's exit code. */
type Use =
  /** It ends the script, or is read as `$?`. */
  | 'decides'
  | 'lost'
  /** `test -f a && echo ok` before another line, which may be a check or a remark. */
  | 'unclear'
  /** `a || echo failed` before a check. */
  | 'printed'
  /** Another command takes the output, at once or later, and may or may not notice a failure. */
  | 'feeds'
  | 'tested'
  | 'negated'
  /** A fallback follows, so even the program may be missing. */
  | 'optional';

export interface Probe {
  text: string;
  /** The words of the simple command that gives `text` its exit code. */
  command: string;
  /** The line of the script that `text` is in. */
  line: string;
  /** `needed`: the probe looks for the program, before it runs. `reached`: it tells how far the script has come. */
  use: Use | 'needed' | 'reached';
}

/** Gives the script with its probes, and adds these to `probes`. A report names a probe by its index there. */
export function addProbes({ run: source, shell, goesByExitCode }: Script, probes: Probe[], isNested = false): string {
  const script = parse(source);
  if (script.errors?.length || new RegExp(`\\b${REPORTS_FD}[<>]`).test(source)) return source;
  const seesPipes = shell === 'bash' || /pipefail|PIPESTATUS/.test(source);
  // `wait $!` gives a background job's exit code, and `kill $!` needs the job's own process.
  const losesJobs = /\bwait\b/.test(source) && !/\$!|\bkill\b/.test(source);
  const marksLines =
    !isNested && script.commands.length > 1 && source.trim().includes('\n') && !source.includes('PIPESTATUS');
  const edits: { pos: number; end: number; text: string }[] = [];
  const insert = (pos: number, text: string): unknown => edits.push({ pos, end: pos, text });
  const textOf = ({ pos, end }: SyntaxNode): string => source.slice(pos, end);
  const endsByPrinting = PRINTS.test(lastCommandOf(script));
  /** Whether the script itself reads what the visited node prints. */
  let isCaptured = false;

  function probe(node: SyntaxNode, given: Probe['use'], about?: Pick<Probe, 'text' | 'command'>): number {
    const use = given === 'lost' && (isCaptured || isReadLater(node, source)) ? 'feeds' : given;
    const rest = /^(.*[\\|]\n)*.*/.exec(source.slice(node.end))?.[0];
    const line = `${source.slice(source.lastIndexOf('\n', node.pos) + 1, node.end)}${rest}`.trim();
    return probes.push({ text: textOf(node), command: lastCommandOf(node), ...about, line, use }) - 1;
  }

  function capture(isRead: boolean, visitInner: () => void): void {
    const outer = isCaptured;
    isCaptured ||= isRead;
    visitInner();
    isCaptured = outer;
  }

  /** Whether the node only puts a failure into words that no check reads. */
  const isRemark = (node: SyntaxNode): boolean => Boolean(goesByExitCode) && !isCaptured && onlyPrints(textOf(node));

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
      const isPrinted = next && isRead && isRemark(next.command) && !source.includes('PIPESTATUS');
      if (marksLines && statements === script.commands)
        insert(command.pos, `__cs_at ${probe(command, 'reached', next ? undefined : NOTHING)} && :; `);
      if (background) {
        if (losesJobs) watchExit(command, 'lost');
      } else if (isPrinted) watch(command, 'unclear', () => visit(command, use));
      else visit(command, use === 'lost' && isLetGo ? 'decides' : use);
    }
  }

  function visit(node: SyntaxNode, use: Use): void {
    const { type } = node;
    if (type === 'Script' || type === 'CompoundList') visitList(node.commands, use);
    else if (type === 'Command') visitCommand(node, use);
    else if (type === 'Pipeline') visitPipeline(node, use);
    else if (type === 'AndOr') visitChain(node, use);
    else if (type === 'CommandExpansion' || type === 'ProcessSubstitution')
      capture(true, () => visitSubstitution(node, 'feeds'));
    else if (use === 'lost' && (type === 'Subshell' || type === 'TestCommand')) {
      watch(node, use, () => visit(node, 'decides'));
    } else {
      const isRead = type === 'Redirected' && node.redirects.some((redirect) => isReadLater(redirect, source));
      capture(isRead, () => forEachChild(node, (child) => visit(child, useOfChild(node, child, use))));
    }
  }

  function visitChain(chain: AndOr, use: Use): void {
    const { commands, operators } = chain;
    const remark = commands[operators.indexOf('||') + 1];
    const isPrinted =
      operators.lastIndexOf('||') === operators.length - 1 &&
      remark === commands.at(-1) &&
      remark &&
      isRemark(remark) &&
      !commands.some(exits);
    for (const [index, part] of commands.entries()) {
      const fallback = operators[index] === '||' ? commands[index + 1] : undefined;
      if (isPrinted && part !== remark) {
        watch(part, endsByPrinting ? 'unclear' : 'printed', () => visit(part, fallback ? 'optional' : 'tested'));
        continue;
      }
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
    const tidies = TIDIES.test([name, ...words].join(' ')) || (name === 'wait' && isKilled(command));
    const isNoCheck = alwaysSucceeds(command) || exits(command) || (use === 'lost' && tidies);
    // An assignment has its substitution's exit code. A failed command prints nothing, so a comparison fails too.
    const seesFailure =
      !name || (/^(test|\[)$/.test(name) && !words.some((word) => ['-z', '!=', '!', ''].includes(word)));
    const flag = /^(ba|da)?sh$/.test(name) ? words.findIndex((word) => /^-\w*c$/.test(word)) : -1;
    const nested = flag < 0 ? undefined : command.args[flag + 1];

    function visitParts(node: SyntaxNode): void {
      if (node === nested && /^'[^']*'$|^"[^"$`\\]*"$/.test(nested.text)) {
        const shell = words.includes('pipefail') ? 'bash' : undefined;
        const inner = addProbes({ run: nested.text.slice(1, -1), shell }, probes, true);
        edits.push({ pos: node.pos, end: node.end, text: `'${inner.replaceAll("'", `'\\''`)}'` });
      } else if (node.type === 'CommandExpansion' || node.type === 'ProcessSubstitution') {
        const inner = !seesFailure ? 'feeds' : use === 'optional' ? use : 'decides';
        capture(name !== '' || isReadLater(command, source), () => visitSubstitution(node, inner));
      } else {
        forEachChild(node, visitParts);
        if (name === 'find' && node.type === 'Word' && /^-exec(dir)?$/.test(node.value)) watchExec(command, node);
      }
    }
    watch(command, isNoCheck ? 'decides' : use, () => {
      if (!isLookedUp || isNoCheck || use === 'optional') visitParts(command);
      else wrap(command, `{ __cs_need ${probe(command, 'needed')} ${name} && :; `, '; }', () => visitParts(command));
    });
  }

  /** After `kill $job`, the exit code of `wait $job` only tells of the script's own signal. */
  function isKilled(wait: Command): boolean {
    const kills = nodesIn(script).flatMap((node) =>
      node.type === 'Command' && node.pos < wait.pos && /^kill (?!-0)/.test(lastCommandOf(node)) ? wordsOf(node) : [],
    );
    return wordsOf(wait).every((job) => kills.includes(job));
  }

  /** `find` ignores the exit code of `-exec … \;`, or takes it as a condition for what follows. */
  function watchExec(find: Command, flag: SyntaxNode): void {
    const args = find.args.filter(({ pos }) => pos > flag.pos);
    const words = wordsOf(find).slice(-args.length);
    const end = words.findIndex((word) => word === ';' || word === '+');
    if (words[end] !== ';') return;
    const text = words.slice(0, end).join(' ');
    const isRead = isCaptured || end < words.length - 1 || isReadLater(find, source);
    const index = probe(find, isRead || !goesByExitCode ? 'feeds' : 'unclear', { text, command: text });
    insert(flag.end, ` sh -c '(exec "$@") || { c=$?; echo "@${index} $c" >&${REPORTS_FD}; exit $c; }' sh`);
  }

  function visitSubstitution(node: Extract<SyntaxNode, { script: unknown }>, use: Use): void {
    const isBackquoted = node.text.startsWith('`');
    const canFail = nodesIn(node).some((part) => part.type === 'Command' && !alwaysSucceeds(part));
    // Between backquotes, an escape shifts the positions that the parser gives.
    if (!node.script || !canFail || node.text.includes('$?') || (isBackquoted && node.text.includes('\\'))) return;
    if (use === 'feeds') insert(node.pos + (isBackquoted ? 1 : 2), `trap '__cs_exit ${probe(node, use)}' EXIT; `);
    visit(node.script, use === 'feeds' ? 'decides' : use);
  }

  function visitPipeline(pipeline: Pipeline, use: Use): void {
    const { commands, prefixes } = pipeline;
    const isNegated = prefixes.some(({ type }) => type === 'Negation');
    const lastUse = isNegated ? (use === 'tested' ? use : 'negated') : use === 'lost' ? 'decides' : use;
    const canDrain = !NEVER_ENDS.test(textOf(pipeline));
    function visitMember(member: SyntaxNode, index: number): void {
      const readers = commands.slice(index + 1);
      const isShown =
        !isCaptured &&
        !isReadLater(pipeline, source) &&
        readers.every((node) => node.type === 'Command' && ONLY_SHOWS.test(nameOf(node)));
      // With pipefail the shell sees the failure, but `!` and `if` cannot tell it from a search that found nothing.
      const isSeen = seesPipes && (isShown || !(isNegated || use === 'tested'));
      if (readers.length === 0) visit(member, lastUse);
      else capture(!isShown, () => watchExit(member, isSeen ? 'decides' : isShown ? 'lost' : 'feeds'));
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
  // A test before an action is its condition.
  const last = lastCommandOf(chain);
  return ANSWERS.test(last) || PRINTS.test(last) ? 'unclear' : 'tested';
}

/** The words of the simple command that gives the node its exit code. */
function lastCommandOf(node: SyntaxNode | undefined): string {
  if (!node) return '';
  if (node.type === 'Command' && node.name) return [nameOf(node), ...wordsOf(node)].join(' ');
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
