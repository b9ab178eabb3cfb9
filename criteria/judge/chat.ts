import { APICallError, type FinishReason, type JSONSchema7 } from 'ai';
import { messageOf } from '../../core/errors.ts';
import { excerpt, withoutSecret } from '../../core/text.ts';
import { retryAfterMs } from '../../core/time.ts';
import { JudgeUnavailable, type ModelSettings, PromptTooLong } from './judge.ts';
import { type Prompt, REPLY_SCHEMA } from './prompt.ts';
import { connect, type Dialect, providerAt, providerOfError } from './providers.ts';

/** Room for a model that thinks before it answers. */
export const MAX_OUTPUT_TOKENS = 4096;
const SETTINGS_TO_CHECK: Record<number, string> = {
  400: 'COUNTERSIGN_JUDGE_MODEL, and that COUNTERSIGN_JUDGE names the protocol of the server',
  401: 'COUNTERSIGN_JUDGE_API_KEY',
  403: 'that COUNTERSIGN_JUDGE_API_KEY may use COUNTERSIGN_JUDGE_MODEL',
  404: 'COUNTERSIGN_JUDGE_MODEL, and that COUNTERSIGN_JUDGE_URL ends in /v1',
};

interface Completion {
  /** The reply, without any thinking that the server returned separately. */
  text: string;
  /** Why the reply is refused or incomplete, if it is. */
  earlyEnd: string | undefined;
  /** How much of the prompt the server says that it read. 0 if it does not say. */
  promptTokens: number;
  /** `input_tokens` and `output_tokens` include earlier tries. */
  input_tokens: number;
  output_tokens: number;
}

/** Throws `JudgeUnavailable` when no reply came. */
type Chat = (prompt: Prompt, signal: AbortSignal, maxOutputTokens?: number) => Promise<Completion>;

/** The parts of a request that some servers refuse. Null leaves one out. */
export interface RequestOptions extends Dialect {
  format: 'json_schema' | 'json_object' | null;
  temperature: 0 | null;
}

interface Fallback {
  change: Partial<RequestOptions>;
  /** False when the cause may be this one prompt, and not the server. */
  remember: boolean;
}

const NAMED_OPTION =
  /(?<tokenLimit>max_(?:completion_|output_)?tokens)|(?<temperature>temperature)|(?<format>response.format|json.(?:schema|object|mode)|structured.output|output_(?:config|format)|tool_choice)/i;
const CONTEXT_OVERFLOW = /context.(?:length|size|window|limit)|prompt is too long|maximum prompt length/i;

export function preferredOptions(settings: Omit<ModelSettings, 'dailyTokens'>): RequestOptions {
  return { provider: providerAt(settings), tokenLimit: 'max_tokens', format: 'json_schema', temperature: 0 };
}

/** Drops the request options that the server rejects, and remembers the change once a request has succeeded. */
export function openChat(settings: ModelSettings): Chat {
  const known = preferredOptions(settings);

  return async (prompt, signal, maxOutputTokens = MAX_OUTPUT_TOKENS) => {
    const options = { ...known };
    const learned: Partial<RequestOptions> = {};
    const used = { input_tokens: 0, output_tokens: 0 };
    const apply = ({ change, remember }: Fallback): void => {
      Object.assign(options, change);
      if (remember) Object.assign(learned, change);
    };
    for (;;) {
      try {
        const completion = await complete(settings, options, prompt, signal, maxOutputTokens);
        used.input_tokens += completion.input_tokens;
        used.output_tokens += completion.output_tokens;
        const isEmpty = completion.text.trim() === '';
        if (!isEmpty) Object.assign(known, learned);
        if (!isEmpty || completion.earlyEnd || !options.format) return { ...completion, ...used };
        // An enforced format can keep a model from ending its thinking, which gives an empty reply. Retry without.
        apply({ change: { format: null }, remember: true });
      } catch (error) {
        const fallback = APICallError.isInstance(error) && fallbackFor(options, error.statusCode ?? 0, causeOf(error));
        if (!fallback) throw unavailable(error, settings, signal);
        apply(fallback);
      }
    }
  };
}

async function complete(
  settings: ModelSettings,
  { format, temperature, ...dialect }: RequestOptions,
  { system, prompt }: Prompt,
  abortSignal: AbortSignal,
  maxOutputTokens: number,
): Promise<Completion> {
  const schema = format === 'json_schema' ? (REPLY_SCHEMA as JSONSchema7) : undefined;
  const model = await connect(settings, dialect);
  const { content, finishReason, usage } = await model.doGenerate({
    prompt: [
      { role: 'system', content: system },
      { role: 'user', content: [{ type: 'text', text: prompt }] },
    ],
    responseFormat: format ? { type: 'json', name: 'ruling', schema } : undefined,
    temperature: temperature ?? undefined,
    maxOutputTokens,
    abortSignal,
  });
  const text = content.map((part) => (part.type === 'text' ? part.text : '')).join('');
  const promptTokens = usage.inputTokens.total ?? 0;
  return {
    text,
    earlyEnd: earlyEndOf(finishReason.unified, finishReason.raw, text),
    promptTokens,
    input_tokens: promptTokens,
    output_tokens: usage.outputTokens.total ?? 0,
  };
}

/** Why a reply cannot be used, if the model refused or did not finish. `raw` is the server's own word for `reason`. */
export function earlyEndOf(reason: FinishReason, raw: string | undefined, text: string): string | undefined {
  if (reason === 'stop' || reason === 'tool-calls') return undefined;
  if (reason === 'content-filter') return `it refused to answer${text.trim() && `: "${excerpt(text, 200)}"`}`;
  return `its reply was cut off (${raw}); if this repeats, use a model that thinks less, or a larger context`;
}

/** The SDK gives only the status text for an error that is not in the protocol's shape. */
export function causeOf(error: unknown): string {
  const isUnparsed = APICallError.isInstance(error) && error.data === undefined;
  return (isUnparsed && error.responseBody) || messageOf(error);
}

function unavailable(error: unknown, { apiKey }: ModelSettings, signal: AbortSignal): JudgeUnavailable {
  if (signal.aborted && signal.reason?.name === 'TimeoutError') {
    return new JudgeUnavailable("the judge did not answer in time; if it is slow, raise the criterion's timeout", true);
  }
  const cause = excerpt(withoutSecret(causeOf(error), apiKey), 300);
  if (!APICallError.isInstance(error) || !error.statusCode) {
    return new JudgeUnavailable(`the judge did not answer: ${cause}`, true);
  }
  const { statusCode, isRetryable, responseHeaders } = error;
  const answered = `the judge answered ${statusCode}: ${cause}`;
  // A 5xx about the context size may be temporary: llama-server shares one context between concurrent requests.
  if (!isRetryable && isContextOverflow(cause)) return new PromptTooLong(answered);
  const hint = SETTINGS_TO_CHECK[statusCode] ? ` (check ${SETTINGS_TO_CHECK[statusCode]})` : '';
  return new JudgeUnavailable(
    answered + hint,
    isRetryable || statusCode < 400,
    retryAfterMs(responseHeaders?.['retry-after']),
  );
}

export function isContextOverflow(message: string): boolean {
  return CONTEXT_OVERFLOW.test(message);
}

/** What to change after a rejected request. No change is ever undone, so the retries always end. */
export function fallbackFor(sent: RequestOptions, status: number, message: string): Fallback | undefined {
  const provider = sent.provider === 'compatible' && providerOfError(message);
  if (provider) return { change: { provider }, remember: true };
  const isBadRequest = status === 400 || status === 422;
  // Some servers answer 500 to a request that fails their validation.
  if (!isBadRequest && status !== 500) return undefined;
  const noLimit: Fallback = { change: { tokenLimit: null }, remember: false };
  // vLLM counts the reply's token limit against the context, so the prompt may fit without a limit.
  if (isBadRequest && isContextOverflow(message)) return sent.tokenLimit ? noLimit : undefined;

  const named = NAMED_OPTION.exec(message)?.groups ?? {};
  if (named.tokenLimit && sent.tokenLimit) {
    return sent.tokenLimit === 'max_tokens'
      ? { change: { tokenLimit: 'max_completion_tokens' }, remember: true }
      : { ...noLimit, remember: true };
  }
  if (named.temperature && sent.temperature !== null) return { change: { temperature: null }, remember: true };
  if (named.format && sent.format) {
    return { change: { format: sent.format === 'json_schema' ? 'json_object' : null }, remember: true };
  }
  const canBePlainer = sent.format !== null || sent.temperature !== null;
  return isBadRequest && canBePlainer ? { change: { format: null, temperature: null }, remember: false } : undefined;
}
