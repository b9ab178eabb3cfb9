import { LEXICAL } from '../../core/names.ts';
import { excerpt } from '../../core/text.ts';
import type { EmbeddingEndpoint } from '../settings.ts';
import { EmbeddingFailure, fetchVectors } from './endpoint.ts';
import { lexicalVector } from './lexical.ts';

const PAUSE_AFTER_OUTAGE_MS = 60_000;
/** Every model accepts this many characters, so a shorter text is not rejected for its length. */
const SHORT_TEXT = 100;
const PROBE = 'test';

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
