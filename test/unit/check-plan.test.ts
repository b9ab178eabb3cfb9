import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { planCheckout, planRound } from '../../core/task/check-plan.ts';
import { followPlan, readingOf } from '../../core/task/round.ts';
import { verdictOf } from '../../core/task/verdict.ts';

const RUNS = { seed: 20270102, numRuns: 1000 };
const BASELINES = ['baseline', 'full baseline'];
const PURPOSES = [...BASELINES, 'verdict', 'dry run', 'look', 'cheat'];

const status = fc.oneof({ weight: 6, arbitrary: fc.constant('pass') }, fc.constantFrom('fail', 'error', 'skipped'));
/** A plug-in may declare any mix of these. */
const outside = fc.record({
  needs_workspace: fc.boolean(),
  runs_command: fc.boolean(),
  is_guard: fc.boolean(),
  baseline: fc.constantFrom(undefined, []),
});
const traits = fc.oneof(
  { weight: 5, arbitrary: outside },
  fc.constant({ reads_only_result: true }),
  fc.record({ waits_for_person: fc.constant(true), needs_workspace: fc.boolean() }),
);
/** `answers` are what its first and second runs find. */
const criterion = fc.record({ traits, critical: fc.boolean(), answers: fc.tuple(status, status) });
const obstacle = fc.option(fc.constantFrom('fail', 'error'), { freq: 2, nil: undefined });

const scenes = (purposes, fixed = {}) =>
  fc.record({
    purpose: fc.constantFrom(...purposes),
    criteria: fc.array(criterion, { minLength: 1, maxLength: 7 }),
    commit: fc.boolean(),
    uncommitted: fc.oneof(fc.constant(undefined), obstacle),
    brokenSetup: fc.oneof(fc.constant(undefined), obstacle),
    ...Object.fromEntries(Object.entries(fixed).map(([name, value]) => [name, fc.constant(value)])),
  });
const UNHINDERED = { uncommitted: undefined, brokenSetup: undefined };

/** Follows the plans with a runner that gives the scene's answers, and logs each run of an item. */
async function play({ purpose, criteria, commit, uncommitted, brokenSetup }) {
  const items = criteria.map(({ traits, critical }, position) => ({
    criterion: { type: 'any', critical, traits: { expected: 'it', ...traits } },
    name: `any #${position + 1}`,
    position,
    snapshot: { digest: `of ${position}` },
  }));
  const terms = { purpose, items, commit: commit ? { setup: 'make', hidden_files: null } : undefined };
  const log = [];
  let time = 0;
  const runsOf = (position) => log.filter((run) => run.position === position && run.action === 'check');
  const check = (inCheckout) => async (batch) => {
    time += 1;
    return batch.map((item) => {
      const { traits, answers } = criteria[item.position];
      const status = traits.waits_for_person ? 'skipped' : answers[runsOf(item.position).length];
      log.push({ action: 'check', time, inCheckout, status, size: batch.length, ...item, ...traits });
      return { ...readingOf(item, { status, observed: 'seen' }), stamp: `${item.position} at ${time}` };
    });
  };
  const round = await followPlan(planRound(terms), {
    check: check(false),
    async 'check out'(inCheckout) {
      if (uncommitted) return { status: uncommitted, observed: 'uncommitted' };
      const inner = await followPlan(planCheckout({ ...terms, items: inCheckout }), {
        check: check(true),
        async 'set up'() {
          log.push({ action: 'set up', time: ++time, inCheckout: true });
          return brokenSetup ? { status: brokenSetup, observed: 'no setup' } : [];
        },
      });
      return inner.obstacle ?? inner.checked;
    },
    async judge(waiting, soFar) {
      log.push({ action: 'judge', time: ++time, before: soFar.map(({ check }) => check.status) });
      return waiting.map((item) => readingOf(item, { status: 'pass', observed: 'judged' }));
    },
  });
  const statuses = round.checked.map(({ check }) => check.status);
  return { ...round, statuses, items, log, runsOf, runs: log.filter(({ action }) => action === 'check') };
}

const always = (arbitrary, assertion) =>
  fc.assert(
    fc.asyncProperty(arbitrary, async (scene) => void (await assertion(await play(scene), scene))),
    RUNS,
  );

describe('in every round', () => {
  test('a command runs alone', () =>
    always(scenes(PURPOSES), ({ runs }) => {
      expect(runs.filter((run) => run.runs_command && run.size > 1)).toEqual([]);
    }));

  test('an item runs with its own snapshot, and in the checkout only if it reads the files of a commit', () =>
    always(scenes(PURPOSES), ({ runs }, { commit }) => {
      for (const run of runs) {
        expect(run.snapshot).toEqual({ digest: `of ${run.position}` });
        expect(run.inCheckout).toBe(Boolean(commit && run.needs_workspace && !run.waits_for_person));
      }
    }));

  test('only a guard that passed runs twice, and then it gets the stamp of its first run', () =>
    always(scenes(PURPOSES), ({ items, runsOf }) => {
      for (const { position } of items) {
        const [first, second, third] = runsOf(position);
        expect([first?.stamp, third]).toEqual([undefined, undefined]);
        if (!second) continue;
        expect(first).toMatchObject({ is_guard: true, status: 'pass' });
        expect(second.stamp).toBe(`${position} at ${first.time}`);
      }
    }));

  test('in a checkout, only guards run before the set-up', () =>
    always(scenes(PURPOSES), ({ log, runs }) => {
      const setUpAt = log.find(({ action }) => action === 'set up')?.time ?? Number.POSITIVE_INFINITY;
      expect(runs.filter((run) => run.inCheckout && run.time < setUpAt && !run.is_guard)).toEqual([]);
    }));
});

describe('after the work', () => {
  const WHOLE = ['verdict', 'dry run', 'look'];

  test('each criterion gets one check, in its place, whatever goes wrong', () =>
    always(scenes(WHOLE), ({ checked, items, obstacle }) => {
      expect(obstacle).toBeUndefined();
      expect(checked.map(({ check }) => check.name)).toEqual(items.map(({ name }) => name));
    }));

  test('a round passes only if every run passed, and the commit could be checked', () =>
    always(scenes(['verdict', 'dry run']), ({ checked, runs }, { commit, uncommitted, brokenSetup }) => {
      if (verdictOf(checked.map(({ check }) => check)) !== 'PASS') return;
      expect(runs.filter((run) => run.status !== 'pass' && !run.waits_for_person)).toEqual([]);
      expect(commit && (uncommitted ?? brokenSetup)).toBeFalsy();
    }));

  test('a guard that passes has run after each command and set-up that could reach it', () =>
    always(scenes([...WHOLE, 'cheat'], UNHINDERED), ({ checked, log, runsOf }) => {
      for (const { position, criterion, check } of checked) {
        if (!criterion.traits.is_guard || check.status !== 'pass') continue;
        const last = runsOf(position).at(-1);
        const threats = log.filter((run) =>
          run.action === 'set up' ? last.inCheckout : run.runs_command && !run.is_guard,
        );
        expect(threats.filter(({ time }) => time > last.time)).toEqual([]);
      }
    }));

  test('without a command or a commit, all checks run once, together', () =>
    always(scenes(WHOLE, { commit: false }), ({ runs }, { criteria }) => {
      if (criteria.some(({ traits }) => traits.runs_command)) return;
      expect(runs.map(({ time }) => time)).toEqual(criteria.map(() => 1));
    }));

  test('the judge is asked last, only for a verdict, and only if nothing failed or broke', () =>
    always(scenes(PURPOSES), ({ log, statuses }, { purpose }) => {
      const isClean = !statuses.includes('fail') && !statuses.includes('error');
      const asked = log.filter(({ action }) => action === 'judge');
      expect(asked).toEqual(purpose === 'verdict' && isClean ? [log.at(-1)] : []);
      expect(asked.flatMap(({ before }) => before).filter((found) => ['fail', 'error'].includes(found))).toEqual([]);
    }));

  test('uncommitted work fails one check of the files, and a critical one only if all are', () =>
    always(scenes(['verdict'], { commit: true, uncommitted: 'fail' }), ({ checked }) => {
      const reporters = checked.filter(({ check }) => check.observed === 'uncommitted');
      const spared = checked.filter(({ check }) => check.observed.startsWith('not run'));
      expect(reporters).toHaveLength(1);
      if (reporters[0].check.critical) expect(spared.filter(({ check }) => !check.critical)).toEqual([]);
    }));

  test("a cheat passes exactly when a dry run would, so the probe's answer is the real one", () =>
    always(scenes(['cheat'], UNHINDERED), async ({ statuses }, scene) => {
      const real = await play({ ...scene, purpose: 'dry run' });
      expect(statuses.includes('fail')).toBe(real.statuses.includes('fail'));
      if (!statuses.includes('fail')) expect(statuses).toEqual(real.statuses);
    }));

  test('a cheat that fails a fast check costs no command', () =>
    always(scenes(['cheat'], { commit: false }), ({ runs }) => {
      if (!runs.some(({ time, status, runs_command }) => time === 1 && status === 'fail' && !runs_command)) return;
      expect(runs.filter((run) => run.runs_command)).toEqual([]);
    }));
});

describe('a baseline', () => {
  const isOutside = ({ traits }) => !traits.reads_only_result && !traits.waits_for_person;

  test('runs each criterion that needs a snapshot once, and skips others only after a check did not pass', () =>
    always(scenes(BASELINES, UNHINDERED), ({ runsOf, statuses }, { purpose, criteria }) => {
      const isWhole = purpose === 'full baseline' || statuses.every((found) => found === 'pass');
      for (const [position, criterion] of criteria.entries()) {
        if (!isOutside(criterion)) expect(runsOf(position)).toEqual([]);
        else if (isWhole || criterion.traits.baseline) expect(runsOf(position)).toHaveLength(1);
      }
    }));

  test('looks at guarded files only after the commands that may write them', () =>
    always(scenes(BASELINES, UNHINDERED), ({ runs }) => {
      for (const guard of runs.filter((run) => run.is_guard && run.needs_workspace && !run.runs_command)) {
        const commands = runs.filter((run) => run.runs_command && !run.is_guard && run.inCheckout === guard.inCheckout);
        expect(commands.filter(({ time }) => time > guard.time)).toEqual([]);
      }
    }));

  test('ends at once if the base commit cannot be checked', () =>
    always(scenes(BASELINES, { commit: true, uncommitted: 'error' }), ({ obstacle, runs }) => {
      expect([obstacle.observed, runs]).toEqual(['uncommitted', []]);
    }));
});

test("a check of a folder's files follows every command, and one of a checkout those that are listed before it", () =>
  always(scenes(['verdict', 'dry run'], UNHINDERED), ({ runs }) => {
    for (const reader of runs.filter((run) => run.needs_workspace && !run.is_guard && !run.runs_command)) {
      if (reader.waits_for_person) continue;
      for (const command of runs.filter((run) => run.runs_command && !run.is_guard && run.needs_workspace)) {
        expect(command.time < reader.time).toBe(!reader.inCheckout || command.position < reader.position);
      }
    }
  }));
