// How checks are printed, for agents and people alike. Every front that prints them in plain text does it here.

import type { Check, Feedback } from '../contract/responses.ts';
import { type Group, groupBy } from '../groups.ts';
import { fairShare, oneLine, shorten } from '../shortening.ts';
import { excerpt, listSome, printable } from '../text.ts';
import { asks } from './questions.ts';

/** In the order in which they are printed. */
const LABELS = ['fail', 'error', 'asks', 'skipped', 'pass'] as const;
export type Label = (typeof LABELS)[number];

const LABEL_WIDTH = 7;
const PASS_LENGTH = 200;
const EXPECTED_LENGTH = 300;
const NAMES_SHOWN = 20;
const LEAST_ROOM = 200;

/** Feedback has no status, since all of it has failed. */
export type ShownCheck = Feedback & Partial<Pick<Check, 'status' | 'critical' | 'question' | 'answered_by'>>;

interface Style {
  paint?(label: Label, text: string): string;
  /** The characters for what all the checks observed. */
  room?: number | undefined;
}

/** How an agent reaches Countersign, and so what it is told to do. */
export interface Front extends Pick<Style, 'room'> {
  /** How to block the task, in words that follow "say why". */
  howToBlock(id: string): string;
  /** What gives the evidence, if not the command line. */
  evidenceTool?: string;
}

export const FRONTS = {
  shell: { howToBlock: (id) => `with: countersign task block ${id} --reason "…"` },
  mcp: { howToBlock: () => 'with report_blocked', evidenceTool: 'call show_evidence' },
  // Coding agents take about 10,000 characters from a hook.
  hook: { howToBlock: () => 'and stop again without changing anything', room: 5000 },
  sql: { howToBlock: (id) => `with: select countersign.request_block('${id}', reason, agent)` },
  table: { howToBlock: () => "in last_result, and set the status to 'blocked'" },
} satisfies Record<string, Front>;

export function ifCheckIsWrong(id: string, { howToBlock }: Front): string {
  return `If you think that a check is wrong, do not work around it. Say why ${howToBlock(id)}`;
}

export function whereEvidenceIs(id: string, { evidenceTool }: Front = FRONTS.shell): string {
  return `For all the evidence: ${evidenceTool ?? `countersign task evidence ${id}`}`;
}

/** What failed comes first. Beside that, the checks that passed share one line. */
export function checksText(checks: readonly ShownCheck[], { paint = (_, text) => text, room }: Style = {}): string {
  const isPlainPass = ({ status, answered_by }: ShownCheck): boolean => status === 'pass' && !answered_by;
  const passed = checks.filter(isPlainPass);
  const groups = groupsOf(checks.filter((check) => !isPlainPass(check)));
  const sizes = groups.map(([{ observed }]) => observed.length);
  const share = Math.max(fairShare(sizes, room ?? Number.POSITIVE_INFINITY), LEAST_ROOM);

  const passes = checks.every(({ status }) => status === 'pass')
    ? passed.map(({ name, observed }) => `${name}: ${oneLine(observed, PASS_LENGTH)}`)
    : [namesOf(passed)].filter(Boolean);
  const line = (label: Label, text: string): string =>
    `  ${paint(label, label.padEnd(LABEL_WIDTH))}  ${printable(text)}`;
  return [
    ...groups.flatMap((group) => {
      const { heading, quoted, notes } = blockOf(group, share);
      // The bar keeps a program's output from looking like a line of Countersign's.
      const below = [...quoted.map((text) => `│ ${withIndent(text)}`.trimEnd()), ...notes.map(printable)];
      return [line(labelOf(group[0]), heading), ...below.map((text) => `    ${text}`)];
    }),
    ...passes.map((text) => line('pass', text)),
  ].join('\n');
}

function labelOf({ status = 'fail', question }: ShownCheck): Label {
  return asks({ status, question }) ? 'asks' : status;
}

/** Checks that one cause kept from running, such as a failed set-up, are printed once. */
function groupsOf(checks: ShownCheck[]): Group<ShownCheck>[] {
  const groups = groupBy(checks, (check, index) => {
    const label = labelOf(check);
    return label === 'error' || label === 'skipped' ? [label, check.observed] : index;
  });
  return groups.sort(([a], [b]) => LABELS.indexOf(labelOf(a)) - LABELS.indexOf(labelOf(b)));
}

function blockOf(group: Group<ShownCheck>, room: number): { heading: string; quoted: string[]; notes: string[] } {
  const [{ status, critical, expected, observed, question, answered_by }] = group;
  const lines = shorten(observed, room).trimEnd().split(/\r?\n/);
  const [first = '', ...rest] = lines;
  if (group.length > 1) return { heading: `${namesOf(group)}: ${first}`, quoted: rest, notes: [] };

  const name = `${group[0].name}${critical && status !== 'pass' ? ' (critical)' : ''}`;
  if (question !== undefined) {
    const answer = answered_by ? [`${answered_by} answered ${status === 'pass' ? 'yes' : 'no'}.`] : [];
    return { heading: `${name}: ${question}`, quoted: status === 'pass' ? [] : lines, notes: answer };
  }
  if (rest.length === 0) return { heading: `${name}: expected ${expected}, observed ${first}`, quoted: [], notes: [] };
  return { heading: `${name}: ${first}`, quoted: rest, notes: [`Expected ${excerpt(expected, EXPECTED_LENGTH)}`] };
}

function namesOf(checks: ShownCheck[]): string {
  const names = checks.map(({ name }) => name);
  return listSome(names, NAMES_SHOWN);
}

/** A diff or a compiler's caret needs its spaces. */
function withIndent(line: string): string {
  return line.replaceAll('\t', '    ').replace(/[^ ]+/g, printable);
}
