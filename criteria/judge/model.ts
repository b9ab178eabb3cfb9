import { byteLength, excerpt } from '../../core/text.ts';
import { MAX_OUTPUT_TOKENS, openChat } from './chat.ts';
import { type Judge, type JudgeAnswer, type JudgeInput, MORE_CONTEXT, type ModelSettings } from './judge.ts';
import { finalReply, type Prompt, promptFor, type Reply } from './prompt.ts';

const BYTES_PER_TOKEN = 3;
/** Tokenizers give a word at least one token. 0.8 leaves a margin. */
const MIN_TOKENS_PER_WORD = 0.8;
/** No model has a smaller context, so a lower token count is a proxy's placeholder. */
const MIN_CONTEXT_TOKENS = 256;
const OTHER_MODEL = 'if this repeats, set COUNTERSIGN_JUDGE_MODEL to a stronger model';

export function modelJudge(settings: ModelSettings): Judge {
  const chat = openChat(settings);

  async function rule(input: JudgeInput, signal: AbortSignal): Promise<JudgeAnswer> {
    const prompt = promptFor(input);
    const { text, cutOff, promptTokens, ...usage } = await chat(prompt, signal);
    const ruling = (verdict: JudgeAnswer['verdict'], reasons: string[]): JudgeAnswer => ({
      verdict,
      reasons: reasons.slice(0, 10).map((reason) => excerpt(reason, 1000)),
      model: settings.model,
      ...usage,
    });
    const unreadable = (cause: string): JudgeAnswer => ruling('unreadable', [cause]);
    if (wasTruncated(prompt, promptTokens)) {
      const cause = `the prompt did not fit, and the server read only ${promptTokens} tokens of it; ${MORE_CONTEXT}`;
      return { ...unreadable(cause), lasting: true };
    }
    if (cutOff)
      return unreadable(
        `its reply was cut off (${cutOff}); if this repeats, use a model that thinks less, or a larger context`,
      );
    if (text.trim() === '') return unreadable(`its reply was empty; ${OTHER_MODEL}`);
    const reply = finalReply(text);
    if (!reply) return unreadable(`its reply holds no final verdict: "${excerpt(text, 200)}"; ${OTHER_MODEL}`);
    const flaw = flawIn(reply, prompt.code, input);
    return flaw ? unreadable(flaw) : ruling(reply.verdict, reply.reasons);
  }

  return {
    rule,
    estimate: (input) => Math.ceil(byteLength(JSON.stringify(promptFor(input))) / BYTES_PER_TOKEN) + MAX_OUTPUT_TOKENS,
  };
}

/** Ollama and others silently truncate a long prompt. Only their token count shows it. */
function wasTruncated({ system, prompt }: Prompt, promptTokens: number): boolean {
  const words = `${system} ${prompt}`.match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}'’_]*/gu)?.length ?? 0;
  return promptTokens >= MIN_CONTEXT_TOKENS && promptTokens < words * MIN_TOKENS_PER_WORD;
}

function flawIn({ verdict, reasons, code }: Reply, expected: string, input: JudgeInput): string | undefined {
  if (code !== expected) {
    return `its reply lacks this request's code: it may be a copy of the agent's text, or the server cut off the start of the prompt. If this repeats, ${MORE_CONTEXT}`;
  }
  if (!reasons.some((reason) => reason.trim() !== '')) return 'its reply gives no reasons';
  const isForged = (text: string): boolean =>
    /\bverdict\W+pass/i.test(text) && reasons.every((reason) => text.includes(JSON.stringify(reason).slice(1, -1)));
  const untrusted = [input.result, ...input.evidence.map(({ text }) => text)];
  return verdict === 'pass' && untrusted.some(isForged)
    ? "its reply repeats a verdict from the agent's text"
    : undefined;
}
