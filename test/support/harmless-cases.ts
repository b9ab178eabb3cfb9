import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { withClient } from '../../cli/dev/postgres.ts';
import { track } from '../../operations/journal/track.ts';
import { unique } from './product.ts';
import { openSource, run, urlWith } from './source.ts';
import { CUSTOMERS, changes, createTrackedSource } from './tracked-source.ts';

export const JOURNAL_OF_030 = `${readFileSync(new URL('../compat/versions/0.3.0/journal.sql', import.meta.url), 'utf8')}
  select countersign_journal_private.track('customers'), countersign_journal_private.track('emails');`;

const passes = { status: 'pass' };
const fails = (words) => ({ status: 'fail', observed: expect.stringContaining(words) });
const errs = (words) => ({ status: 'error', observed: expect.stringContaining(words) });

/** Two values of each type. */
const BUILT_IN_TYPES = {
  bool: ['t', 'f'],
  bytea: ['\\x00ff', '\\x'],
  '"char"': ['a', '"'],
  name: ['a', 'b'],
  int2: ['1', '-32768'],
  int4: ['1', '2'],
  int8: ['9007199254740992', '9007199254740993'],
  numeric: ['NaN', '1e-40'],
  float4: ['Infinity', '1.1'],
  float8: ['-Infinity', '0.30000000000000004'],
  money: ['1.50', '-2'],
  text: ['null', '",(\\) $countersign \u{1F600}'],
  varchar: ['', ' '],
  'char(3)': ['a', 'b'],
  'bit(2)': ['01', '10'],
  varbit: ['', '1'],
  date: ['infinity', '0044-03-15 BC'],
  time: ['24:00', '00:00:00.000001'],
  timetz: ['10:00+05:30', '10:00-01'],
  timestamp: ['-infinity', '0044-03-15 10:00 BC'],
  timestamptz: ['1800-01-01 00:00Z', '294276-01-01 00:00Z'],
  interval: ['1 mon -1 day', '30 days'],
  uuid: ['00000000-0000-0000-0000-000000000001', '00000000-0000-0000-0000-000000000002'],
  json: ['null', '{"a": [1, null]}'],
  jsonb: ['"null"', '[null]'],
  jsonpath: ['$.a', '$.b[*] ? (@ > 1)'],
  xml: ['<a b="c"/>', 'text'],
  inet: ['192.0.2.1/24', '::1'],
  cidr: ['192.0.2.0/24', '2001:db8::/32'],
  macaddr: ['08:00:2b:01:02:03', '08:00:2b:01:02:04'],
  macaddr8: ['08:00:2b:01:02:03:04:05', '08:00:2b:01:02:03:04:06'],
  point: ['(0,0)', '(0.1,NaN)'],
  line: ['{1,2,3}', '{1,2,4}'],
  lseg: ['[(0,0),(1,1)]', '[(0,0),(1,2)]'],
  box: ['(1,1),(0,0)', '(2,1),(0,0)'],
  path: ['[(0,0),(1,1)]', '((0,0),(1,1))'],
  polygon: ['((0,0),(1,1),(1,0))', '((0,0),(2,1),(1,0))'],
  circle: ['<(0,0),1>', '<(0,0),2>'],
  tsvector: [`'a b':1`, ''],
  tsquery: ['a & b', '!a'],
  int4range: ['empty', '[1,)'],
  int8range: ['empty', '[1,2)'],
  numrange: ['(,)', '(1.5,2]'],
  daterange: ['empty', '[2030-01-01,infinity)'],
  tsrange: ['empty', '[2030-01-01,2030-01-02)'],
  tstzrange: ['empty', '[2030-01-01 00:00Z,)'],
  int4multirange: ['{}', '{[1,2),[4,5)}'],
  int8multirange: ['{}', '{[1,2)}'],
  nummultirange: ['{}', '{[1.5,2)}'],
  datemultirange: ['{}', '{[2030-01-01,)}'],
  tsmultirange: ['{}', '{[2030-01-01,)}'],
  tstzmultirange: ['{}', '{[2030-01-01 00:00Z,)}'],
  oid: ['1', '4294967295'],
  tid: ['(0,1)', '(0,2)'],
  xid: ['3', '4'],
  xid8: ['3', '4'],
  cid: ['1', '2'],
  pg_lsn: ['0/1', '1/0'],
  pg_snapshot: ['3:4:', '3:5:3'],
  txid_snapshot: ['3:4:', '3:5:3'],
  aclitem: ['=r/pg_monitor', '=w/pg_monitor'],
  refcursor: ['a', 'b'],
  int2vector: ['1 2', '3'],
  oidvector: ['1 2', '3'],
  regclass: ['pg_class', 'pg_type'],
  regcollation: ['"C"', '"POSIX"'],
  regconfig: ['english', 'simple'],
  regdictionary: ['simple', 'english_stem'],
  regnamespace: ['public', 'pg_catalog'],
  regoper: ['||/', '|/'],
  regoperator: ['+(int4,int4)', '-(int4,int4)'],
  regproc: ['now', 'pi'],
  regprocedure: ['now()', 'pi()'],
  regrole: ['pg_monitor', 'pg_signal_backend'],
  regtype: ['int4', 'text'],
  'int4[]': ['{}', '{{1,NULL},{3,4}}'],
  'text[]': ['{NULL}', '{"NULL","a,b"}'],
};

const OWN_TYPES = {
  mood: ['low', 'high'],
  filled: ['a', 'b'],
  pair: ['(,)', '(1,"a ""b""")'],
  citext: ['a', 'A'],
  ltree: ['a.b', 'a.c'],
  hstore: ['a=>NULL', '"a\\"\\\\"=>"1,)"'],
  'hstore[]': ['{}', '{"a=>1"}'],
  labels: ['a=>1', 'a=>2'],
  nested: ['("a=>1")', '("a=>2")'],
  fussy: ['one', 'two'],
};
const MAKE_OWN_TYPES = `
  create extension citext; create extension ltree; create extension hstore;
  create type mood as enum ('low', 'high'); create domain filled as text not null; create type pair as (n int, t text);
  create domain labels as hstore not null; create type nested as (labels hstore);
  create type fussy as enum ('one', 'two');
  create function refuse(fussy) returns json language plpgsql as $$ begin raise 'no json'; end $$;
  create cast (fussy as json) with function refuse;`;

export const LAYOUTS = [
  ['an ordinary table', ''],
  [
    'a partitioned table',
    'partition by hash (id); create table part partition of things for values with (modulus 1, remainder 0)',
  ],
];

/** Each column goes from its first value to its second, in one row and in many, and conditions read both. */
export async function expectTypesToWork(server, layout, types, setUp = '') {
  const columns = Object.entries(types).map(([type, values], index) => ({
    name: `c${index}`,
    type,
    values: values.map((value) => `$v$${value}$v$::${type}`),
  }));
  const list = (text, separator = ', ') => columns.map(text).join(separator);
  const is = (side) => list(({ name, values }) => `${name}::text = ${values[side]}::text`, ' and ');
  const source = await createTrackedSource(server, '', []);
  const { agent, claim } = source;
  await source.superuser(
    `${setUp} set role $owner; create table things (id int primary key, ${list(({ name, type }) => `${name} ${type}`)}) ${layout}`,
  );
  await source.track({ tables: ['things'] });

  const update = (side) => `update things set ${list(({ name, values }) => `${name} = ${values[side]}`)}`;
  const inserted = await claim(changes([{ table: 'things', change: 'insert', where: is(0), count: 1001 }]));
  await agent(`insert into things select generate_series(1, 1001), ${list(({ values }) => values[0])}`);
  expect(await inserted()).toMatchObject(passes);

  const updated = await claim(changes([{ table: 'things', change: 'update', was: is(0), where: is(1), count: 1 }]));
  await agent(`${update(1)} where id = 1`);
  expect(await updated()).toMatchObject({
    ...passes,
    changes: { rows: [{ columns: columns.map(({ name }) => name) }] },
  });
  await agent(update(0));
  expect(await updated(changes([]))).toMatchObject(passes);
  expect((await agent('delete from things')).rowCount).toBe(1001);
}

/** What a tracked database still has to do, on every server. `bin` has that server's own programs. */
export function testHarmless(server) {
  const source = (...setUp) => createTrackedSource(server, ...setUp);
  const program = (name, args, input = undefined) => execa(join(server.bin, name), args, { input, encoding: 'buffer' });
  const entries = async ({ owner }) => (await owner('select from countersign_journal.changes')).rowCount;

  describe.each(LAYOUTS)('writes to %s', (_, layout) => {
    const things = (columns, setUp = '') =>
      source(`${setUp} create table things (id int primary key, ${columns}) ${layout}`, ['things']);
    const inserts = (where) => changes([{ table: 'things', change: 'insert', where }]);

    test('of every built-in type', () => expectTypesToWork(server, layout, BUILT_IN_TYPES));

    test('of enums, domains, composites and types with a cast to json', () =>
      expectTypesToWork(server, layout, OWN_TYPES, MAKE_OWN_TYPES));

    test('of a large value whose type has a cast to json, in a column that was added later', async () => {
      const { agent, claim, superuser } = await things('n int');
      await superuser('create extension hstore; alter table things add tags hstore');
      const check = await claim(inserts(`length(tags -> 'a') = 5000`));
      await agent(`insert into things values (1, 1, hstore('a', repeat('x', 5000)))`);
      expect(await check()).toMatchObject(passes);
    });

    test('with identity and stored generated columns', async () => {
      const { agent, claim } = await things(
        'n int, serial int generated always as identity, twice int generated always as (n * 2) stored',
      );
      const check = await claim(inserts('twice = 6 and serial = 1'));
      await agent('insert into things (id, n) values (1, 1); update things set n = 3');
      expect(await check()).toMatchObject(passes);
    });

    test.runIf(server.major >= 18)('with a virtual generated column, which a condition computes', async () => {
      const { agent, claim, owner } = await things('n int, share numeric(4, 1) generated always as (10.0 / n)');
      const check = await claim(inserts('share = 3.3'));
      await agent('insert into things values (1, 1), (2, 2); update things set n = 3; delete from things where id = 2');
      expect(await check()).toMatchObject(passes);
      expect(await check(inserts('share is null'))).toMatchObject(fails('Missing'));
      expect(await check(inserts('coalesce(share, 0) < 1'))).toMatchObject(fails('Missing'));

      await agent('insert into things select generate_series(2, 1001), 0');
      expect(await check()).toMatchObject(errs('division by zero'));
      await agent('delete from things');
      await owner('alter table things alter share set expression as (n)');
      expect(await check(changes([]))).toMatchObject(errs('generated column share'));
    });

    test.each([1, 1001])(
      'of %i rows, one of which cannot be recorded: the write stands, and the check is an error',
      async (rows) => {
        const { agent, claim } = await things('doc json');
        const check = await claim();
        const insert = `insert into things select n, case n when ${rows} then '[null, "private \\u0000"]'::json end from generate_series(1, ${rows}) n`;
        expect((await agent(insert)).rowCount).toBe(rows);
        const found = await check();
        expect(found).toMatchObject({ ...errs('could not be recorded'), lasting: true });
        expect(found.observed).not.toContain('private');
        expect(await check(changes([], { by: server.roles.owner }))).toMatchObject(passes);
      },
    );

    test('by COPY, MERGE, an upsert and TRUNCATE', async () => {
      const { agent, claim, urlOf } = await things('n int');
      await agent('insert into things values (1, 1), (2, 2), (3, 3)');
      const check = await claim();
      await program('psql', ['-X', urlOf(server.roles.agent), '-c', 'copy things from stdin'], '4\t4\n5\t5\n');
      await agent('insert into things values (3, 0), (6, 6) on conflict (id) do update set n = 0');
      await agent(
        server.major >= 15
          ? `merge into things using (values (1), (2), (7)) given (id) on things.id = given.id
             when matched and given.id = 1 then delete when matched then update set n = 0
             when not matched then insert values (given.id)`
          : `with gone as (delete from things where id = 1), changed as (update things set n = 0 where id = 2)
             insert into things values (7)`,
      );
      expect((await check()).changes.tables).toMatchObject([{ inserted: 4, updated: 2, deleted: 1 }]);
      await agent('truncate things');
      expect(await check()).toMatchObject(fails('things was truncated'));
    });

    test('in one transaction take no subtransaction ids, and serializable ones do not conflict', async () => {
      const { urlOf } = await things('n int');
      await withClient(urlOf(), (first) =>
        withClient(urlOf(), async (second) => {
          for (const client of [first, second]) await client.query('begin isolation level serializable');
          for (const [index, client] of [first, second, first, second].entries()) {
            await client.query(`insert into things select generate_series(${index}001, ${index}300)`);
          }
          for (const client of [first, second]) await client.query('commit');
        }),
      );
      const { rows } = await run(
        urlOf(),
        'select count(distinct xmin::text)::int from countersign_journal_private.journal_entries',
      );
      expect(rows).toEqual([{ count: 2 }]);
    });

    test("go on through the user's migrations, in a session that has written before", async () => {
      const { urlOf, claim, track } = await things('n int, gone text');
      await withClient(urlOf(server.roles.owner), async (client) => {
        let name = 'things';
        for (const migration of [
          'select',
          `alter table things add note text default 'a'`,
          'alter table things drop gone',
          'alter table things rename n to number',
          'alter table things alter number type text',
          `create type mood as enum ('low'); alter table things add mood mood default 'low'`,
          `alter type mood rename value 'low' to 'calm'`,
          'alter table things drop mood; drop type mood',
          'alter table things rename to stuff',
        ]) {
          await client.query(migration);
          if (migration.includes('stuff')) name = 'stuff';
          for (const write of ['insert into $ (id) values (1)', 'update $ set id = 2', 'delete from $']) {
            expect((await client.query(write.replace('$', name))).rowCount, migration).toBe(1);
          }
        }
        expect((await client.query(`select from countersign_journal.changes where kind = 'x'`)).rowCount).toBe(0);
        const check = await claim(
          changes([{ table: 'stuff', change: 'insert', where: `number = 'one' and note = 'a'` }]),
        );
        await client.query(`insert into stuff values (1, 'one')`);
        expect(await check()).toMatchObject(passes);
        await client.query('drop table stuff');
      });
      expect(await track({ keep: '30d' })).toEqual({ tracked: [] });
    });
  });

  test('cascades of updates, deletes and truncates are recorded', async () => {
    const { agent, claim } = await source(
      `create table parents (id int primary key); insert into parents values (1), (2);
       create table children (id int primary key, parent int references parents on update cascade on delete set null);
       insert into children values (1, 1), (2, 2)`,
      ['children'],
    );
    const check = await claim(
      changes([{ table: 'children', change: 'update', where: 'parent is null or parent = 9', count: 2 }]),
    );
    await agent('update parents set id = 9 where id = 1; delete from parents where id = 2');
    expect(await check()).toMatchObject(passes);
    await agent('truncate parents cascade');
    expect(await check()).toMatchObject(fails('children was truncated'));
  });

  test('partitions can be attached, detached and written, and rows can move between them', async () => {
    const { owner, claim } = await source(
      `create table events (id int primary key, note text) partition by range (id);
       create table low partition of events for values from (0) to (10);
       create table high (note text, id int primary key)`,
      ['events'],
    );
    await owner('alter table events attach partition high for values from (10) to (20)');
    const check = await claim(
      changes([{ table: 'events', change: 'insert', where: `id = 11 and note = 'a'`, count: 1 }]),
    );
    await owner(`insert into events values (1, 'a'); update events set id = 11`);
    expect(await check()).toMatchObject(passes);
    await owner('alter table events detach partition high concurrently');
    expect((await owner('delete from high')).rowCount).toBe(1);
  });

  describe('backups', () => {
    async function backupRole() {
      const name = unique('backup');
      await run(server.url, `create role ${name} login password 'secret' in role pg_read_all_data`);
      return name;
    }

    async function restore(url, ...options) {
      const { stdout } = await program('pg_dump', ['--format', 'custom', url]);
      const pathname = unique('restored');
      await run(server.url, `create database ${pathname} owner ${server.roles.owner}`);
      const as = (username) => urlWith(server.url, { pathname, username, password: 'secret' });
      await program('pg_restore', ['--single-transaction', '--dbname', as(server.roles.owner), ...options], stdout);
      return as;
    }

    test('a member of pg_read_all_data dumps a tracked database, and its restore goes on recording', async () => {
      const { agent, urlOf } = await source();
      await agent('delete from customers where id = 5');
      const as = await restore(urlOf(await backupRole()));
      const { check, doctor } = openSource(as(server.roles.reader));
      const criterion = changes([], { by: server.roles.agent });
      const { snapshot } = await check(criterion);
      await run(as(server.roles.agent), 'delete from customers where id = 4');
      expect(await check(criterion, snapshot)).toMatchObject(fails('Not expected, 1 row:\n- customers (id=4) deleted'));
      expect(await doctor()).toMatchObject({ ok: true });
    });

    test.each(['--schema-only', '--no-acl'])(
      'a restore with %s takes writes, and track mends its journal',
      async (option) => {
        const as = await restore((await source()).urlOf(), option);
        await run(
          as(server.roles.owner),
          'insert into customers values (9); grant select on all tables in schema public to public',
        );
        await track(as(server.roles.owner), { tables: ['customers', 'emails'] });
        expect(await openSource(as(server.roles.reader)).check(changes([]))).toMatchObject(passes);
      },
    );

    test("entries with another server's transaction ids refuse a baseline, until track removes them", async () => {
      const { owner, check, doctor, track } = await source();
      await owner(
        `delete from customers where id = 5; update countersign_journal_private.journal_entries set xid = '4000000000'`,
      );
      expect(await check(changes([]))).toEqual(errs('restored from another server'));
      expect(await doctor()).toMatchObject({ ok: false });
      expect((await track({ tables: ['customers'] })).notes).toEqual(['Entries from another server removed: 1.']);
      expect(await check(changes([]))).toMatchObject(passes);
    });

    test('pg_read_all_data does not show the rows that row level security hides', async () => {
      const { owner, superuser, doctor, track, urlOf } = await source();
      const backup = urlOf(await backupRole());
      await owner(`delete from customers where id = 5; alter table customers enable row level security;
        create policy everything on customers for select to $reader using (true)`);
      expect(JSON.stringify(await doctor())).toMatch(/"ok":false.*row level security.*track customers/);
      await track({ tables: ['customers'] });
      expect(await doctor()).toMatchObject({ ok: true });
      expect((await run(backup, 'select from countersign_journal_private.journal_entries')).rowCount).toBe(0);

      await superuser('alter table customers disable row level security');
      await track({ tables: ['customers'] });
      expect((await program('pg_dump', [backup])).exitCode).toBe(0);
    });
  });

  describe('a shorter --keep', () => {
    const WRITE = 'insert into emails (body) select null from generate_series(1, 300)';

    test('says what it changes, and takes nothing before a worker has said what its tasks need', async () => {
      const { agent, claim, track } = await source();
      const check = await claim(changes([], { tables: ['customers'] }));
      await agent('delete from customers where id = 5; select pg_sleep(0.01)');
      expect((await track({ tables: ['emails'], keep: '1ms' })).notes).toEqual([
        expect.stringMatching(/every tracked table are now kept for 00:00:00.001 instead of 30 days/),
      ]);
      await agent(WRITE);
      expect(await check()).toMatchObject(fails('(id=5) deleted'));
    });

    test('is not hastened by a role that reads no tracked table', async () => {
      const { owner, reader, track } = await source();
      await track({ keep: '1ms' });
      await owner('revoke all on customers, emails from $reader');
      await reader(`select countersign_journal.hold('mine', null)`);
      expect((await owner('select holder from countersign_journal_private.holds()')).rows).toEqual([{ holder: null }]);
    });
  });

  describe('a journal that 0.3.0 installed', () => {
    const installed = () => source(`${CUSTOMERS} ${JOURNAL_OF_030}`, []);

    test.each(['owner', 'superuser'])(
      'is upgraded by the %s, with its entries and the open baselines',
      async (role) => {
        const old = await installed();
        const { agent, check, doctor, urlOf } = old;
        const deletes = changes([{ table: 'customers', change: 'delete', count: 2 }]);
        const { snapshot } = await check(deletes);
        // 0.3.0 noted no expressions.
        for (const column of snapshot.tables.flatMap(({ columns }) => columns)) delete column.expression;
        await agent(`delete from customers where id = 5; update customers set owner = 'x' where id = 3`);
        expect(await check(deletes, snapshot)).toMatchObject(fails('Missing: found 1'));
        expect(JSON.stringify(await doctor())).toMatch(/"ok":false.*older version.*track customers/);

        const upgrade = () => track(urlOf(server.roles[role]), { tables: ['customers'] });
        const tracked = ['customers', 'emails'];
        expect(await upgrade()).toEqual({ tracked, notes: ['The journal was upgraded, with its entries.'] });
        expect(await upgrade()).toEqual({ tracked });
        expect(await entries(old)).toBe(3);
        await agent(`delete from customers where id = 4; update customers set owner = 'omar' where id = 3`);
        expect(await check(deletes, snapshot)).toMatchObject(passes);
        expect(await doctor()).toMatchObject({ ok: true });
      },
    );

    test('ends up with the same objects as a new one', async () => {
      const [upgraded, fresh] = [await installed(), await source()];
      await upgraded.track({ tables: ['customers'] });
      const schemaOf = async ({ urlOf }) =>
        String(Buffer.from((await program('pg_dump', ['--schema-only', '--no-comments', urlOf()])).stdout)).replace(
          /^\\\w*restrict .*$/gm,
          '',
        );
      expect(await schemaOf(upgraded)).toBe(await schemaOf(fresh));
    });

    test('does not hide that a function was replaced before the upgrade, or after it', async () => {
      const { owner, claim, track } = await installed();
      const tamper = 'alter function countersign_journal_private.record_statement() cost 101';
      const early = await claim();
      await owner(tamper);
      const late = await claim();
      await track({ tables: ['customers'] });
      expect(await early()).toMatchObject(errs('triggers of customers'));
      expect(await late()).toMatchObject(passes);
      await owner(tamper);
      expect(await late()).toMatchObject(errs('triggers of customers'));
    });

    test('can still be removed, table by table', async () => {
      const { track } = await installed();
      expect(await track({ tables: ['emails'], remove: true })).toEqual({ tracked: ['customers'] });
      expect(await track({ remove: true })).toEqual({ tracked: [] });
    });
  });
}
