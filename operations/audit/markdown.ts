import type { Audit } from '../../core/contract/audit.ts';
import { printable } from '../../core/text.ts';
import { auditReport, type ReportTable } from './report.ts';

const IDS_SHOWN = 20;

/** The audit as a report in GitHub's Markdown. `remarks` say what could not be read in a user's own table. */
export function auditMarkdown(audit: Audit, remarks: string[] = []): string {
  const { headline, notes, tables } = auditReport(audit);
  const blocks = [
    '# Countersign audit',
    `**${headline}**`,
    ...(audit.label ? [`Only the tasks with the label ${literal(audit.label)}.`] : []),
    list(audit.period ? notes : [...notes, ...healthNotes(audit)]),
    ...tables.flatMap((one) => [`## ${one.title}`, table(one)]),
    ...(audit.findings.length > 0 ? ['## What to do', ...audit.findings.flatMap(findingBlocks)] : []),
    ...(remarks.length > 0 ? ['## Remarks', list(remarks.map(literal))] : []),
  ];
  return `${blocks.join('\n\n')}\n`;
}

function healthNotes({ routines, surveillance, memory }: Audit): string[] {
  const healthy = routines.filter(({ health }) => health === 'healthy').length;
  return [
    `Routines: ${routines.length > 0 ? `${healthy} of ${routines.length} healthy` : 'none'}`,
    `Surveillance: ${surveillance?.cause ? literal(surveillance.cause) : surveillance ? 'well' : 'none found'}`,
    ...(memory?.missing ? [`Not embedded yet: ${memory.missing} of ${memory.submissions} submissions`] : []),
  ];
}

function findingBlocks({ summary, count, task_ids, command }: Audit['findings'][number]): string[] {
  const shown = task_ids.slice(0, IDS_SHOWN);
  const more = count > shown.length ? ` and ${count - shown.length} more` : '';
  return [`### ${summary}: ${count}`, shown.map(literal).join(', ') + more, `→ ${literal(command)}`];
}

function table({ headings, rows, namesAgents }: ReportTable): string {
  const body = rows.map(([first = '', ...rest]) => [namesAgents ? literalCell(first) : first, ...rest]);
  const alignment = headings.map((_, column) => (column === 0 ? '---' : '--:'));
  return [headings, alignment, ...body].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function list(items: string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

/** A code span. Backslashes would not do: GitHub still turns an escaped address, @name or #1 into a link. */
export function literal(text: string): string {
  const line = printable(text);
  if (line === '') return '';
  const longestRun = (line.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
  const fence = '`'.repeat(longestRun + 1);
  const padding = longestRun > 0 ? ' ' : '';
  return fence + padding + line + padding + fence;
}

/** A pipe ends a cell even inside a code span, and parsers disagree on `\\|`. So each pipe goes between two spans. */
function literalCell(text: string): string {
  return text.split('|').map(literal).join('\\|');
}
