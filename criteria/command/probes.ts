// The probes' shell code, and how each kind is written into a script. They leave its output alone, and report each exit
// code but 0 on a descriptor of their own.
import type { Command, SyntaxNode } from 'unbash';
import { lastCommandOf, nameOf } from './shell-script.ts';

export const REPORTS_FD = 6;

/** Each function keeps `$?`. SIGPIPE, which is 141, only means that the reader had seen enough. */
const FUNCTIONS = [
  `__cs_need() { __cs=$?; command -v "$2" >/dev/null || echo "@$1 127" >&${REPORTS_FD}; return $__cs; }`,
  `__cs_end() { __cs=$?; [ $__cs = 0 ] || echo "@$1 $__cs" >&${REPORTS_FD}; return $__cs; }`,
  `__cs_exit() { __cs=$?; case $__cs in 0|141) exit 0; esac; echo "@$1 $__cs" >&${REPORTS_FD}; exit $__cs; }`,
  `__cs_at() { __cs=$?; echo "@$1 1" >&${REPORTS_FD}; return $__cs; }`,
  `__cs_loop() { __cs=$?; [ "\${__cs_left-}" = $1 ] || echo "@$1 1" >&${REPORTS_FD}; __cs_left=; return $__cs; }`,
  '__cs_drain() { __cs=$?; cat >/dev/null; return $__cs; }',
  '__cs_go_on() { __cs=$?; set +e; return $__cs; }',
].join('; ');

/** What the script does with a command's exit code. */
export type Use =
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

/** What a probe reports other than an exit code. */
type Event = 'program missing' | 'line reached' | 'alarm printed' | 'tries used up';

export interface Probe {
  text: string;
  /** The words of the simple command that gives `text` its exit code. */
  command: string;
  /** The line of the script that `text` is in. */
  line: string;
  use: Use | Event;
}

/** Adds the probes inside a node, which have to come between the two halves of the probe around it. */
type Inner = () => void;

export interface ProbeWriter {
  after(node: SyntaxNode, use: Use, inner: Inner): void;
  /** For what runs in a subshell, which `set -e` would end before a probe that follows. */
  atExit(node: SyntaxNode, use: Use, inner: Inner): void;
  inSubstitution(node: SyntaxNode & { text: string }): void;
  /** `text` is the command after the `-exec` of `find`. */
  inExec(find: Command, flag: SyntaxNode, text: string, use: Use): void;
  beforeLine(node: SyntaxNode): void;
  beforeProgram(command: Command, inner: Inner): void;
  beforeAlarm(command: Command, inner: Inner): void;
  afterTries(loop: SyntaxNode, breaks: SyntaxNode[], inner: Inner): void;
  /** A reader that stops early would end the command before it, whose own exit code is then never known. */
  drain(reader: SyntaxNode, inner: Inner): void;
  /** `set -e` does not stop at this node. */
  spare(node: SyntaxNode, inner: Inner): void;
  /** `set -e` does not stop a trap with this action. */
  spareTrap(action: SyntaxNode): void;
  replace(node: SyntaxNode, text: string): void;
  finish(): string;
}

/** Adds each probe to `probes`. A report names a probe by its index there. */
export function probeWriter(source: string, probes: Probe[]): ProbeWriter {
  const edits: { pos: number; end: number; text: string }[] = [];
  const insert = (pos: number, text: string): unknown => edits.push({ pos, end: pos, text });
  const replace = ({ pos, end }: SyntaxNode, text: string): unknown => edits.push({ pos, end, text });

  function wrap(node: SyntaxNode, open: string, close: string, inner: Inner): void {
    insert(node.pos, open);
    inner();
    insert(node.end, close);
  }

  function add(node: SyntaxNode, use: Probe['use'], about?: Partial<Probe>): number {
    const rest = /^(.*[\\|]\n)*.*/.exec(source.slice(node.end))?.[0];
    const line = `${source.slice(source.lastIndexOf('\n', node.pos) + 1, node.end)}${rest}`.trim();
    return (
      probes.push({ text: source.slice(node.pos, node.end), command: lastCommandOf(node), line, use, ...about }) - 1
    );
  }

  // `&& :` keeps a status from ending a script under `set -e`.
  return {
    after: (node, use, inner) => wrap(node, '{ ', `; __cs_end ${add(node, use)} && :; }`, inner),
    // The space keeps an opening bracket before it from becoming `((`.
    atExit: (node, use, inner) => wrap(node, ` ( trap '__cs_exit ${add(node, use)}' EXIT; `, ' )', inner),
    inSubstitution: (node) =>
      insert(node.pos + (node.text.startsWith('`') ? 1 : 2), `trap '__cs_exit ${add(node, 'feeds')}' EXIT; `),
    inExec(find, flag, text, use) {
      const index = add(find, use, { text, command: text });
      insert(flag.end, ` sh -c '(exec "$@") || { c=$?; echo "@${index} $c" >&${REPORTS_FD}; exit $c; }' sh`);
    },
    beforeLine: (node) => insert(node.pos, `__cs_at ${add(node, 'line reached')} && :; `),
    beforeProgram: (command, inner) =>
      wrap(command, `{ __cs_need ${add(command, 'program missing')} ${nameOf(command)} && :; `, '; }', inner),
    beforeAlarm: (command, inner) => wrap(command, `{ __cs_at ${add(command, 'alarm printed')} && :; `, '; }', inner),
    afterTries(loop, breaks, inner) {
      const index = add(loop, 'tries used up');
      wrap(loop, '{ ', `; __cs_loop ${index} && :; }`, inner);
      for (const word of breaks) replace(word, `eval '__cs_left=${index}; break'`);
    },
    drain: (reader, inner) => wrap(reader, '{ ', '; __cs_drain; }', inner),
    spare: (node, inner) => wrap(node, '{ ', '; } && :', inner),
    spareTrap: (action) => insert(action.pos, `'__cs_go_on; '`),
    replace,
    finish() {
      if (edits.length === 0) return source;
      const sorted = edits.toSorted((a, b) => a.pos - b.pos);
      const pieces = sorted.map(({ pos, text }, index) => source.slice(sorted[index - 1]?.end ?? 0, pos) + text);
      // On the script's first line, so that the shell's messages keep their line numbers.
      return `${FUNCTIONS}; ${pieces.join('')}${source.slice(sorted.at(-1)?.end)}`;
    },
  };
}
