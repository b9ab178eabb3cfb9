// `track` and `migrate` on a publisher, with a real subscriber.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { describe, expect, inject, onTestFinished, test } from 'vitest';
import { track } from '../../../operations/journal/track.ts';
import { migrate } from '../../../store/migrate.ts';
import { JOURNAL_OF_030 } from '../../support/harmless-cases.ts';
import { startOldPostgres } from '../../support/old-postgres.ts';
import { createDatabase, unique } from '../../support/product.ts';
import { run, urlWith } from '../../support/source.ts';
import { CUSTOMERS } from '../../support/tracked-source.ts';

const settings = { wal_level: 'logical', wal_retrieve_retry_interval: '100ms' };
const servers = [
  { major: 14, ...(await startOldPostgres(14, { pgvector: true, settings })) },
  { major: 18, ...(await startOldPostgres('18.6', { pgvector: '0.8.1', settings })) },
];
const INSTALLERS = [
  ['track', (url) => track(url, { tables: ['customers'] })],
  ['migrate', migrate],
];
const publishing = (url) => urlWith(url, { search: 'options=-c%20countersign.publish%3Don' });

describe.each(servers)('Postgres $major', ({ major, url, bin }) => {
  async function copySchema(from, to, ...options) {
    const { stdout } = await execa(join(bin, 'pg_dump'), ['--schema-only', '--no-publications', ...options, from]);
    await execa(join(bin, 'psql'), ['-X', '-v', 'ON_ERROR_STOP=1', to], { input: stdout });
  }

  /** Two databases of one server. `arrives` writes a row to the first, and waits for it in the second. */
  async function replicate(what, prepare = async (_) => {}) {
    const [publisher, subscriber, name] = [await createDatabase(url), await createDatabase(url), unique('copy')];
    await prepare(publisher);
    await run(
      publisher,
      `create extension if not exists vector; create table if not exists beats (id int primary key)`,
    );
    await copySchema(publisher, subscriber);
    await run(publisher, `create publication everything for ${what}`);
    // A subscription to its own server would wait for itself to make the slot.
    await run(publisher, `select pg_create_logical_replication_slot('${name}', 'pgoutput')`);
    await run(
      subscriber,
      `create subscription ${name} connection '${publisher}' publication everything with (create_slot = false, copy_data = false)`,
    );
    onTestFinished(() => run(subscriber, `drop subscription ${name}`));
    let beats = 0;
    const arrives = async () => {
      await run(publisher, `insert into beats values (${++beats})`);
      await expect.poll(async () => (await run(subscriber, 'table beats')).rowCount).toBe(beats);
    };
    return { publisher, subscriber, arrives, turn: (state) => run(subscriber, `alter subscription ${name} ${state}`) };
  }
  const withCustomers = (database) => run(database, CUSTOMERS);

  test.each(INSTALLERS)(
    '%s is refused under a publication of all tables, and works in the way that it says',
    async (_, install) => {
      const { publisher, subscriber, arrives, turn } = await replicate('all tables', withCustomers);
      await expect(install(publisher)).rejects.toThrow(
        /publication everything would take in the schema countersign.*countersign.publish=on/,
      );
      expect((await run(publisher, `select from pg_namespace where nspname like 'countersign%'`)).rowCount).toBe(0);
      await arrives();

      await turn('disable');
      await install(publishing(publisher));
      await copySchema(publisher, subscriber, '--schema', 'countersign*');
      await turn('enable');
      await run(publisher, 'delete from customers');
      await install(publisher);
      await arrives();
    },
  );

  test.each(INSTALLERS)("%s works under a publication of the user's own tables", async (_, install) => {
    const own = major >= 15 ? 'tables in schema public' : 'table beats, customers';
    const { publisher, arrives } = await replicate(own, withCustomers);
    await install(publisher);
    await run(publisher, 'delete from customers');
    await arrives();
  });

  test.runIf(major >= 15).each(INSTALLERS)(
    "%s is refused under a publication of Countersign's schema",
    async (_, install) => {
      const { publisher, arrives } = await replicate(
        'tables in schema public, countersign, countersign_journal_private',
        (database) =>
          run(database, `${CUSTOMERS} create schema countersign; create schema countersign_journal_private`),
      );
      await expect(install(publisher)).rejects.toThrow('Nothing was changed');
      await arrives();
    },
  );

  test('a replicated journal of 0.3.0 is upgraded, and pruned, while its subscriber goes on', async () => {
    const { publisher, arrives } = await replicate('all tables', (database) =>
      run(database, CUSTOMERS + JOURNAL_OF_030),
    );
    await run(publisher, 'delete from customers where id = 1');
    expect((await track(publisher, { tables: ['customers'], keep: '1ms' })).notes).toHaveLength(2);
    await run(publisher, 'delete from customers');
    await run(publisher, `select countersign_journal.hold('a worker', null)`);
    await run(
      publisher,
      `update countersign_journal_private.journal_entries set at = at - interval '1 day' where kind = 'd'`,
    );
    expect((await track(publisher, { tables: ['customers'] })).notes).toEqual(['Old entries removed: 5.']);
    await arrives();
  });

  test('a table of the subscriber can be tracked', async () => {
    const { subscriber, arrives } = await replicate('all tables');
    await track(subscriber, { tables: ['beats'] });
    await arrives();
    expect((await run(subscriber, 'select kind from countersign_journal.changes')).rows).toEqual([{ kind: 'i' }]);
  });

  describe.runIf(major === 18).each(['0.2.0', '0.3.0'])('a published ledger of %s', (version) => {
    const dump = fileURLToPath(new URL(`../versions/${version}/database.sql`, import.meta.url));
    const restore = (database) => execa(inject('backends').psql, [database, '-v', 'ON_ERROR_STOP=1', '-f', dump]);

    test('is upgraded if nothing subscribes', async () => {
      const database = await createDatabase(url);
      await restore(database);
      await run(database, 'create publication everything for all tables');
      expect(await migrate(database)).not.toEqual([]);
    });

    test('is upgraded once the subscriber is taken care of, and told what that lacks', async () => {
      const { publisher, subscriber, arrives, turn } = await replicate('all tables', restore);
      await expect(migrate(publisher)).rejects.toThrow('countersign.jobs');
      await arrives();
      await turn('disable');
      await migrate(publishing(publisher));
      await run(subscriber, 'drop schema countersign cascade');
      await copySchema(publisher, subscriber, '--schema', 'countersign');
      await turn('enable');
      await run(publisher, `insert into countersign.jobs (kind) values ('any')`);
      await arrives();
    });
  });

  test("every table of Countersign's can be updated under a publication that is made later", async () => {
    const database = await createDatabase(url);
    await run(database, CUSTOMERS);
    for (const [, install] of INSTALLERS) await install(database);
    await run(database, 'create publication everything for all tables');
    const { rows } = await run(
      database,
      `select schemaname || '.' || tablename as name from pg_publication_tables where schemaname <> 'public'`,
    );
    expect(rows.length).toBeGreaterThan(20);
    // In replica mode the triggers that keep some tables append-only are off, and the replica identity is still checked.
    for (const { name } of rows)
      await run(database, `set session_replication_role = replica; delete from ${name} where false`);
  });
});
