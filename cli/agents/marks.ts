// Marks of the processes that run agents, so that a command started by one does not act as `dev`'s operator.
// They are files beside the operator's token, since an agent may strip any variable from its shell's environment.
import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Task } from '../../client/index.ts';
import { messageOf } from '../../core/errors.ts';
import { identifyProcess, isRunning, type ProcessIdentity } from '../../runtime/programs/pid-file.ts';
import { DEV_FILE, findDataFolder } from '../data-folder.ts';
import { agentProcess, listAncestors } from './ancestors.ts';
import { digest, stateAt } from './state.ts';

const MARKS = 'sessions';
/** From inside a sandbox or a container every other process seems to have ended, so a mark is not removed at once. */
const KEPT_MS = 7 * 86_400_000;

interface Host {
  kind: 'run' | 'session';
  /** `run`, or the coding agent that has the hooks or the MCP server. */
  process: ProcessIdentity | null;
  /** The id that the coding agent gave its hooks. */
  session?: string | undefined;
}

export interface Mark extends Host {
  /** Null until the session has a task. `root_id` stands for the correction tasks too. */
  work: { agent: string; root_id: string } | null;
}

/** Records that the agent works on this task. */
export type Marker = (agent: string, task: Pick<Task, 'root_id'>) => void;

/** `given` is the data folder that the user named, if any. Without `dev` nothing is marked. */
export function markRun(given: string | undefined): Marker {
  return openMarker(given, { kind: 'run', process: identifyProcess(process.pid) });
}

/** Marks the session before it has a task, so that a `task claim` in its shell can add one. */
export function markSession(given: string | undefined, session?: string): Marker {
  return openMarker(given, { kind: 'session', process: agentProcess(), session });
}

/** Adds a task that was claimed on the command line to the session that ran the command, if one did. */
export function markClaim(given: string | undefined, { agent, root_id }: Task): void {
  const folder = findDataFolder(given, DEV_FILE);
  if (folder === undefined || agent === null) return;
  for (const mark of findMarks(folder))
    if (mark.kind === 'session') saveMark(folder, { ...mark, work: { agent, root_id } });
}

/** The marks of the `run` or the sessions that this command is inside, the latest first. */
export function findMarks(folder: string): Mark[] {
  const marks = readMarks(folder).map(({ mark }) => mark);
  const ancestors = marks.length > 0 ? listAncestors().map(({ pid }) => pid) : [];
  // An agent's sandbox may hide the ancestors, and a daemon loses them. Its variables may still name the session.
  const sessions = Object.entries(process.env).flatMap(
    ([name, id]) => (/_(SESSION|THREAD)_ID$/.test(name) && id) || [],
  );
  const { COUNTERSIGN_TASK_FILE, COUNTERSIGN_AGENT: agent, COUNTERSIGN_TASK: root_id } = process.env;
  const fromRun: Mark[] =
    COUNTERSIGN_TASK_FILE && agent && root_id ? [{ kind: 'run', process: null, work: { agent, root_id } }] : [];
  const isInside = ({ process: host, session }: Mark): boolean =>
    (host !== null && ancestors.includes(host.pid) && isRunning(host)) || sessions.some((id) => id === session);
  return [...fromRun, ...marks.filter(isInside)];
}

function openMarker(given: string | undefined, host: Host): Marker {
  if (host.process === null && !host.session) return () => {};
  // The folder is found once, since hooks and `run` change their directory. An MCP server may start before `dev` does.
  let folder: string | undefined;
  const save = (work: Mark['work']): void => {
    folder ??= findDataFolder(given, DEV_FILE);
    if (folder !== undefined) saveMark(folder, { ...host, work });
  };
  save(null);
  return (agent, { root_id }) => save({ agent, root_id });
}

/** A session has a file for each of its tasks, so no two processes have to update the same list. `run` has one task at a time. */
function saveMark(folder: string, mark: Mark): void {
  const { kind, process: host, session, work } = mark;
  const file = join(folder, MARKS, digest([kind, host, session, kind === 'session' && work?.root_id]));
  try {
    mkdirSync(join(folder, MARKS), { recursive: true, mode: 0o700 });
    writeFileSync(`${file}.${process.pid}`, JSON.stringify(mark));
    renameSync(`${file}.${process.pid}`, file);
    if (kind === 'run' && work === null) process.once('exit', () => rmSync(file, { force: true }));
    if (work === null) removeOldMarks(folder);
  } catch (error) {
    // The task has been claimed by now, so the work goes on.
    console.error(`countersign: Commands in this agent's shell may act as the operator. ${messageOf(error)}`);
  }
}

function removeOldMarks(folder: string): void {
  for (const { file, mark, savedAt } of readMarks(folder)) {
    if (savedAt < Date.now() - KEPT_MS && !(mark.process && isRunning(mark.process))) rmSync(file, { force: true });
  }
}

function readMarks(folder: string): { file: string; mark: Mark; savedAt: number }[] {
  const isThere = statSync(join(folder, MARKS), { throwIfNoEntry: false })?.isDirectory();
  return (isThere ? readdirSync(join(folder, MARKS)) : [])
    .flatMap((name) => {
      const file = join(folder, MARKS, name);
      const mark = stateAt<Mark>(file).last;
      return mark ? { file, mark, savedAt: statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0 } : [];
    })
    .sort((a, b) => b.savedAt - a.savedAt);
}
