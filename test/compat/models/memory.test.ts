import { expect, test } from 'vitest';
import { backfill } from '../../../operations/search/search.ts';
import { fetchVectors } from '../../../runtime/embedder/embedder.ts';
import { startProduct } from '../../support/product.ts';
import { EMBEDDING_MODEL, startLlamaServer } from './servers.ts';

const url = await startLlamaServer(EMBEDDING_MODEL);
const { operator, ada, db, services, create } = await startProduct({
  configure: () => ({ COUNTERSIGN_EMBEDDING_URL: url, COUNTERSIGN_EMBEDDING_MODEL: EMBEDDING_MODEL }),
});
/** Under 2,000 characters, and far over the model's 512 tokens. */
const LOG = Array.from({ length: 150 }, (_, line) => `e${line}:x-9/q;`).join(' ');
const missing = async () => (await operator.audit()).memory.missing;
const best = async (query) => (await operator.search(query)).items[0]?.task_id;

const ids = {};
for (const [name, title, result] of [
  ['certificate', 'Renew the TLS certificate', 'The HTTPS handshake was refused.'],
  ['invoices', 'Export the invoices', `The accounts do not add up. ${LOG}`],
  ['handbook', 'Translate the handbook', 'The French chapters are unfinished.'],
]) {
  ids[name] = await create({ title });
  await ada.complete(ids[name], { result });
}

test('a text that the server refuses for its length is embedded, and so is the rest of its batch', async () => {
  await expect(fetchVectors({ url, model: EMBEDDING_MODEL }, [LOG])).rejects.toThrow(/500 .*too large/);
  await expect.poll(missing).toBe(0);

  // Once more, with all three due at the same moment.
  await db.query('delete from countersign.embeddings; update countersign.embedding_models set accounted_for = false');
  expect(await backfill(services)).toMatchObject({ cause: null });
  await expect.poll(async () => (await db.query('select from countersign.embeddings')).rowCount).toBe(3);
});

test.each([
  ['secure web connection', 'certificate'],
  ['billing customers for payment', 'invoices'],
  ['manual in a foreign language', 'handbook'],
])('search finds "%s" by its meaning', async (query, name) => {
  await expect.poll(missing).toBe(0);
  expect(await best(query)).toBe(ids[name]);
});

test('a query that is too long is searched by its start', async () => {
  await expect.poll(missing).toBe(0);
  expect(await best(`${'Translate the French handbook. '.repeat(100)}${LOG}`)).toBe(ids.handbook);
});
