import type { SearchQuery } from '../../core/contract/requests.ts';
import type { SearchResults } from '../../core/contract/responses.ts';
import type { SweepReport } from '../../core/contract/surveillance.ts';
import { messageOf, refuse } from '../../core/errors.ts';
import { describeChecks } from '../../core/task/verdict.ts';
import { excerpt } from '../../core/text.ts';
import { type BatchKind, runDueBatch } from '../../runtime/jobs.ts';
import { withoutCredentials } from '../../runtime/masking.ts';
import type { Services } from '../../runtime/services.ts';
import {
  CHECKS_HAVE_ENDED,
  describeMatches,
  type EmbeddingJob,
  findNearest,
  type QueuedSubmission,
  queueMissing,
  readSubmissions,
  saveEmbeddings,
  saveSimilarFailures,
  uncomparedEscalations,
} from '../../store/search.ts';
import { findSimilarFailures } from './similar-failures.ts';

const BATCH = 32;
/** How long a sweep spends on the embedding backlog. The workers' background job does the rest. */
const BACKFILL_MS = 20_000;

interface BatchOutcome {
  taken: number;
  embedded: number;
  /** Why a text was left in the queue. */
  refusal: string | undefined;
}

export async function search({ db, embedder }: Services, { q, only, limit }: SearchQuery): Promise<SearchResults> {
  const { model } = embedder;
  const [vector = []] = await embedder.embed([q]).catch((error) => refuse('unavailable', messageOf(error)));
  if (vector instanceof Error)
    refuse('invalid', `${vector.message}. The embedder accepts other texts, so reword the query.`);
  const neighbours = await findNearest(db, { model, vector }, { limit, onlyFailures: only === 'failures' });
  return { model, items: withoutCredentials(await describeMatches(db, neighbours)) };
}

/** The workers' background job: embeds queued submissions and finds similar failures. No verdict waits for it. */
export async function embedPending(services: Services, signal: AbortSignal): Promise<void> {
  const { db, embedder } = services;
  if (embedder.isDown()) return;
  // Read the escalations first, so that every earlier failure is embedded before they are compared.
  const escalations = await uncomparedEscalations(db, BATCH);
  while (!signal.aborted && (await embedBatch(services, signal)).taken === BATCH);
  // An empty list is saved too, or a text that the embedder refuses would be sent again on every run.
  for (const escalation of escalations) {
    await saveSimilarFailures(db, escalation.id, await findSimilarFailures(services, escalation, signal));
  }
}

/** Embeds the backlog during a sweep. An outage goes into the sweep's report, and does not stop the sweep. */
export async function backfill(services: Services): Promise<NonNullable<SweepReport['memory']>> {
  const giveUpAt = Date.now() + BACKFILL_MS;
  let embedded = 0;
  let cause: string | undefined;
  try {
    await queueMissing(services.db, services.embedder.model);
    for (let taken = BATCH; taken === BATCH && Date.now() < giveUpAt; ) {
      const batch = await embedBatch(services, new AbortController().signal);
      taken = batch.taken;
      embedded += batch.embedded;
      cause ??= batch.refusal;
    }
  } catch (error) {
    cause = messageOf(error);
  }
  return { embedded, cause: cause === undefined ? null : excerpt(cause, 500) };
}

async function embedBatch(services: Services, stopping: AbortSignal): Promise<BatchOutcome> {
  const { db, embedder, log } = services;
  let embedded = 0;
  let refusal: string | undefined;
  const kind: BatchKind<EmbeddingJob> = {
    kind: 'embed',
    batchSize: BATCH,
    readyWhen: CHECKS_HAVE_ENDED,
    backoff: { from: '1m', to: '1m' },
    async runBatch(_, { jobs, retry }) {
      const submissions = await readSubmissions(db, jobs);
      const answers = await embedder.embed(submissions.map(textOf), stopping);
      const vectors = answers.filter((answer) => Array.isArray(answer));
      const accepted = submissions.filter((_, index) => Array.isArray(answers[index]));
      if (accepted.length > 0) await saveEmbeddings(db, embedder.model, accepted, vectors);
      embedded = accepted.length;
      refusal = answers.find((answer) => answer instanceof Error)?.message;
      if (!refusal) return;
      log.warn({ cause: refusal }, 'a submission could not be embedded');
      await retry(
        jobs.filter(({ id }) => !accepted.some(({ job_id }) => job_id === id)),
        refusal,
      );
    },
  };
  const taken = await runDueBatch(services, kind, stopping);
  return { taken, embedded, refusal };
}

/** What failed comes before the agent's own words, since a model may read only the start. */
function textOf({ title, description, feedback, result }: QueuedSubmission): string {
  return [title, excerpt(describeChecks(feedback), 1000), description, result].filter(Boolean).join('\n');
}
