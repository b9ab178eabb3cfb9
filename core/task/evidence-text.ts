// Evidence as text, for a terminal, an agent and the summary of `verify`. An agent's text is indented, so that it cannot
// pass for a heading.
import type { AcceptanceTest, AcceptanceTests } from '../contract/acceptance.ts';
import type { CheckEvidence, FailedTest, Patch, Place, TaskEvidence } from '../contract/evidence.ts';
import { count, printable } from '../text.ts';
import { describeRow } from './changes.ts';
import { describeLines, shortId } from './commit-text.ts';
import { asks } from './questions.ts';

type Check = TaskEvidence['checks'][number];

/** What did not pass comes first, then the patch, and then what passed. */
export function evidenceText(evidence: TaskEvidence): string {
  const { task_id, corrects, attempt, attempts, patch, checks, acceptance, gaps } = evidence;
  const tests = acceptance ? [acceptanceText(acceptance)] : [];
  if (attempt === null) return [`No attempt of ${task_id} has been checked yet.`, ...tests].join('\n\n');
  const others = attempts.filter((other) => other !== attempt);
  const heading = [
    `Evidence of ${task_id}, attempt ${attempt}.`,
    ...(others.length > 0 ? [`Other attempts: ${others.join(', ')}.`] : []),
    ...(corrects ? [`It corrects ${corrects}.`] : []),
  ];
  return [
    [heading.join(' '), ...gaps.map(printable)].join('\n'),
    ...checks.filter(({ status }) => status !== 'pass').map(checkText),
    ...(patch ? [patchText(patch)] : []),
    ...checks.filter(({ status }) => status === 'pass').map(checkText),
    ...tests,
  ].join('\n\n');
}

function acceptanceText({ tester, tests, files }: AcceptanceTests): string {
  return [
    `== Acceptance tests, by the tester ${tester}`,
    ...tests.map((test) => `  ${printable(test.name)} (${standingOf(test)})`),
    ...files.flatMap(({ path, text }) => [`File: ${printable(path)}`, indented(text, 2)]),
  ].join('\n');
}

export function standingOf({ dropped, at_base }: AcceptanceTest): string {
  return dropped ? 'dropped' : `${at_base} at the base`;
}

function checkText(check: Check): string {
  const { name, status, question, observed } = check;
  return [
    `== ${asks(check) ? 'asks' : status}: ${printable(name)}`,
    ...(question ? [indented(question, 2)] : []),
    indented(observed, 2),
    ...evidenceLines(check),
  ].join('\n');
}

export function evidenceLines({ places = [], tests = [], rows = [], not_kept, output }: CheckEvidence): string[] {
  return [
    ...(places.length > 0 ? [`Places: ${printable(places.map(placeText).join(', '))}`] : []),
    ...tests.flatMap(testLines),
    ...(rows.length > 0 ? ['Rows:'] : []),
    ...rows.map((row) => `  ${printable(describeRow(row))}${row.expected ? '' : ', not expected'}`),
    ...(not_kept ? [`${not_kept} more are not kept.`] : []),
    ...(output ? ['Output:', indented(output, 2)] : []),
  ];
}

function testLines({ name, place, message, output }: FailedTest): string[] {
  const texts = output.includes(message) ? [output] : [message, output];
  return [
    `Failed test: ${printable(name)}${place ? ` (${printable(placeText(place))})` : ''}`,
    ...texts.filter(Boolean).map((text) => indented(text, 2)),
  ];
}

export function placeText({ path, line }: Place): string {
  return line === undefined ? path : `${path}:${line}`;
}

function patchText({ base, head, uncommitted, commits, commits_not_kept, files, not_kept }: Patch): string {
  const until = uncommitted ? `the work tree at ${shortId(head)}` : shortId(head);
  return [
    `== Patch from ${shortId(base)} to ${until}: ${count(files.length + not_kept, 'file')}`,
    ...(commits_not_kept > 0 ? [`[${count(commits_not_kept, 'older commit')} not kept]`] : []),
    ...commits.map(({ id, message }) => `commit ${shortId(id)}\n${indented(message, 4)}`),
    // What a person wrote comes first.
    ...files
      .toSorted((a, b) => Number(a.generated) - Number(b.generated))
      .flatMap((file) => {
        const name = `${printable(file.path)}, ${file.change}`;
        if (file.diff === null)
          return `[${name}: ${file.cut ? `${describeLines(file)}, not kept` : 'binary, or too large to compare'}]`;
        const diff = harmless(file.diff).replace(/\n$/, '');
        return file.cut ? [diff, `[${name}: the rest of ${describeLines(file)} is not kept]`] : diff;
      }),
    ...(not_kept > 0 ? [`[${count(not_kept, 'more file')} not kept]`] : []),
  ].join('\n');
}

function indented(text: string, width: number): string {
  return harmless(text.trimEnd()).replace(/^(?!$)/gm, ' '.repeat(width));
}

/** Keeps lines and tabs, and no other character that could move the cursor or reorder the output. */
function harmless(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/(?![\n\t])[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, '\uFFFD');
}
