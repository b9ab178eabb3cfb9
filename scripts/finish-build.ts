// The build steps after tsc: bundle the workflows, copy the files that are not code, and make the CLI executable.
import { chmod, cp, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { glob } from 'glob';
import { WORKFLOW_BUNDLE } from '../workers/pollers.ts';

const built = (path: string): string => fileURLToPath(new URL(`../dist/${path}`, import.meta.url));

const { code } = await bundleWorkflowCode({
  workflowsPath: built('workflows/index.js'),
  payloadConverterPath: built('workflows/payload-converter.js'),
  // Evaluate the modules once and not for each workflow. This is safe because they keep no module-level state.
  preloadModules: [built('workflows/index.js')],
  logger: new DefaultLogger('WARN'),
});
for (const file of await glob(['operations/journal/*.sql', 'server/dashboard/**/*.{css,js}'], { cwd: built('..') })) {
  await cp(built(`../${file}`), built(file));
}
await chmod(built('cli/main.js'), 0o755);
await writeFile(WORKFLOW_BUNDLE, code);
