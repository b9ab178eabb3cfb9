import type { Countersign, Task, TaskEvent } from '../../client/index.ts';
import { messageOf } from '../../core/errors.ts';
import { isWorkable, takesLateResult } from '../../core/task/briefing.ts';
import { isRunning, livePid, type ProcessIdentity } from '../../runtime/programs/pid-file.ts';
import { agentProcess } from '../agents/ancestors.ts';
import { claimOrRenew, type HeldTask, latestFix, runLockFile } from '../agents/claims.ts';
import { type SavedState, savedState } from '../agents/state.ts';
import { recentTasks } from '../connection/agent-names.ts';
import { abort, codeOf } from '../exit.ts';
import { workspaceOf } from '../workspace.ts';
import { isForOtherCheckout } from './folders.ts';
import type { Hook, Session } from './session.ts';
import { namesTask, readTranscript, saveSessionRecord, sessionsActiveSince } from './session-records.ts';

// Sessions share an agent name, so the server cannot tell them apart. The hooks record which session took each task.

const CLOCK_SLACK_MS = 5000;

interface Owner {
  session: string;
  transcript: string | null;
  process: ProcessIdentity | null;
  /** The id of the `claimed` event. A later claim that no hook made may be another session's. */
  claim: string | undefined;
}

interface FoundTask {
  task: Task | null;
  /** For the user: why this session does not get a task that they may expect it to. */
  remark?: string;
}

export async function findTask(hook: Hook): Promise<FoundTask> {
  const named = process.env.COUNTERSIGN_TASK;
  if (named) return findNamedTask(hook, named);

  const last = await findLastTask(hook);
  if (last && isWorkable(last)) return { task: last };
  const here = workspaceOf(hook.command);
  const recent = (await recentTasks(hook.names)).filter((task) => !isForOtherCheckout(task, here));
  for (const task of recent) if (task.id !== last?.id && (await belongsToSession(hook, task))) return { task };
  const left = hook.event === 'start' && recent.find((task) => task.holder !== null && isLeftBehind(task));
  if (!left || left.id === last?.id) return { task: last };
  const remark = `${left.id} belongs to another session, so nothing is checked in this one. To work on it, resume that session, or start one with COUNTERSIGN_TASK=${left.id}.`;
  return { task: last, remark };
}

/** Renews or takes the claim, and makes the task this session's. */
export async function holdTask(session: Session, task: Task): Promise<HeldTask> {
  // A session that has moved away from its own task still holds it, and is told the way back.
  const workspace = ownsTask(session, task) ? undefined : workspaceOf(session.command);
  const held = await claimOrRenew(session.client, task, workspace);
  await recordOwner(session, held);
  return held;
}

export async function recordOwner({ record, client }: Session, task: Task): Promise<void> {
  const claim = (await lastClaim(client, task))?.id;
  ownerOf(task).save({ session: record.id, transcript: record.transcript, process: agentProcess(), claim });
  saveSessionRecord({ ...record, task: task.root_id });
}

/** Whether the live claim was another session's, of whose work this one knows nothing. A resumed session remembers. */
export async function wasBegunElsewhere(session: Session, task: Task): Promise<boolean> {
  const owner = ownerOf(task).last;
  if (task.holder === null || !owner || owner.claim !== (await lastClaim(session.client, task))?.id) return false;
  return !ownsTask(session, task) && !(session.input.source === 'resume' && continuesSession(session, owner, task));
}

function ownsTask({ record }: Hook, task: Task): boolean {
  return ownerOf(task).last?.session === record.id;
}

/** Naming a task takes it over, unless its session is still open: a nested agent inherits the variable. */
async function findNamedTask(hook: Hook, id: string): Promise<FoundTask> {
  const task = await latestFix(hook.names.own, id).catch((error) =>
    abort('invalid', `COUNTERSIGN_TASK: ${messageOf(error)}`),
  );
  const other = ownsTask(hook, task) ? null : ownerOf(task).last?.process;
  if (task.holder === null || !other || !isRunning(other) || other.pid === agentProcess()?.pid) return { task };
  const remark = `${task.id} belongs to a session that is still open, as process ${other.pid}, so nothing is checked in this one. Close that session to work on it here.`;
  return { task: null, remark };
}

async function findLastTask(hook: Hook): Promise<Task | null> {
  if (hook.record.task === null) return null;
  const task = await latestFix(hook.names.own, hook.record.task).catch((error) =>
    codeOf(error) === 'not_found' ? null : Promise.reject(error),
  );
  // Without an owner, this is another task with the same id, as after the ledger was reset.
  return task && ownerOf(task).last && (await belongsToSession(hook, task)) ? task : null;
}

async function belongsToSession(hook: Hook, task: Task): Promise<boolean> {
  const { event, record, names } = hook;
  const owner = ownerOf(task).last;
  const claim = await lastClaim(names.own, task);
  if (owner && (task.holder === null || owner.claim === claim?.id))
    return owner.session === record.id || continuesSession(hook, owner, task);
  if (livePid(runLockFile(task)) !== undefined) return false;

  // No hook made this claim. A session that made it over MCP or in a shell has the task's id in its transcript.
  const isNamed = namesTask(record, task.root_id);
  const isOpen = isWorkable(task) || takesLateResult(task, task.agent ?? '');
  if (isNamed) return isOpen || task.state === 'verified';
  const mayBeMine = event === 'start' || isNamed === undefined || owner?.session === record.id;
  const since = Date.parse(claim?.at ?? task.updated_at) - CLOCK_SLACK_MS;
  return isOpen && mayBeMine && !sessionsActiveSince(since, record.id).some((other) => namesTask(other, task.root_id));
}

/** `/clear`, and a resumption in some versions, go on under a new session id. */
function continuesSession({ input, record }: Hook, owner: Owner, task: Task): boolean {
  if (!record.isNew) return false;
  if (input.source === 'clear') return owner.process !== null && owner.process.pid === agentProcess()?.pid;
  if (input.source !== 'resume' || record.transcript === null) return false;
  const wasBriefed =
    readTranscript(record.transcript)?.includes(`Task ${task.root_id}`) && namesTask(record, task.root_id);
  return record.transcript === owner.transcript || wasBriefed === true;
}

function isLeftBehind(task: Task): boolean {
  const agent = ownerOf(task).last?.process;
  return livePid(runLockFile(task)) === undefined && !(agent && isRunning(agent));
}

function ownerOf({ root_id, started_at }: Task): SavedState<Owner> {
  return savedState('owner', root_id, started_at);
}

async function lastClaim(client: Countersign, { id }: Task): Promise<TaskEvent | undefined> {
  return (await client.events(id)).items.findLast(({ type }) => type === 'claimed');
}
