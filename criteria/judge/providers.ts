// Which package of the AI SDK talks to a model's server. Each is slow to load, so only the one in use is imported.
import { type LanguageModelMiddleware, wrapLanguageModel } from 'ai';
import { directFetch } from '../loopback.ts';
import type { ModelSettings } from './judge.ts';

type Model = ReturnType<typeof wrapLanguageModel>;
type Server = Omit<ModelSettings, 'dailyTokens'>;

export interface Dialect {
  provider: 'anthropic' | 'openai' | 'groq' | 'compatible';
  /** Null leaves the limit out. Only `compatible` has a choice of names. */
  tokenLimit: 'max_tokens' | 'max_completion_tokens' | null;
}

/** The providers that need their own package. Behind a gateway the host says nothing, but the error does. */
const OWN_PACKAGES = [
  { provider: 'openai', host: /(^|\.)api\.openai\.com$/, error: /v1\/responses/ },
  { provider: 'groq', host: /^api\.groq\.com$/, error: /'reasoning_content' is unsupported/ },
] as const;

/** The finish reasons that various servers give for a complete reply. */
const NATURAL_ENDS = ['eos', 'eos_token', 'end_turn', 'stop_sequence'];

/** The SDK runs no tool after a finish reason that it does not know, and prints each warning to the console. */
const PLAIN_REPLIES: LanguageModelMiddleware = {
  specificationVersion: 'v3',
  async wrapGenerate({ doGenerate }) {
    const reply = await doGenerate();
    const { unified, raw } = reply.finishReason;
    const isWhole = unified === 'other' && (!raw || NATURAL_ENDS.includes(raw));
    return { ...reply, finishReason: { unified: isWhole ? 'stop' : unified, raw }, warnings: [] };
  },
};

/** By default OpenAI's Responses API stores each request, and makes every optional field of a tool required. */
const RESPONSES_OPTIONS: LanguageModelMiddleware = {
  specificationVersion: 'v3',
  transformParams: async ({ params }) => ({
    ...params,
    providerOptions: { openai: { store: false } },
    tools: params.tools?.map((tool) => ({ ...tool, strict: false })),
  }),
};

const NO_TOKEN_LIMIT: LanguageModelMiddleware = {
  specificationVersion: 'v3',
  transformParams: async ({ params }) => ({ ...params, maxOutputTokens: undefined }),
};

export function providerAt({ protocol, url }: Server): Dialect['provider'] {
  if (protocol === 'anthropic') return protocol;
  return OWN_PACKAGES.find(({ host }) => host.test(new URL(url).hostname))?.provider ?? 'compatible';
}

export function providerOfError(message: string): Dialect['provider'] | undefined {
  return OWN_PACKAGES.find(({ error }) => error.test(message))?.provider;
}

export async function connect(server: Server, dialect: Dialect): Promise<Model> {
  // Anthropic's protocol requires a limit.
  const hasLimit = dialect.tokenLimit !== null || dialect.provider === 'anthropic';
  const middleware = hasLimit ? [PLAIN_REPLIES] : [PLAIN_REPLIES, NO_TOKEN_LIMIT];
  return wrapLanguageModel({ model: await load(server, dialect), middleware });
}

async function load({ model, url, apiKey }: Server, { provider, tokenLimit }: Dialect): Promise<Model> {
  // Given no key, a package would send the one in OPENAI_API_KEY or GROQ_API_KEY to this URL.
  const options = { baseURL: url, apiKey: apiKey ?? '', fetch: directFetch };
  switch (provider) {
    case 'anthropic':
      return (await import('@ai-sdk/anthropic')).createAnthropic(options)(model);
    case 'groq':
      return (await import('@ai-sdk/groq')).createGroq(options)(model);
    case 'openai': {
      const openai = (await import('@ai-sdk/openai')).createOpenAI(options);
      return wrapLanguageModel({ model: openai.responses(model), middleware: RESPONSES_OPTIONS });
    }
    case 'compatible':
      return (await import('@ai-sdk/openai-compatible')).createOpenAICompatible({
        ...options,
        // Only under this name does the package send Gemini's thought signatures back. Other servers see no difference.
        name: 'google',
        supportsStructuredOutputs: true,
        transformRequestBody: ({ max_tokens, ...body }) => ({ ...body, [tokenLimit ?? 'max_tokens']: max_tokens }),
      })(model);
  }
}
