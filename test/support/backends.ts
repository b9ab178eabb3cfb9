import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { choosePort } from '../../cli/dev/ports.ts';
import { startPostgres, withClient } from '../../cli/dev/postgres.ts';
import { startTemporal } from '../../cli/dev/temporal.ts';
import { progressOnStderr } from '../../cli/exit.ts';
import { installPackages, POSTGRES_PACKAGES, TEMPORAL_PACKAGES } from '../../runtime/programs/packages.ts';
import { readCheckSettings } from '../../workers/settings.ts';

/** One real Postgres and one real Temporal for the whole run. Each test file gets a database and a task queue. */
export default async function setup({ provide }) {
  const progress = progressOnStderr(new AbortController().signal);
  const postgresBin = await installPackages(POSTGRES_PACKAGES, process.env, progress);
  const temporalBin = await installPackages(TEMPORAL_PACKAGES, process.env, progress);
  const { sandbox } = readCheckSettings(process.env, { allowCommands: true }).permissions;
  const noSandbox = (sandbox ? await sandbox.prepare() : 'COUNTERSIGN_SANDBOX is off') ?? '';
  provide('noSandbox', noSandbox);
  if (noSandbox) {
    progress.say(`The tests of the sandbox are skipped, and the others run without it: ${noSandbox}`);
    process.env.COUNTERSIGN_SANDBOX = 'off';
  }
  const folder = await mkdtemp(join(tmpdir(), 'countersign-test-'));
  const daemons = [];
  const teardown = async () => {
    await Promise.all(daemons.map((daemon) => daemon.stop()));
    await rm(folder, { recursive: true });
  };

  try {
    const port = () => choosePort('api', {});
    const postgres = await startPostgres(
      { bin: postgresBin, folder, port: await port(), password: crypto.randomUUID() },
      progress.interrupted,
    );
    daemons.push(postgres);
    // Nothing here outlives the run. The chaos run is where durability is tested.
    for (const statement of ['alter system set fsync = off', 'select pg_reload_conf()']) {
      await withClient(postgres.url, (client) => client.query(statement));
    }
    const temporal = await startTemporal(
      { bin: temporalBin, folder, port: await port(), uiPort: await port() },
      progress.interrupted,
    );
    daemons.push(temporal);
    provide('backends', {
      postgresUrl: postgres.url,
      psql: join(postgresBin, 'psql'),
      temporalUiUrl: temporal.uiUrl,
      temporalAddress: temporal.address,
      temporalCli: join(temporalBin, 'temporal'),
    });
  } catch (error) {
    await teardown();
    throw error;
  }
  return teardown;
}
