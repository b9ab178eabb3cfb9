// What an agent waits for on a project with the checks that `init` writes, beside running those by hand and in CI.
import { appendFile, mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { glob } from 'glob';
import type { TestFile } from '../../core/contract/acceptance.ts';
import { findProgram } from '../../criteria/processes.ts';
import { removeFolder } from '../../criteria/workspace/scratch-folders.ts';
import { readCheckSettings } from '../../workers/settings.ts';
import { CLI, type Cluster } from '../cluster.ts';
import { OWN_ENV } from '../scratch-stack.ts';
import { median, millisecondsOf, type Row, sampleInterleaved } from './measure.ts';
import { type SampleProject, WORK_FILE } from './sample-projects.ts';

const ROUNDS = { rounds: 3, warmUp: 0 };
const MIN_SUITE_MS = 10_000;
const MAX_TOUCHED_SHARE = 0.1;
/** The suite is made a little longer than it has to be, so that noise does not take it below a bound. */
const MARGIN = 1.08;
/** An install counts as being as long as the suite from this share of it. */
const MIN_INSTALL_SHARE = 0.8;
const TRIAL_WORK = 5000;
const GIT = 'git -c user.name=agent -c user.email=agent@example.com -c commit.gpgsign=false';

/** Runs a line of the shell, and returns how long it took. */
type Shell = (line: string, env?: Record<string, string>) => Promise<number>;

export async function onProjects(cluster: Cluster, projects: SampleProject[]): Promise<Row[]> {
  const rows: Row[] = [];
  for (const project of projects) {
    if (findProgram(project.program)) rows.push(...(await measure(cluster, project)));
    else console.error(`  Left out, since there is no ${project.program}: ${project.name}`);
  }
  return rows;
}

async function measure(cluster: Cluster, project: SampleProject): Promise<Row[]> {
  const folder = await mkdtemp(join(cluster.folder, 'shop-'));
  const sh = shellIn(folder, cluster);
  for (const [path, text] of Object.entries({ ...project.files, [WORK_FILE]: '0' })) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
  await sh(`${project.lock} && ${project.install} && git init && git add --all && ${GIT} commit -m Start`);
  await fitSuite(project, folder, sh, await inCi(cluster, folder, project.install));
  await sh(`${GIT} commit --all --allow-empty -m Work`);
  await sh(`"$NODE" "$CLI" init --no-run && git add --all && ${GIT} commit -m Checks && git branch base`);

  const agent = await cluster.agent(basename(folder).toLowerCase());
  let tasks = 0;
  async function workOnTask(hasTester = false): Promise<{ claim: number; trial: number; verdict: number }> {
    const id = `${basename(folder).toLowerCase()}-${++tasks}`;
    const spec = JSON.stringify({ id, title: 'Give a discount', workspace: basename(folder) });
    await sh('git reset --hard base && echo "$SPEC" | "$NODE" "$CLI" task create -', { SPEC: spec });
    const claim = await millisecondsOf(() => agent.claim(id));
    await untilCheckoutsAreGone(cluster);
    const files = acceptanceTests(project, tasks);
    const trial = hasTester ? await millisecondsOf(() => agent.addTests(id, { tester: 'tester', files })) : 0;
    await untilCheckoutsAreGone(cluster);
    for (const [path, text] of Object.entries(project.change(tasks))) await appendFile(join(folder, path), text);
    await sh(`${GIT} commit --all -m Discount`);
    const verdict = await millisecondsOf(async () => {
      const { state, verification } = await agent.complete(id, { result: 'Done.', wait: 240 });
      if (state !== 'verified') throw new Error(`${project.name} is ${state}: ${JSON.stringify(verification?.checks)}`);
    });
    await untilCheckoutsAreGone(cluster);
    return { claim, trial, verdict };
  }
  const first = await workOnTask();

  const { times } = await sampleInterleaved(ROUNDS, {
    async times() {
      const [ours, suite, touched] = [await workOnTask(), await sh(project.suite), await sh(project.touched)];
      const { trial, verdict: tested } = await workOnTask(true);
      return {
        ...ours,
        trial,
        tested,
        suite,
        touched,
        ...(await inCi(cluster, folder, project.install, project.suite)),
      };
    },
  });
  const { sandbox } = readCheckSettings(OWN_ENV, { workspace: folder, allowCommands: true }).permissions;
  if (sandbox) await removeFolder(await sandbox.cacheOf(folder, { name: 'commits', writes: false }));
  await removeFolder(folder);
  const seconds = (name: keyof (typeof times)[number]): number => median(times.map((all) => all[name])) / 1000;
  const row = (what: string, value: number, target?: number, beside?: Row['beside']): Row => ({
    measure: `${project.name}: ${what}`,
    value,
    unit: 's',
    beside: beside ?? ['the suite', seconds('suite')],
    ...(target && { target: { atMost: target } }),
  });
  const hasLongInstall = seconds('install') >= MIN_INSTALL_SHARE * seconds('suite');
  return [
    row('a verdict', seconds('verdict'), 1.5),
    row('a verdict', seconds('verdict'), hasLongInstall ? 0.65 : undefined, ['CI', seconds('ci')]),
    row("a verdict with a tester's tests", seconds('tested'), 1.5),
    row('their trial at the base', seconds('trial')),
    row('a claim with a baseline', seconds('claim'), 0.3),
    row('the first claim', first.claim / 1000),
    row("CI's clone and install", seconds('install')),
    row('the touched tests', seconds('touched')),
  ];
}

/** The touched test file as the change leaves it, under another name. */
function acceptanceTests({ files, change }: SampleProject, round: number): TestFile[] {
  return Object.entries(change(round))
    .filter(([path]) => path.startsWith('test'))
    .map(([path, added]) => ({ path: path.replace('module0', 'acceptance'), text: files[path] + added }));
}

/** Makes the suite as short as the targets allow: ten seconds, ten times the touched tests, and the install's time. */
async function fitSuite(
  { suite, touched }: SampleProject,
  folder: string,
  sh: Shell,
  { install }: { install: number },
): Promise<void> {
  const timeWith = (work: number): Promise<number> =>
    writeFile(join(folder, WORK_FILE), `${work}`).then(() => sh(suite));
  await sh(suite);
  const idle = await timeWith(0);
  const wanted = MARGIN * Math.max(MIN_SUITE_MS, (await sh(touched)) / MAX_TOUCHED_SHARE, install);
  if (idle >= wanted) return;
  let work = TRIAL_WORK;
  for (const _ of [1, 2, 3]) work = Math.ceil((work * (wanted - idle)) / Math.max((await timeWith(work)) - idle, 500));
  await writeFile(join(folder, WORK_FILE), `${work}`);
}

/** The worker removes them in the background, which would slow what is timed next. */
async function untilCheckoutsAreGone({ folder, interrupted }: Cluster): Promise<void> {
  while ((await glob('countersign-checkouts-*/*', { cwd: folder })).length > 0) {
    await sleep(200, undefined, { signal: interrupted });
  }
}

/** A fresh clone, with empty caches. */
async function inCi(
  cluster: Cluster,
  origin: string,
  installLine: string,
  suiteLine = 'true',
): Promise<{ install: number; ci: number }> {
  const folder = await mkdtemp(join(cluster.folder, 'ci-'));
  const caches = ['npm_config_cache', 'npm_config_store_dir', 'XDG_CACHE_HOME', 'PIP_CACHE_DIR', 'UV_CACHE_DIR'];
  const env = { CI: 'true', ORIGIN: origin, ...Object.fromEntries(caches.map((name) => [name, join(folder, name)])) };
  const sh = shellIn(folder, cluster);
  const install = await sh(`git clone "$ORIGIN" shop && cd shop && ${installLine}`, env);
  const ci = install + (await sh(`cd shop && ${suiteLine}`, env));
  await removeFolder(folder);
  return { install, ci };
}

function shellIn(cwd: string, { env: { COUNTERSIGN_URL, COUNTERSIGN_TOKEN }, interrupted }: Cluster): Shell {
  // `npm run` exports this project's own settings, and no Python of a user's would go without its bytecode.
  const inherited = Object.entries(OWN_ENV).filter(([name]) => !/^(npm_|PYTHONDONTWRITEBYTECODE$)/.test(name));
  const own = { ...Object.fromEntries(inherited), COUNTERSIGN_URL, COUNTERSIGN_TOKEN, NODE: process.execPath, CLI };
  return (line, env) =>
    millisecondsOf(() =>
      execa('sh', ['-c', line], { cwd, extendEnv: false, env: { ...own, ...env }, cancelSignal: interrupted }),
    );
}
