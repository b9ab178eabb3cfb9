// Walks a script, works out what it does with each exit code, and puts a probe wherever the shell can hide a failure.
import { type AndOr, type Command, forEachChild, type Pipeline, parse, type Statement, type SyntaxNode } from 'unbash';
import { type Probe, type ProbeWriter, probeWriter, REPORTS_FD, type Use } from './probes.ts';
import {
  ANSWERS,
  alwaysSucceeds,
  commandsNamed,
  discardsFailure,
  exits,
  isReadLater,
  lastCommandOf,
  nameOf,
  nodesIn,
  onlyPrints,
  type Script,
  stopsAtEachLine,
  wordsOf,
} from './shell-script.ts';

const ONLY_SHOWS = /^(tee|cat|head|tail)$/;
const PRINTS = /^(echo|printf)( |$)/;
const PRINTS_ALARM = /^(echo|printf) (-e )?\W*(fail(ed|ure)?|error|not ok|missing)\b/i;
/** Commands that show a log or stop a server. */
const TIDIES = /^(cat|tail|p?kill(?! -0))( |$)/;
const STOPS_READING = /^head\b|^([ef]?grep|rg) (.* )?(-\w*[qml]|--quiet)/;
const NEVER_ENDS =
  /\byes\b|\btail\b.* -\w*[fF]|\b(logs|journalctl)\b.* -\w*f|--follow|\/dev\/(u?random|zero)|\b(while|until)\b/;

interface Walk extends Script {
  tree: ReturnType<typeof parse>;
  probes: Probe[];
  write: ProbeWriter;
  marksLines: boolean;
  /** `set -e` is on, and not by the author's wish. */
  isStrictUnasked: boolean;
  /** The script itself reads what the visited node prints. */
  isCaptured: boolean;
}

/** Gives the script with its probes, and adds these to `probes`. */
export function addProbes(script: Script, probes: Probe[], isNested = false): string {
  const { run, shell } = script;
  const tree = parse(run);
  if (tree.errors?.length || new RegExp(`\\b${REPORTS_FD}[<>]`).test(run)) return run;
  const hasLines = !isNested && stopsAtEachLine(run);
  const marksLines = hasLines && tree.commands.length > 1 && !run.includes('PIPESTATUS');
  const isStrictUnasked = hasLines && !shell && !/\bset -(\w*e|o errexit)/.test(run);
  const write = probeWriter(run, probes);
  visit({ ...script, tree, probes, write, marksLines, isStrictUnasked, isCaptured: false }, tree, 'decides');
  return write.finish();
}

function visit(walk: Walk, node: SyntaxNode, use: Use): void {
  const { type } = node;
  if (type === 'Script' || type === 'CompoundList') visitList(walk, node.commands, use);
  else if (type === 'Command') visitCommand(walk, node, use);
  else if (type === 'Pipeline') visitPipeline(walk, node, use);
  else if (type === 'AndOr') visitChain(walk, node, use);
  else if (type === 'CommandExpansion' || type === 'ProcessSubstitution')
    visitSubstitution(capturing(walk, true), node, 'feeds');
  else if (use === 'lost' && (type === 'Subshell' || type === 'TestCommand'))
    watch(walk, node, use, () => visit(walk, node, 'decides'));
  else {
    const isRead = type === 'Redirected' && node.redirects.some((redirect) => isReadLater(redirect, walk.run));
    const inner = (): void =>
      forEachChild(node, (child) => visit(capturing(walk, isRead), child, useOfChild(node, child, use)));
    const breaks = type === 'For' && commandsNamed(node, 'sleep').length > 0 ? commandsNamed(node, 'break') : [];
    if (breaks.length === 0) inner();
    else
      walk.write.afterTries(
        node,
        breaks.flatMap(({ name }) => name ?? []),
        inner,
      );
  }
}

function visitList(walk: Walk, statements: readonly Statement[], last: Use): void {
  const { run, write } = walk;
  for (const [index, { command, background, end }] of statements.entries()) {
    const later = statements.slice(index + 1).map((statement) => statement.command);
    const [next] = later;
    const isRead = /\$\{?\?|PIPESTATUS/.test(run.slice(end, next?.end ?? end));
    const isLetGo = /\bset \+\w*e(?!.*\bset -\w*e)/s.test(run.slice(0, command.pos));
    const use = next ? (isRead ? 'decides' : 'lost') : last;
    const inner = (): void => visit(walk, command, use === 'lost' && isLetGo ? 'decides' : use);

    if (walk.marksLines && statements === walk.tree.commands) write.beforeLine(command);
    if (background) {
      // `wait $!` gives a background job's exit code, and `kill $!` needs the job's own process.
      if (/\bwait\b/.test(run) && !/\$!|\bkill\b/.test(run)) watchExit(walk, command, 'lost');
    } else if (next && isRead && isRemark(walk, next) && !run.includes('PIPESTATUS'))
      watch(walk, command, 'unclear', inner);
    else if (walk.isStrictUnasked && next && isMeantToGoOn(walk, command, later, isRead)) write.spare(command, inner);
    else inner();
  }
}

/** Whether the script goes on to judge the command's exit code or output, or the command only stops its server. */
function isMeantToGoOn(walk: Walk, command: SyntaxNode, later: SyntaxNode[], isCodeRead: boolean): boolean {
  const { run } = walk;
  const [next] = later;
  if (!next || !(command.type === 'Command' || command.type === 'Pipeline')) return false;
  if (command.type === 'Command' && stopsJob(walk, command)) return true;
  const judges = (node: SyntaxNode): boolean => ANSWERS.test(lastCommandOf(node)) || nodesIn(node).some(exits);
  const [, code] = /^(\w+)=\$\?$/.exec(textOf(walk, next)) ?? [];
  if (code) return later.some((node) => judges(node) && new RegExp(`\\$\\{?${code}\\b`).test(textOf(walk, node)));
  return judges(next) && (isCodeRead || isReadLater(command, run.slice(0, next.end)));
}

function visitChain(walk: Walk, chain: AndOr, use: Use): void {
  const { commands, operators } = chain;
  const last = commands.at(-1) as SyntaxNode;
  const isOnlyPrinted =
    operators.indexOf('||') === operators.length - 1 && isRemark(walk, last) && !commands.some(exits);
  const printed = PRINTS.test(lastCommandOf(walk.tree)) ? 'unclear' : 'printed';
  for (const [index, part] of commands.entries()) {
    const fallback = operators[index] === '||' ? commands[index + 1] : undefined;
    if (part === last) visit(walk, part, use);
    else if (isOnlyPrinted) watch(walk, part, printed, () => visit(walk, part, fallback ? 'optional' : 'tested'));
    else if (fallback && discardsFailure(fallback) && !exits(fallback)) continue;
    else if (fallback) visit(walk, part, exits(fallback) ? 'tested' : 'optional');
    else if (operators.includes('||', index) || exits(last)) visit(walk, part, 'tested');
    else visit(walk, part, use === 'lost' ? useInLostChain(part, chain) : use);
  }
}

function visitCommand(walk: Walk, command: Command, use: Use): void {
  const { write } = walk;
  const [name, words] = [nameOf(command), wordsOf(command)];
  const isLookedUp = /^\w[\w.+-]*$/.test(name) && !command.prefix.some((set) => 'name' in set && set.name === 'PATH');
  const tidies = TIDIES.test(lastCommandOf(command)) || stopsJob(walk, command);
  const isNoCheck = alwaysSucceeds(command) || exits(command) || (use === 'lost' && tidies);
  const inner = (): void => visitWords(walk, command, command, use);

  const [action] = command.args;
  if (walk.isStrictUnasked && name === 'trap' && action && /^[^-]/.test(words[0] ?? '') && words.includes('EXIT'))
    write.spareTrap(action);
  if (isRemark(walk, command) && PRINTS_ALARM.test(lastCommandOf(command))) write.beforeAlarm(command, inner);
  else if (isNoCheck) inner();
  else watch(walk, command, use, isLookedUp && use !== 'optional' ? () => write.beforeProgram(command, inner) : inner);
}

/** Finds the commands in a command's words: substitutions, the script of `sh -c`, and what `find` runs. */
function visitWords(walk: Walk, command: Command, node: SyntaxNode, use: Use): void {
  const [name, words] = [nameOf(command), wordsOf(command)];
  const flag = /^(ba|da)?sh$/.test(name) ? words.findIndex((word) => /^-\w*c$/.test(word)) : -1;
  const nested = flag < 0 ? undefined : command.args[flag + 1];
  if (node === nested && /^'[^']*'$|^"[^"$`\\]*"$/.test(nested.text)) {
    const shell = words.includes('pipefail') ? 'bash' : undefined;
    const probed = addProbes({ run: nested.text.slice(1, -1), shell }, walk.probes, true);
    walk.write.replace(node, `'${probed.replaceAll("'", `'\\''`)}'`);
  } else if (node.type === 'CommandExpansion' || node.type === 'ProcessSubstitution') {
    // An assignment has its substitution's exit code. A failed command prints nothing, so a comparison fails too.
    const seesFailure =
      !name || (/^(test|\[)$/.test(name) && !words.some((word) => ['-z', '!=', '!', ''].includes(word)));
    const inner = !seesFailure ? 'feeds' : use === 'optional' ? use : 'decides';
    visitSubstitution(capturing(walk, name !== '' || isReadLater(command, walk.run)), node, inner);
  } else {
    forEachChild(node, (child) => visitWords(walk, command, child, use));
    if (name === 'find' && node.type === 'Word' && /^-exec(dir)?$/.test(node.value)) watchExec(walk, command, node);
  }
}

function visitSubstitution(walk: Walk, node: Extract<SyntaxNode, { script: unknown }>, use: Use): void {
  const canFail = nodesIn(node).some((part) => part.type === 'Command' && !alwaysSucceeds(part));
  // Between backquotes, an escape shifts the positions that the parser gives.
  if (!node.script || !canFail || /\$\?|^`.*\\/s.test(node.text)) return;
  if (use === 'feeds') walk.write.inSubstitution(node);
  visit(walk, node.script, use === 'feeds' ? 'decides' : use);
}

function visitPipeline(walk: Walk, pipeline: Pipeline, use: Use): void {
  const { commands, prefixes } = pipeline;
  const isNegated = prefixes.some(({ type }) => type === 'Negation');
  const lastUse = isNegated ? (use === 'tested' ? use : 'negated') : use === 'lost' ? 'decides' : use;
  const seesPipes = walk.shell === 'bash' || /pipefail|PIPESTATUS/.test(walk.run);
  const canDrain = !NEVER_ENDS.test(textOf(walk, pipeline));

  function visitMember(member: SyntaxNode, index: number): void {
    const readers = commands.slice(index + 1);
    const isShown =
      !walk.isCaptured &&
      !isReadLater(pipeline, walk.run) &&
      readers.every((node) => node.type === 'Command' && ONLY_SHOWS.test(nameOf(node)));
    // With pipefail the shell sees the failure, but `!` and `if` cannot tell it from a search that found nothing.
    const isSeen = seesPipes && (isShown || !(isNegated || use === 'tested'));
    if (readers.length === 0) visit(walk, member, lastUse);
    else watchExit(capturing(walk, !isShown), member, isSeen ? 'decides' : isShown ? 'lost' : 'feeds');
  }
  watch(walk, pipeline, use === 'lost' ? use : 'decides', () => {
    // In /bin/sh, `time` is a program, and takes no group of commands.
    if (prefixes.some(({ type }) => type === 'Time')) return;
    for (const [index, member] of commands.entries()) {
      const stopsReading = index > 0 && member.type === 'Command' && STOPS_READING.test(lastCommandOf(member));
      if (stopsReading && canDrain) walk.write.drain(member, () => visitMember(member, index));
      else visitMember(member, index);
    }
  });
}

function watch(walk: Walk, node: SyntaxNode, use: Use, inner: () => void): void {
  if (use === 'decides' || use === 'optional') inner();
  else walk.write.after(node, useOfOutput(walk, node, use), inner);
}

function watchExit(walk: Walk, node: SyntaxNode, use: Use): void {
  const inner = (): void => visit(walk, node, 'decides');
  if (alwaysSucceeds(node) || textOf(walk, node).includes('$?')) inner();
  else walk.write.atExit(node, useOfOutput(walk, node, use), inner);
}

/** `find` ignores the exit code of `-exec … \;`, or takes it as a condition for what follows. */
function watchExec(walk: Walk, find: Command, flag: SyntaxNode): void {
  const words = wordsOf(find).slice(find.args.findIndex(({ pos }) => pos === flag.pos) + 1);
  const end = words.findIndex((word) => word === ';' || word === '+');
  if (words[end] !== ';') return;
  const isRead = walk.isCaptured || !walk.goesByExitCode || end < words.length - 1 || isReadLater(find, walk.run);
  walk.write.inExec(find, flag, words.slice(0, end).join(' '), isRead ? 'feeds' : 'unclear');
}

/** A lost exit code may not matter where the script reads the output. */
function useOfOutput({ isCaptured, run }: Walk, node: SyntaxNode, use: Use): Use {
  return use === 'lost' && (isCaptured || isReadLater(node, run)) ? 'feeds' : use;
}

function useOfChild(node: SyntaxNode, child: SyntaxNode, use: Use): Use {
  switch (node.type) {
    case 'If':
    case 'Elif':
      if (child !== node.clause) return use;
      // A loop that is left by `break` waits for something, so its condition may fail in any way.
      return commandsNamed(node, 'break').length > 0 ? 'decides' : 'tested';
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

/** Whether the node only prints words that no check reads. */
function isRemark(walk: Walk, node: SyntaxNode): boolean {
  return Boolean(walk.goesByExitCode) && !walk.isCaptured && onlyPrints(textOf(walk, node));
}

/** `kill $job`, or `wait $job` after it, whose exit code only tells of the script's own signal. */
function stopsJob({ tree }: Walk, command: Command): boolean {
  const kills = commandsNamed(tree, 'kill').filter((kill) => kill.pos <= command.pos && wordsOf(kill)[0] !== '-0');
  if (nameOf(command) !== 'wait') return kills.includes(command);
  return wordsOf(command).every((job) => kills.flatMap(wordsOf).includes(job));
}

function capturing(walk: Walk, isRead: boolean): Walk {
  return isRead ? { ...walk, isCaptured: true } : walk;
}

function textOf({ run }: Walk, { pos, end }: SyntaxNode): string {
  return run.slice(pos, end);
}
