import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import type { DevFile } from '../cli/data-folder.ts';
import { startStack } from '../cli/dev/stack.ts';
import { interruption, progressOnStderr, reportFailure } from '../cli/exit.ts';
import { type Countersign, createClient } from '../client/index.ts';

const EXIT_INTERRUPTED = 130;

/** The environment without the user's database, Temporal and service settings, so that scripts never touch those. */
export const OWN_ENV = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(DATABASE_URL$|TEMPORAL_|COUNTERSIGN_(?!CACHE_DIR|MICROMAMBA)|OTEL_|LANGFUSE_)/.test(name),
  ),
);

export interface Scratch {
  dev: DevFile;
  folder: string;
  operator: Countersign;
  agent(name: string): Promise<Countersign>;
  /** The database that agents work on, as its owner. */
  world: pg.Pool;
  interrupted: AbortSignal;
}

/** Runs a script in a folder that is deleted afterwards. The script's return value becomes the exit code. */
export async function inScratchFolder(
  script: (home: string, interrupted: AbortSignal) => Promise<number>,
): Promise<void> {
  const interrupted = interruption();
  const home = await mkdtemp(join(tmpdir(), 'countersign-'));
  try {
    process.exitCode = await script(home, interrupted);
  } catch (error) {
    process.exitCode = interrupted.aborted ? EXIT_INTERRUPTED : reportFailure(error, false);
  } finally {
    await rm(home, { recursive: true, force: true });
  }
}

/** Runs a script against all that `countersign dev` starts. */
export function withScratchStack(script: (scratch: Scratch) => Promise<number>): Promise<void> {
  return inScratchFolder(async (home, interrupted) => {
    const [folder, workspace] = [join(home, 'data'), join(home, 'workspace')];
    await mkdir(workspace);
    const { dev, stop } = await startStack({ folder, workspace, ports: {} }, OWN_ENV, progressOnStderr(interrupted));
    const world = new pg.Pool({ connectionString: dev.database_url }).on('error', () => {});
    const operator = createClient({ url: dev.api_url, token: dev.operator_token });
    const agent = async (name: string): Promise<Countersign> => {
      const { token } = await operator.createToken({ name, role: 'agent' });
      return createClient({ url: dev.api_url, token });
    };
    try {
      return await script({ dev, folder, operator, agent, world, interrupted });
    } finally {
      await world.end();
      await stop();
    }
  });
}
