// What the reader of `dev` and Compose may see.
import { readFileSync } from 'node:fs';
import { expect, inject, test } from 'vitest';
import { ensureReader } from '../../../cli/dev/postgres.ts';
import { SHARE_EVERY_TABLE } from '../../../cli/dev/reader-grants.ts';
import { track } from '../../../operations/journal/track.ts';
import { migrate } from '../../../store/migrate.ts';
import { PROJECT } from '../../support/cli.ts';
import { createDatabase, unique } from '../../support/product.ts';
import { expectOnlyUsersTables } from '../../support/reader-cases.ts';
import { counting, openSource, run, urlWith } from '../../support/source.ts';

const { postgresUrl } = inject('backends');

/** A new role that may make schemas in that database, and its URL. */
async function addUser(database, attributes = '') {
  const username = unique('user');
  await run(
    database,
    `create role ${username} login ${attributes} password 'secret'; grant create on schema public to ${username};
     grant create on database ${new URL(database).pathname.slice(1)} to ${username}`,
  );
  return urlWith(database, { username, password: 'secret' });
}

test("in dev's own Postgres it sees the tables of a role that is made later", async () => {
  const database = await createDatabase();
  const { check } = openSource(await ensureReader(database, unique('countersign_reader'), 'secret'));
  await migrate(database);
  const later = await addUser(database);
  await expectOnlyUsersTables(check, (sql) => run(later, sql));
});

test.each(['superuser', 'createrole'])("in the user's Postgres, as a role with %s", async (attributes) => {
  const database = await createDatabase();
  await run(database, 'create extension vector');
  const owner = await addUser(database, attributes);
  await run(owner, 'create table documents (id int primary key)');
  const { check } = openSource(await ensureReader(owner, unique('countersign_reader'), 'secret'));
  await migrate(owner);
  await track(owner, { tables: ['documents'] });
  await expectOnlyUsersTables(check, (sql) => run(owner, sql));
  expect(await check(counting('select count(*) from documents'))).toMatchObject({ status: 'pass' });
  expect(await check(counting('select count(*) from countersign_journal_private.journal_entries'))).toMatchObject({
    status: 'error',
  });
  expect((await run(database, 'select from pg_event_trigger')).rowCount).toBe(0);
});

test.each([
  ["dev's own", async (database) => database],
  ["the user's", (database) => addUser(database, 'superuser')],
])('a reader that 0.3.0 made in %s Postgres loses pg_read_all_data, and keeps the tables', async (_, ownerOf) => {
  const [database, reader] = [await createDatabase(), unique('countersign_reader')];
  const [owner, app] = [await ownerOf(database), await addUser(database)];
  await run(postgresUrl, `create role ${reader} login password 'secret' bypassrls in role pg_read_all_data`);
  await migrate(owner);
  await run(app, 'create table documents ()');
  await ensureReader(owner, reader, 'secret');
  const { check } = openSource(await ensureReader(owner, reader, 'secret'));
  await expectOnlyUsersTables(check, (sql) => run(app, sql));
  expect(await check(counting('select count(*) from documents'))).toMatchObject({ status: 'pass' });
});

test("Compose's script grants as dev does", () => {
  expect(readFileSync(`${PROJECT}deploy/postgres-init.sql`, 'utf8')).toContain(SHARE_EVERY_TABLE);
});
