import type { Judgement } from '../../core/contract/responses.ts';

export const MORE_CONTEXT =
  'give the model a larger context (OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama-server), or less evidence';

export interface ModelSettings {
  protocol: 'openai' | 'anthropic';
  model: string;
  url: string;
  apiKey: string | undefined;
  dailyTokens: number;
}

export interface CommandSettings {
  protocol: 'command';
  /** A line for /bin/sh. */
  command: string;
  env: Record<string, string>;
  dailyTokens: number;
}

/** A file or query result that the worker read itself. The agent may still have written its content. */
export interface Evidence {
  label: string;
  text: string;
  /** The text is truncated. */
  cut: boolean;
  /** For a file: the lines that it cites. */
  cited?: string | undefined;
}

/** All that a judge is shown. */
export interface JudgeInput {
  rubric: string;
  task: string;
  result: string;
  evidence: Evidence[];
}

/** `unreadable` is a reply that holds no verdict that can be trusted. Its `reasons` say why. */
export interface JudgeAnswer extends Judgement {
  verdict: 'pass' | 'fail' | 'cannot_tell' | 'unreadable';
  /** The reply is unreadable for a reason that a retry cannot fix. */
  lasting?: true;
}

export interface Judge {
  /** About how many tokens `rule` will use at most. */
  estimate(input: JudgeInput): number;
  /** Throws `JudgeUnavailable` when no reply came. */
  rule(input: JudgeInput, signal: AbortSignal): Promise<JudgeAnswer>;
}

export class JudgeUnavailable extends Error {
  /** False if the server rejected the request, for example for a bad API key. */
  readonly isRetryable: boolean;
  readonly retryAfterMs: number;

  constructor(message: string, isRetryable: boolean, retryAfterMs = 0) {
    super(message);
    this.isRetryable = isRetryable;
    this.retryAfterMs = retryAfterMs;
  }
}

/** The server rejected this prompt as too long. Other prompts may still work. */
export class PromptTooLong extends JudgeUnavailable {
  constructor(cause: string) {
    super(`${cause}; ${MORE_CONTEXT}`, false);
  }
}
