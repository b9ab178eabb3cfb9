// The processes that started this one, which tell a coding agent's shell from a person's terminal.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { identifyProcess, type ProcessIdentity } from '../../runtime/programs/pid-file.ts';

const SHELLS = /^-?(sh|bash|dash|ash|zsh|ksh|fish|env)$/;
/** `npx countersign` runs under a process whose title starts with "npm". */
const LAUNCHERS = /^np[mx]\b/;

interface Ancestor {
  pid: number;
  parent: number;
  name: string;
  args: string[];
  /** The controlling terminal, or null. */
  terminal: string | null;
}

/**
 * Nearest first. The list ends below a person's terminal: an editor may both run an agent and open terminals, and what
 * is typed there is not the agent's doing.
 */
export function listAncestors(): Ancestor[] {
  const found: Ancestor[] = [];
  for (let current = describeProcess(process.ppid); current; ) {
    const parent = describeProcess(current.parent);
    if (isTerminalShell(current, parent)) break;
    found.push(current);
    current = parent;
  }
  return found;
}

/** The coding agent that started this hook or MCP server. Null if a person did, or if it is outside this container. */
export function agentProcess(): ProcessIdentity | null {
  const agent = listAncestors().find(({ name }) => !SHELLS.test(name) && !LAUNCHERS.test(name));
  return agent ? identifyProcess(agent.pid) : null;
}

/** An agent may give its shell a terminal too, but then passes a command or a script. */
function isTerminalShell({ name, args, terminal }: Ancestor, parent: Ancestor | undefined): boolean {
  const [program = '', ...rest] = args;
  const opensTerminal = terminal !== null && (terminal !== parent?.terminal || program.startsWith('-'));
  const hasWork = rest.some((arg, index) =>
    arg.startsWith('-') ? /^-[a-z]*c/.test(arg) : !/^--(init-file|rcfile)$/.test(rest[index - 1] ?? ''),
  );
  return SHELLS.test(name) && opensTerminal && !hasWork;
}

/** Undefined for a process that has ended, or is outside this container. */
function describeProcess(pid: number): Ancestor | undefined {
  if (pid < 1) return undefined;
  try {
    return process.platform === 'linux' ? describeFromProc(pid) : describeWithPs(pid);
  } catch {
    return undefined;
  }
}

function describeFromProc(pid: number): Ancestor {
  const read = (file: string): string => readFileSync(`/proc/${pid}/${file}`, 'utf8');
  const [, name = '', parent = 0, terminal = '0'] = /\((.*)\) \S (\d+) \S+ \S+ (\S+)/s.exec(read('stat')) ?? [];
  const args = read('cmdline').split('\0').filter(Boolean);
  return { pid, parent: Number(parent), name, args, terminal: terminal === '0' ? null : terminal };
}

function describeWithPs(pid: number): Ancestor {
  const line = execFileSync('ps', ['-o', 'ppid=', '-o', 'tty=', '-o', 'args=', '-p', `${pid}`], { encoding: 'utf8' });
  const [parent = 0, terminal = '?', ...args] = line.trim().split(/\s+/);
  const name = basename(args[0] ?? '');
  return { pid, parent: Number(parent), name, args, terminal: terminal.startsWith('?') ? null : terminal };
}
