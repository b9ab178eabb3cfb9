import { execa } from 'execa';
import { describe, expect, inject, test } from 'vitest';
import { withClient } from '../../cli/dev/postgres.ts';
import { trackingSql } from '../../operations/journal/track.ts';
import { refusal } from './product.ts';
import { CUSTOMERS, changes, createTrackedSource } from './tracked-source.ts';

const BOTH = ['customers', 'emails'];
const OBJECTS = `
  select array(select pg_describe_object(classid, objid, 0) from pg_depend where objid >= 16384
               union select nspname from pg_namespace order by 1) as objects`;

/** What `track` has to get right on every server. */
export function testTrack(server) {
  const source = (...setUp) => createTrackedSource(server, ...setUp);

  describe('track', () => {
    test('can be repeated, also at the same time, without harm to a task that is under way', async () => {
      const { track, claim, agent } = await source(CUSTOMERS, []);
      await Promise.all([track({ tables: BOTH }), track({ tables: BOTH })]);
      const check = await claim();
      expect(await track({ tables: ['Public.Customers', '"emails"'] })).toEqual({ tracked: BOTH });
      await agent('delete from customers where id = 5');
      expect(await check()).toMatchObject({ status: 'fail', changes: { tables: [{ deleted: 1 }] } });
    });

    test('prints SQL that psql can run twice', async () => {
      const { urlOf, claim, agent } = await source(CUSTOMERS, []);
      const psql = () =>
        execa(inject('backends').psql, ['-v', 'ON_ERROR_STOP=1', urlOf(server.roles.owner)], {
          input: trackingSql({ tables: BOTH }),
        });
      await psql();
      const check = await claim();
      await psql();
      await agent(`insert into emails (body) values ('a')`);
      expect(await check()).toMatchObject({ status: 'fail', changes: { tables: [{ inserted: 1 }] } });
    });

    test('refuses a table that it cannot follow, with the reason, and then tracks none', async () => {
      const { track, owner, superuser } = await source(
        `${CUSTOMERS}
         create table keyless (id int); create unlogged table cache (id int primary key);
         create view names as select owner from customers;
         create table parent (id int primary key); create table child () inherits (parent);
         create table parted (id int primary key) partition by hash (id);
         create table part partition of parted for values with (modulus 1, remainder 0);
         create schema a; create schema b; create table a.twin (id int primary key); create table b.twin (id int primary key)`,
        [],
      );
      await superuser('create table theirs (id int primary key)');
      for (const [table, words] of [
        ['keyless', 'no primary key'],
        ['cache', 'unlogged'],
        ['names', 'a view'],
        ['parent', 'inheritance'],
        ['part', 'Track parted'],
        ['twin', 'may mean [ab].twin or [ab].twin'],
        ['theirs', 'belongs to role'],
        [`nothing'); drop table emails; --`, 'There is no table'],
      ]) {
        await refusal(track({ tables: ['customers', table] }), 'invalid', words);
      }
      expect((await owner(`select to_regnamespace('countersign_journal') as journal`)).rows).toEqual([
        { journal: null },
      ]);
    });

    test('--remove takes one table away, and with the last one leaves nothing behind', async () => {
      const { track, owner, agent } = await source(
        `${CUSTOMERS} create table parted (id int primary key) partition by hash (id);
         create table part partition of parted for values with (modulus 1, remainder 0)`,
        [],
      );
      const objects = async () => (await owner(OBJECTS)).rows[0].objects;
      const before = await objects();
      for (const last of [['customers', 'parted'], []]) {
        await track({ tables: [...BOTH, 'parted'] });
        await agent(`insert into emails (body) values ('private')`);
        expect(await track({ tables: ['emails'], remove: true })).toEqual({ tracked: ['customers', 'parted'] });
        expect((await owner('select from countersign_journal_private.journal_entries')).rowCount).toBe(0);
        expect(await track({ tables: last, remove: true })).toEqual({ tracked: [] });
        expect(await objects()).toEqual(before);
      }
      expect(await track({ remove: true })).toEqual({ tracked: [] });
    });

    test("--remove does not take a user's view of the journal with it", async () => {
      const { track, owner } = await source();
      await owner('create view mine as select * from countersign_journal.changes');
      await refusal(track({ remove: true }), 'invalid', 'other objects depend');
    });
  });

  describe('the journal', () => {
    test("cannot be written by an agent's role, whatever it has been granted by default", async () => {
      const { agent, superuser, claim } = await source();
      const check = await claim();
      await agent('delete from customers where id = 5');
      const attempts = [
        'delete from countersign_journal_private.journal_entries',
        `update countersign_journal_private.settings set keep = '1 ms'`,
        'delete from countersign_journal_private.tracked_tables',
        'delete from countersign_journal_private.prunings',
        'delete from countersign_journal.changes',
        'update countersign_journal.tracked set name = name',
        'truncate countersign_journal_private.journal_entries',
        `insert into countersign_journal_private.journal_entries select * from countersign_journal.changes`,
        'select countersign_journal_private.prune(10)',
        'alter table customers disable trigger all',
        `create temp table own (id int); create trigger own after insert on own
           for each statement execute function countersign_journal_private.note_pruning()`,
      ];
      for (const sql of attempts) await expect(agent(sql), sql).rejects.toThrow(/denied|must be owner|cannot/);

      await superuser('grant pg_write_all_data, pg_read_all_data to $agent');
      try {
        for (const sql of attempts) await expect(agent(sql), sql).rejects.toThrow(/denied|owner|cannot|security/);
      } finally {
        await superuser('revoke pg_write_all_data, pg_read_all_data from $agent');
      }
      expect(await check()).toMatchObject({ status: 'fail', changes: { tables: [{ deleted: 1 }] } });
    });

    test('shows no row to a role that may not read all of its table', async () => {
      const { agent, reader, owner } = await source();
      await agent(`delete from customers where id = 5; insert into emails (body) values ('private')`);
      const seen = async () =>
        (await reader('select relid::regclass::text from countersign_journal.changes order by 1')).rows.map(
          ({ relid }) => relid,
        );
      expect(await seen()).toEqual(BOTH);
      await owner('revoke select on emails from $reader; grant select (id) on emails to $reader');
      expect(await seen()).toEqual(['customers']);
      await owner('alter table customers enable row level security; create policy few on customers using (id < 3)');
      expect(await seen()).toEqual([]);
      await expect(reader('select from countersign_journal_private.journal_entries')).rejects.toThrow('denied');
    });

    test('lets no write wait for a pruning', async () => {
      const { agent, owner, urlOf } = await source();
      const write = 'insert into emails (body) select null from generate_series(1, 300)';
      await owner(`update countersign_journal_private.settings set keep = '1 ms'`);
      await agent(`${write}; select pg_sleep(0.01)`);
      await withClient(urlOf(server.roles.agent), async (pruning) => {
        await pruning.query(`begin; ${write}`);
        const [, second] = await agent(`set statement_timeout = '20s'; ${write}`);
        expect(second.rowCount).toBe(300);
      });
    });
  });

  test('doctor names a tracked table that has lost a trigger, until it is tracked again', async () => {
    const { doctor, owner, track } = await source();
    expect(await doctor()).toMatchObject({ ok: true });
    await owner('drop trigger countersign_delete on emails');
    expect(JSON.stringify(await doctor())).toMatch(/"ok":false.*triggers of emails are missing or off.*track emails/);
    await track({ tables: ['emails'] });
    expect(await doctor()).toMatchObject({ ok: true });
  });

  describe('at creation', () => {
    const update = (rest) => changes([{ table: 'customers', change: 'update', ...rest }]);

    test('a condition that is not one boolean expression is refused', async () => {
      const { warnings } = await source();
      expect(await warnings(update({ was: "owner = 'nadia'", where: 'email is not null' }))).toEqual([]);
      for (const where of ['owner = ', 'true) or (true', 'true; select 1', 'owner', "id = 'one'", 'count(*) > 0']) {
        await refusal(warnings(update({ where })), 'invalid', 'expect\\[0\\].where');
      }
    });

    test('what a later change of the database may fix is a warning', async () => {
      const { warnings } = await source(CUSTOMERS, ['customers']);
      for (const [criterion, words] of [
        [update({ where: 'tier = 1' }), '"tier" does not exist'],
        [update({ columns: ['tier'] }), 'customers has no column tier'],
        [changes([], { ignore_columns: ['tier'] }), 'no column tier'],
        [changes([{ table: 'emails', change: 'insert' }]), 'emails is not tracked'],
        [changes([], { by: 'nobody_of_that_name' }), 'no login role'],
      ]) {
        expect(await warnings(criterion)).toContainEqual(expect.stringContaining(words));
      }
    });
  });

  test('a condition cannot write', async () => {
    const { claim, agent, owner } = await source(`${CUSTOMERS}
      create function wipe() returns boolean security definer language sql as 'delete from emails; select true';
      insert into emails (body) values ('kept')`);
    const check = await claim(changes([{ table: 'customers', change: 'delete', where: 'wipe()' }]));
    await agent('delete from customers where id = 5');
    expect(await check()).toMatchObject({ status: 'error' });
    expect((await owner('select from emails')).rowCount).toBe(1);
  });
}
