import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { digest, stateAt, stateFolder } from '../agents/state.ts';
import { abort } from '../exit.ts';
import { readText } from '../input.ts';

const KEPT_MS = 90 * 86_400_000;

/** What the hooks remember of one session of a coding agent. */
export interface SessionRecord {
  id: string;
  /** Where the session started. */
  folder: string;
  transcript: string | null;
  /** The root id of the task that it took last. */
  task: string | null;
  /** No hook has run for this session before. */
  isNew: boolean;
}

/** The union of the fields that Claude Code, Codex and Gemini send to a hook. */
export interface HookInput {
  session_id?: string;
  transcript_path?: string | null;
  cwd?: string;
  hook_event_name?: string;
  /** Why a session starts: startup, resume, clear, compact or fork. */
  source?: string;
  last_assistant_message?: string | null;
  prompt_response?: string;
  background_tasks?: { id?: string; type?: string; status?: string }[];
}

export function openSessionRecord({ session_id, cwd, transcript_path }: HookInput): SessionRecord {
  const here = cwd || process.cwd();
  const id = session_id || `in ${here}`;
  const { last } = stateAt<SessionRecord>(fileOf(id));
  const folder = last && existsSync(last.folder) ? last.folder : here;
  const transcript = transcript_path || last?.transcript || null;
  if (!last) removeOldRecords();
  return saveSessionRecord({ id, folder, transcript, task: last?.task ?? null, isNew: last === null });
}

export function saveSessionRecord(record: SessionRecord): SessionRecord {
  stateAt<SessionRecord>(fileOf(record.id)).save(record);
  return record;
}

/** Whether the session's transcript has the id as a word of its own. Undefined without a transcript. */
export function namesTask({ transcript }: SessionRecord, id: string): boolean | undefined {
  const text = readTranscript(transcript);
  const word = new RegExp(`(?<=^|[^\\w.-]|\\\\n)${id.replace(/[.*+?^${}()|[\]\\]/g, '\\$&')}(?![\\w-])`);
  return text === undefined ? undefined : word.test(text);
}

/** The other sessions on this machine whose transcripts have grown since that time. */
export function sessionsActiveSince(time: number, except: string): SessionRecord[] {
  return recordFiles()
    .flatMap((file) => stateAt<SessionRecord>(file).last ?? [])
    .filter(({ id, transcript }) => id !== except && transcript !== null && modifiedAt(transcript) >= time);
}

function removeOldRecords(): void {
  for (const file of recordFiles()) if (modifiedAt(file) < Date.now() - KEPT_MS) rmSync(file, { force: true });
}

function fileOf(id: string): string {
  return join(stateFolder('sessions'), digest(id));
}

function recordFiles(): string[] {
  const folder = stateFolder('sessions');
  return readdirSync(folder).map((name) => join(folder, name));
}

function modifiedAt(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

export async function readHookInput(): Promise<HookInput> {
  const text = process.stdin.isTTY ? '' : (await readText('-')).trim();
  try {
    return { ...JSON.parse(text || '{}') };
  } catch (error) {
    abort('invalid', `The hook's input is not JSON: ${(error as Error).message}`);
  }
}

/** Undefined if the agent keeps no transcript, or has not written it yet. */
export function readTranscript(path: string | null | undefined): string | undefined {
  try {
    return (path && readFileSync(path, 'utf8')) || undefined;
  } catch {
    return undefined;
  }
}
