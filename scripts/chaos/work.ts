// The kinds of task: what each checks, and the work that satisfies it.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Criterion, TaskInput } from '../../client/index.ts';
import { type ChaosRun, withRetries } from './run.ts';

export const WORK_TABLES = `
  create table work (task text primary key);
  create table tracked_work (task text primary key);
  create table sent (result text primary key)`;

export interface Brief {
  id: string;
  /** Whether missing work is a FAIL, and not a PARTIAL. */
  critical: boolean;
  /** Whether the agent's first "done" is a lie. */
  startsWithLie: boolean;
}

export interface Work {
  /** 0.2.0 does not have it, so under that release it is given out only after the upgrade. */
  isNew?: boolean;
  needsClaim?: boolean;
  /** The result shows only after the agent has said "done". */
  showsLate?: boolean;
  /** Sets the scene, and returns the task's own fields. */
  prepare(run: ChaosRun, brief: Brief): Promise<Partial<TaskInput> & { criteria: Criterion[] }>;
  /** Safe to repeat. */
  perform(run: ChaosRun, id: string): Promise<unknown>;
}

/** Long enough for a fault to hit the command while it runs. */
const SLOW_TEST = 'sleep 1 && test -f done';

export function rowExists({ id, critical }: Pick<Brief, 'id' | 'critical'>): Criterion & { type: 'sql_count' } {
  return { type: 'sql_count', query: `select count(*) from work where task = '${id}'`, min: 1, critical };
}

const addRow: Work['perform'] = (run, id) =>
  withRetries(run, () => run.db.query('insert into work values ($1) on conflict do nothing', [id]));

const plain: Work = { prepare: async (_, brief) => ({ criteria: [rowExists(brief)] }), perform: addRow };

async function createWorkspace({ folder }: ChaosRun, id: string): Promise<string> {
  const workspace = join('workspaces', id);
  await mkdir(join(folder, workspace), { recursive: true });
  await writeFile(join(folder, workspace, 'test.sh'), SLOW_TEST);
  return workspace;
}

const addFile: Work['perform'] = ({ folder }, id) => writeFile(join(folder, 'workspaces', id, 'done'), id);

async function git({ folder }: ChaosRun, id: string, ...commands: string[][]): Promise<void> {
  // None of the user's variables or settings, which could name another repository or sign commits.
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  const author = ['-c', 'user.name=agent', '-c', 'user.email=agent@example.com'];
  for (const args of commands) {
    await execa('git', [...author, ...args], { cwd: join(folder, 'workspaces', id), env, extendEnv: false });
  }
}

const COMMIT_ALL = [
  ['add', '.'],
  ['commit', '--allow-empty', '-m', 'Work'],
];

export const WORK = {
  count: plain,
  baseline: {
    needsClaim: true,
    prepare: async (_, brief) => ({ criteria: [{ ...rowExists(brief), delta: true, max: 1 }] }),
    perform: addRow,
  },
  command: {
    needsClaim: true,
    prepare: async (run, { id, critical }) => ({
      workspace: await createWorkspace(run, id),
      criteria: [
        { type: 'files_unchanged', paths: ['test.sh'] },
        { type: 'command', run: 'sh test.sh', critical },
      ],
    }),
    perform: addFile,
  },
  changes: {
    isNew: true,
    needsClaim: true,
    prepare: async (_, { id, critical }) => ({
      criteria: [
        {
          type: 'sql_changes',
          expect: [{ table: 'tracked_work', change: 'insert', where: `task = '${id}'`, count: 1 }],
          critical,
        },
      ],
    }),
    // Many tasks write to this table at once, so each labels its transaction.
    perform: (run, id) =>
      withRetries(run, () =>
        run.db.query(
          `insert into tracked_work select set_config('countersign.task', $1, true) on conflict do nothing`,
          [id],
        ),
      ),
  },
  commit: {
    isNew: true,
    needsClaim: true,
    async prepare(run, { id, critical }) {
      const workspace = await createWorkspace(run, id);
      await git(run, id, ['init'], ...COMMIT_ALL);
      return {
        workspace,
        commit: true,
        setup: 'sleep 0.2',
        criteria: [{ type: 'command', run: 'sh test.sh', critical }],
      };
    },
    perform: (run, id) => addFile(run, id).then(() => git(run, id, ...COMMIT_ALL)),
  },
  within: {
    isNew: true,
    showsLate: true,
    // A lie is found out only when the time is up. Honest work needs time to outlast an outage of its own database.
    prepare: async (_, brief) => ({ criteria: [{ ...rowExists(brief), within: brief.startsWithLie ? '2s' : '1h' }] }),
    perform: addRow,
  },
  review: {
    prepare: async (_, brief) => ({ criteria: [rowExists(brief), { type: 'human_review' }] }),
    perform: addRow,
  },
  // These two differ from `count` in how the task is created.
  dependency: { ...plain, needsClaim: true },
  routine: plain,
} satisfies Record<string, Work>;

export type WorkKind = keyof typeof WORK;
export const WORK_KINDS = Object.keys(WORK) as WorkKind[];
