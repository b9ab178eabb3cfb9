/** The parts of a request that some servers refuse. Null leaves one out. */
export interface RequestOptions {
  tokenLimit: 'max_tokens' | 'max_completion_tokens' | null;
  format: 'json_schema' | 'json_object' | null;
  temperature: 0 | null;
}

export const PREFERRED_OPTIONS: RequestOptions = { tokenLimit: 'max_tokens', format: 'json_schema', temperature: 0 };

export interface Fallback {
  change: Partial<RequestOptions>;
  /** False when the cause may be this one prompt, and not the server. */
  remember: boolean;
}

const NAMED_OPTION =
  /(?<tokenLimit>max_(?:completion_)?tokens)|(?<temperature>temperature)|(?<format>response.format|json.(?:schema|object|mode)|structured.output|output_(?:config|format)|tool_choice)/i;
const CONTEXT_OVERFLOW = /context.(?:length|size|window|limit)|prompt is too long|maximum prompt length/i;

export function isContextOverflow(message: string): boolean {
  return CONTEXT_OVERFLOW.test(message);
}

/** What to change after a rejected request. Each change gives up an option, so the retries always end. */
export function fallbackFor(sent: RequestOptions, status: number, message: string): Fallback | undefined {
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
