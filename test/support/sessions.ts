import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { countersign } from './cli.ts';

export const blocks = (text) => ({ decision: 'block', reason: expect.stringContaining(text) });
export const lets = (text) => ({ systemMessage: expect.stringContaining(text) });
export const briefs = (id) => ({
  hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext: expect.stringContaining(`Task ${id}`) },
});

/** A coding agent's session, as its hooks see it. `env` needs an XDG_STATE_HOME, which also takes the transcript. */
export function openSession({ cwd, env, args = [], run = countersign }) {
  const session_id = randomUUID();
  const transcript_path = join(env.XDG_STATE_HOME, `${session_id}.jsonl`);
  const record = (entry) => appendFileSync(transcript_path, `${JSON.stringify(entry)}\n`);
  record({ session_id });
  const hook = async (name, fields) => {
    const input = JSON.stringify({ session_id, transcript_path, cwd, ...fields });
    const { stdout, exitCode } = await run(['hook', name, ...args], { cwd, env, input });
    expect(exitCode).toBe(0);
    return JSON.parse(stdout);
  };
  return {
    record,
    start: (source = 'startup', fields = {}) => hook('start', { source, ...fields }),
    stop: (last_assistant_message, fields) => hook('stop', { last_assistant_message, ...fields }),
  };
}
