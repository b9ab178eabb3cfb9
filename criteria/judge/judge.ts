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

/** Something that the worker gathered itself. The agent may have written it all the same. */
export interface Evidence {
  label: string;
  text: string;
  /** Only its start is here. */
  cut: boolean;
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
  /** Unreadable for a cause that asking again cannot mend. */
  lasting?: true;
}

export interface Judge {
  /** About how many tokens `rule` will use at most. */
  estimate(input: JudgeInput): number;
  /** Throws `JudgeUnavailable` when no reply came. */
  rule(input: JudgeInput, signal: AbortSignal): Promise<JudgeAnswer>;
}

export class JudgeUnavailable extends Error {
  /** False for a refusal, such as of the key. */
  readonly isRetryable: boolean;
  readonly retryAfterMs: number;

  constructor(message: string, isRetryable: boolean, retryAfterMs = 0) {
    super(message);
    this.isRetryable = isRetryable;
    this.retryAfterMs = retryAfterMs;
  }
}

/** The server refused the prompt for its length. It may well take the next one. */
export class PromptTooLong extends JudgeUnavailable {
  constructor(cause: string) {
    super(`${cause}; ${MORE_CONTEXT}`, false);
  }
}
