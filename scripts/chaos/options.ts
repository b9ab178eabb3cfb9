import { Command, Option } from 'commander';
import { atLeast, someOf } from '../arguments.ts';
import { RELEASES, type Release } from '../releases.ts';
import { FAULT_KINDS, type FaultKind } from './faults.ts';
import { WORK_KINDS, type WorkKind } from './work.ts';

export const AGENTS = 30;

export interface Options {
  seed: string;
  tasks: number;
  faults: number;
  kinds: FaultKind[];
  work: WorkKind[];
  minutes: number;
  from: Release['version'];
  release?: boolean;
}

export function readOptions(): Options {
  const versions = RELEASES.map(({ version }) => version);
  const { kills, minutes, ...options } = new Command('npm run chaos --')
    .option('--seed <text>', 'decides the tasks, the faults and their moments', '1')
    .option('--tasks <n>', 'how many to work through', atLeast(AGENTS), 1000)
    .option('--faults <n>', 'how many faults to cause', atLeast(0), 24)
    .option('--kinds <list>', 'the kinds of fault, separated by commas', someOf(FAULT_KINDS), FAULT_KINDS)
    .option('--work <list>', 'the kinds of task, separated by commas', someOf(WORK_KINDS), WORK_KINDS)
    .addOption(
      new Option('--kills <n>', 'short for --faults <n> --kinds kill')
        .argParser(atLeast(0))
        .conflicts(['faults', 'kinds']),
    )
    .option(
      '--minutes <n>',
      'what is unfinished by then is in limbo (default: 15, or more for a large run)',
      atLeast(1),
    )
    .addOption(new Option('--from <version>', 'the release to upgrade from').choices(versions).default(versions.at(-1)))
    .option('--release', 'run that release throughout, to see what the run finds in it')
    .parse()
    .opts<Omit<Options, 'minutes'> & { kills?: number; minutes?: number }>();
  if (kills !== undefined) Object.assign(options, { faults: kills, kinds: ['kill'] });
  if (options.release) options.kinds = options.kinds.filter((kind) => kind !== 'upgrade');
  return { ...options, minutes: minutes ?? Math.max(15, Math.ceil(options.tasks / 30 + options.faults / 2)) };
}
