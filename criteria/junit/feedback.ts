// Describes failed tests, so that an agent can fix them without running them.

import type { FailedTest } from '../../core/contract/evidence.ts';
import { type Group, groupBy } from '../../core/groups.ts';
import { fairShare, oneLine, shorten } from '../../core/shortening.ts';
import { placeText } from '../../core/task/evidence-text.ts';
import { listSome } from '../../core/text.ts';

const CAUSES_SHOWN = 10;
const NAMES_SHOWN = 10;
const NAME_LENGTH = 200;
/** The fewest characters in which a message is still useful. */
const LEAST_ROOM = 250;
/** vitest only prints the errors that belong to no test, such as a type error in the source: each up to its first frame. */
const UNHANDLED =
  /(?<=^⎯+ (?:Unhandled Source Error|Unhandled Rejection|Uncaught Exception) ⎯+\n)(?:[^⎯\n].*\n){1,20}? ❯ .*/gm;

/** `output` is the command's, which has the cause if the report does not. `total` counts the tests that were not read too. */
export function describeFailures(tests: FailedTest[], total: number, output: string, room: number): string {
  // A Go test fails with no message of its own when one of its subtests does.
  const isParent = ({ name, message }: FailedTest): boolean =>
    message === '' && tests.some((other) => other.name.startsWith(`${name}/`));
  const leaves = tests.filter((test) => !isParent(test));
  // One fault in the code can fail hundreds of tests, all with the same message and place.
  const causes = groupBy(leaves, ({ message, place }) => [message, place]);
  const shown = causes.slice(0, Math.max(Math.min(CAUSES_SHOWN, Math.floor(room / (2 * LEAST_ROOM))), 1));

  const blocks = shown.map((same) => ({ heading: headingOf(same), text: same[0].message }));
  const unreported = blocks.some(({ text }) => text === '')
    ? notInReport(output, tests)
    : output.match(UNHANDLED)?.join('\n');
  if (unreported) blocks.push({ heading: 'The command also printed:', text: unreported });
  const others = causes.slice(shown.length).flat();
  const more = others.length + total - tests.length;
  const names = others.slice(0, NAMES_SHOWN).map(({ name }) => oneLine(name, NAME_LENGTH / 2));
  const rest = more > 0 ? [`${more} more failed${names.length > 0 ? `, such as ${names.join(', ')}` : ''}`] : [];

  const left = room - [...blocks.map(({ heading }) => heading), ...rest].join('\n').length;
  const sizes = blocks.map(({ text }) => indented(text).length);
  const share = Math.max(fairShare(sizes, left), LEAST_ROOM);
  const texts = blocks.flatMap(({ heading, text }) => [heading, ...(text ? [shorten(indented(text), share)] : [])]);
  return [...texts, ...rest].join('\n');
}

function notInReport(output: string, tests: FailedTest[]): string {
  const linesOf = (text: string): string[] => text.split('\n');
  const keyOf = (line: string): string => line.replace(/^\s*(cause: )?|\(.*/g, '');
  const known = new Set(tests.flatMap((test) => (test.message ? linesOf(test.output).map(keyOf) : [])));
  return linesOf(output)
    .filter((line) => !known.has(keyOf(line)))
    .join('\n');
}

function headingOf(same: Group<FailedTest>): string {
  const [{ name, place }] = same;
  const names = same.length === 1 ? name : listSome(same.map((test) => test.name));
  const at = place && placeText(place);
  return `${oneLine(names, same.length === 1 ? NAME_LENGTH : 2 * NAME_LENGTH)}${at && at !== name ? `, at ${at}` : ''}`;
}

export function indented(text: string): string {
  return text.replace(/^(?=.)/gm, '  ');
}
