// A shell's exit code hides much: `a | tee log`, `a; b` and `! grep x missing` all end well. So a script runs with
// probes, and this file says what their reports mean.
import type { Readable } from 'node:stream';
import { addProbes } from './probe-places.ts';
import type { Probe } from './probes.ts';
import { ANSWERS, type Script } from './shell-script.ts';

const REPORT_LENGTH = 12;
const LOOKS_FOR_PROGRAM = /^(command|which|type|hash) /;
const [SOME_FAILED_IN_XARGS, NOT_EXECUTABLE, NOT_FOUND] = [123, 126, 127];

const OUTCOMES: Partial<Record<Probe['use'], string>> = {
  'alarm printed': 'ran',
  'tries used up': 'used up its tries',
};

export interface Sighting {
  text: string;
  line: string;
  exitCode: number;
  /** In words that follow the text. */
  outcome: string;
}

interface Sightings {
  /** The first program that the shell did not find. */
  missing?: Sighting;
  /** The first one. */
  failure?: Sighting;
  /** Each failure that the script's author may have expected. */
  doubts: Sighting[];
  /** The last command that a script of several lines began. */
  stoppedAt?: string;
}

type Kind = 'missing' | 'failure' | 'doubt';

export interface WatchedScript {
  text: string;
  /** Gives an object that is updated as reports arrive. The agent's code can forge them, but none leads to a pass. */
  listen(reports: Readable): Sightings;
}

export function watchScript(script: Script): WatchedScript {
  const probes: Probe[] = [];
  return {
    text: addProbes(script, probes),
    listen(reports) {
      const sightings: Sightings = { doubts: [] };
      let rest = '';
      reports.setEncoding('latin1').on('data', (piece: string) => {
        const lines = rest + piece;
        rest = lines.slice(lines.lastIndexOf('\n') + 1).slice(-REPORT_LENGTH);
        for (const [, index, code] of lines.matchAll(/@(\d{1,6}) (\d{1,3})\n/g)) {
          const [probe, exitCode] = [probes[Number(index)], Number(code)];
          if (probe?.use === 'line reached') sightings.stoppedAt = probe.text;
          const kind = probe && exitCode > 0 && kindOf(probe, exitCode);
          if (!kind) continue;
          const text = kind === 'missing' ? probe.command.replace(/ .*/s, '') : probe.text;
          const outcome = OUTCOMES[probe.use] ?? `ended with exit code ${exitCode}`;
          const sighting = { text, line: probe.line, exitCode, outcome };
          if (kind !== 'doubt') sightings[kind] ??= sighting;
          else if (!sightings.doubts.some((doubt) => doubt.text === text)) sightings.doubts.push(sighting);
        }
      });
      return sightings;
    },
  };
}

function kindOf({ text, command, use }: Probe, exitCode: number): Kind | false {
  const answers = ANSWERS.test(command);
  const isSilenced = /2> *\/dev\/null|grep -\w*s\b/.test(text);
  const no = command.startsWith('xargs ') ? SOME_FAILED_IN_XARGS : 1;
  const isNo = answers ? exitCode === no || LOOKS_FOR_PROGRAM.test(command) : isSilenced && command.startsWith('ls ');
  const couldNotLook = !isNo && (answers || exitCode === NOT_EXECUTABLE || exitCode === NOT_FOUND);
  // An author who silences a command's errors may expect some.
  const failure = isSilenced ? 'doubt' : 'failure';
  const kinds: Partial<Record<Probe['use'], Kind | false>> = {
    'program missing': 'missing',
    'alarm printed': 'doubt',
    'tries used up': 'doubt',
    // A search may be there only to show what it finds. With `!` it can only be a check.
    lost: isNo && !text.startsWith('!') ? 'doubt' : failure,
    printed: !isNo && 'doubt',
    unclear: 'doubt',
    feeds: !isNo && (command.startsWith('cat ') ? failure : 'doubt'),
    negated: couldNotLook && failure,
    tested: couldNotLook && 'doubt',
  };
  return kinds[use] ?? false;
}
