import { byteLength, excerpt } from '../../core/text.ts';
import { MAX_OUTPUT_TOKENS, openChat } from './chat.ts';
import {
  type Judge,
  type JudgeAnswer,
  type JudgeInput,
  MORE_CONTEXT,
  type ModelSettings,
  PromptTooLong,
} from './judge.ts';
import { type Prompt, promptFor, readVerdict } from './prompt.ts';

const BYTES_PER_TOKEN = 3;
/** Tokenizers give a word at least one token. 0.8 leaves a margin. */
const MIN_TOKENS_PER_WORD = 0.8;
/** No model has a smaller context, so a lower token count is a proxy's placeholder. */
const MIN_CONTEXT_TOKENS = 256;
/** Every server has room for a prompt of this size. */
const SURE_TO_FIT_TOKENS = 1024;
const PADDING_WORDS = 200;
/** The least that OpenAI takes. */
const SHORTEST_REPLY_TOKENS = 16;
const OTHER_MODEL = 'if this repeats, set COUNTERSIGN_JUDGE_MODEL to a stronger model';

type Usage = Pick<JudgeAnswer, 'input_tokens' | 'output_tokens'>;

export function modelJudge(settings: ModelSettings): Judge {
  const chat = openChat(settings);
  let knownToFit = SURE_TO_FIT_TOKENS;

  /**
   * A server that drops a small part of a prompt shows it only by counting no more tokens for a longer one. So a prompt
   * that is the largest so far is sent again with padding. Adds what that costs to `usage`.
   */
  async function fitsWhole(prompt: Prompt, tokens: number, usage: Usage, signal: AbortSignal): Promise<boolean> {
    if (tokens <= knownToFit) return true;
    try {
      // The padding comes first, since some servers do not count a start that they have cached.
      const padded = { ...prompt, system: `${'padding '.repeat(PADDING_WORDS)}\n${prompt.system}` };
      const { promptTokens, input_tokens, output_tokens } = await chat(padded, signal, SHORTEST_REPLY_TOKENS);
      usage.input_tokens += input_tokens;
      usage.output_tokens += output_tokens;
      // Over the Responses API, a reply that is cut off may come with no count.
      if (promptTokens > 0 && promptTokens < tokens + PADDING_WORDS * MIN_TOKENS_PER_WORD) return false;
    } catch (error) {
      // A server that refuses a long prompt drops nothing.
      if (!(error instanceof PromptTooLong)) throw error;
    }
    knownToFit = Math.max(knownToFit, tokens);
    return true;
  }

  async function rule(input: JudgeInput, signal: AbortSignal): Promise<JudgeAnswer> {
    const prompt = promptFor(input);
    const { text, earlyEnd, promptTokens, ...usage } = await chat(prompt, signal);
    const ruling = (verdict: JudgeAnswer['verdict'], reasons: string[]): JudgeAnswer => ({
      verdict,
      reasons: reasons.slice(0, 10).map((reason) => excerpt(reason, 1000)),
      model: settings.model,
      ...usage,
    });
    const unreadable = (cause: string): JudgeAnswer => ruling('unreadable', [cause]);
    if (wasTruncated(prompt, promptTokens) || !(await fitsWhole(prompt, promptTokens, usage, signal))) {
      const cause = `the prompt did not fit, and the server read only ${promptTokens} tokens of it; ${MORE_CONTEXT}`;
      return { ...unreadable(cause), lasting: true };
    }
    if (earlyEnd) return unreadable(earlyEnd);
    const { verdict, reasons } = readVerdict(text, prompt, input, OTHER_MODEL);
    return ruling(verdict, reasons);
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
