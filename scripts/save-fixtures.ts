// Saves what this version stores and serves. test/compat/upgrades.test.ts checks later versions against it.
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { progressOnStderr } from '../cli/exit.ts';
import type { Criterion, TaskInput } from '../client/index.ts';
import { installPackages, POSTGRES_PACKAGES } from '../runtime/programs/packages.ts';
import { type Scratch, withScratchStack } from './scratch-stack.ts';

const { version } = JSON.parse(await readFile('package.json', 'utf8'));
const FOLDER = join('test/compat/versions', version);
if (existsSync(FOLDER)) {
  console.error(`${FOLDER} exists, and later versions are held to it. Raise the version in package.json first.`);
  process.exit(2);
}

const says = (pattern: string): Criterion => ({ type: 'result_contains', pattern });
const reason = 'For the record.';

await withScratchStack(async (scratch) => {
  const { dev, operator, interrupted } = scratch;
  await fillLedger(scratch);
  const { items } = await operator.list();
  const tasks = await Promise.all(
    items.map(async ({ id }) => {
      const { workflow_url, ...task } = await operator.get(id);
      return { task, events: (await operator.events(id)).items };
    }),
  );
  const { table, verdicts, agents, criteria } = await operator.audit();
  const answers = { tasks, routines: (await operator.routines()).items, audit: { table, verdicts, agents, criteria } };

  const bin = await installPackages(POSTGRES_PACKAGES, process.env, progressOnStderr(interrupted));
  // The tests' databases have this already.
  await execa(join(bin, 'psql'), ['-c', 'drop schema countersign_readers cascade', dev.database_url]);
  const { stdout: dump } = await execa(join(bin, 'pg_dump'), ['--no-owner', '--no-privileges', dev.database_url]);
  await mkdir(FOLDER, { recursive: true });
  await writeFile(join(FOLDER, 'database.sql'), `${dump}\n`);
  await writeFile(join(FOLDER, 'answers.json'), `${JSON.stringify(answers)}\n`);
  await writeFile(join(FOLDER, 'openapi.json'), `${await (await fetch(`${dev.api_url}/openapi.json`)).text()}\n`);
  console.log(`Saved ${FOLDER}. docs/architecture.md says how to save the histories.`);
  return 0;
});

/** A task in each state. The ids begin with the version, since the tests of all versions share one Temporal. */
async function fillLedger({ operator, agent, world }: Scratch): Promise<void> {
  const ada = await agent('ada');
  const criteria = [says('alpha'), says('beta')];
  const create = async (name: string, spec: Partial<TaskInput> = {}): Promise<string> =>
    (await operator.create({ id: `${version}-${name}`, title: `Größe: ${name}`, criteria, ...spec })).id;

  await ada.complete(await create('verified'), { result: 'alpha beta' }, { idempotencyKey: 'saved' });
  await ada.complete(await create('correcting'), { result: 'alpha' });
  await ada.complete(await create('rejected'), { result: 'nothing' });
  await ada.complete(await create('reviewed', { criteria: [{ type: 'human_review' }] }), { result: 'See it.' });
  await create('waiting', { depends_on: [`${version}-correcting`] });
  await operator.cancel(await create('cancelled'), { reason });
  for (const way of ['fail', 'block'] as const) await ada[way]((await ada.claim(await create(way))).id, { reason });

  await world.query('create table stock as select 1 as item');
  const grows: Criterion = { type: 'sql_count', query: 'select count(*) from stock', delta: true, min: 1, max: 1 };
  const stays: Criterion = { type: 'sql_unchanged', query: 'select * from stock where item = 1' };
  await ada.claim(await create('held', { criteria: [grows, stays] }));

  await create('ordered', { labels: ['nightly'], priority: 5, due: '2100-01-01T00:00:00Z', params: { region: 'eu' } });
  await ada.complete(await create('manual', { redo: 'manual' }), { result: 'alpha' });
  const holds: Criterion = { type: 'sql_count', query: 'select count(*) from stock', min: 1, holds_for: '3660d' };
  await ada.complete(await create('holding', { criteria: [holds] }), { result: 'It is in stock.' });
  for (const way of ['reopen', 'redact'] as const) {
    await operator[way]((await ada.complete(await create(way), { result: 'alpha beta' })).id, { reason });
  }

  await operator.createRoutine({ id: `${version}-routine`, title: 'Yearly', cron: '@yearly', paused: true, criteria });
  await operator.triggerRoutine(`${version}-routine`);
  await operator.sweep();
}
