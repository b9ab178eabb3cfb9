import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { globSync } from 'glob';
import { runnerEnvironment } from '../../../criteria/junit/run.ts';
import { cacheFolder } from '../../../runtime/programs/packages.ts';
import { PROJECT } from '../../support/cli.ts';
import { criterionFor } from './manual.ts';
import { PROJECT_FOLDER, putInState, STATES } from './projects.ts';
import { statesOf } from './runners.ts';

/** Runs the manual's command on each state of the runner's project, and returns the exit codes and reports. */
export async function record(runner, folder, env) {
  const options = { cwd: folder, extendEnv: false, stdin: 'ignore', reject: false };
  const shell = execa({ ...options, env: runner.ignoresOurVariables ? env : runnerEnvironment(env) });
  const runs = {};
  for (const state of statesOf(runner)) {
    const { run, report } = criterionFor(runner.manual, STATES[state]);
    putInState(folder, runner, state);
    for (const path of globSync([report, 'tried', '{cart,build}/tried'], { cwd: folder })) {
      rmSync(join(folder, path), { recursive: true });
    }
    const { exitCode, stdout, stderr } = await shell('/bin/sh', ['-ec', run]);
    if (state === 'passing' && exitCode !== 0) throw new Error(`${run} does not work:\n${stdout}\n${stderr}`);
    const reports = globSync(report, { cwd: folder })
      .sort()
      .map((path) => [path, scrub(readFileSync(join(folder, path), 'utf8'), folder)]);
    runs[state] = { exitCode, reports: Object.fromEntries(reports) };
  }
  return { version: (await shell('/bin/sh', ['-c', runner.version])).stdout.split('\n')[0], runs };
}

/** Takes out what belongs to this machine or this moment, and all but the first of a library's stack frames in a row. */
function scrub(xml, folder) {
  return xml
    .replaceAll(folder, PROJECT_FOLDER)
    .replaceAll(cacheFolder(process.env), '/tools')
    .replaceAll(PROJECT, '/tools/')
    .replace(/\s+(time|timestamp|hostname|uuid|xmlns:xsi|xsi:\w+)="[^"]*"/g, '')
    .replace(/^\s*<property name="(?!go\.version|jest\.status).*\n/gm, '')
    .replace(/duration_ms [\d.]+/, 'duration_ms 0')
    .replace(
      /(^\s+at .*(?:node_modules|node:|org\.junit|java\.base)[^<\n]*\n)(?:\s+at .*(?:node_modules|node:|org\.junit|java\.base)[^<\n]*\n)+/gm,
      '$1',
    )
    .replace(/(\\n {4}at [^\\]*node_modules[^\\&]*)+/g, '');
}
