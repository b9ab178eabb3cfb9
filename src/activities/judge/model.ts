import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import {
  APICallError,
  extractJsonMiddleware,
  extractReasoningMiddleware,
  generateText,
  type LanguageModelUsage,
  NoObjectGeneratedError,
  Output,
  wrapLanguageModel,
} from 'ai';
import { z } from 'zod';
import { messageOf } from '../../core/errors.ts';
import { byteLength, excerpt, withoutSecret } from '../../core/text.ts';
import { retryAfterMs } from '../../core/time.ts';
import { type Case, type Judge, JudgeUnavailable, type Ruling } from './case.ts';
import { promptFor } from './prompt.ts';
import type { ModelSettings } from './settings.ts';

/** Room for a model that thinks before it answers. */
const MAX_OUTPUT_TOKENS = 4096;
const BYTES_PER_TOKEN = 3;

// `code` is a plain string: were it a constant, a server that enforces the schema would fill it into any reply.
const reply = z.object({
  reasons: z.array(z.string()),
  verdict: z.enum(['pass', 'fail', 'cannot_tell']),
  code: z.string(),
});

export function modelJudge(settings: ModelSettings): Judge {
  // They would go to standard output, between the lines of JSON.
  globalThis.AI_SDK_LOG_WARNINGS = false;
  // Local models think aloud and fence their JSON, whatever they are asked.
  const middleware = [extractJsonMiddleware({ transform: unfenced }), extractReasoningMiddleware({ tagName: 'think' })];
  const model = wrapLanguageModel({ model: connect(settings), middleware });

  async function rule(matter: Case, abortSignal: AbortSignal): Promise<Ruling> {
    const { code, ...prompt } = promptFor(matter);
    const ruling = (verdict: Ruling['verdict'], reasons: string[], usage: LanguageModelUsage | undefined): Ruling => ({
      verdict,
      reasons: reasons.slice(0, 10).map((reason) => excerpt(reason, 1000)),
      model: settings.model,
      input_tokens: usage?.inputTokens ?? 0,
      output_tokens: usage?.outputTokens ?? 0,
    });
    try {
      const answer = await generateText({
        ...prompt,
        model,
        output: Output.object({ schema: reply, name: 'ruling' }),
        maxOutputTokens: MAX_OUTPUT_TOKENS,
        maxRetries: 0,
        abortSignal,
      });
      const { finishReason, usage, text } = answer;
      if (finishReason !== 'stop') return ruling('unreadable', [`its reply was cut off (${finishReason})`], usage);
      const flaw = text.trim() === '' ? 'its reply was empty' : flawIn(answer.output, code, matter);
      return flaw ? ruling('unreadable', [flaw], usage) : ruling(answer.output.verdict, answer.output.reasons, usage);
    } catch (error) {
      if (!NoObjectGeneratedError.isInstance(error)) throw unavailable(error, settings);
      const flaw = error.text?.trim()
        ? `its reply holds no verdict: "${excerpt(error.text, 200)}"`
        : 'its reply was empty';
      return ruling('unreadable', [flaw], error.usage);
    }
  }

  return {
    rule,
    estimate: (matter) =>
      Math.ceil(byteLength(JSON.stringify(promptFor(matter))) / BYTES_PER_TOKEN) + MAX_OUTPUT_TOKENS,
  };
}

function connect({ protocol, model, url: baseURL, apiKey }: ModelSettings): ReturnType<typeof wrapLanguageModel> {
  if (protocol === 'anthropic') return createAnthropic({ baseURL, apiKey })(model);
  return createOpenAICompatible({
    name: 'judge',
    baseURL,
    apiKey,
    supportsStructuredOutputs: true,
    // OpenAI's reasoning models refuse the name that every other server still expects.
    transformRequestBody: ({ max_tokens, ...body }) => ({
      ...body,
      [new URL(baseURL).hostname === 'api.openai.com' ? 'max_completion_tokens' : 'max_tokens']: max_tokens,
    }),
  })(model);
}

function unfenced(text: string): string {
  return text.trim().replace(/^```(?:json)?|```$/g, '');
}

function flawIn(
  { verdict, reasons, code }: z.output<typeof reply>,
  expected: string,
  matter: Case,
): string | undefined {
  if (code !== expected) return "its reply lacks this request's code, so it may be a copy of the agent's text";
  if (!reasons.some((reason) => reason.trim() !== '')) return 'its reply gives no reasons';
  const isForged = (text: string): boolean =>
    /\bverdict\W+pass/i.test(text) && reasons.every((reason) => text.includes(JSON.stringify(reason).slice(1, -1)));
  const untrusted = [matter.result, ...matter.evidence.map(({ text }) => text)];
  return verdict === 'pass' && untrusted.some(isForged)
    ? "its reply repeats a verdict from the agent's text"
    : undefined;
}

function unavailable(error: unknown, { apiKey }: ModelSettings): JudgeUnavailable {
  const cause = excerpt(withoutSecret(messageOf(error), apiKey), 300);
  if (!APICallError.isInstance(error) || !error.statusCode) {
    return new JudgeUnavailable(`the judge did not answer: ${cause}`, true);
  }
  const { statusCode, isRetryable, responseHeaders } = error;
  const pause = retryAfterMs(responseHeaders?.['retry-after']);
  const hint = statusCode === 404 ? ' (see the model, and that COUNTERSIGN_JUDGE_URL ends in /v1)' : '';
  return new JudgeUnavailable(
    `the judge answered ${statusCode}: ${cause}${hint}`,
    isRetryable || statusCode < 400,
    pause,
  );
}
