// A shell's exit code hides much: `a | tee log`, `a; b` and `! grep x missing` all end well. So a script runs with
// probes, and this file says what their reports mean.
import type { Readable } from 'node:stream';
import { ANSWERS, addProbes, type Probe } from './probes.ts';
import type { Script } from './shell-script.ts';

const REPORT_LENGTH = 12;
const LOOKS_FOR_PROGRAM = /^(command|which|type|hash) /;
const [NOT_EXECUTABLE, NOT_FOUND] = [126, 127];

export interface Sighting {
  text: string;
  exitCode: number;
}

interface Sightings {
  /** The first program that the shell did not find. */
  missing?: Sighting;
  /** The first one. */
  failure?: Sighting;
  /** Each failure that the script's author may have expected. */
  doubts: Sighting[];
}

type Kind = 'missing' | 'failure' | 'doubt';

export interface WatchedScript {
  text: string;
  /** Gives an object that is updated as reports arrive. The agent's code can forge them, but none leads to a pass. */
  listen(reports: Readable): Sightings;
}

export function watchScript({ run, shell }: Script): WatchedScript {
  const probes: Probe[] = [];
  return {
    text: addProbes(run, shell === 'bash', probes),
    listen(reports) {
      const sightings: Sightings = { doubts: [] };
      let rest = '';
      reports.setEncoding('latin1').on('data', (piece: string) => {
        const lines = rest + piece;
        rest = lines.slice(lines.lastIndexOf('\n') + 1).slice(-REPORT_LENGTH);
        for (const [, index, code] of lines.matchAll(/@(\d{1,6}) (\d{1,3})\n/g)) {
          const [probe, exitCode] = [probes[Number(index)], Number(code)];
          const kind = probe && exitCode > 0 && kindOf(probe, exitCode);
          if (!kind) continue;
          const text = kind === 'missing' ? probe.command.replace(/ .*/s, '') : probe.text;
          if (kind !== 'doubt') sightings[kind] ??= { text, exitCode };
          else if (!sightings.doubts.some((doubt) => doubt.text === text)) sightings.doubts.push({ text, exitCode });
        }
      });
      return sightings;
    },
  };
}

function kindOf({ text, command, use }: Probe, exitCode: number): Kind | false {
  const answers = ANSWERS.test(command);
  const isNo = answers && (exitCode === 1 || LOOKS_FOR_PROGRAM.test(command));
  const couldNotLook = !isNo && (answers || exitCode === NOT_EXECUTABLE || exitCode === NOT_FOUND);
  // An author who silences a command's errors may expect some.
  const failure = /2> *\/dev\/null|grep -\w*s\b/.test(text) ? 'doubt' : 'failure';
  const kinds: Partial<Record<Probe['use'], Kind | false>> = {
    needed: 'missing',
    lost: failure,
    unclear: 'doubt',
    feeds: !isNo && (command.startsWith('cat ') ? failure : 'doubt'),
    negated: couldNotLook && failure,
    tested: couldNotLook && 'doubt',
  };
  return kinds[use] ?? false;
}
