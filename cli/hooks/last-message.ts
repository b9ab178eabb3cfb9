import { type HookInput, readTranscript } from './session-records.ts';

/** What Gemini sends when the model wrote nothing. */
const NO_TEXT = '[no response text]';

export interface LastMessage {
  text: string;
  /** Set if `text` may hold several messages. The last message ends with this line. */
  lastLine?: string;
}

interface TranscriptRecord {
  id?: string;
  type?: string;
  content?: string | { text?: string; thought?: boolean }[];
  messages?: TranscriptRecord[];
}

/**
 * Claude Code and Codex send the last message. Gemini sends every message of the turn, joined by line breaks, so the last
 * is read from its transcript. `earlier` is what Gemini sent when this turn was last turned back.
 */
export function lastMessage(input: HookInput, earlier: string | null): LastMessage {
  const { last_assistant_message: message, prompt_response: turn } = input;
  if (typeof message === 'string' || typeof turn !== 'string') return { text: message ?? '' };
  if (turn === NO_TEXT) return { text: '' };
  const recorded = lastOfTranscript(readTranscript(input.transcript_path) ?? '');
  // The transcript may lag behind. Gemini also puts spaces between the streamed pieces of `prompt_response`.
  if (recorded !== undefined && withoutSpaces(turn).endsWith(withoutSpaces(recorded))) return { text: recorded };

  const text = (earlier && turn.startsWith(earlier) ? turn.slice(earlier.length) : turn).trim();
  const lines = text.split('\n');
  const jsonStart = lines.findIndex((line, index) => /^[[{]/.test(line) && parseJson(lines.slice(index).join('\n')));
  if (jsonStart >= 0) return { text: lines.slice(jsonStart).join('\n') };
  return lines.length === 1 ? { text } : { text, lastLine: lines.at(-1) ?? '' };
}

/** A transcript is a record on each line or, in older versions, one object with `messages`. */
function lastOfTranscript(transcript: string): string | undefined {
  const records = parseJson(transcript)?.messages ?? transcript.split('\n').flatMap((line) => parseJson(line) ?? []);
  // A message that is updated is written again under its id, and keeps its place.
  const messages = new Map(records.filter(({ type }) => type === 'gemini').map((one) => [one.id ?? one, one.content]));
  const content = [...messages.values()].at(-1);
  return Array.isArray(content) ? content.map(({ text, thought }) => (thought ? '' : (text ?? ''))).join('') : content;
}

function parseJson(text: string): TranscriptRecord | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function withoutSpaces(text: string): string {
  return text.replace(/\s+/g, '');
}
