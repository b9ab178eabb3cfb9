import { messageOf } from '../../core/errors.ts';
import { LEXICAL } from '../../core/names.ts';
import { excerpt, withoutSecret } from '../../core/text.ts';
import { directFetch } from '../../criteria/loopback.ts';
import { withoutCredentials } from '../masking.ts';
import type { EmbeddingEndpoint } from '../settings.ts';
import { lexicalVector } from './lexical.ts';

const PAUSE_AFTER_OUTAGE_MS = 60_000;
/** Every model accepts this many characters, so a shorter text is not rejected for its length. */
const SHORT_TEXT = 100;
const PROBE = 'test';

const TIMEOUT_MS = 20_000;
/** The most dimensions that pgvector can index. */
const MAX_DIMENSIONS = 4000;
/** Statuses that may mean a rejected input. llama-server answers 500 to a text that is too long. */
const REFUSALS = [400, 413, 422, 500];

type Answer = number[] | EmbeddingFailure;

export interface Embedder {
  model: string;
  /** Returns each text's vector, or why the endpoint rejected that text. Throws if the endpoint accepts no text. */
  embed(texts: string[], signal?: AbortSignal): Promise<Answer[]>;
  /** The last call failed, less than a minute ago. Background work should wait. */
  isDown(): boolean;
}

export function openEmbedder(endpoint: EmbeddingEndpoint | undefined): Embedder {
  if (!endpoint) return { model: LEXICAL, embed: async (texts) => texts.map(lexicalVector), isDown: () => false };
  let downUntil = 0;
  return {
    model: endpoint.model,
    isDown: () => Date.now() < downUntil,
    async embed(texts, signal) {
      if (texts.length === 0) return [];
      try {
        const answers = await embedAll(endpoint, texts, signal);
        downUntil = 0;
        return answers;
      } catch (error) {
        if (!signal?.aborted) downUntil = Date.now() + PAUSE_AFTER_OUTAGE_MS;
        throw error;
      }
    },
  };
}

/** The HTTP status cannot distinguish a rejected text from a broken endpoint, so a one-word probe request decides. */
async function embedAll(endpoint: EmbeddingEndpoint, texts: string[], signal?: AbortSignal): Promise<Answer[]> {
  const vectors = await fetchVectors(endpoint, texts, signal).catch(keepRefusal);
  if (Array.isArray(vectors)) return vectors;
  await fetchVectors(endpoint, [PROBE], signal);
  const answers: Answer[] = [];
  for (const text of texts) answers.push(await embedStart(endpoint, text, signal));
  return answers;
}

/** Halves a text until the endpoint accepts it. The protocol has no way to ask for a model's length limit. */
async function embedStart(endpoint: EmbeddingEndpoint, text: string, signal?: AbortSignal): Promise<Answer> {
  const vectors = await fetchVectors(endpoint, [text], signal).catch(keepRefusal);
  if (Array.isArray(vectors)) return vectors[0] as number[];
  if (text.length > SHORT_TEXT) return embedStart(endpoint, excerpt(text, Math.ceil(text.length / 2)), signal);
  // The endpoint may have broken since the first probe.
  await fetchVectors(endpoint, [PROBE], signal);
  return vectors;
}

function keepRefusal(error: unknown): EmbeddingFailure {
  if (error instanceof EmbeddingFailure && error.mayBeAboutInput) return error;
  throw error;
}

class EmbeddingFailure extends Error {
  /** One of the texts may be the cause, and not the endpoint. */
  readonly mayBeAboutInput: boolean;

  constructor(message: string, mayBeAboutInput = false) {
    super(`The embedding endpoint failed: ${message}`);
    this.mayBeAboutInput = mayBeAboutInput;
  }
}

/** One vector for each text. Throws an `EmbeddingFailure`. */
export async function fetchVectors(
  endpoint: EmbeddingEndpoint,
  texts: string[],
  signal?: AbortSignal,
): Promise<number[][]> {
  return normalize(await request(endpoint, withoutCredentials(texts), signal), texts);
}

async function request(
  { url, model, apiKey, dimensions }: EmbeddingEndpoint,
  values: string[],
  signal: AbortSignal | undefined,
): Promise<number[][]> {
  const [{ embedMany, APICallError }, { createOpenAICompatible }] = await Promise.all([
    import('ai'),
    import('@ai-sdk/openai-compatible'),
  ]);
  // Kept in a variable: Node garbage-collects a timeout that only `AbortSignal.any` refers to.
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const { embeddings } = await embedMany({
      model: createOpenAICompatible({ name: 'embedder', baseURL: url, apiKey, fetch: directFetch }).embeddingModel(
        model,
      ),
      values,
      providerOptions: { embedder: { dimensions } },
      maxRetries: 0,
      abortSignal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    });
    return embeddings;
  } catch (error) {
    const status = APICallError.isInstance(error) ? error.statusCode : undefined;
    const cause = timeout.aborted ? 'no answer in time' : [status, messageOf(error)].filter(Boolean).join(' ');
    throw new EmbeddingFailure(excerpt(withoutSecret(cause, apiKey), 300), REFUSALS.includes(status ?? 0));
  }
}

/** Validates the vectors and scales each to length 1, which fits half precision and does not change the cosine. */
function normalize(vectors: number[][], texts: string[]): number[][] {
  const size = vectors[0]?.length ?? 0;
  if (size > MAX_DIMENSIONS) {
    throw new EmbeddingFailure(`${size} dimensions are too many to index; set COUNTERSIGN_EMBEDDING_DIMENSIONS`);
  }
  const lengths = vectors.map((vector) => (vector.length === size ? Math.hypot(...vector) : 0));
  if (vectors.length !== texts.length || !lengths.every(Boolean)) {
    throw new EmbeddingFailure('it did not return one vector for each text, all of the same size');
  }
  return vectors.map((vector, index) => vector.map((number) => number / (lengths[index] as number)));
}
