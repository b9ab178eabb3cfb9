import type { Judgement } from '../../core/contract/responses.ts';

export const MORE_CONTEXT =
  'give the model a larger context (OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama-server), or less evidence';

/** Something that the worker gathered itself. The agent may have written it all the same. */
export interface Exhibit {
  label: string;
  text: string;
  /** Only its start is here. */
  cut: boolean;
}

/** All that a judge is shown. */
export interface Case {
  rubric: string;
  task: string;
  result: string;
  evidence: Exhibit[];
}

/** `unreadable` is a reply that holds no verdict that can be trusted. Its `reasons` say why. */
export interface Ruling extends Judgement {
  verdict: 'pass' | 'fail' | 'cannot_tell' | 'unreadable';
  /** Unreadable for a cause that asking again cannot mend. */
  lasting?: true;
}

export interface Judge {
  /** About how many tokens `rule` will use at most. */
  estimate(matter: Case): number;
  /** Throws `JudgeUnavailable` when no reply came. */
  rule(matter: Case, signal: AbortSignal): Promise<Ruling>;
}

export class JudgeUnavailable extends Error {
  /** False for a refusal, such as of the key. */
  readonly mayPass: boolean;
  readonly retryAfterMs: number;

  constructor(message: string, mayPass: boolean, retryAfterMs = 0) {
    super(message);
    this.mayPass = mayPass;
    this.retryAfterMs = retryAfterMs;
  }
}

/** The server refused the prompt for its length. It may well take the next one. */
export class PromptTooLong extends JudgeUnavailable {
  constructor(cause: string) {
    super(`${cause}; ${MORE_CONTEXT}`, false);
  }
}
