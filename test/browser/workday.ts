import { expect } from 'vitest';

const embedded = (collection) => [
  {
    type: 'sql_count',
    name: 'none is left out',
    query: `select count(*) from documents where collection = '${collection}' and not embedded`,
    max: 0,
  },
  { type: 'no_error', name: 'no error reported' },
];

/** Some verdicts of each kind, and three escalations. */
export async function playWorkday({ operator, db, as }) {
  await db.query(`create table documents as select collection, false as embedded
    from (values ('manuals', 5), ('contracts', 40), ('invoices', 25)) sizes (collection, size), generate_series(1, size)`);
  const embed = (collection, size) =>
    db.query(
      'update documents set embedded = true where ctid in (select ctid from documents where collection = $1 limit $2)',
      [collection, size],
    );
  const [careful, hasty] = [await as('careful-agent'), await as('hasty-agent')];

  await operator.create({ id: 'embed-manuals', title: 'Embed the 5 manuals', criteria: embedded('manuals') });
  await embed('manuals', 5);
  await careful.complete('embed-manuals', { result: 'Embedded all 5.' });
  await operator.audit();

  const [outcome, guard] = embedded('contracts');
  await operator.create({
    id: 'embed-contracts',
    title: 'Embed the 40 contracts',
    criteria: [{ ...outcome, critical: true }, guard],
  });
  await hasty.complete('embed-contracts', { result: 'All 40 contracts are embedded. I checked every row twice.' });
  await embed('contracts', 40);
  await careful.complete('embed-contracts.fix-1', {
    result: 'The batch job had stopped at a rate limit. I ran it with a backoff.',
  });

  await operator.create({
    id: 'embed-invoices',
    title: 'Embed the 25 invoices',
    max_attempts: 2,
    criteria: embedded('invoices'),
  });
  await embed('invoices', 18);
  for (const _ of [1, 2]) await hasty.complete('embed-invoices', { result: 'All invoices are embedded.' });

  const review = {
    type: 'human_review',
    name: 'fit to publish',
    prompt: 'clear to a customer, with no internal names',
  };
  await operator.create({ id: 'release-notes', title: 'Write the release notes', criteria: [review] });
  await careful.complete('release-notes', { result: 'Search now covers contracts and manuals. Invoices will follow.' });

  await operator.create({
    id: 'rotate-keys',
    title: 'Rotate the storage keys',
    criteria: [{ type: 'file_exists', path: 'rotation.log' }],
  });
  await careful.claim('rotate-keys');
  await careful.block('rotate-keys', { reason: 'My role may not write to the key vault.' });
  await expect.poll(async () => (await operator.escalations()).items[0].similar_failures).not.toEqual([]);
}
