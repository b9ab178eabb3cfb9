import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { describe, expect, inject, test } from 'vitest';
import { withClient } from '../../cli/dev/postgres.ts';
import { VERSION } from '../../core/version.ts';
import { BUILT_IN } from '../../criteria/registry.ts';
import { RELEASES } from '../../scripts/releases.ts';
import { openApiDocument } from '../../server/openapi.ts';
import { DEFINITIONS_NAME, migrate } from '../../store/migrate.ts';
import { breakingChanges } from '../support/breaking-changes.ts';
import { countersign } from '../support/cli.ts';
import { signIn, wordsOf } from '../support/dashboard.ts';
import { createDatabase, startProduct } from '../support/product.ts';

// `npm run fixtures` writes these. They are never edited.
const versions = readdirSync(new URL('./versions', import.meta.url));
const fixture = (version, file) => fileURLToPath(new URL(`versions/${version}/${file}`, import.meta.url));
const saved = (version, file) => JSON.parse(readFileSync(fixture(version, file), 'utf8'));
const restore = (version, url) =>
  execa(inject('backends').psql, [url, '--set', 'ON_ERROR_STOP=1', '--file', fixture(version, 'database.sql')]);
const QUESTION = 'Is the work right?';
const today = () => JSON.parse(JSON.stringify(openApiDocument(BUILT_IN)));

test('each release has its fixtures, and so has this version unless it is still in development', () => {
  const released = [...RELEASES.map(({ version }) => version), VERSION].filter((version) => !version.endsWith('-dev'));
  expect(versions).toEqual(expect.arrayContaining(released));
});

describe.each(versions)('what %s stored and served', async (version) => {
  const product = await startProduct({
    worker: false,
    async configure({ DATABASE_URL }) {
      await restore(version, DATABASE_URL);
      return {};
    },
  });
  const { operator, ada, db, reaches, addWorker } = product;
  const id = (name) => `${version}-${name}`;

  test('opens whole', async () => {
    const { tasks, routines, audit } = saved(version, 'answers.json');
    expect(tasks.length).toBeGreaterThan(10);
    for (const { task, events } of tasks) {
      // A worker may have added the similar failures between the answer and the dump.
      const escalations = task.escalations.map(({ similar_failures, ...escalation }) => escalation);
      // A wait is worked out at each read, and now has the question.
      const asked = task.waits?.detail === 'approve or reject' && { waits: { on: 'person', detail: QUESTION } };
      expect(await operator.get(task.id)).toMatchObject({ ...task, escalations, ...asked });
      expect((await operator.events(task.id)).items).toMatchObject(events);
    }
    expect((await operator.routines()).items).toMatchObject(routines);
    expect(await operator.audit()).toMatchObject(audit);
  });

  test('and its work goes on, on a Temporal that has never seen it', async () => {
    await addWorker();
    const done = { result: 'alpha beta' };
    expect(await ada.complete(id('verified'), done, { idempotencyKey: 'saved' })).toMatchObject({
      state: 'verified',
      attempts: 1,
    });
    await db.query('insert into stock values (2)');
    for (const name of ['correcting', 'waiting', 'rejected.fix-1', 'held', 'routine']) {
      expect((await ada.complete(id(name), done)).state, name).toBe('verified');
    }
    await reaches(id('reviewed'), { waits: { on: 'person', detail: QUESTION } });
    const { read, decide } = await signIn(product);
    expect(wordsOf(await read(`/tasks/${id('reviewed')}`))).toMatch(/Is the work right\?.*Yes, approve.*What ada said/);
    expect(await decide('approve', id('reviewed'))).toBe(303);
    const checks = [{ status: 'pass', question: QUESTION, answered_by: 'olga' }];
    await reaches(id('reviewed'), { state: 'verified', escalations: [], verification: { checks } });
    expect((await operator.audit()).needed_a_person).toBe(1);
    expect((await operator.sweep()).verified).toBe(true);
    await expect.poll(async () => (await operator.audit()).memory.missing).toBe(0);
  });

  test('its API is still there', () => expect(breakingChanges(saved(version, 'openapi.json'), today())).toEqual([]));
});

test.each([
  ['post /v1/tasks/next is gone', ({ paths }) => delete paths['/v1/tasks/next']],
  ['200.state is gone', ({ components }) => delete components.schemas.Task.properties.state],
  ['may lack id', ({ components }) => components.schemas.Task.required.shift()],
  [
    '.title has another type',
    ({ components }) => Object.assign(components.schemas.Task.properties.title, { type: ['string', 'null'] }),
  ],
  [
    '.state has another type',
    ({ components: { schemas } }) =>
      Object.assign(schemas.Task.properties, { state: { anyOf: [schemas.Task.properties.state, { type: 'null' }] } }),
  ],
  ['.id has another type', ({ components }) => Object.assign(components.schemas.Task.properties, { id: {} })],
  [
    'dimensions.* has another type',
    ({ components }) =>
      Object.assign(components.schemas.Audit.properties.dimensions, { additionalProperties: { type: 'boolean' } }),
  ],
  ['next now needs a body', ({ paths }) => Object.assign(paths['/v1/tasks/next'].post.requestBody, { required: true })],
  ['body now needs agent', ({ components }) => components.schemas.TaskSpec.required.push('agent')],
  [
    'max_attempts has a lower maximum',
    ({ components }) => components.schemas.TaskSpec.properties.max_attempts.maximum--,
  ],
  ['body.criteria[]', ({ components }) => components.schemas.Criterion.oneOf.pop()],
])('a breaking change of the API is noticed: %s', (expected, change) => {
  const broken = today();
  change(broken);
  expect(breakingChanges(today(), broken).join('\n')).toContain(expected);
});

test('an approval that 0.3.0 stored counts as an answer to a question, and a rejection of failed work does not', async () => {
  const url = await createDatabase();
  await restore('0.3.0', url);
  await withClient(url, async (db) => {
    const { rowCount } = await db.query(
      `insert into countersign.verifications (task_id, attempt, criteria_revision, verdict, checks, decided_by, reason, at)
       select task_id, attempt, criteria_revision, decision, replace(checks::text, '"skipped"', '"pass"')::jsonb, 'olga', 'Seen.', now()
       from countersign.verifications
       join (values ('0.3.0-reviewed', 'PASS'), ('0.3.0-correcting', 'FAIL')) decided (task_id, decision) using (task_id)`,
    );
    await migrate(url);
    const { rows } = await db.query(
      `select sum(value)::int as answered from countersign.counters where name = 'answered'`,
    );
    expect([rowCount, rows]).toEqual([2, [{ answered: 1 }]]);
  });
});

test('migrations that start at once are each applied once', async () => {
  const url = await createDatabase();
  const applied = await Promise.all(Array.from({ length: 4 }, () => migrate(url)));
  const files = readdirSync(new URL('../../schema', import.meta.url)).filter((file) => file.endsWith('.sql'));
  expect(applied.flat()).toEqual([...files.map((file) => file.replace('.sql', '')), DEFINITIONS_NAME]);
});

test('a newer schema is refused by name, and an older one sent to migrate', async () => {
  const env = { DATABASE_URL: await createDatabase(), TEMPORAL_ADDRESS: inject('backends').temporalAddress };
  expect((await countersign(['worker'], { env })).stderr).toContain('Run: countersign migrate');
  await migrate(env.DATABASE_URL);
  await withClient(env.DATABASE_URL, (db) =>
    db.query(`insert into countersign.migrations (name, run_on) values ('9999_future', now())`),
  );
  for (const command of [['migrate'], ['worker'], ['serve', '--port', '0'], ['token', 'bootstrap', 'admin']]) {
    expect(await countersign(command, { env })).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(/newer than this version.*9999_future/),
    });
  }
});
