import { readFileSync } from 'node:fs';
import { abort } from '../exit.ts';
import { readText } from '../input.ts';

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
