import type { Audit, Health, SweepReport } from '../../client/index.ts';
import { count } from '../../core/text.ts';
import { auditReport, percent, scoreText, shareThatNeededAPerson, statusGrid } from '../../operations/audit/report.ts';
import { fields, paint, printable, shortTime, table } from '../output.ts';
import { checkLines } from '../tasks/task-text.ts';

const IDS_SHOWN = 100;

export { scoreText };

export function auditText(audit: Audit): string {
  const text = audit.period ? periodText(audit) : ledgerText(audit);
  return audit.label ? `Only the tasks with the label ${audit.label}.\n\n${text}` : text;
}

function ledgerText(audit: Audit): string {
  const { criteria, verdicts, routines, surveillance, memory, agents, history } = audit;
  const decided = verdicts.PASS + verdicts.PARTIAL + verdicts.FAIL;
  const healths = [...new Set(routines.map(({ health }) => health))];
  const blocks = [
    [
      paint('bold', `Score ${scoreText(audit.score)} of 10, over ${audit.total} task${audit.total === 1 ? '' : 's'}`),
      ...fields(Object.fromEntries(Object.entries(audit.dimensions).map(([name, score]) => [name, scoreText(score)]))),
    ],
    audit.total > 0 ? [statusTable(audit)] : [],
    fields({
      criteria: `${criteria.with_criteria} of ${criteria.tasks} tasks have some (${percent(criteria.with_criteria, criteria.tasks)}); ${criteria.only_own_words} read only the agent's words`,
      verdicts: Object.entries(verdicts)
        .map(([verdict, times]) => `${verdict} ${times} (${percent(times, decided)})`)
        .join(', '),
      'needed a person': audit.needed_a_person !== undefined && shareThatNeededAPerson(audit),
      routines:
        healths.map((name) => `${routines.filter(({ health }) => health === name).length} ${name}`).join(', ') ||
        'none',
      surveillance: surveillance
        ? (surveillance.cause ??
          `well${surveillance.last_sweep_at ? `; last sweep ${shortTime(surveillance.last_sweep_at)}` : ''}`)
        : 'none found',
      memory:
        memory &&
        `${memory.submissions} submissions, of which ${memory.missing} are not embedded yet (${memory.model})`,
      holds_for: recheckText(audit.rechecks),
      'earlier scores': history
        .slice(1, 6)
        .map(({ at, score }) => `${scoreText(score)} (${shortTime(at)})`)
        .join(', '),
    }),
    agents.length > 0
      ? [
          table(
            ['AGENT', 'FIRST TRIES', 'PASSED'],
            agents.map(({ agent, first_tries, passed }) => [agent, `${first_tries}`, percent(passed, first_tries)]),
          ),
        ]
      : [],
    falseClaimsTable(audit),
    ...audit.findings.map(findingLines),
  ];
  return blocks
    .filter((block) => block.length > 0)
    .map((block) => block.join('\n'))
    .join('\n\n');
}

function periodText(audit: Audit): string {
  const { headline, notes, tables } = auditReport(audit);
  return [
    [paint('bold', headline), ...notes.map((note) => `  ${note}`)].join('\n'),
    ...tables.map(({ headings, rows }) =>
      table(
        headings.map((heading) => heading.toUpperCase()),
        rows,
      ),
    ),
    ...audit.findings.map((finding) => findingLines(finding).join('\n')),
  ].join('\n\n');
}

function findingLines({ summary, count, task_ids, command }: Audit['findings'][number]): string[] {
  return [
    paint('bold', `${summary}: ${count}`),
    `  ${idList({ count, ids: task_ids })}`,
    `  ${paint('dim', `→ ${command}`)}`,
  ];
}

function falseClaimsTable({ false_claims: agents = [] }: Audit): string[] {
  const rows = agents.map(({ agent, claims, false_claims, turned_back }) => [
    agent,
    `${claims}`,
    `${false_claims} (${percent(false_claims, claims)})`,
    `${turned_back}`,
  ]);
  return rows.length > 0 ? [table(['AGENT', 'SAID DONE', 'FALSE CLAIMS', 'TURNED BACK BY A HOOK'], rows)] : [];
}

export function statusTable(audit: Audit): string {
  const { columns, rows } = statusGrid(audit);
  return table(['STATUS × VERIFICATION', ...columns], rows);
}

export function sweepText(report: SweepReport): string {
  const { id, verified, examined, canaries, verification } = report;
  return [
    `${paint('bold', id)}  ${verified ? 'verified' : 'NOT verified'}  examined ${examined} open tasks`,
    ...fields({
      'checks due or running': idList(report.rechecked),
      escalated: idList(report.escalated),
      restarted: idList(report.restarted),
      'routines restored': idList(report.routines_restored),
      embedded:
        report.memory &&
        [report.memory.embedded > 0 && `${report.memory.embedded} submissions`, report.memory.cause]
          .filter(Boolean)
          .join('; '),
      holds_for: recheckText(report.rechecks),
      'no longer true':
        report.rechecks?.regressed_ids &&
        idList({ count: report.rechecks.regressed, ids: report.rechecks.regressed_ids }),
      retention:
        report.retention &&
        [`redacted ${count(report.retention.redacted, 'task')}`, report.retention.cause].filter(Boolean).join('; '),
      'could not handle': idList(report.errors),
      canaries: canaries
        .map(({ task_id, expected, observed, ok }) =>
          ok ? `${observed} as it should be` : `${task_id} is ${observed}, not ${expected}`,
        )
        .join('; '),
    }),
    ...checkLines(verification?.checks ?? []),
  ].join('\n');
}

export function healthText({ checks }: Health): string {
  const lines = checks.flatMap(({ name, ok, cause, mend }) =>
    ok
      ? [`${paint('green', 'ok  ')}  ${name}${cause ? `: ${printable(cause)}` : ''}`]
      : [`${paint('red', 'FAIL')}  ${name}: ${printable(cause ?? '')}`, `      → ${mend}`],
  );
  return lines.join('\n');
}

function recheckText(counts: Audit['rechecks']): string {
  const parts = Object.entries({
    holding: counts?.holds,
    regressed: counts?.regressed,
    'could not be checked': counts?.error,
    'waiting for a recheck': counts?.waiting,
  });
  return parts.flatMap(([words, tasks]) => (tasks ? `${tasks} ${words}` : [])).join(', ');
}

function idList({ count, ids }: { count: number; ids: string[] }): string {
  const shown = ids.slice(0, IDS_SHOWN);
  return printable(shown.join(', ') + (count > shown.length ? ` and ${count - shown.length} more` : ''));
}
