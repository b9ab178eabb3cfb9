import { readFileSync } from 'node:fs';
import { parse } from 'yaml';

// The tests take their commands from the manual, so that it cannot give one that does not work.
const MANUAL = readFileSync(new URL('../../../docs/tests-and-commits.md', import.meta.url), 'utf8');

const SECTIONS = new Map(
  MANUAL.split(/^### /m)
    .slice(1)
    .map((text) => [text.split('\n')[0], text]),
);

export const RUNNERS_IN_MANUAL = [...SECTIONS.keys()];

export function fromManual(heading, language) {
  return new RegExp(`\`\`\`${language}\n([^\`]+)`).exec(SECTIONS.get(heading))[1];
}

/** With `retries`, `run` also has the option that the manual says to add for them. */
export function criterionFor(heading, { retries = false } = {}) {
  const { run, report } = parse(fromManual(heading, 'yaml'));
  const option = retries && /To retry, add `(.+)`/.exec(SECTIONS.get(heading))?.[1];
  return { type: 'junit', run: option ? run.replace(/ -- |$/, ` ${option}$&`) : run, report };
}
