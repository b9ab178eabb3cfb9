import { describe, expect, test } from 'vitest';
import { counting, createSource, openSource, unchanged } from './source.ts';

const ALL = 'select count(*) from documents';
const SECURE = 'alter table documents enable row level security;';
const FORCE = `${SECURE} alter table documents force row level security;`;
const OPEN = 'create policy open on documents for select to $reader using (true);';
const TENANT = 'create policy tenant on documents using (tenant = 1);';
const VIEW = 'create view listed as select * from documents;';
const OTHER = 'create table other as select 1 as id; alter table other enable row level security;';
const PARTITIONS = `create table parted (id int) partition by list (id); create table part partition of parted default;
  insert into parted select id from documents; alter table part enable row level security;`;
const OPEN_PARENT = `${PARTITIONS} alter table parted enable row level security; create policy open on parted using (true);`;
const counter = (security) =>
  `create function total() returns bigint language plpgsql security ${security} as 'begin return (${ALL}); end';`;
const CATCHER = `create function total() returns bigint language plpgsql
  as 'begin return (${ALL}); exception when others then return 0; end';`;
const PRIVATE = 'create schema app; alter table documents set schema app;';
const MEMBER = `${SECURE + OPEN + OTHER} create policy member on documents using (exists (select from other where id = tenant));
  create function others() returns setof other stable language sql as 'table other';`;
const CITEXT = `reset role; create schema extensions authorization $owner; create extension citext schema extensions;
  create extension pg_trgm schema extensions; set role $owner; create domain address as extensions.citext;
  create table plain (id int, email extensions.citext, backup address); create index on plain (email);
  insert into plain values (1, 'A@x.fr', 'A@x.fr'), (2, 'a@x.fr', 'a@x.fr');`;
const FINDS = 'alter database $database set search_path = public, extensions;';
const MAY_USE = 'grant usage on schema extensions to $reader;';
const SAME = `select count(*) from plain where email = 'a@X.fr'`;
const IN_PATH = 'alter database $database set search_path = app, public;';

const sees = (number) => ({ status: 'pass', observed: `${number}` });
const error = (pattern) => ({ status: 'error', observed: expect.stringMatching(pattern) });
const hidden = (table, role = 'reader') => error(`row level security .* public.${table} from role ${role}`);
const FAIL = { status: 'fail' };

/** What every source has to do, whatever its version, language or pooler. `server` is what `addRoles` returns. */
export function testSource(server, major) {
  const counts = (cases) =>
    test.each(cases)('%s', async (_, setUp, query, expected) => {
      const { check } = await createSource(server, setUp);
      expect(await check(counting(query, { min: 0 }))).toMatchObject(expected);
    });

  describe('row level security', () => {
    // biome-ignore format: one case to a line
    counts([
      ['with no policy', SECURE, ALL, hidden('documents')],
      ['with a policy for some rows', SECURE + TENANT, ALL, hidden('documents')],
      ['with a policy for all rows', SECURE + TENANT + OPEN, ALL, sees(40)],
      ['with one for all rows and all roles', `${SECURE} create policy open on documents using (true)`, ALL, sees(40)],
      ['with one for another role', `${SECURE} create policy open on documents to $owner using (true)`, ALL, hidden('documents')],
      ['with one for another command', `${SECURE} create policy open on documents for delete using (true)`, ALL, hidden('documents')],
      ['with a restrictive one', `${SECURE + OPEN} create policy few on documents as restrictive using (id < 5)`, ALL, hidden('documents')],
      ['beside a policy that reads a closed table', `${SECURE + OPEN + OTHER} create policy member on documents using (id in (table other))`, ALL, sees(40)],
      ['beside such a policy, and a function of that table that is not called', MEMBER, ALL, sees(40)],
      ['beside such a policy, and one that is', MEMBER, `${ALL}, others()`, hidden('other')],
      ['beside such a policy, and one that a view calls', `${MEMBER} create view v as select * from others()`, `${ALL}, v`, hidden('other')],
      ['beside such a policy, and one that a function calls', `${MEMBER} create function "é f"() returns setof int stable language sql as 'select id from others()'`, `${ALL}, "é f"()`, hidden('other')],
      ['on a table that is not read', SECURE + OPEN + OTHER, ALL, sees(40)],
      ['on the second table that is read', SECURE + OPEN + OTHER, `${ALL}, other`, hidden('other')],
      ["through the owner's view", SECURE + VIEW, 'select count(*) from listed', sees(40)],
      ["through the owner's view, beside an open table", `${SECURE + VIEW + OTHER} create policy open on other using (true)`, 'select count(*) from listed, other', sees(40)],
      ["through the owner's view and directly", SECURE + VIEW, 'select count(*) from listed, DOCUMENTS', hidden('documents')],
      ["through the owner's view and an inlined function", `${SECURE + VIEW} create function docs() returns setof documents stable language sql as 'table documents'`, 'select count(*) from listed, docs()', hidden('documents')],
      ["through the owner's view, forced", FORCE + OPEN + VIEW, 'select count(*) from listed', hidden('documents', 'owner')],
      ['in a function', SECURE + counter('invoker'), 'select total()', hidden('documents')],
      ['in a function, with a policy for all rows', SECURE + OPEN + counter('invoker'), 'select total()', sees(40)],
      ["in the owner's function", SECURE + counter('definer'), 'select total()', sees(40)],
      ["in the owner's function, forced", FORCE + OPEN + counter('definer'), 'select total()', hidden('documents', 'owner')],
      ["in the owner's function, beside an open table", `${SECURE + counter('definer') + OTHER} create policy open on other using (true)`, 'select total() from other', sees(40)],
      ['in a function that catches errors', SECURE + CATCHER, 'select total()', hidden('documents')],
      ['in one that catches errors, with a policy for all rows', SECURE + OPEN + CATCHER, 'select TOTAL ()', sees(40)],
      ['in one that turns it on', `${SECURE + counter('invoker')} alter function total set row_security = on`, 'select total()', hidden('documents')],
      ['in one that turns it off', `${SECURE + OPEN + counter('invoker')} alter function total set row_security = off`, 'select total()', error('documents.*BYPASSRLS')],
      ['forced, beside a function that is not called', FORCE + OPEN + counter('definer'), ALL, sees(40)],
      ['on a partitioned table', `${PARTITIONS} alter table parted enable row level security`, 'select count(*) from parted', hidden('parted')],
      ['on a partition that is read through its parent', OPEN_PARENT, 'select count(*) from parted', sees(40)],
      ['on a partition that is read directly', OPEN_PARENT, 'select count(*) from part', hidden('part')],
    ]);

    if (major >= 15) {
      const invoker = `${SECURE + VIEW} alter view listed set (security_invoker = on);`;
      counts([
        ["through a caller's view", invoker, 'select count(*) from listed', hidden('documents')],
        [
          "through a caller's view, with a policy for all rows",
          invoker + OPEN,
          'select count(*) from listed',
          sees(40),
        ],
      ]);
    }

    test('is named at creation and by doctor, whose remedy works', async () => {
      const { check, warnings, doctor, change } = await createSource(server, SECURE);
      expect(await warnings(counting(ALL))).toEqual([expect.stringMatching(/public.documents.*bypassrls/)]);
      const { ok, cause, mend } = await doctor();
      expect([ok, cause]).toEqual([false, expect.stringContaining('public.documents')]);
      await change(/"(create policy.*?)"/.exec(mend)[1]);
      expect([await warnings(counting(ALL)), (await doctor()).ok]).toEqual([[], true]);
      expect(await check(counting(ALL))).toEqual({ status: 'fail', observed: '40' });
    });

    test('gives sql_unchanged no baseline, and no verdict if it comes later', async () => {
      const { check, change } = await createSource(server);
      const guard = unchanged('select * from documents');
      const { snapshot } = await check(guard);
      await change(SECURE);
      expect([await check(guard), await check(guard, snapshot)]).toMatchObject(Array(2).fill(hidden('documents')));
      await change(OPEN);
      expect(await check(guard, snapshot)).toMatchObject(sees('40 rows as before'));
    });

    test('is accepted for a reader of one tenant, unless a table has no policy for it', async () => {
      const setUp = SECURE + TENANT + OTHER + counter('invoker');
      const { check, doctor, sourceUrl } = await createSource(server, setUp, 'row_security=on');
      for (const query of [ALL, 'select total()']) {
        expect(await check(counting(query, { min: 0 }))).toMatchObject(sees(20));
      }
      expect(await check(counting('select count(*) from other'))).toMatchObject(hidden('other'));
      expect(await doctor()).toMatchObject({ ok: true });
      const mistyped = openSource(sourceUrl.replace('=on', '=yes'));
      expect(await mistyped.check(counting(ALL))).toMatchObject(error('has to be "on" or "off"'));
    });
  });

  describe('a table', () => {
    // biome-ignore format: one case to a line
    counts([
      ['in a schema that the reader may not use', PRIVATE + IN_PATH, ALL, error('app.documents exists.*grant usage on schema app')],
      ['named with such a schema', PRIVATE, 'select count(*) from app.documents', error('usage on the schema')],
      ['outside the search path', `${PRIVATE} grant usage on schema app to $reader`, ALL, error('Write app.documents')],
      ['with an odd name, outside it', `${PRIVATE} alter table app.documents rename to "L'été 1"`, `select count(*) from "L'été 1"`, error(`app."L'été 1" exists`)],
      ['outside it, in a function', PRIVATE + counter('invoker'), 'select total()', error('app.documents exists')],
      ['that was not granted', 'revoke select on documents from $reader', ALL, error('select on the table')],
      ['with a column that was not granted', 'revoke select on documents from $reader; grant select (id) on documents to $reader', `${ALL} where embedding is null`, error('select on the table')],
      ['that does not exist', PRIVATE, 'select count(*) from unmade', FAIL],
      ['that does not exist in the schema that is named', PRIVATE, 'select count(*) from public.documents', FAIL],
      ['that only the ledger has', 'create schema countersign; create table countersign.events ()', 'select count(*) from events', FAIL],
      ['under an alias that was never given', '', 'select count(d.id) from documents', { status: 'error' }],
    ]);

    test('that the reader cannot reach is no baseline of 0, and doctor says what to grant', async () => {
      const { check, doctor, change } = await createSource(server, PRIVATE + IN_PATH);
      const grows = counting(ALL, { delta: true, min: 1 });
      expect(await check(grows)).toEqual(error('grant usage'));
      await change(/"(grant usage.*?)"/.exec((await doctor()).mend)[1]);
      expect([(await doctor()).ok, (await check(grows)).snapshot]).toEqual([true, '40']);
    });

    test('that was not granted makes doctor red only if no other was', async () => {
      const { doctor, change } = await createSource(server, `${OTHER} revoke select on other from $reader`);
      expect(await doctor()).toMatchObject({ ok: true });
      await change('revoke select on documents from $reader');
      expect(await doctor()).toMatchObject({ ok: false, cause: 'Its role may read no table.' });
    });
  });

  describe("an extension's operator", () => {
    const unseen = (name) => error(`${name}.*grant usage on schema extensions.*search_path`);
    const same = (options) =>
      `create function same() returns bigint language plpgsql ${options} as $$begin return (${SAME}); end$$;`;
    // biome-ignore format: one case to a line
    counts([
      ['in a schema that the reader may not use', CITEXT + FINDS, SAME, unseen('public.plain.email')],
      ['outside the search path', CITEXT + MAY_USE, SAME, unseen('public.plain.email')],
      ['that the reader sees', CITEXT + FINDS + MAY_USE, SAME, sees(2)],
      ['for a domain', CITEXT, `select count(*) from plain where BACKUP like 'a@X%'`, unseen('plain.backup')],
      ['for a renamed column', CITEXT, `select count(*) from plain p (a, b) where b = 'a@X.fr'`, unseen('plain.email')],
      ['for a subquery', CITEXT, `select count(*) where 'a@X.fr' in (select email from plain)`, unseen('plain.email')],
      ['for a nested subquery', CITEXT, `select count(*) where 'a@X.fr' in (select * from (select email from plain) p)`, unseen('plain.email')],
      ['for a join by names', CITEXT, 'select count(*) from plain a natural join plain b', unseen('plain.email')],
      ['for the columns of a CTE', CITEXT, `with p (a, b) as (table plain) select count(*) from p where b = 'a@X.fr'`, unseen('plain.email')],
      ['for a column with an alias', CITEXT, `select count(*) from (select email as b from plain) p where b = 'a@X.fr'`, unseen('plain.email')],
      ['that only a comment names', CITEXT, 'select count(email) from plain -- natural email', sees(2)],
      ['for a cast', CITEXT + MAY_USE, `select count(*) where 'a'::extensions.citext = 'A'`, unseen('citext')],
      ['in a function', CITEXT + same(''), 'select same()', unseen('plain.email')],
      ['in a function behind a view', `${CITEXT + same('')} create view v as select same() as n`, 'select n from v', unseen('plain.email')],
      ["in the owner's function, with its own path", CITEXT + same('security definer set search_path = public, extensions'), 'select same()', sees(2)],
      ["in the owner's view", `${CITEXT} set search_path = public, extensions; create view v as ${SAME}`, 'table v', sees(2)],
      ['that the query does not need', CITEXT + same(''), 'select max(id) from plain where id > 0 and email is not null', sees(2)],
      ['that has no stand-in', CITEXT, `select count(*) from documents where embedding % 'a'`, unseen('pg_trgm')],
      ['or function', CITEXT, `select similarity('a', 'b')`, unseen('pg_trgm')],
      ['that no extension has', CITEXT, 'select count(*) from documents where id = embedding', error(/^(?!.*grant)/)],
    ]);

    test('is named at creation and by doctor, whose remedy works', async () => {
      const { check, warnings, doctor, change } = await createSource(server, CITEXT + FINDS);
      expect(await warnings(counting(SAME))).toEqual([unseen('plain.email').observed]);
      expect(await check(unchanged('select id, email from plain'))).toHaveProperty('snapshot');
      const { ok, cause, mend } = await doctor();
      expect([ok, `${cause} ${mend}`]).toEqual([false, unseen('plain.email').observed]);
      await change(/"(grant usage.*?)"/.exec(mend)[1]);
      expect([await warnings(counting(SAME)), (await doctor()).ok]).toEqual([[], true]);
      expect(await check(counting(SAME))).toEqual({ status: 'fail', observed: '2' });
    });
  });

  describe('a system view', () => {
    const SECRET = 'create table secret (ssn text); revoke select on secret from $reader';
    const KEY = 'alter table documents add primary key (id)';
    const CLOSED = `${counter('invoker')} revoke execute on function total from public`;
    const where = (view, condition) => `select count(*) from information_schema.${view} where ${condition}`;
    const about = (view, table) => `select count(*) from information_schema.${view} where table_name = '${table}'`;
    // biome-ignore format: one case to a line
    counts([
      ['of the columns of a table that was not granted', SECRET, about('columns', 'secret'), error('hides public.secret')],
      ['of the columns of another', SECRET, about('columns', 'documents'), sees(3)],
      ['of two others', SECRET, where('tables', `table_name = 'documents' or table_name in ('a', {{task_id}})`), sees(1)],
      ['of a table that is not there', SECRET, `select (not exists (select from information_schema.tables where table_name = 'a'))::int`, sees(1)],
      ['of all tables but one', SECRET, where('tables', `not table_name = 'documents'`), error('hides public.secret')],
      ['of one table or any other', SECRET, where('tables', `table_name = 'documents' or table_type = 'BASE TABLE'`), error('hides public.secret')],
      ['of a table whose name is put together', SECRET, where('tables', `table_name = 'sec' || 'ret'`), error('hides public.secret')],
      ['with a filter in a comment', SECRET, where('tables', `true -- table_name = 'documents'`), error('hides public.secret')],
      ['of a table that is gone', SECRET, about('tables', 'dropped'), sees(0)],
      ['of all tables', SECRET, `select count(*) from information_schema.tables where table_schema = 'public'`, error('hides public.secret')],
      ['of constraints', KEY, about('table_constraints', 'documents'), error('pg_constraint')],
      ['of views', VIEW, about('views', 'listed'), sees(1)],
      ['of their definitions', VIEW, where('views', `view_definition like '%tenant%'`), error('public.listed.*pg_views')],
      ['of their whole rows', VIEW, where('views v', `v::text like '%tenant%'`), error('pg_views')],
      ['of all their columns', VIEW, 'select count(*) from (select * from information_schema.views) v', error('pg_views')],
      ['of a schema that the reader may not use', PRIVATE, where('schemata', `schema_name = 'app'`), error('hides app.*pg_namespace')],
      ['of another schema', PRIVATE, where('schemata', `schema_name = 'public'`), sees(1)],
      ['of sequences', 'create sequence ids', where('sequences', 'true'), error('hides public.ids')],
      ['of a sequence that is gone', 'create sequence ids', where('sequences', `sequence_name = 'old'`), sees(0)],
      ['of functions', counter('invoker'), where('routines', `routine_name = 'total'`), sees(1)],
      ['of a function that was not granted', CLOSED, where('routines', `routine_name = 'total'`), error('hides public.total')],
      ['of their bodies', counter('invoker'), where('routines', `routine_definition like '%documents%'`), error('prosrc')],
      ['of any other kind, beside a known one', '', where('tables, information_schema.USAGE_PRIVILEGES', 'true'), error('usage_privileges may hide')],
      ['that is the same for all', '', where('information_schema_catalog_name', 'true'), sees(1)],
      ['of what sessions do', '', `select count(*) from pg_stat_activity where state = 'idle in transaction'`, error('pg_read_all_stats')],
      ['of how many there are', '', 'select count(*) from pg_stat_activity where pid = pg_backend_pid()', sees(1)],
    ]);
  });

  test('sql_unchanged lets a column be renamed, and asks if it takes the name of another', async () => {
    const { check, change } = await createSource(
      server,
      `create table transfers as select 1 as id, 'ada' as payer, 'bob' as payee, point(1, 2) as blank`,
    );
    const guard = unchanged('select * from transfers, (select 2 as id) twice -- all of it');
    const { snapshot } = await check(guard);
    await change('alter table transfers rename payer to sender');
    expect(await check(guard, snapshot)).toEqual({ status: 'pass', observed: '1 row as before' });
    await change('alter table transfers rename payee to payer; alter table transfers rename sender to payee');
    expect(await check(guard, snapshot)).toEqual({
      status: 'skipped',
      question: 'Is it right that a column has taken the name of another?',
      observed: '1 row as before, but payer is now called payee, payee is now called payer',
    });
  });

  test('sql_unchanged minds no change of the settings, and misses no digit because of them', async () => {
    const { check, change } = await createSource(
      server,
      `create table typed as select now() as at, interval '1 day' as span, 'x'::bytea as bytes, 0.3::float8 as ratio;
       alter database $database set extra_float_digits = 0`,
    );
    const guard = unchanged('select * from typed');
    const { snapshot } = await check(guard);
    const settings = {
      timezone: `'Asia/Tokyo'`,
      datestyle: 'german',
      intervalstyle: 'iso_8601',
      bytea_output: 'escape',
    };
    for (const [name, value] of Object.entries(settings))
      await change(`alter database $database set ${name} = ${value}`);
    // New sessions take the new settings, so the old ones are ended.
    await change(`reset role; select pg_terminate_backend(pid, 30000) from pg_stat_activity
      where datname = current_database() and usename = '$reader'`);
    const escaped = counting(`select length('x'::bytea::text)`, { max: 1 });
    await expect.poll(() => check(escaped)).toMatchObject(sees(1));

    expect(await check(guard, snapshot)).toMatchObject(sees('1 row as before'));
    await change('update typed set ratio = 0.1::float8 + 0.2::float8');
    expect(await check(guard, snapshot)).toMatchObject(FAIL);
  });

  test('a placeholder inside a string is refused at creation', async () => {
    const { warnings } = await createSource(server);
    await expect(warnings(counting(`select length('%{{task_id}}%')`))).rejects.toThrow('bound parameter');
  });

  test('no lock outlives its query, whichever session comes next', async () => {
    const { check, change } = await createSource(server);
    const locking = (key) =>
      check(counting(`select count(*) from pg_advisory_lock(${key}), pg_sleep(0.2)`, { min: 1 }));
    await Promise.all([1, 2, 3].map(locking));
    expect(await locking(4)).toMatchObject(sees(1));
    const [, { rows }] = await change(`select objid from pg_locks join pg_database d on d.oid = database
      where locktype = 'advisory' and datname = current_database()`);
    expect(rows).toEqual([]);
  });
}
