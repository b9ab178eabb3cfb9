import type { SearchQuery } from '../../core/contract/requests.ts';
import type { SearchResults } from '../../core/contract/responses.ts';
import { messageOf, refuse } from '../../core/errors.ts';
import type { Services } from '../../runtime/services.ts';
import { nearest, recollect } from '../../store/search.ts';

export async function search({ db, embedder }: Services, { q, only, limit }: SearchQuery): Promise<SearchResults> {
  const { model } = embedder;
  const [vector = []] = await embedder.embed([q]).catch((error) => refuse('unavailable', messageOf(error)));
  if (vector instanceof Error) refuse('invalid', `${vector.message}. It takes other texts, so reword the query.`);
  const neighbours = await nearest(db, { model, vector }, { limit, onlyFailures: only === 'failures' });
  return { model, items: await recollect(db, neighbours) };
}
