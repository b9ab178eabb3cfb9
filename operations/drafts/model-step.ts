// One reply of the model that drafts, with the retries and waits that its server asks for.
import { APICallError, generateText, type ModelMessage, type ToolSet } from 'ai';
import { refuse } from '../../core/errors.ts';
import { excerpt, withoutSecret } from '../../core/text.ts';
import { retryAfterMs } from '../../core/time.ts';
import { causeOf, fallbackFor, isContextOverflow, type RequestOptions } from '../../criteria/judge/chat.ts';
import { connect } from '../../criteria/judge/providers.ts';
import type { DraftSettings } from '../../runtime/models.ts';

const MAX_OUTPUT_TOKENS = 8192;
/** For all the tries of a step, and the waits between them. */
const STEP_TIMEOUT_MS = 240_000;
const RETRY_WAITS_MS = [2000, 4000];
/** Over a minute in all, since most rate limits are per minute and not all come with a Retry-After. */
const RATE_LIMIT_WAITS_MS = [2000, 4000, 8000, 16_000, 32_000];

type StepRequest = { system: string; messages: ModelMessage[]; tools: ToolSet };
type Step = Awaited<ReturnType<typeof generateText<ToolSet>>>;

/** One reply, with its tools run. Changes the `options` that the server refuses. Undefined if the context is full. */
export async function takeStep(
  settings: DraftSettings,
  options: RequestOptions,
  request: StepRequest,
  wait: (ms: number) => Promise<void>,
): Promise<Step | undefined> {
  const deadline = Date.now() + STEP_TIMEOUT_MS;
  for (let retries = 0; ; ) {
    try {
      return await generate(settings, options, request, deadline);
    } catch (error) {
      const failed = APICallError.isInstance(error) ? error : undefined;
      const [status, cause] = [failed?.statusCode ?? 0, causeOf(error)];
      const fallback = fallbackFor(options, status, cause);
      if (fallback) {
        Object.assign(options, fallback.change);
        continue;
      }
      const askedMs = retryAfterMs(failed?.responseHeaders?.['retry-after']);
      const backoffMs = failed?.isRetryable && (status === 429 ? RATE_LIMIT_WAITS_MS : RETRY_WAITS_MS)[retries++];
      const leftMs = deadline - Date.now();
      if (backoffMs && Math.max(askedMs, backoffMs) < leftMs) {
        await wait(Math.max(askedMs, backoffMs));
        continue;
      }
      if (isContextOverflow(cause)) return undefined;
      const what = status ? `answered ${status}` : 'did not answer';
      const tooLong =
        askedMs > 0 && askedMs >= leftMs
          ? ` and asks for a wait of ${Math.ceil(askedMs / 1000)} seconds, which is more than is left of a step's four minutes`
          : '';
      const said = excerpt(withoutSecret(cause, settings.apiKey), 300);
      return refuse('unavailable', `The model ${settings.model} ${what}${tooLong}: ${said}`);
    }
  }
}

async function generate(
  settings: DraftSettings,
  options: RequestOptions,
  request: StepRequest,
  deadline: number,
): Promise<Step> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(new Error('it took over four minutes')), deadline - Date.now());
  try {
    return await generateText({
      ...request,
      model: await connect(settings, options),
      temperature: options.temperature ?? undefined,
      maxOutputTokens: MAX_OUTPUT_TOKENS,
      // The SDK's own retries ignore a Retry-After of a minute or more.
      maxRetries: 0,
      abortSignal: timeout.signal,
      // The timeout is for the model. A probe may run tests for much longer.
      experimental_onToolCallStart: () => clearTimeout(timer),
    });
  } finally {
    clearTimeout(timer);
  }
}
