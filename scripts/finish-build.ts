// The build steps after tsc: bundle the workflows, copy the files that are not code, and make the CLI executable.
import { chmod, copyFile, readdir, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { WORKFLOW_BUNDLE } from '../workers/pollers.ts';

const built = (path: string): string => fileURLToPath(new URL(`../dist/${path}`, import.meta.url));

const { code } = await bundleWorkflowCode({
  workflowsPath: built('workflows/index.js'),
  payloadConverterPath: built('workflows/payload-converter.js'),
  // Evaluate the modules once and not for each workflow. This is safe because they keep no module-level state.
  preloadModules: [built('workflows/index.js')],
  logger: new DefaultLogger('WARN'),
});
const journal = (await readdir(new URL('../operations/journal', import.meta.url))).filter((name) =>
  name.endsWith('.sql'),
);
for (const file of ['server/dashboard/style.css', ...journal.map((name) => `operations/journal/${name}`)]) {
  await copyFile(new URL(`../${file}`, import.meta.url), built(file));
}
await chmod(built('cli/main.js'), 0o755);
await writeFile(WORKFLOW_BUNDLE, code);
