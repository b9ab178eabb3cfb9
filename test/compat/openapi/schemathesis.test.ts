// Schemathesis sends requests that it generates from the OpenAPI document, valid and invalid, to every route.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'smol-toml';
import { expect, test } from 'vitest';
import { createClient } from '../../../client/index.ts';
import { CLEAN_ENV } from '../../support/cli.ts';
import { ALPHA_BETA, scratchFolder, startProduct, unique } from '../../support/product.ts';

// The phase `coverage` tries each bound of each field, which takes several minutes.
const { SEED = '1', EXAMPLES = '10', PHASES = 'fuzzing,stateful' } = process.env;
const CHECKS = 'not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance';

const venv = await scratchFolder();
await execa(process.env.PYTHON ?? 'python3', ['-m', 'venv', venv]);
await execa(join(venv, 'bin/pip'), ['install', '--quiet', 'schemathesis==4.32.5']);

// Its worker allows no command and no host, so a generated criterion reaches nothing but this database and folder.
const { url, operator, ada, create, db } = await startProduct();

/** A task in each state that has an answer of its own. A random id would find none. */
async function createTasks() {
  const after = async (act, spec = {}) => {
    const id = await create(spec);
    await act(id);
    return id;
  };
  const complete = (result) => (id) => ada.complete(id, { result });
  const stop = (way) => async (id) => ada[way]((await ada.claim(id)).id, { reason: 'No access' });
  const cancel = (id) => operator.cancel(id, { reason: 'Not needed' });
  const counts = [{ type: 'sql_count', query: 'select count(*) from pg_tables', min: 1 }];
  return [
    await create({ labels: ['nightly'], due: '2100-01-01T00:00:00Z' }),
    await create({ depends_on: [await create()] }),
    await after((id) => ada.claim(id), { criteria: counts }),
    await after(complete('alpha beta')),
    await after(complete('alpha')),
    await after(complete('nothing')),
    await after(complete('nothing'), { max_attempts: 1 }),
    await after(complete('done'), { criteria: [{ type: 'human_review' }] }),
    await after(stop('block')),
    await after(stop('fail')),
    await after(cancel),
    await after(async (id) => operator.redact((await cancel(id)).id, { reason: 'Asked for' })),
  ];
}

test.for(['agent', 'operator'])(
  'no request of an %s gets a 5xx, or an answer that breaks the schema',
  { timeout: 3_600_000 },
  async (role) => {
    const tasks = await createTasks();
    const routine = await operator.createRoutine({ title: 'Yearly', cron: '0 0 1 1 *', criteria: ALPHA_BETA });
    const escalations = (await operator.escalations()).items.map(({ id }) => String(id));
    const ids = { tasks, escalations, routines: [routine.id] };
    const [own, spare] = await Promise.all([1, 2].map(() => operator.createToken({ name: unique(role), role })));
    await operator.sweep();

    const config = {
      dictionaries: Object.fromEntries(Object.entries(ids).map(([name, values]) => [name, { values }])),
      // A valid wait would hold a request for up to its length.
      parameters: { 'query.wait': 0 },
      operations: [
        ...Object.keys(ids).map((name) => ({
          'include-path-regex': `^/v1/${name}/`,
          parameters: { 'path.id': { dictionary: name, probability: 0.8 }, 'query.wait': 0 },
        })),
        // Or it might revoke its own token.
        { 'include-path': '/v1/tokens/{id}', parameters: { 'path.id': String(spare.id) } },
      ],
    };
    await writeFile(join(venv, 'schemathesis.toml'), stringify(config));
    const args = [
      ...[
        'run',
        `${url}/openapi.json`,
        '--checks',
        CHECKS,
        '--seed',
        SEED,
        '--max-examples',
        EXAMPLES,
        '--phases',
        PHASES,
      ],
      ...['--header', `Authorization: Bearer ${own.token}`],
      ...['--suppress-health-check', 'all', '--request-timeout', '90', '--max-redirects', '0', '--continue-on-failure'],
    ];
    const options = { cwd: venv, env: CLEAN_ENV, extendEnv: false, all: true, reject: false };
    const { exitCode, all } = await execa(join(venv, 'bin/schemathesis'), args, options);
    console.log(all);
    expect(exitCode).toBe(0);
    const { rowCount } = await db.query('select from countersign.events where actor = $1', [own.name]);
    expect(rowCount, 'requests that changed a task').toBeGreaterThan(0);
    await createClient({ url, token: own.token }).whoami();
  },
);
