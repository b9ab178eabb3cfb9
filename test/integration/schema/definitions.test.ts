import { readdirSync } from 'node:fs';
import { execa } from 'execa';
import { expect, inject, test } from 'vitest';
import { withClient } from '../../../cli/dev/postgres.ts';
import { packagePath } from '../../../core/package.ts';
import { listDefinedObjects, listSchemaObjects } from '../../../store/catalog.ts';
import { DEFINITIONS_NAME, migrate, readDefinitions } from '../../../store/migrate.ts';
import { countersign } from '../../support/cli.ts';
import { createDatabase } from '../../support/product.ts';

const query = (url, sql) => withClient(url, async (db) => (await db.query(sql)).rows);

const definitionsIn = (url) =>
  query(
    url,
    `select pg_get_functiondef(oid) as definition, has_function_privilege('public', oid, 'execute') as is_open
     from pg_proc where pronamespace = 'countersign'::regnamespace
     union all select viewname || definition, null from pg_views where schemaname = 'countersign'
     union all select pg_get_triggerdef(t.oid), null from pg_trigger t join pg_class c on c.oid = tgrelid
     where relnamespace = 'countersign'::regnamespace and not tgisinternal
     order by 1`,
  );

async function restore(version) {
  const url = await createDatabase();
  const dump = packagePath(`test/compat/versions/${version}/database.sql`);
  await execa(inject('backends').psql, [url, '--set', 'ON_ERROR_STOP=1', '--file', dump]);
  return url;
}

const fresh = await createDatabase();
await migrate(fresh);

test('each function, view and trigger of the database stands exactly once in schema/current/', async () => {
  const present = (await withClient(fresh, listSchemaObjects)).filter((name) => /^(trigger|function|view) /.test(name));
  expect((await listDefinedObjects()).toSorted()).toEqual(present.toSorted());
  // Counting finds what names cannot: an overload that was left behind, or a second definition.
  expect((await readDefinitions()).sql.match(/^create /gm)).toHaveLength((await definitionsIn(fresh)).length);
});

test.each(readdirSync(packagePath('test/compat/versions')))(
  'a database of %s ends with the definitions of a new one',
  async (version) => {
    const url = await restore(version);
    await migrate(url);
    const textsIn = async (url) => (await definitionsIn(url)).map(({ definition }) => definition);
    expect(await textsIn(url)).toEqual(await textsIn(fresh));
  },
);

test("users' grants, their own views and functions, and a cut-over survive an upgrade", async () => {
  const url = await restore('0.3.0');
  await query(
    url,
    `grant select on countersign.agent_tasks to pg_monitor;
     revoke execute on function countersign.feedback, countersign.request_next from public;
     grant execute on function countersign.feedback to pg_monitor;
     grant execute on function countersign.complete_task(text, text, text) to public;
     create view my_tasks as select id, status from countersign.agent_tasks;
     create function finish(id text) returns void return countersign.complete_task(id, 'alpha beta', 'ada');
     create table jobs_of_ours (id text primary key, status text, agent_name text);
     select countersign.cut_over('jobs_of_ours')`,
  );
  await migrate(url);

  expect(
    await query(
      url,
      `select has_table_privilege('pg_monitor', 'countersign.agent_tasks', 'select') as view,
         has_function_privilege('pg_monitor', 'countersign.feedback'::regproc, 'execute') as granted,
         has_function_privilege('public', 'countersign.complete_task(text, text, text)', 'execute') as granted_to_all,
         has_function_privilege('public', 'countersign.request_next'::regproc, 'execute') as not_granted,
         has_function_privilege('public', 'countersign.reopen_row'::regproc, 'execute') as new_function`,
    ),
  ).toEqual([{ view: true, granted: true, granted_to_all: true, not_granted: false, new_function: false }]);
  await query(url, `select finish('0.3.0-correcting')`);
  expect(await query(url, `select status from my_tasks where id = '0.3.0-correcting'`)).toEqual([{ status: 'done' }]);
  await expect(query(url, `insert into jobs_of_ours values ('new')`)).rejects.toThrow('since its cut-over');
});

test("a worker refuses another build's functions, and migrate replaces them", async () => {
  const url = await createDatabase();
  await migrate(url);
  await query(
    url,
    `create or replace function countersign.is_redacting() returns boolean language sql stable return true;
     update countersign.definitions set sha256 = 'of another build'`,
  );
  const env = { DATABASE_URL: url, TEMPORAL_ADDRESS: inject('backends').temporalAddress };
  expect((await countersign(['worker'], { env })).stderr).toContain(
    "The database lacks this version's functions and views. Run: countersign migrate",
  );

  expect(await migrate(url)).toEqual([DEFINITIONS_NAME]);
  expect(await definitionsIn(url)).toEqual(await definitionsIn(fresh));
  expect(await migrate(url)).toEqual([]);
});
