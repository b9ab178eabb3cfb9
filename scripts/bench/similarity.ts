// Similarity search: its time as the vectors grow, and how many of the truly nearest its index finds.
import { LEXICAL } from '../../core/names.ts';
import { lexicalVector } from '../../runtime/embedder/lexical.ts';
import type { Cluster } from '../cluster.ts';
import { seededRandom } from '../random.ts';
import { growLedger } from './finished-tasks.ts';
import { median, millisecondsOf, type Row } from './measure.ts';

const [SMALL, LARGE] = [10_000, 100_000];
const [QUERIES, WARM_UP] = [50, 5];
const NEAREST = 10;
const BATCH = 500;
const [TOPICS, WORDS_OF_A_TOPIC, COMMON_WORDS, WORDS_OF_A_TEXT] = [200, 40, 2000, 24];

const random = seededRandom('similarity');

export async function similarity(cluster: Cluster): Promise<Row[]> {
  await growLedger(cluster, LARGE);
  const [small, large] = [await measureAt(cluster, SMALL), await measureAt(cluster, LARGE)];
  const measure = 'similarity search, 100,000 vectors';
  return [
    { measure, value: large.ms, unit: 'ms', beside: ['10,000', small.ms], target: { atMost: 2 } },
    {
      measure: `its recall of the ${NEAREST} nearest`,
      value: large.recall,
      unit: '%',
      beside: ['10,000', small.recall],
    },
  ];
}

async function measureAt(cluster: Cluster, size: number): Promise<{ ms: number; recall: number }> {
  await embedUpTo(cluster, size);
  const queries = Array.from({ length: WARM_UP + QUERIES }, (_, index) => textOf(`query ${index}`));
  const searches: { q: string; ms: number; found: string[] }[] = [];
  for (const q of queries) {
    const found: string[] = [];
    const ms = await millisecondsOf(async () => {
      const { items } = await cluster.operator.search(q, { limit: NEAREST });
      found.push(...items.map(({ task_id }) => task_id));
    });
    searches.push({ q, ms, found });
  }
  const timed = searches.slice(WARM_UP);
  let hits = 0;
  for (const { q, found } of timed) hits += (await trulyNearest(cluster, q)).filter((id) => found.includes(id)).length;
  return { ms: median(timed.map(({ ms }) => ms)), recall: (100 * hits) / (QUERIES * NEAREST) };
}

/** The index is on a cast of the column, so this reads every vector. */
async function trulyNearest({ db }: Cluster, text: string): Promise<string[]> {
  const { rows } = await db.query<{ task_id: string }>(
    `select task_id from countersign.embeddings order by embedding <=> $1 fetch first ${NEAREST} rows with ties`,
    [JSON.stringify(lexicalVector(text))],
  );
  return rows.map(({ task_id }) => task_id);
}

/** Inserts into the live index, as workers do: an index that is built in one go would be a better one. */
async function embedUpTo({ db, interrupted }: Cluster, size: number): Promise<void> {
  console.error(`Embedding until there are ${size} vectors`);
  const { rows } = await db.query<{ task_id: string }>(
    `select task_id from countersign.submissions s
     where task_id like 'copy-%' and not exists (select from countersign.embeddings where task_id = s.task_id)
     order by task_id limit greatest(0, $1 - (select count(*) from countersign.embeddings))`,
    [size],
  );
  for (let start = 0; start < rows.length; start += BATCH) {
    interrupted.throwIfAborted();
    const ids = rows.slice(start, start + BATCH).map(({ task_id }) => task_id);
    await db.query(
      `insert into countersign.embeddings
       select m.id, task_id, 1, embedding from unnest($2::text[], $3::halfvec[]) given (task_id, embedding)
       join countersign.embedding_models m on m.name = $1`,
      [LEXICAL, ids, ids.map((id) => JSON.stringify(lexicalVector(textOf(id))))],
    );
  }
  await db.query('vacuum analyze countersign.embeddings');
}

/** Half of the words are from one topic. The others are common to all, and a few of those are far more frequent than the rest. */
function textOf(key: string): string {
  const topic = Math.floor(random(key) * TOPICS);
  const words = Array.from({ length: WORDS_OF_A_TEXT }, (_, index) =>
    index % 2 === 0
      ? COMMON_WORDS + topic * WORDS_OF_A_TOPIC + random(key, index) * WORDS_OF_A_TOPIC
      : random(key, index) ** 3 * COMMON_WORDS,
  );
  return words.map((number) => `w${Math.floor(number)}`).join(' ');
}
