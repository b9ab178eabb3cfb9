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

/** The first of each kind. */
interface Sightings {
  /** Its text is a program that the shell did not find. */
  missing?: Sighting;
  failure?: Sighting;
  /** A failure that the script's author may have expected. */
  doubt?: Sighting;
}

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
      const sightings: Sightings = {};
      let rest = '';
      reports.setEncoding('latin1').on('data', (piece: string) => {
        const text = rest + piece;
        rest = text.slice(text.lastIndexOf('\n') + 1).slice(-REPORT_LENGTH);
        for (const [, index, code] of text.matchAll(/@(\d{1,6}) (\d{1,3})\n/g)) {
          const [probe, exitCode] = [probes[Number(index)], Number(code)];
          const kind = probe && exitCode > 0 && kindOf(probe, exitCode);
          if (kind)
            sightings[kind] ??= { text: kind === 'missing' ? probe.command.replace(/ .*/s, '') : probe.text, exitCode };
        }
      });
      return sightings;
    },
  };
}

function kindOf({ text, command, use }: Probe, exitCode: number): keyof Sightings | false {
  const answers = ANSWERS.test(command);
  const isNo = answers && (exitCode === 1 || LOOKS_FOR_PROGRAM.test(command));
  const couldNotLook = !isNo && (answers || exitCode === NOT_EXECUTABLE || exitCode === NOT_FOUND);
  // An author who silences a command's errors may expect some.
  const failure = /2> *\/dev\/null|grep -\w*s\b/.test(text) ? 'doubt' : 'failure';
  const kinds: Partial<Record<Probe['use'], keyof Sightings | false>> = {
    needed: 'missing',
    lost: failure,
    unclear: 'doubt',
    feeds: !isNo && (command.startsWith('cat ') ? failure : 'doubt'),
    negated: couldNotLook && failure,
    tested: couldNotLook && 'doubt',
  };
  return kinds[use] ?? false;
}
