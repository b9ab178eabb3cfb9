// Installs the package in an empty folder, as a user would, and has it verify a task. With --git, from a git URL.
import { once } from 'node:events';
import { copyFile, cp, mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { execa } from 'execa';
import type { DevFile } from '../cli/data-folder.ts';
import { inScratchFolder, OWN_ENV } from './scratch-stack.ts';

const PROJECT = fileURLToPath(new URL('..', import.meta.url));

await inScratchFolder(async (home, cancelSignal) => {
  const cwd = join(home, 'project');
  await mkdir(cwd);
  // `npm run` has put this checkout on the PATH and its settings into the environment.
  const env = Object.fromEntries(
    Object.entries(OWN_ENV).filter(([name]) => !/^npm_(package|lifecycle|config_local)/.test(name)),
  );
  env.PATH = env.PATH?.split(':')
    .filter((folder) => !folder.includes('node_modules/.bin'))
    .join(':');
  const run = execa({ cwd, env, extendEnv: false, cancelSignal });

  await writeFile(join(cwd, 'package.json'), '{"type": "module", "private": true}');
  const source = process.argv.includes('--git') ? `git+${pathToFileURL(PROJECT)}` : await packInto(home);
  await run`npm install --engine-strict --no-audit ${source} @types/node@20`;

  // The example agent has to compile against the package's own types, and a misuse must not.
  await copyFile(join(PROJECT, 'examples/agent.ts'), join(cwd, 'agent.ts'));
  const misuse = [
    "import type { Countersign } from 'countersign';",
    '// @ts-expect-error',
    "export const misuse = (client: Countersign) => client.complete('id', { result: 1 });",
    "import type { CriterionOf } from 'countersign/criteria';",
    "import type plugin from './plugin.js';",
    'declare const client: Countersign<CriterionOf<typeof plugin>>;',
    "export const use = () => client.create({ title: 'a', criteria: [{ type: 'long', min: 1 }, { type: 'no_error' }] });",
    '// @ts-expect-error',
    "export const wrongField = () => client.create({ title: 'a', criteria: [{ type: 'long', min: '1' }] });",
    '// @ts-expect-error',
    "export const noRun = () => client.create({ title: 'a', criteria: [{ type: 'command' }] });",
    "import { delegate } from 'countersign/workflow';",
    '// @ts-expect-error',
    "export const unknownType = () => delegate({ title: 'a', criteria: [{ type: 'long', min: 1 }] });",
  ];
  const plugin = `
    import { defineCriterion, passIf, z } from 'countersign/criteria';
    export default defineCriterion({
      type: 'long',
      fields: { min: z.int() },
      expects: ({ min }) => min.toFixed(),
      check: ({ min }, { result }) => passIf((result?.length ?? 0) >= min, 'counted'),
    });`;
  await writeFile(join(cwd, 'plugin.ts'), plugin);
  await writeFile(join(cwd, 'misuse.ts'), misuse.join('\n'));
  await run`${join(PROJECT, 'node_modules/.bin/tsc')} --strict --module nodenext --target es2023 --types node agent.ts misuse.ts plugin.ts`;
  await cp(join(PROJECT, 'examples/delegate'), join(cwd, 'delegate'), { recursive: true });
  // Temporal's own declarations need --skipLibCheck.
  await run`${join(PROJECT, 'node_modules/.bin/tsc')} --strict --skipLibCheck --module nodenext --target es2023 --types node delegate/main.ts delegate/workflows.ts`;

  const countersign = join(cwd, 'node_modules/.bin/countersign');
  const dev = run(countersign, ['dev', '--random-ports', '--plugin', 'plugin.js']);
  try {
    await Promise.race([once(dev.stdout, 'data'), dev]);
    const { api_url, temporal_address }: DevFile = JSON.parse(
      await readFile(join(cwd, '.countersign/dev.json'), 'utf8'),
    );
    await run`${countersign} task create ${join(PROJECT, 'examples/report.yaml')}`;
    const { stdout: token } = await run`${countersign} token create writer --role agent`;
    await run(process.execPath, ['agent.js'], { env: { ...env, COUNTERSIGN_URL: api_url, COUNTERSIGN_TOKEN: token } });
    const { state } = JSON.parse((await run`${countersign} task show first-report --json`).stdout);

    // Temporal's bundler has to find "countersign/workflow" in the package. The report is written already.
    const publishing = run(process.execPath, ['delegate/main.js'], {
      env: { ...env, TEMPORAL_ADDRESS: temporal_address },
    });
    while ((await run({ reject: false })`${countersign} task show weekly-report`).failed) {
      await Promise.race([sleep(500), publishing]);
    }
    await run`${countersign} task complete weekly-report --agent writer --result done`;
    const published = (await publishing).stdout.includes('Published the report by writer.');

    // Exercise the features that load their own files at run time.
    const schema = JSON.stringify({
      id: 'json',
      title: 'JSON',
      criteria: [
        { type: 'json_schema', schema: { type: 'array' } },
        { type: 'long', min: 2 },
      ],
    });
    await run({ input: schema })`${countersign} task create -`;
    await run`${countersign} task complete json --result []`;
    await run`${countersign} track orders --print`;
    const assets = await Promise.all(
      ['style.css', 'live.js', 'idiomorph.js'].map((name) => fetch(`${api_url}/${name}`)),
    );
    const ok = assets.every((response) => response.ok);

    console.log(`Installed from ${source}. The task is ${state}, and the dashboard is ${ok ? 'served' : 'MISSING'}.`);
    console.log(`The workflow that delegates ${published ? 'got' : 'MISSED'} its outcome.`);
    return state === 'verified' && ok && published ? 0 : 1;
  } finally {
    dev.kill('SIGINT');
    await dev.catch(() => {});
  }
});

async function packInto(folder: string): Promise<string> {
  const { stdout } = await execa({ cwd: PROJECT })`npm pack --silent --pack-destination ${folder}`;
  return join(folder, stdout.trim());
}
