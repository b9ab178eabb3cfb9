import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { pino } from 'pino';
import { afterAll, expect, inject } from 'vitest';
import { ensureReader, withClient } from '../../cli/dev/postgres.ts';
import { createClient } from '../../client/index.ts';
import { loadCriteria } from '../../criteria/plugins/plugins.ts';
import { toolVariables } from '../../criteria/sandbox/tool-settings.ts';
import { issueToken } from '../../operations/auth/tokens.ts';
import { setUp } from '../../operations/upgrade/migrate.ts';
import { openServices } from '../../runtime/services.ts';
import { readPluginFiles, readSettings } from '../../runtime/settings.ts';
import { startServer } from '../../server/server.ts';
import { readWorkerSettings } from '../../workers/settings.ts';
import { startWorker } from '../../workers/worker.ts';

/** Why this machine can make no sandbox. Commands then run without one, and the sandbox's own tests are skipped. */
export const noSandbox = inject('noSandbox');

export const unique = (prefix) => `${prefix}_${randomBytes(4).toString('hex')}`;

export const says = (pattern) => ({ type: 'result_contains', pattern });
/** With these, the result "alpha beta" is a PASS, "alpha" a PARTIAL and "nothing" a FAIL. */
export const ALPHA_BETA = [says('alpha'), says('beta')];

export async function scratchFolder(cleanUp = afterAll) {
  const folder = await mkdtemp(join(tmpdir(), 'countersign-test-'));
  cleanUp(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

export async function createDatabase(serverUrl = inject('backends').postgresUrl) {
  const url = new URL(serverUrl);
  const name = unique('test');
  await withClient(url.href, (client) => client.query(`create database ${name}`));
  url.pathname = name;
  return url.href;
}

/** A server and a worker on a database of their own, stopped when the test file ends. `database` is a superuser's URL for one made elsewhere. */
export async function startProduct({ worker = true, configure = async () => ({}), database = '' } = {}) {
  const databaseUrl = database || (await createDatabase());
  const workspace = await scratchFolder();
  const defaults = {
    DATABASE_URL: databaseUrl,
    TEMPORAL_ADDRESS: inject('backends').temporalAddress,
    COUNTERSIGN_SOURCE_DEFAULT: await ensureReader(databaseUrl, unique('reader'), 'secret'),
    COUNTERSIGN_TEMPORAL_UI_URL: inject('backends').temporalUiUrl,
    COUNTERSIGN_TASK_QUEUE: unique('queue'),
    COUNTERSIGN_WORKSPACE: workspace,
    ...(noSandbox && { COUNTERSIGN_SANDBOX: 'off' }),
    COUNTERSIGN_RECHECK_AFTER: '50ms',
    // So that no sweep comes but those that a test runs.
    COUNTERSIGN_SURVEILLANCE_CRON: `0 0 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} *`,
  };
  const env = { ...defaults, ...(await configure(defaults)) };
  const services = openServices(
    readSettings(env),
    pino({ level: process.env.TEST_LOG ?? 'silent' }),
    await loadCriteria(readPluginFiles(env)),
  );
  await setUp(services);
  const server = await startServer(services, { host: '127.0.0.1', port: 0 });
  const db = new pg.Pool({ connectionString: databaseUrl, max: 3 });

  const workers = new Set();
  const addWorker = async (overrides = {}) => {
    const running = await startWorker(
      { ...services, ...overrides },
      readWorkerSettings({ ...toolVariables(process.env), PATH: process.env.PATH, HOME: process.env.HOME, ...env }),
    );
    workers.add(running);
    return running;
  };
  if (worker) await addWorker();
  afterAll(async () => {
    await Promise.all([server.stop(), ...[...workers].map((running) => running.stop())]);
    await Promise.all([services.close(), db.end()]);
  });

  const tokenFor = async (name, role) => (await issueToken(services, { name, role })).token;
  const as = async (name, role = 'agent') => createClient({ url: server.url, token: await tokenFor(name, role) });
  const [operator, ada, bob] = [await as('olga', 'operator'), await as('ada'), await as('bob')];

  return {
    ...{ env, services, db, workspace, url: server.url, operator, ada, bob, as, tokenFor, addWorker },
    workflow: (id) => services.temporal.workflow.getHandle(`task:${id}`),
    /** What the command line needs to act under this name. */
    access: async (name, role = 'agent') => ({
      COUNTERSIGN_URL: server.url,
      COUNTERSIGN_TOKEN: await tokenFor(name, role),
    }),
    async create(spec = {}) {
      const { id } = await operator.create({ id: unique('task'), title: 'A task', criteria: ALPHA_BETA, ...spec });
      return id;
    },
    reaches: (id, expected) => expect.poll(() => operator.get(id)).toMatchObject(expected),
    escalated: async (id) => (await operator.get(id)).escalations.map(({ reason }) => reason),
    events: async (id, type) => (await operator.events(id)).items.filter((event) => !type || event.type === type),
    /** As if nothing had happened to these tasks for a day. The new revision makes their workflows read the row again. */
    age: (...ids) =>
      db.query(
        `update countersign.tasks set revision = revision + 1, idle_since = idle_since - interval '1 day', updated_at = updated_at - interval '1 day'
         where id = any ($1)`,
        [ids],
      ),
    /** What one criterion makes of a result, through a real dry run. */
    async look(criterion, result = '', spec = {}) {
      const { id } = await operator.create({ title: 'One check', criteria: [criterion], ...spec });
      return (await ada.check(id, { result })).checks[0];
    },
  };
}

export function refusal(promise, code, message = '') {
  return expect(promise).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
}
