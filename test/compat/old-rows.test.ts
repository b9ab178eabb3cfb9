// Rows as 0.2.0 stored them, written into its saved database and then migrated.
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, inject, test } from 'vitest';
import { withClient } from '../../cli/dev/postgres.ts';
import { BUILT_IN } from '../../criteria/registry.ts';
import { findTask } from '../../store/tasks.ts';
import { writeFiles } from '../support/files.ts';
import { startProduct } from '../support/product.ts';
import { startSite } from '../support/site.ts';

const site = await startSite();

const EVERY_TYPE = [
  { type: 'sql_count', query: 'table a', min: 1 },
  { type: 'sql_count', query: 'table a', min: 1, max: 2, delta: true },
  { type: 'sql_unchanged', query: 'table a' },
  { type: 'result_contains', pattern: 'a', regex: true },
  { type: 'no_error' },
  { type: 'file_exists', path: 'a', fresh: false },
  { type: 'file_exists', path: 'a', contains: 'b', fresh: true },
  { type: 'files_unchanged', paths: ['a'] },
  { type: 'command', run: 'a', output_contains: 'b' },
  { type: 'junit', run: 'a', cwd: 'b', report: 'c' },
  { type: 'http', url: 'http://a', body_contains: 'b' },
  { type: 'json_schema', schema: {}, path: 'a' },
  { type: 'json_schema', schema: { path: 'a', run: 'b' } },
  { type: 'llm_eval', prompt: 'a' },
  { type: 'llm_eval', prompt: 'a', evidence: { files: ['b'] } },
  { type: 'human_review' },
  { type: 'sql_count', query: 'table a', max: 0.5 },
  { type: 'sql_count', query: 'table a', min: 2, max: 2 },
  { type: 'no_error', pattern: 'a' },
  { type: 'files_unchanged', paths: ['a', '!b'], allow_added: true },
  { type: 'command', run: 'a', exit_code: 3 },
];
const counting = (query, bounds) => ({ type: 'sql_count', query, ...bounds });
const TASKS = {
  types: EVERY_TYPE,
  braces: [
    { type: 'file_exists', path: 'templates/{{date}}/{{result.name}}.md' },
    { type: 'http', url: `${site.origin}/?q={{params.q}}` },
    counting(`select length('{{params.q}}' || '{{result.url}}')`, { min: 26, max: 26 }),
    counting(`select count(*) where {{task_id}} = 'braces' and {{started_at}} <= now()`, { min: 1 }),
    { type: 'command', run: 'test -z "$COUNTERSIGN_RESULT_X" && test -d "templates/{{date}}"' },
  ],
  dated: [{ type: 'no_error' }],
  blind: [counting('select 1', { min: 1 }), { type: 'no_error' }, { type: 'command', run: 'true' }],
  sighted: [counting('select 1', { min: 1 }), counting('select count_contracts()', { min: 1 })],
};
const ZONES = [
  ['europe/berlin', 'Europe/Berlin'],
  ['PST', 'America/Los_Angeles'],
  ['+01:00', 'Etc/GMT-1'],
  ['-0800', 'Etc/GMT+8'],
];

/** Copies a row of the saved database, with other values in some columns. */
async function copyRow(client, table, id, values) {
  const { rows } = await client.query(
    `select string_agg(quote_ident(attname), ', ') as columns from pg_attribute
     where attrelid = $1::regclass and attnum > 0 and not attisdropped and attgenerated = '' and attidentity = ''`,
    [table],
  );
  await client.query(
    `insert into ${table} (${rows[0].columns}) select ${rows[0].columns}
     from (select (jsonb_populate_record(t, $2)).* from ${table} t where id = $1) copy`,
    [id, values],
  );
}

const { operator, ada, services, db, workspace } = await startProduct({
  async configure({ DATABASE_URL }) {
    const saved = fileURLToPath(new URL('versions/0.2.0/database.sql', import.meta.url));
    await execa(inject('backends').psql, [DATABASE_URL, '--set', 'ON_ERROR_STOP=1', '--file', saved]);
    await withClient(DATABASE_URL, async (client) => {
      for (const [id, criteria] of Object.entries(TASKS)) {
        const created_at = '2020-12-20T23:30-02:00';
        await copyRow(client, 'countersign.tasks', '0.2.0-waiting', {
          id,
          root_id: id,
          criteria,
          depends_on: [],
          created_at,
        });
      }
      for (const [index, [time_zone]] of ZONES.entries()) {
        const values = {
          id: `zone-${index}`,
          time_zone,
          cron: '0 9 1 1 *',
          every: null,
          occurrences: 0,
          scheduled_revision: 0,
        };
        await copyRow(client, 'countersign.routines', '0.2.0-routine', values);
      }
    });
    return { COUNTERSIGN_ALLOW_COMMANDS: 'true', COUNTERSIGN_HTTP_ALLOW: site.host };
  },
});
const done = { result: 'Done.' };

test('each criterion gets the traits that a new one would', async () => {
  expect((await findTask(services.db, 'types')).criteria).toEqual(EVERY_TYPE.map(BUILT_IN.withTraits));
});

test('braces stay text, apart from the two placeholders of that version', async () => {
  writeFiles(workspace, { 'templates/{{date}}/{{result.name}}.md': 'a' });
  site.pages['/?q={{params.q}}'] = 'found';
  const { verification, placeholders } = await ada.complete('braces', done);
  expect(verification.checks.map(({ status }) => status)).toEqual(Array(5).fill('pass'));
  expect(placeholders).toEqual([]);
});

test("{{date}} is the day of the task's creation in UTC, in its correction task too", async () => {
  await operator.amend('dated', { reason: 'Dated.', criteria: [{ type: 'file_exists', path: 'old/{{date}}.md' }] });
  await ada.complete('dated', done);
  writeFiles(workspace, { 'old/2020-12-21.md': 'a' });
  expect((await ada.complete('dated.fix-1', done)).state).toBe('verified');
});

test('the plainest criteria that look at nothing still count as weak', async () => {
  const { rows } = await db.query(
    `select id from countersign.tasks t where id = any ($1) and 'looks_at_nothing' = any (countersign.marks_of(t))`,
    [['blind', 'sighted']],
  );
  expect(rows).toEqual([{ id: 'blind' }]);
});

test.each(ZONES.map((names, index) => [...names, `zone-${index}`]))(
  'a routine in %s fires in %s',
  async (_, name, id) => {
    expect(await operator.routine(id)).toMatchObject({ time_zone: name });
    const schedule = services.temporal.schedule.getHandle(`routine:${id}`);
    await expect.poll(async () => (await schedule.describe()).spec.timezone).toBe(name);
  },
);
