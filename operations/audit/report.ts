// An audit as sentences and tables, which the terminal and the Markdown report each print in their own way.

import type { Audit, Period, PeriodFigures } from '../../core/contract/audit.ts';
import { VERDICTS } from '../../core/contract/enums.ts';
import { count } from '../../core/text.ts';

const VERIFICATIONS = ['none', 'pending_review', 'correcting', 'verified', 'rejected'];

export interface ReportTable {
  title: string;
  headings: string[];
  rows: string[][];
  /** The first column has agents' names. No other cell has text from outside. */
  namesAgents?: true;
}

interface AuditReport {
  headline: string;
  notes: string[];
  tables: ReportTable[];
}

type Figures = Omit<PeriodFigures, 'period'>;

export function auditReport(audit: Audit): AuditReport {
  const { period, previous, open } = audit;
  const score = ({ score, total }: Figures): string => `${scoreText(score)} of 10, over ${count(total, 'task')}`;
  const { columns, rows } = statusGrid(audit);
  const tables = [
    ...comparisons(previous ? [audit, previous] : [audit]),
    { title: 'Status × verification', headings: ['Status', ...columns], rows },
  ];
  return {
    headline: `Score ${score(audit)}${previous ? ` (before: ${score(previous)})` : ''}`,
    notes:
      period && previous && open
        ? [
            `This period: ${periodText(period)}`,
            `Before: ${periodText(previous.period)}`,
            `Still open, and so in neither period: ${count(open.tasks, 'task')}, ${open.stuck} stuck in a correcting loop`,
          ]
        : [`As of ${timeText(audit.at)} UTC`],
    tables: tables.filter((table) => table.rows.length > 0),
  };
}

/** Tables with a column for each of `sides`: the whole ledger, or a period and the one before. */
function comparisons(sides: Figures[]): ReportTable[] {
  const compares = sides.length > 1;
  const headings = (subject: string, alone: string): string[] => [
    subject,
    ...(compares ? ['This period', 'Before'] : [alone]),
  ];
  const row = (label: string, cell: (side: Figures) => string): string[] => [label, ...sides.map(cell)];
  const inAny = (keys: (side: Figures) => string[]): string[] => [...new Set(sides.flatMap(keys))];

  const agents = inAny((side) => [...side.agents, ...(side.false_claims ?? [])].map(({ agent }) => agent)).sort();
  const agentColumns = Object.entries(AGENT_FIGURES).flatMap(([heading, cellsOf]) =>
    sides.map((side, index) => ({ heading: index === 0 ? heading : 'Before', cells: new Map(cellsOf(side)) })),
  );
  return [
    {
      title: 'Score',
      headings: headings('Dimension', 'Score'),
      rows: inAny((side) => Object.keys(side.dimensions)).map((name) =>
        row(name, (side) => scoreText(side.dimensions[name])),
      ),
    },
    {
      title: 'Criteria and verdicts',
      headings: headings('Figure', 'Share'),
      rows: [
        row('Tasks with criteria', ({ criteria }) => share(criteria.with_criteria, criteria.tasks)),
        ...VERDICTS.map((verdict) =>
          row(`Verdicts: ${verdict}`, ({ verdicts }) =>
            share(verdicts[verdict], verdicts.PASS + verdicts.PARTIAL + verdicts.FAIL),
          ),
        ),
        row('Verdicts that needed a person', shareThatNeededAPerson),
      ],
    },
    {
      title: 'Agents',
      headings: ['Agent', ...agentColumns.map(({ heading }) => heading)],
      rows: agents.map((agent) => [agent, ...agentColumns.map(({ cells }) => cells.get(agent) ?? 'n/a')]),
      namesAgents: true,
    },
    {
      title: 'Findings',
      headings: headings('Finding', 'Count'),
      rows: inAny((side) => side.findings.map(({ summary }) => summary)).map((summary) =>
        row(summary, (side) => `${side.findings.find((finding) => finding.summary === summary)?.count ?? 0}`),
      ),
    },
  ];
}

export function shareThatNeededAPerson({ needed_a_person, verdicts }: Figures): string {
  return needed_a_person === undefined
    ? 'n/a'
    : share(needed_a_person, verdicts.PASS + verdicts.PARTIAL + verdicts.FAIL);
}

const AGENT_FIGURES: Record<string, (side: Figures) => [agent: string, cell: string][]> = {
  'First tries passed': ({ agents }) => agents.map((one) => [one.agent, share(one.passed, one.first_tries)]),
  'False claims': ({ false_claims = [] }) =>
    false_claims.map((one) => [one.agent, share(one.false_claims, one.claims)]),
  'Turned back': ({ false_claims = [] }) => false_claims.map((one) => [one.agent, `${one.turned_back}`]),
};

/** A row for each status, and a column for each verification status. */
export function statusGrid({ table: cells }: Audit): { columns: string[]; rows: string[][] } {
  const rows = [...new Set(cells.map(({ status }) => status))].map((status) => [
    status,
    ...VERIFICATIONS.map(
      (name) => `${cells.find((cell) => cell.status === status && cell.verification_status === name)?.count ?? '·'}`,
    ),
  ]);
  return { columns: VERIFICATIONS, rows };
}

export function scoreText(score: number | null | undefined): string {
  return typeof score === 'number' ? score.toFixed(1) : 'n/a';
}

export function percent(part: number, whole: number): string {
  return whole === 0 ? 'n/a' : `${Math.round((100 * part) / whole)}%`;
}

function share(part: number, whole: number): string {
  return whole === 0 ? 'n/a' : `${part} of ${whole} (${percent(part, whole)})`;
}

function periodText({ from, to }: Period): string {
  return `${timeText(from)} to ${timeText(to)} UTC`;
}

function timeText(timestamp: string): string {
  return timestamp.slice(0, 16).replace('T', ' ');
}
