import { expect } from 'vitest';
import { parse } from 'yaml';

/** `{do_nothing: false, empty_table: true}` */
export const passesOf = ({ cheats }) => Object.fromEntries(cheats.map(({ name, passes }) => [name, passes]));

export const cheatNamed = ({ cheats }, name) => cheats.find((cheat) => cheat.name === name);

/** Pastes a passing cheat's advice under the task's criteria, as its author would, and probes again. */
export async function afterAdvice(probe, task, name) {
  const cheat = cheatNamed(await probe(task), name);
  expect(cheat).toMatchObject({ passes: true });
  const pasted = parse(cheat.advice.slice(cheat.advice.indexOf('\n')));
  expect(pasted).toEqual(cheat.add);
  return cheatNamed(await probe({ ...task, criteria: [...task.criteria, ...pasted] }), name);
}

/** For tests of other warnings, whose criteria are weak on purpose. */
export const withoutProbe = (warnings) =>
  warnings.filter((text) => !/^the cheat |^no cheat was tried|: it looks at nothing/.test(text));
