import { describe, expect, test } from 'vitest';
import { withClient } from '../../cli/dev/postgres.ts';
import { CUSTOMERS, changes, createTrackedSource } from './tracked-source.ts';

const HAND_OVER = {
  table: 'customers',
  change: 'update',
  was: "owner = 'nadia'",
  where: "owner = 'lena'",
  columns: ['owner'],
  count: 2,
};
const HANDS_OVER = `update customers set owner = 'lena' where owner = 'nadia'`;
const EVENTS = `
  create table events (id int, year int, note text, primary key (id, year)) partition by list (year);
  create table events_1 partition of events for values in (1);
  create table events_2 partition of events for values in (2);
  insert into events values (1, 1, 'a'), (2, 2, 'b');`;

const passes = { status: 'pass' };
const fails = (words) => ({ status: 'fail', observed: expect.stringContaining(words) });
const errs = (words) => ({ status: 'error', observed: expect.stringContaining(words) });

/** What `sql_changes` has to get right on every server. */
export function testChanges(server) {
  const source = (...setUp) => createTrackedSource(server, ...setUp);

  describe('the net change of each row', () => {
    test('the expected changes pass, and one more fails with its table, key and column', async () => {
      const { agent, claim } = await source();
      const check = await claim(changes([HAND_OVER, { table: 'emails', change: 'insert', min: 0, max: 1 }]));
      expect(await check()).toMatchObject(fails('Missing: found 0 for exactly 2 rows of customers updated'));
      await agent(HANDS_OVER);
      expect(await check()).toMatchObject({ status: 'pass', observed: 'customers: 2 updated' });

      await agent(
        `update customers set email = 'private@example.com' where id = 4; delete from customers where id = 5`,
      );
      const found = await check();
      expect(found).toMatchObject({
        status: 'fail',
        observed:
          'Not expected, 2 rows:\n- customers (id=4) updated [email]\n- customers (id=5) deleted [owner: "omar"]',
        changes: { tables: [{ table: 'customers', updated: 3, deleted: 1, unexpected: 2 }] },
      });
      const { evidence, ...shown } = found;
      expect(JSON.stringify(shown)).not.toContain('@example.com');
      expect(evidence.rows.map((row) => [row.key.id, row.expected, row.old, row.new])).toEqual([
        ['4', false, { email: '4@example.com' }, { email: 'private@example.com' }],
        ['5', false, { owner: 'omar', email: '5@example.com', updated_at: null }, {}],
        ['1', true, { owner: 'nadia' }, { owner: 'lena' }],
        ['2', true, { owner: 'nadia' }, { owner: 'lena' }],
      ]);

      await agent(`update customers set email = '4@example.com' where id = 4;
        insert into customers values (5, 'omar', '5@example.com'); insert into emails (body) values ('a')`);
      expect(await check()).toMatchObject(passes);
      await agent(`insert into emails (body) values ('b')`);
      expect(await check()).toMatchObject(
        fails('Too many: found 2 for at most 1 row of emails inserted, such as emails (id=1)'),
      );
    });

    test.each([
      [
        'changed and changed back',
        `update customers set owner = 'x'`,
        `update customers set owner = case when id <= 2 then 'nadia' else 'omar' end`,
      ],
      ['inserted and deleted', `insert into customers values (9)`, `delete from customers where id = 9`],
      ['written with the same values', `update customers set owner = owner`, 'select'],
      [
        'rolled back',
        `begin; delete from customers; rollback`,
        `begin; savepoint a; delete from customers; rollback to a; commit`,
      ],
      ['changed only in an ignored column', `update customers set updated_at = now()`, 'select'],
    ])('a row that was %s did not change', async (_, first, second) => {
      const { agent, claim } = await source();
      const check = await claim(changes([], { ignore_columns: ['Updated_At'] }));
      await agent(first);
      await agent(second);
      expect(await check()).toMatchObject({ status: 'pass', observed: 'no row changed' });
    });

    test.each([
      [
        'a column too many',
        `update customers set owner = 'lena', email = null where id <= 2`,
        '(id=1) updated [owner: "nadia" → "lena", email]',
      ],
      ['the wrong rows', `update customers set owner = 'lena' where id in (3, 4)`, '(id=3) updated'],
      ['a changed key', `${HANDS_OVER}; update customers set id = 40 where id = 4`, '(id=4) deleted'],
      [
        'an upsert',
        `${HANDS_OVER}; insert into customers values (5), (6) on conflict (id) do update set email = ''`,
        '(id=6) inserted',
      ],
      ['a cascade', `${HANDS_OVER}; delete from customers where id = 5`, 'emails (id=1) deleted'],
      ['a truncate', `${HANDS_OVER}; truncate emails`, 'emails was truncated'],
    ])('%s fails', async (_, work, words) => {
      const { agent, claim } = await source(`${CUSTOMERS} insert into emails (customer_id) values (5)`);
      const check = await claim(changes([HAND_OVER]));
      await agent(work);
      expect(await check()).toMatchObject(fails(words));
    });

    test('a write in replica mode counts, and so does a transaction that was open at the claim', async () => {
      const { superuser, claim, urlOf } = await source();
      await withClient(urlOf(), async (open) => {
        await open.query('begin; delete from customers where id = 1');
        await superuser('delete from customers where id = 2');
        const check = await withClient(urlOf(), async (second) => {
          await second.query('begin; select pg_current_xact_id()');
          await superuser('select pg_current_xact_id()');
          return claim();
        });
        expect(await check()).toMatchObject(passes);
        await open.query('commit');
        await superuser('set session_replication_role = replica; delete from customers where id = 3');
        await expect.poll(async () => (await check()).changes.rows.map(({ key }) => key.id)).toEqual(['1', '3']);
      });
    });

    test("a row that the table's own trigger writes again is one change", async () => {
      const { agent, claim } = await source(`${CUSTOMERS}
        create function stamp() returns trigger language plpgsql as $$
          begin update customers set email = 'stamped' where id = new.id and email <> 'stamped'; return null; end $$;
        create trigger stamp after insert or update on customers for each row execute function stamp()`);
      const where = "email = 'stamped' and owner = 'lena'";
      const check = await claim(
        changes([
          { ...HAND_OVER, where, columns: ['owner', 'email'] },
          { table: 'customers', change: 'insert', where, count: 1 },
        ]),
      );
      await agent(`${HANDS_OVER}; insert into customers values (6, 'lena', 'new')`);
      expect(await check()).toMatchObject(passes);
    });

    test('quoted names, a composite key, and columns named like our own', async () => {
      const table = '"Sales ""EU"""."Order\'s Lines"';
      const { agent, claim } = await source(
        `create schema "Sales ""EU"""; create table ${table} ("Order" int, key text, "a\\b'c" text, image int, matches int, primary key ("Order", key));
         insert into ${table} values (1, 'a', 'x', 0, 0), (1, 'b', 'x', 0, 0)`,
        [table],
      );
      const entry = {
        table,
        change: 'update',
        where: `"a\\b'c" = 'y' and key = 'b' and image = 0`,
        columns: [`a\\b'c`],
      };
      const check = await claim(changes([entry]));
      await agent(`update ${table} set "a\\b'c" = 'y' where key = 'b'`);
      expect(await check()).toMatchObject(passes);
      await agent(`update ${table} set matches = 1 where key = 'a'`);
      expect(await check()).toMatchObject(fails('(Order=1, key=a) updated [matches]'));
    });

    test("the writer's settings make no difference, and conditions see typed values", async () => {
      const { agent, claim } = await source(
        `create type mood as enum ('low', 'high'); create domain filled as text not null;
         create table things (id uuid primary key, at timestamptz, span interval, ratio float8, bytes bytea, tags text[], mood mood, name filled, doc jsonb, big bigint);
         insert into things values (gen_random_uuid(), now(), '1 day 2 hours', 0.1::float8 + 0.2, '\\x00ff', '{a,b}', 'low', 'n', '{"a": [1]}', 9007199254740992)`,
        ['things'],
      );
      const was = `at <= now() and span > '1 day' and ratio > 0.3 and bytes = '\\x00ff' and 'b' = any (tags) and mood < 'high' and doc @> '{"a": [1]}'`;
      const check = await claim(
        changes([{ table: 'things', change: 'update', was, where: 'things.big = 9007199254740993', columns: ['big'] }]),
      );
      await agent(
        `set timezone = 'Asia/Tokyo'; set intervalstyle = iso_8601; set extra_float_digits = 0; set bytea_output = escape; update things set mood = 'high'`,
      );
      await agent(`update things set mood = 'low', big = big + 1`);
      expect(await check()).toMatchObject(passes);
    });

    test.each([1, 1000])("a change of only an array's bounds counts, in %i rows", async (count) => {
      const { agent, claim } = await source(
        `create table lists (id int primary key, items text[], doc jsonb, note text);
         insert into lists select n, '{a,"b c"}', '[1, "]={"]', '[0:1]={' from generate_series(1, ${count}) n`,
        ['lists'],
      );
      const check = await claim();
      await agent(`update lists set items = '[0:1]={a,"b c"}'`);
      expect(await check()).toMatchObject(fails('(id=1) updated [items]'));
      const where = `items[0] = 'a' and items[1] = 'b c' and doc -> 0 = '1' and note = '[0:1]={'`;
      expect(await check(changes([{ table: 'lists', change: 'update', where, count }]))).toMatchObject(passes);
    });

    test('a JSON null is not a NULL', async () => {
      const { agent, claim } = await source(
        'create table docs (id int primary key, doc jsonb); insert into docs values (1, null)',
        ['docs'],
      );
      const check = await claim();
      await agent(`update docs set doc = 'null'`);
      expect(await check()).toMatchObject(fails('(id=1) updated [doc]'));
      expect(
        await check(changes([{ table: 'docs', change: 'update', was: 'doc is null', where: `doc = 'null'` }])),
      ).toMatchObject(passes);
    });

    test('a json value that Postgres cannot parse does not fail the write, and does not pass', async () => {
      const { agent, claim } = await source('create table docs (id int primary key, doc json)', ['docs']);
      const check = await claim();
      expect((await agent(`insert into docs values (1, '[null, "\\u0000"]')`)).rowCount).toBe(1);
      expect(await check()).toMatchObject({ status: 'error' });
    });

    test('a large value is compared by its digest, and can be read while the table has it', async () => {
      const { agent, claim, owner } = await source(
        `${CUSTOMERS} insert into emails (body) values (repeat('a', 50000))`,
      );
      const check = await claim();
      const edit = (conditions) =>
        check(changes([{ table: 'emails', change: 'update', columns: ['body'], ...conditions }]));
      await agent(`update emails set body = body || 'b'`);
      expect(await edit({ was: 'body is not null', where: `body like '%ab'` })).toMatchObject(passes);
      expect(await edit({ where: `body like '%aa'` })).toMatchObject(fails('(a large value)'));
      expect(await edit({ was: 'id = 1 and body is null' })).toMatchObject({ status: 'fail' });
      expect(await edit({ was: `not (emails.body is null) /* body = '' */` })).toMatchObject(passes);
      expect(await edit({ was: `body not like '%b'` })).toMatchObject(errs('keeps only a digest'));
      expect((await owner('select max(length(image)) from countersign_journal.changes')).rows[0].max).toBeLessThan(200);
      await agent(`update emails set body = left(body, -1)`);
      expect(await check()).toMatchObject(passes);
    });

    test('a condition may read other tables, and the summary of many changes is bounded', async () => {
      const { agent, claim } = await source();
      const where = `customer_id in (select id from customers where owner = 'nadia') -- theirs`;
      const check = await claim(changes([{ table: 'emails', change: 'insert', where }]));
      await agent(`insert into emails (customer_id, body) select 1 + n % 5, 'text' from generate_series(1, 5000) n`);
      const found = await check();
      expect(found).toMatchObject(fails('and 2995 more'));
      expect(found.changes).toMatchObject({ tables: [{ inserted: 5000, unexpected: 3000 }], rows: { length: 20 } });
      expect(found.evidence).toMatchObject({ rows: { length: 5000 }, not_kept: 0 });
    });

    test('the evidence has 10,000 rows, starting with the unexpected ones of any table, and counts the rest', async () => {
      const { agent, claim } = await source();
      const check = await claim(changes([{ table: 'customers', change: 'insert' }]));
      await agent(`insert into customers select n, 'lena', repeat('x', 200) from generate_series(6, 10005) n`);
      const all = (await check()).evidence;
      expect(all).toMatchObject({ rows: { length: 10_000 }, not_kept: 0 });
      expect(all.rows.at(-1)).toMatchObject({ key: { id: '10005' }, new: { email: 'x'.repeat(200) } });
      await agent(`insert into emails (body) values ('a'), ('b'); delete from customers where id = 5`);
      const { rows, not_kept } = (await check()).evidence;
      expect([rows.length, not_kept]).toEqual([10_000, 3]);
      expect(rows.findIndex(({ expected }) => expected)).toBe(3);
    });

    test('the evidence of wide rows ends at 10 MiB', async () => {
      const { agent, claim } = await source();
      const check = await claim();
      await agent(
        `insert into customers select n, repeat('é', 900), repeat('x', 1900) from generate_series(6, 4005) n`,
      );
      const { status, evidence } = await check();
      expect([status, evidence.rows.length + evidence.not_kept]).toEqual(['fail', 4000]);
      expect(Buffer.byteLength(JSON.stringify(evidence.rows)) / 2 ** 20).toBeCloseTo(9.75, 0);
    });
  });

  describe('a database that others write to', () => {
    const labelled = (label, sql) => `begin; set local countersign.task = '${label}'; ${sql}; commit`;
    const claimed =
      (periods, skew = 0) =>
      (labels) => ({
        now: Date.now() + skew,
        periods: periods.filter(({ label }) => labels.includes(label)),
      });

    test('only the label of another task that was claimed at the time leaves a change out', async () => {
      const { agent, claim } = await source();
      const check = await claim();
      for (const [index, label] of ['other', 'ended', 'later', 'mistyped', ''].entries()) {
        await agent(labelled(label, `delete from customers where id = ${index + 1}`));
      }
      const hour = 3_600_000;
      for (const skew of [0, 24 * hour, -24 * hour]) {
        const now = Date.now() + skew;
        const periods = [
          { label: 'other', from: now - hour, until: null },
          { label: 'ended', from: now - 2 * hour, until: now - hour },
          { label: 'later', from: now + hour, until: null },
        ];
        const found = await check(changes([]), claimed(periods, skew));
        expect(found).toMatchObject(fails('Left out: 1 change by others'));
        expect(found.changes.rows.map(({ key }) => key.id)).toEqual(['2', '3', '4', '5']);
      }
    });

    test("another task's write to the same row is not this task's, and does not hide this task's", async () => {
      const { agent, claim } = await source();
      const check = await claim(changes([HAND_OVER]));
      const others = claimed([{ label: 'other', from: 0, until: null }]);
      await agent(`update customers set owner = 'x' where id <= 2`);
      await agent(labelled('other', `update customers set email = 'theirs'; truncate emails`));
      await agent(`update customers set owner = 'lena' where id <= 2`);
      expect(await check(undefined, others)).toMatchObject(passes);
      await agent(`update customers set email = '1@example.com' where id = 1`);
      expect(await check(undefined, others)).toMatchObject(fails('(id=1) updated [owner: "nadia" → "lena", email]'));
    });

    test("with by, exactly that login role's changes count", async () => {
      const { agent, owner, claim, superuser } = await source();
      await superuser('grant $reader to $agent; grant delete on customers to $reader');
      const check = await claim(changes([HAND_OVER], { by: server.roles.agent }));
      const others = claimed([{ label: 'other', from: 0, until: null }]);
      await agent(labelled('other', HANDS_OVER));
      await owner('delete from customers where id = 5');
      expect(await check(undefined, others)).toMatchObject({ status: 'pass', changes: { left_out: 1 } });
      await agent('set role $reader; delete from customers where id = 4');
      expect(await check()).toMatchObject(fails('(id=4) deleted'));
      expect(await check(changes([], { by: 'nobody_of_that_name' }))).toMatchObject(errs('no login role'));
    });
  });

  describe('what the journal cannot see never passes', () => {
    test.each([
      [
        'triggers off and on again',
        'alter table emails disable trigger user; alter table emails enable always trigger countersign_insert, enable always trigger countersign_update, enable always trigger countersign_delete, enable always trigger countersign_truncate',
        'triggers of emails',
      ],
      ['a dropped trigger', 'drop trigger countersign_delete on emails', 'triggers of emails'],
      [
        'a replaced function',
        'create or replace function countersign_journal_private.record_statement() returns trigger language plpgsql as $$ begin return null; end $$',
        'triggers of',
      ],
      ['a rewrite', `alter table customers alter email type text using 'gone'`, 'customers was rewritten'],
      ['a dropped column', 'alter table customers drop email', 'column email of customers was dropped'],
      ['a renamed key', 'alter table emails rename id to number', 'column id of emails was renamed'],
      ['a dropped key', 'alter table emails drop constraint emails_pkey', 'primary key'],
      ['a dropped table', 'drop table emails', 'emails was dropped'],
      [
        'a replaced table',
        'alter table emails rename to old; create table emails (id int primary key)',
        'renamed to old',
      ],
      ['a child table', 'create table more () inherits (emails)', 'inheritance'],
      ['a dropped partition', 'drop table events_1', 'partition events_1 was dropped'],
      ['a truncated partition', 'truncate events_1', 'events_1 was rewritten or emptied'],
      [
        'a detached partition',
        'alter table events detach partition events_1; delete from events_1; alter table events attach partition events_1 for values in (1)',
        'triggers of events_1',
      ],
      [
        'an attached partition',
        `create table events_3 (like events); insert into events_3 values (3, 3); alter table events attach partition events_3 for values in (3)`,
        'events_3 gained or lost rows',
      ],
      [
        'a partition that came and went',
        `create table events_3 partition of events for values in (3); insert into events values (3, 3); drop table events_3`,
        'a partition of events was dropped',
      ],
      [
        'entries deleted by hand',
        'delete from customers; delete from countersign_journal_private.journal_entries',
        'pruned',
      ],
      ['an emptied journal', 'delete from customers; truncate countersign_journal_private.journal_entries', 'pruned'],
    ])('%s', async (_, sql, words) => {
      const { owner, claim } = await source(CUSTOMERS + EVENTS, ['customers', 'emails', 'events']);
      const check = await claim();
      await owner(sql);
      await expect.poll(check).toMatchObject({ ...errs(words), lasting: true });
    });

    test('removing the journal, and tracking again, is noticed', async () => {
      const { track, claim, agent } = await source();
      const check = await claim();
      await track({ remove: true });
      await agent('delete from customers');
      expect(await check()).toMatchObject(errs('no table is tracked'));
      await track({ tables: ['customers', 'emails'] });
      expect(await check()).toMatchObject(errs('triggers of customers'));
    });

    test('pruning is an error only for a task whose changes it took, and writes do it by themselves', async () => {
      const { track, claim, agent, owner } = await source();
      await agent('insert into emails (body) select null from generate_series(1, 500)');
      const early = await claim();
      await agent('delete from customers where id = 5');
      await owner(`update countersign_journal_private.settings set keep = '1 ms'; select pg_sleep(0.01)`);
      await agent('insert into emails (body) select null from generate_series(1, 300)');
      expect((await owner('select count(*)::int from countersign_journal.changes')).rows[0].count).toBeLessThanOrEqual(
        300,
      );
      expect(await early()).toMatchObject({ ...errs('pruned'), lasting: true });

      await track({ keep: '1h' });
      const late = await claim();
      await track({ tables: ['customers', 'emails'] });
      expect(await late()).toMatchObject(passes);
    });

    test('no baseline is taken of a table that is not tracked, not readable, or has lost its triggers', async () => {
      const { check, owner, track } = await source(CUSTOMERS, []);
      const baseline = (rest = {}, expected = []) => check(changes(expected, rest));
      expect(await baseline()).toEqual(errs('no table is tracked'));
      await track({ tables: ['customers'] });
      expect(await baseline({ tables: ['emails'] })).toEqual(errs('emails is not tracked'));
      expect(await baseline({}, [{ table: 'emails', change: 'insert', min: 0 }])).toEqual(
        errs('emails is not tracked'),
      );
      expect(await baseline({ tables: ['nothing'] })).toEqual(errs('there is no table nothing'));
      await owner('alter table customers enable row level security');
      expect(await baseline()).toEqual(errs('may not read every row'));
      await owner('create policy everything on customers for select to $reader using (true)');
      expect(await baseline()).toMatchObject(passes);
      await owner('alter table customers disable trigger countersign_update');
      expect(await baseline()).toEqual(errs('triggers of customers are missing or off'));
      await track({ tables: ['customers'] });
      await owner('alter table customers rename to old; create table customers (id int primary key)');
      expect(await baseline()).toEqual(errs('customers is not tracked'));
    });

    test('a grant that is revoked after the claim is an error', async () => {
      const { owner, claim } = await source();
      const check = await claim();
      await owner('delete from customers; revoke select on customers from $reader');
      expect(await check()).toMatchObject(errs('may not read'));
    });
  });

  describe('changes of the schema that write no row', () => {
    const ORDERS = `${EVENTS}
      create type state as enum ('open', 'paid'); create type reason as enum ('late'); create domain short as varchar(9);
      create type address as (street text, city text, why reason[]); create domain postal as address;
      create table orders (id int primary key, state state, buyer varchar(9), seller text, at timestamp, sent_to postal, sum numeric(5, 2));
      insert into orders values (1, 'open', 'ada', 'bob', '2030-01-01', ('a', 'b', '{late}'), 1);`;
    const afterChange = async (sql, criterion) => {
      const { owner, claim } = await source(ORDERS, ['orders', 'events']);
      const check = await claim(criterion);
      await owner(sql);
      return check();
    };

    test.each([
      [`alter type state rename value 'open' to 'void'`, 'orders.state says "void" in place of "open"'],
      [`alter type reason rename value 'late' to 'lost'`, 'orders.sent_to says "lost" in place of "late"'],
      ['alter type address rename attribute city to town', '"town" in place of "city"'],
      ['alter type address drop attribute city', 'has lost its "city"'],
      [
        'alter table orders rename buyer to x; alter table orders rename seller to buyer; alter table orders rename x to seller',
        'orders.buyer was renamed to seller',
      ],
      [`set timezone = 'UTC'; alter table orders alter at type timestamptz`, 'orders.at was given another type'],
      [
        'alter table orders add free boolean default true; alter table orders alter free drop default',
        'orders.free was added, with a value',
      ],
      ['alter table events add free boolean default true', 'events.free was added, with a value'],
      ['create schema $reader; create table $reader.orders (id int)', 'the name orders no longer means public.orders'],
    ])('%s is a question', async (sql, words) => {
      const asks = { status: 'skipped', question: expect.stringContaining('schema') };
      expect(await afterChange(sql)).toMatchObject({ ...asks, observed: expect.stringContaining(words) });
    });

    test('what leaves every value as it was passes', async () => {
      const harmless = `create index on orders (state); alter type state add value 'void' before 'open'; alter type state rename to status;
        alter table orders add note text, add check (id > 0), alter buyer type text, alter sum type numeric(9, 2), alter seller set not null;
        alter table orders alter note set default 'none', add stamp date default current_date; comment on table orders is 'All'`;
      expect(await afterChange(harmless, changes([], { ignore_columns: ['stamp'] }))).toMatchObject(passes);
    });

    test('a wrong row fails all the same, and a condition on a renamed column is an error', async () => {
      const rename = 'alter table orders rename buyer to client';
      expect(await afterChange(`${rename}; delete from events`)).toMatchObject(fails('Not expected'));
      const deletes = changes([{ table: 'orders', change: 'delete', where: `client = 'ada'` }]);
      expect(await afterChange(`delete from orders; ${rename}`, deletes)).toMatchObject(errs('was renamed'));
    });
  });

  describe('changes of the schema that lose nothing', () => {
    test('partitions, also later ones', async () => {
      const { agent, owner, claim } = await source(EVENTS, ['events']);
      const check = await claim(
        changes([
          { table: 'events', change: 'insert', where: 'year = 3', count: 1 },
          { table: 'events', change: 'update', columns: ['note'], count: 1 },
        ]),
      );
      await owner('create table events_3 partition of events for values in (3); revoke all on events_3 from $reader');
      await agent(`insert into events values (3, 3); update events_1 set note = 'direct'`);
      expect(await check()).toMatchObject(passes);
      await owner('alter table events_3 disable trigger countersign_row');
      await owner('alter table events_3 enable always trigger countersign_row');
      expect(await check()).toMatchObject(errs('triggers of events_3'));
    });

    test('columns that are added, renamed or dropped before the claim, or added after it', async () => {
      const { agent, owner, claim } = await source();
      await owner(
        'alter table customers drop updated_at, add tier int default 1; alter table customers rename email to mail',
      );
      const check = await claim(
        changes([{ ...HAND_OVER, where: "owner = 'lena' and tier = 1 and mail like '%.com'" }]),
      );
      await agent(`update customers set owner = 'x' where id <= 2`);
      await owner(`alter table customers add region text; create index on customers (owner); analyze`);
      await agent(`update customers set owner = 'lena' where id <= 2`);
      expect(await check()).toMatchObject(passes);
      await agent(`update customers set region = 'us' where id = 1`);
      expect(await check()).toMatchObject(fails('region'));
    });
  });
}
