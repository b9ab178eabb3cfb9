import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { importSource } from '../../operations/imports/import-table.ts';
import { setUp } from '../../operations/upgrade/migrate.ts';
import { ALPHA_BETA, createDatabase, startProduct, unique } from './product.ts';
import { documented } from './psql.ts';
import { run, urlWith } from './source.ts';

const CRITERIA = `'${JSON.stringify(ALPHA_BETA)}'`;

/** A product whose table `agent_tasks` has been cut over. Ids are text, since all files share one Temporal namespace. */
async function cutOver(server, table, names) {
  const product = await startProduct({ database: await createDatabase(server.url), worker: false });
  const { db, operator, env } = product;
  const ids = Object.fromEntries(names.map((name) => [name, unique(name)]));
  await db.query(table);
  await db.query(
    `insert into agent_tasks (id, title, status, agent_name, acceptance_criteria)
     select unnest($1::text[]), 'A task', 'pending', 'ada', ${CRITERIA}`,
    [Object.values(ids)],
  );
  await importSource(
    operator.importRows,
    { url: env.DATABASE_URL, table: 'agent_tasks' },
    { map: [], timeZone: 'UTC' },
  );
  await db.query(`select countersign.cut_over('agent_tasks')`);
  const row = async (id) => (await db.query('select * from agent_tasks where id = $1', [id])).rows[0];
  return {
    ...product,
    ids,
    row,
    shows: (id, expected) => expect.poll(() => row(id)).toMatchObject(expected),
    update: (id, changes) => db.query(`update agent_tasks set ${changes} where id = $1`, [id]),
    program: (name, args, input = undefined) => execa(join(server.bin, name), args, { input, encoding: 'buffer' }),
  };
}

/** What a cut-over has to leave alone on every server. `bin` has that server's own programs. */
export function testTaskTable(server) {
  const COLUMNS = 'id text, title text, status text, agent_name text, last_result text, acceptance_criteria jsonb';
  const DONE = `status = 'done', last_result = 'alpha beta'`;

  describe.each([
    ['with a column for the verdict', true],
    ['without a column for the verdict', false],
  ])('a ledger that is restored from before rows were finished, %s', async (_, hasVerdicts) => {
    const names = ['verified', 'overruled', 'failed', 'open'];
    const table = `create table agent_tasks (${COLUMNS} ${hasVerdicts ? ', verification_status text' : ''})`;
    const { ids, db, env, services, operator, ada, addWorker, row, shows, update, reaches, program } = await cutOver(
      server,
      table,
      names,
    );

    test('reopens none of them until an operator asks', async () => {
      let worker = await addWorker();
      for (const id of [ids.verified, ids.overruled]) {
        await update(id, `status = 'in_progress'`);
        await reaches(id, { state: 'in_progress' });
      }
      const settled = () =>
        expect
          .poll(async () => (await db.query(`select * from countersign.jobs where kind = 'update_table_row'`)).rows)
          .toEqual([]);
      await settled();
      const backup = await program('pg_dump', ['--format', 'custom', '--schema', 'countersign', env.DATABASE_URL]);

      await update(ids.verified, DONE);
      await update(ids.failed, `status = 'failed'`);
      await ada.complete(ids.overruled, { result: 'alpha' });
      await operator.approve(ids.overruled, { reason: 'Good enough', override: true });
      await reaches(ids.verified, { state: 'verified' });
      await reaches(ids.failed, { state: 'failed' });
      await settled();
      const finished = () => Promise.all([ids.verified, ids.overruled, ids.failed].map(row));
      const before = await finished();
      expect(before).toMatchObject([{ status: 'done' }, { status: 'done' }, { status: 'failed' }]);

      await worker.stop();
      await db.query('drop schema countersign cascade');
      await program('pg_restore', ['--single-transaction', '--dbname', env.DATABASE_URL], backup.stdout);
      await setUp(services);
      await db.query(documented('database-agents', 'countersign.cut_over'));
      worker = await addWorker();
      await operator.sweep();

      if (hasVerdicts) {
        await reaches(ids.verified, { state: 'verified' });
        await reaches(ids.overruled, { state: 'correcting' });
      }
      const waiting = async () =>
        (await db.query(documented('database-agents', 'stale_rows'))).rows.map(({ row_id }) => row_id).sort();
      await expect.poll(waiting).toEqual([ids.failed, ids.overruled, ...(hasVerdicts ? [] : [ids.verified])]);
      const escalations = async () => (await operator.escalations({ reason: 'table_out_of_date' })).items;
      await expect.poll(escalations).toMatchObject([{ detail: expect.stringContaining('reopen_row') }]);
      expect(await finished()).toEqual(before);

      await db.query('select countersign.reopen_row($1::text)', [ids.failed]);
      await shows(ids.failed, { status: 'pending' });
      await operator.cancel(ids.overruled, { reason: 'It was done' });
      if (!hasVerdicts) await ada.complete(ids.verified, { result: 'alpha beta' });
      await expect.poll(escalations).toEqual([]);
      expect((await finished()).slice(0, 2)).toEqual(before.slice(0, 2));

      await operator.reopen(ids.verified, { reason: 'Once more' });
      await shows(ids.verified, { status: 'pending' });
      await update(ids.open, DONE);
      await reaches(ids.open, { state: 'verified' });
    }, 180_000);
  });

  describe('a table with columns of its own, partitioned by status', async () => {
    const { ids, db, env, addWorker, shows, update, program } = await cutOver(
      server,
      `create type fussy as enum ('one');
       create function refuse(fussy) returns json language plpgsql as $$ begin raise 'no json'; end $$;
       create table agent_tasks (${COLUMNS}, verification_status text, n int default 1, doc json, own fussy,
         description text generated always as ('About ' || title) stored,
         share int generated always as (10 / n) ${server.major >= 18 ? 'virtual' : 'stored'}) partition by list (status);
       create table done_tasks partition of agent_tasks for values in ('done');
       create table other_tasks partition of agent_tasks default`,
      ['first', 'second'],
    );
    await addWorker();

    test('takes any value, and moves its rows between partitions', async () => {
      await db.query('create cast (fussy as json) with function refuse');
      await update(ids.first, `own = 'one', doc = '"\\u0000"', n = 2`);
      await update(ids.first, `status = 'done', last_result = 'alpha'`);
      await shows(ids.first, { status: 'pending', verification_status: 'correcting', share: 5 });
      await db.query(
        server.major >= 15
          ? `merge into agent_tasks using (select) one on id = '${ids.first}' when matched then update set ${DONE}`
          : `update agent_tasks set ${DONE} where id = '${ids.first}'`,
      );
      await shows(ids.first, { status: 'done', verification_status: 'verified' });
      await db.query(`select countersign.cut_over('agent_tasks')`);
      await expect(db.query(`update agent_tasks set n = 5; delete from agent_tasks`)).rejects.toThrow('keeps its rows');
    });

    test("goes on through the user's migrations, and says what a renamed status needs", async () => {
      await db.query(`alter table agent_tasks drop own, add tier int, alter agent_name type varchar(200);
        alter table agent_tasks rename doc to notes; update agent_tasks set tier = 1;
        alter table agent_tasks rename status to stage`);
      await expect(update(ids.second, 'tier = 2')).rejects.toThrow('Run countersign.cut_over() again');
      await db.query(`select countersign.cut_over('agent_tasks', 'stage=status')`);
      await update(ids.second, `stage = 'done', last_result = 'alpha beta'`);
      await shows(ids.second, { verification_status: 'verified', tier: 1 });
    });

    test('is dumped by a member of pg_read_all_data, and restored with its triggers', async () => {
      const [username, copy] = [unique('backup'), await createDatabase(server.url)];
      await db.query(`create role ${username} login password 'secret' in role pg_read_all_data`);
      const backup = urlWith(env.DATABASE_URL, { username, password: 'secret' });
      const { stdout } = await program('pg_dump', ['--format', 'custom', backup]);
      await program('pg_restore', ['--single-transaction', '--dbname', copy], stdout);
      expect((await run(copy, 'update agent_tasks set tier = 3')).rowCount).toBe(2);
      await expect(run(copy, 'delete from agent_tasks')).rejects.toThrow('keeps its rows');
    });
  });
}
