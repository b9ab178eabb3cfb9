import { type Command, InvalidArgumentError } from 'commander';
import { devFolder } from '../connection/connect.ts';
import { DEFAULT_DEV_FOLDER, findDevFile } from '../data-folder.ts';
import { print } from '../output.ts';
import { noSandboxOption, pluginOption } from './options.ts';

const API_PORT = 4680;

export function addServiceCommands(program: Command): void {
  program
    .command('dev')
    .description('run Postgres, Temporal with its Web UI, a worker and the server on this machine')
    .option('--workspace <folder>', 'the root for file checks (default: the current folder)')
    .option('--port <port>', 'of the API', portArgument, API_PORT)
    .option('--postgres-port <port>', 'of Postgres', portArgument, 4682)
    .option('--temporal-port <port>', 'of Temporal', portArgument, 7233)
    .option('--ui-port <port>', 'of the Temporal Web UI', portArgument, 8233)
    .option('--random-ports', 'take free ports for all that are not given')
    .addOption(noSandboxOption())
    .addOption(pluginOption())
    .action(async ({ workspace, randomPorts, plugin, sandbox }, command: Command) => {
      const port = (option: string): number | undefined =>
        randomPorts && command.getOptionValueSource(option) === 'default' ? undefined : command.getOptionValue(option);
      const ports = {
        api: port('port'),
        postgres: port('postgresPort'),
        temporal: port('temporalPort'),
        ui: port('uiPort'),
      };
      const { runDev } = await import('../dev/stack.ts');
      await runDev(command, { folder: devFolder(command) ?? DEFAULT_DEV_FOLDER, workspace, ports, plugin, sandbox });
    });

  program
    .command('migrate')
    .description("bring the database, Temporal's search attributes and the open workflows up to this version")
    .action(async (_, command) => {
      const migrated = await (await import('../services.ts')).migrate();
      const { applied, notes } = migrated;
      const lines = applied.length > 0 ? [`Applied ${applied.join(', ')}.`, ...notes] : notes;
      print(command, migrated, () => lines.join('\n') || 'Up to date.');
    });

  program
    .command('worker')
    .description('run workflows and checks')
    .option('--workspace <folder>', 'the root for file checks (default: COUNTERSIGN_WORKSPACE, or the current folder)')
    .option('--allow-commands', 'run command and junit criteria, in a sandbox')
    .addOption(noSandboxOption())
    .option('--runner <name>', 'run only the file and command checks of tasks with this runner; needs no database')
    .addOption(pluginOption())
    .action(async ({ runner, ...flags }, command) => {
      const { runRunner, runWorker } = await import('../services.ts');
      if (runner === undefined) return runWorker(flags);
      return runRunner(runner, flags, findDevFile(devFolder(command))?.dev.temporal_address);
    });

  program
    .command('serve')
    .description('serve the HTTP API, MCP, the dashboard and the metrics')
    .option('--host <host>', 'the address to listen on', '127.0.0.1')
    .option('--port <port>', 'the port to listen on', portArgument, API_PORT)
    .addOption(pluginOption())
    .action(async (flags) => (await import('../services.ts')).runServer(flags));
}

function portArgument(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('It has to be a port, up to 65535.');
  return Number(text);
}
