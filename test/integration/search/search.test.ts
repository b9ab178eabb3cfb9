import { describe, expect, test } from 'vitest';
import { backfill, embedPending, search } from '../../../operations/search/search.ts';
import { openEmbedder } from '../../../runtime/embedder/embedder.ts';
import { transaction } from '../../../store/database.ts';
import { nearestQuery } from '../../../store/search.ts';
import { countersign } from '../../support/cli.ts';
import { refuses, startModelServer } from '../../support/models.ts';
import { refusal, says, startProduct } from '../../support/product.ts';

const models = await startModelServer();
const lexical = await startProduct();
const remote = await startProduct({
  configure: () => ({ COUNTERSIGN_EMBEDDING_URL: models.url, COUNTERSIGN_EMBEDDING_MODEL: 'a-model' }),
});
const missing = (product) => async () => (await product.operator.audit()).memory.missing;
const ids = ({ items }) => items.map(({ task_id }) => task_id);

describe('with the lexical embedder', async () => {
  const { operator, ada, db, create, access } = lexical;
  const work = async (title, result, rest) => {
    const id = await create({ title, criteria: [says('succeeded')], ...rest });
    await ada.complete(id, { result });
    return id;
  };
  const certificate = await work('Renew the proxy certificate', 'The DNS challenge timed out.');
  await ada.complete(`${certificate}.fix-1`, { result: 'It succeeded with the HTTP challenge.' });
  const invoices = await work('Export the invoices', 'A deadlock on the ledger table.');
  await work('Translate the handbook', 'That succeeded.');

  test('search finds similar tasks and failures, and how they ended', async () => {
    await expect.poll(missing(lexical)).toBe(0);
    expect(await operator.search('certificates timed out')).toMatchObject({
      model: 'lexical',
      items: [
        { task_id: certificate, verdict: 'FAIL', ended: { task_id: `${certificate}.fix-1`, state: 'verified' } },
        { task_id: `${certificate}.fix-1`, verdict: 'PASS' },
      ],
    });
    expect(ids(await operator.search('certificate', { only: 'failures' }))).toEqual([certificate]);
    expect(ids(await operator.search('zebra'))).toEqual([]);
    await refusal(operator.search(' '), 'invalid', 'q');

    const env = await access('reader');
    const { stdout } = await countersign(['search', 'invoice', 'deadlock', '--limit', '1'], { env });
    expect(stdout).toMatch(new RegExp(`${invoices} +FAIL[\\s\\S]*now pending in ${invoices}.fix-1`));
  });

  test('an escalation shows the most similar earlier failures of other tasks', async () => {
    const criteria = [says('succeeded'), says('DNS')];
    const id = await work('Renew the mail certificate', 'The DNS challenge timed out again.', {
      criteria,
      max_attempts: 1,
    });
    const similar = async () => (await operator.escalations({ task_id: id })).items[0].similar_failures;
    await expect.poll(similar).not.toEqual([]);
    const found = await similar();
    expect(found[0]).toMatchObject({
      task_id: certificate,
      ended: { state: 'verified', account: expect.stringContaining('HTTP') },
    });
    expect(found.filter(({ task_id, verdict }) => task_id === id || verdict === 'PASS')).toEqual([]);
  });

  test('the search can use the HNSW index', async () => {
    const { id, dimensions } = (await db.query('select * from countersign.embedding_models')).rows[0];
    const { rows } = await transaction(db, async (tx) => {
      await tx.query('set local enable_sort = off');
      const values = [JSON.stringify(Array(dimensions).fill(1)), 3, true, null, null];
      return tx.query(`explain ${nearestQuery(id, dimensions)}`, values);
    });
    expect(JSON.stringify(rows)).toContain(`Index Scan using embeddings_of_model_${id}`);
    const index = await db.query('select indexdef from pg_indexes where indexname = $1', [`embeddings_of_model_${id}`]);
    expect(index.rows[0].indexdef).toContain('USING hnsw');
  });

  test('the audit counts missing vectors, and a sweep backfills them', async () => {
    await expect.poll(missing(lexical)).toBe(0);
    await operator.sweep();
    await db.query('delete from countersign.embeddings where task_id = $1', [invoices]);
    expect((await operator.audit()).memory).toEqual({ model: 'lexical', submissions: 5, missing: 1 });
    await operator.sweep();
    await expect.poll(missing(lexical)).toBe(0);
  });

  test('similar failures are related and listed once each, and there are none where nothing failed', async () => {
    const criteria = [says('succeeded'), says('tried')];
    const outage = 'I tried, but the vault refused the connection on port 8200 every time.';
    const twice = await work('Rotate the storage keys', outage, { criteria, max_attempts: 2 });
    await ada.complete(twice, { result: outage });
    const sameError = await work('Sign the release', outage, { criteria, max_attempts: 1 });
    const related = await work('Rotate the backup keys', 'I tried.', { criteria, max_attempts: 1 });
    const unrelated = await work('Water the plants', 'I tried.', { criteria, max_attempts: 1 });
    const waiting = await work('Rotate the storage keys', 'I tried.', { criteria: [{ type: 'human_review' }] });

    const uncompared = 'select from countersign.escalations where resembles is null and task_id is not null';
    await expect.poll(async () => (await db.query(uncompared)).rowCount).toBe(0);
    const similar = async (id) => ids({ items: (await operator.get(id)).escalations[0].similar_failures });
    expect(await Promise.all([related, sameError, unrelated, waiting].map(similar))).toEqual([
      [twice],
      [twice],
      [],
      [],
    ]);
  });
});

describe('with an embedding endpoint', () => {
  const { operator, ada, services, create } = remote;
  const embeds = ({ body }) =>
    body.input.some((text) => text.includes('poison'))
      ? { status: 400 }
      : { vectors: body.input.map((text) => (text.includes('cat') ? [1e6, 0, 0] : [0, 1, 0])) };

  test('an outage delays no verdict and stops no sweep, and the next sweep makes up for it', async () => {
    models.answer = () => ({ status: 503 });
    const id = await create({ title: 'The cat' });
    expect((await ada.complete(id, { result: 'alpha beta' })).state).toBe('verified');
    await expect.poll(() => models.requests).not.toEqual([]);
    await refusal(operator.search('cat'), 'unavailable', 'embedding endpoint');
    expect(await operator.sweep()).toMatchObject({ verified: true, memory: { cause: expect.stringContaining('503') } });
    expect(await missing(remote)()).toBe(1);

    models.answer = embeds;
    await operator.sweep();
    await expect.poll(missing(remote)).toBe(0);
    expect((await operator.search('a cat')).items).toMatchObject([{ task_id: id, similarity: 1 }]);
  });

  test('vectors of different models are never compared, even at one size', async () => {
    const other = { ...services, embedder: openEmbedder({ url: models.url, model: 'another' }) };
    expect(await search(other, { q: 'cat', limit: 10 })).toEqual({ model: 'another', items: [] });
    expect(await backfill(other)).toEqual({ embedded: 1, cause: null });
    expect((await search(other, { q: 'cat', limit: 10 })).items).toHaveLength(1);
  });

  test('a text that the endpoint refuses keeps no other out', async () => {
    const tasks = await Promise.all(['poison', 'one', 'two'].map((title) => create({ title })));
    await Promise.all(tasks.map((id) => ada.complete(id, { result: 'alpha beta' })));
    await expect.poll(missing(remote)).toBe(1);
  });

  test('a text that is too long is found by its start, in a submission, an escalation and a query', async () => {
    models.answer = (request) =>
      request.body.input.some((text) => text.length > 300)
        ? refuses('input is too large to process', 500)
        : embeds(request);
    const long = { title: 'A long cat', description: 'and more '.repeat(100), max_attempts: 1 };
    const [earlier, later] = [await create(long), await create(long)];
    for (const id of [earlier, later]) await ada.complete(id, { result: 'alpha' });
    const similar = async () => (await operator.escalations({ task_id: later })).items[0].similar_failures;
    await expect.poll(similar).toMatchObject([{ task_id: earlier }]);
    await expect.poll(missing(remote)).toBe(1);
    expect(ids(await operator.search(`cat ${'and more '.repeat(500)}`))).toContain(later);
  });

  test('an escalation or a query that is refused at any length holds up nothing', async () => {
    const [poisoned, healthy] = [
      await create({ title: 'poison', max_attempts: 1 }),
      await create({ title: 'A cat', max_attempts: 1 }),
    ];
    for (const id of [poisoned, healthy]) await ada.complete(id, { result: 'alpha' });
    const uncompared = async () =>
      (await remote.db.query('select from countersign.escalations where resembles is null and task_id is not null'))
        .rowCount;
    await expect.poll(uncompared).toBe(0);
    expect((await operator.escalations({ task_id: healthy })).items[0].similar_failures).not.toEqual([]);
    await refusal(operator.search('poison'), 'invalid', 'reword the query');
  });

  test('nor does an endpoint that hangs hold up a verdict', async () => {
    models.answer = () => null;
    models.requests = [];
    await ada.complete(await create(), { result: 'alpha beta' });
    await expect.poll(() => models.requests).not.toEqual([]);
    expect((await ada.complete(await create(), { result: 'alpha beta' })).state).toBe('verified');
  });
});

describe('an endpoint that is down', async () => {
  const broken = await startModelServer();
  const texts = Array.from({ length: 32 }, (_, index) => `text ${index} `.repeat(100));
  const open = (answer) => {
    broken.answer = answer;
    broken.requests = [];
    return openEmbedder({ url: broken.url, model: 'a-model' });
  };

  test.each([
    [503, 1],
    [500, 2],
    [400, 2],
  ])('and answers %i gets %i requests for a batch, and then a pause', async (status, requests) => {
    const embedder = open(() => ({ status }));
    await expect(embedder.embed(texts)).rejects.toThrow(String(status));
    await lexical.db.query(
      `insert into countersign.jobs (kind, key, payload)
       select 'embed', task_id || ' ' || attempt, jsonb_build_object('task_id', task_id, 'attempt', attempt)
       from countersign.submissions on conflict do nothing`,
    );
    await embedPending({ ...lexical.services, embedder }, new AbortController().signal);
    expect([broken.requests.length, embedder.isDown()]).toEqual([requests, true]);

    broken.answer = () => ({ vectors: [[1, 0]] });
    await embedder.embed(['again']);
    expect(embedder.isDown()).toBe(false);
  });

  test('only after the probe is not asked for every text', async () => {
    const embedder = open(() => (broken.requests.length === 2 ? { vectors: [[1, 0]] } : { status: 500 }));
    await expect(embedder.embed(texts)).rejects.toThrow('500');
    expect(broken.requests.length).toBeLessThan(10);
  });
});
