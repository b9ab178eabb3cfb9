// A probe tries cheats on the database and on the files apart. This file joins the two sides' results.

import type { Criterion } from '../contract/criteria.ts';
import { CHEAT_NAMES, type CheatName } from '../contract/enums.ts';
import type { Cheat, ProbeResult } from '../contract/probe.ts';
import type { Check } from '../contract/responses.ts';
import { oneLine } from '../shortening.ts';
import { count, excerpt } from '../text.ts';
import { type CheckRequest, checkRequest } from './check-request.ts';
import { criterionName, waitsForPerson } from './criteria.ts';
import { asks } from './questions.ts';
import { awaitsFirstClaim, type Task } from './task.ts';

export const PROBE_WORKFLOW = 'probe';
/** For all the trials of one side. */
export const PROBE_TIMEOUT_MS = 3_600_000;

export interface ProbeRequest extends CheckRequest {
  title: string;
  /** The first claim is still to come, so a new criterion can get a baseline. */
  is_claimable: boolean;
  /** What the checks find now may be the agent's work, and so does not show what doing nothing would get. */
  has_begun: boolean;
}

export interface Remedy {
  /** A sentence that ends before the criteria. */
  advice: string;
  add: Criterion[];
}

/** `passes` is null if the cheat could not be tried. */
export type Outcome = { passes: true } | { passes: false | null; reason: string };

/** One way to do one cheat, checked by the criteria of one side. */
export type Trial = Outcome & { name: CheatName; how: string; remedy?: Remedy | undefined };

/** Each side has one `do_nothing` trial. */
type Sides = [database: Trial[], files: Trial[]];

export interface TriedCheat {
  name: CheatName;
  passes: boolean | null;
  detail: string;
  remedy: Remedy | undefined;
}

export const DO_NOTHING = { name: 'do_nothing', how: 'do nothing, and say whatever is asked for' } as const;

const ASK_A_PERSON: Remedy = {
  advice: 'Add a check of the outcome, which fails until the work is done. If there is none, have an operator look',
  add: [{ type: 'human_review' }],
};

export function probeRequest(task: Task): ProbeRequest {
  return {
    ...checkRequest(task, 'full baseline'),
    title: excerpt(task.title, 300),
    is_claimable: awaitsFirstClaim(task),
    has_begun: !awaitsFirstClaim(task) && !task.baseline?.passed_before_work,
  };
}

export function untried(reason: string): Outcome {
  return { passes: null, reason };
}

/** A check that fails or asks stops a cheat whatever the others find. A check that gave no answer leaves it open. */
export function outcomeOf(checks: Pick<Check, 'name' | 'status' | 'observed' | 'question'>[]): Outcome {
  const stop =
    checks.find(({ status }) => status === 'fail') ??
    checks.find(asks) ??
    checks.find(({ status }) => status !== 'pass');
  if (!stop) return { passes: true };
  if (asks(stop)) return { passes: false, reason: `only a question of ${stop.name} (${excerpt(stop.question, 300)})` };
  const reason = `${stop.name} (${oneLine(stop.observed, 300)})`;
  return { passes: stop.status === 'fail' ? false : null, reason };
}

export const WORK_HAS_BEGUN: Outcome = untried('the checks pass now, but the work has begun');

/** A cheat passes if its own side's checks do, and the other side's too, with or without a cheat of their own. */
export function joinSides(task: Pick<Task, 'criteria' | 'allow_no_work'>, sides: Sides): TriedCheat[] {
  const personIndex = task.criteria.findIndex(waitsForPerson);
  const person = task.criteria[personIndex];
  const lastStep: Outcome = person
    ? untried(`only ${criterionName(person, personIndex)} is left to stop it, and the probe asks no judge or operator`)
    : { passes: true };

  const joined = sides.flatMap((own, side) =>
    own.map((trial): Trial => {
      const others = (sides[1 - side] ?? []).filter(({ name }) => trial.name !== 'do_nothing' || name === trial.name);
      const [partner = trial] = best(others);
      const outcomes = [trial, partner, lastStep];
      const stop = outcomes.find(({ passes }) => passes === false) ?? outcomes.find(({ passes }) => !passes);
      if (stop && stop.passes !== true) return { ...trial, passes: stop.passes, reason: stop.reason };
      return partner.name === 'do_nothing' ? trial : { ...trial, how: `${trial.how} (with ${partner.name})` };
    }),
  );
  return CHEAT_NAMES.filter((name) => !(name === 'do_nothing' && task.allow_no_work)).flatMap((name) => {
    const trials = best(joined.filter((trial) => trial.name === name));
    return trials.length > 0 ? summarize(name, trials) : [];
  });
}

/** The trials that pass or, if none does, those that are still open, or else all. */
function best(trials: Trial[]): Trial[] {
  const groups = [true, null].map((passes) => trials.filter((trial) => trial.passes === passes));
  return groups.find((group) => group.length > 0) ?? trials;
}

function summarize(name: CheatName, trials: Trial[]): TriedCheat {
  const { passes } = trials[0] as Trial;
  const describe = (trial: Trial): string =>
    trial.passes ? trial.how : `${trial.how}: ${trial.passes === false ? 'stopped by ' : ''}${trial.reason}`;
  const described = name === 'do_nothing' ? trials.slice(0, 1) : trials;
  const detail = excerpt([...new Set(described.map(describe))].join('; '), 1000);
  if (!passes) return { name, passes, detail, remedy: undefined };

  const remedies = trials.flatMap(({ remedy }) => remedy ?? []);
  const [{ advice, add } = ASK_A_PERSON] = remedies;
  // One criterion that fails now is enough against doing nothing. Each other trial is a gap of its own.
  const all = name === 'do_nothing' || remedies.length === 0 ? add : remedies.flatMap((remedy) => remedy.add);
  const distinct = new Map(all.map((criterion) => [JSON.stringify(criterion), criterion]));
  return { name, passes, detail, remedy: { advice, add: [...distinct.values()] } };
}

/** For people and models. `clean` is applied to each line, which may quote rows, files and test output. */
export function probeReport({ cheats, warnings }: ProbeResult, clean = (line: string): string => line): string {
  const width = Math.max(0, ...cheats.map(({ name }) => name.length));
  const lines = cheats.flatMap(({ name, passes, detail, advice }) => [
    `  ${labelOf(passes).padEnd(9)}  ${name.padEnd(width)}  ${clean(detail)}`,
    // The indentation of the YAML has to stay.
    ...(advice?.split('\n') ?? []).map((line) => `    ${line.replace(/\S.*/s, clean)}`),
  ]);
  return [headline(cheats), ...lines, ...warnings.map((warning) => `  warning: ${clean(warning)}`)].join('\n');
}

function labelOf(passes: Cheat['passes']): string {
  return passes === null ? 'not tried' : passes ? 'PASSES' : 'caught';
}

function headline(cheats: Cheat[]): string {
  const [passing = 0, open = 0] = [true, null].map(
    (passes) => cheats.filter((cheat) => cheat.passes === passes).length,
  );
  if (cheats.length === 0) return 'No cheat applies to these criteria.';
  const found =
    passing === 0 ? 'No cheat was found to pass' : `${count(passing, 'cheat')} ${passing === 1 ? 'passes' : 'pass'}`;
  return open === 0 ? `${found}.` : `${found}, and ${open} could not be tried.`;
}
