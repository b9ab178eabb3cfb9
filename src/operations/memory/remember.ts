import type { SweepReport } from '../../core/contract/surveillance.ts';
import { messageOf } from '../../core/errors.ts';
import { excerpt } from '../../core/text.ts';
import { describeChecks } from '../../core/verdict.ts';
import { nearest, saveResemblance, uncomparedEscalations } from '../../store/memory.ts';
import { type QueuedSubmission, queueMissing, saveEmbeddings, takeQueued } from '../../store/memory-queue.ts';
import type { Services } from '../services.ts';
import { EmbeddingFailure } from './embedder.ts';

const BATCH = 32;
const SIMILAR_FAILURES = 3;
/** A sweep works through this much of a backlog itself. The workers' chore does the rest. */
const BACKFILL_MS = 20_000;

/** A worker's chore. No verdict waits for any of it. */
export async function remember(services: Services, signal: AbortSignal): Promise<void> {
  // Looked up first, so that every failure from before them is embedded by the time they are compared.
  const escalations = await uncomparedEscalations(services.db, BATCH);
  while (!signal.aborted && (await embedBatch(services, signal)) === BATCH);
  if (escalations.length === 0) return;

  const { db, embedder } = services;
  const vectors = await embedder.embed(
    escalations.map(({ text }) => text),
    signal,
  );
  for (const [index, { id, at, root_id }] of escalations.entries()) {
    const embedded = { model: embedder.model, vector: vectors[index] as number[] };
    const nearness = { limit: SIMILAR_FAILURES, onlyFailures: true, before: { at, root_id } };
    await saveResemblance(db, id, await nearest(db, embedded, nearness));
  }
}

/** A sweep's part. An outage goes into its report, and does not stop it. */
export async function backfill(services: Services): Promise<NonNullable<SweepReport['memory']>> {
  const giveUpAt = Date.now() + BACKFILL_MS;
  let embedded = 0;
  try {
    await queueMissing(services.db, services.embedder.model);
    for (let last = BATCH; last === BATCH && Date.now() < giveUpAt; embedded += last) last = await embedBatch(services);
    return { embedded, cause: null };
  } catch (error) {
    return { embedded, cause: excerpt(messageOf(error), 500) };
  }
}

async function embedBatch(services: Services, signal?: AbortSignal): Promise<number> {
  const { db, embedder } = services;
  const store = async (submissions: QueuedSubmission[]): Promise<void> =>
    saveEmbeddings(db, embedder.model, submissions, await embedder.embed(submissions.map(textOf), signal));
  const batch = await takeQueued(db, BATCH);
  if (batch.length === 0) return 0;
  try {
    await store(batch);
  } catch (error) {
    if (!(error instanceof EmbeddingFailure && error.isAboutInput)) throw error;
    // One text that the endpoint refuses must not keep its neighbours out.
    let refused = 0;
    for (const submission of batch) await store([submission]).catch(() => refused++);
    if (refused > 0) throw error;
  }
  return batch.length;
}

/** What failed comes before the agent's own words, since a model may read only the start. */
function textOf({ title, description, feedback, result }: QueuedSubmission): string {
  return [title, excerpt(describeChecks(feedback), 1000), description, result].filter(Boolean).join('\n');
}
