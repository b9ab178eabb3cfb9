import { join, resolve } from 'node:path';
import type { Command } from 'commander';
import { DEV_FILE } from '../dev-file.ts';
import { aborted, interruption, progressOnStderr } from '../interruption.ts';
import { fields, paint, print } from '../output.ts';
import { type StackOptions, startStack } from './stack.ts';

export async function runDev(command: Command, options: StackOptions): Promise<void> {
  const interrupted = interruption();
  const stack = await startStack(options, process.env, progressOnStderr(interrupted)).catch((error) => {
    if (!interrupted.aborted) throw error;
  });
  if (!stack) return;

  try {
    const { api_url, temporal_ui_url, temporal_address, workspace } = stack.dev;
    const dev_file = join(resolve(options.folder), DEV_FILE);
    const sign_in_url = stack.signInUrl;
    print(command, { api_url, sign_in_url, temporal_ui_url, temporal_address, workspace, dev_file }, () =>
      [
        `\n${paint('bold', 'Countersign is ready.')}`,
        ...fields({
          'Dashboard and API': api_url,
          'Sign in (works once)': sign_in_url,
          'Temporal Web UI': temporal_ui_url,
          Workspace: workspace,
          'Token and database': dev_file,
        }),
        '\nIn another terminal, try: npx countersign task --help. Ctrl-C stops everything and keeps the data.',
      ].join('\n'),
    );
    await Promise.race([aborted(interrupted), stack.broken]);
    console.error('Stopping');
  } finally {
    await stack.stop();
  }
}
