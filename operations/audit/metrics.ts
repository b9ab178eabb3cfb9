import { AggregatorRegistry, type Registry } from 'prom-client';
import { ESCALATION_REASONS, STATES, VERDICTS } from '../../core/contract/enums.ts';
import type { Services } from '../../runtime/services.ts';
import { CHECK_TIME_BUCKETS, type Metric, readMetrics } from '../../store/counters.ts';

interface Sample {
  labels: Record<string, string>;
  value: number;
  metricName?: string;
}

/** Read from the ledger at each scrape, so every server gives the same figures. No label holds an agent's text. */
export async function gatherMetrics({ db, criteria }: Services): Promise<Registry> {
  const measures = await readMetrics(db);
  const sum = (name: Metric['name'], matches: (labels: string[]) => boolean): number =>
    measures.reduce((total, one) => total + (one.name === name && matches(one.labels) ? one.value : 0), 0);

  /** Every label combination, even at zero: in Prometheus, a series that first appears at 1 shows no increase. */
  const samples = (name: Metric['name'], dimensions: Record<string, readonly string[]>): Sample[] =>
    Object.entries(dimensions)
      .reduce<Sample['labels'][]>(
        (known, [label, values]) => known.flatMap((labels) => values.map((value) => ({ ...labels, [label]: value }))),
        [{}],
      )
      .map((labels) => ({ labels, value: sum(name, (found) => String(found) === String(Object.values(labels))) }));

  const checkTimes = criteria.types.flatMap((type): Sample[] => {
    const metric = 'countersign_check_duration_seconds';
    const within = (bound: number): number => sum('checks_within', ([of, le]) => of === type && Number(le) <= bound);
    return [
      ...CHECK_TIME_BUCKETS.map((bound) => ({
        metricName: `${metric}_bucket`,
        labels: { type, le: Number.isFinite(bound) ? String(bound) : '+Inf' },
        value: within(bound),
      })),
      { metricName: `${metric}_sum`, labels: { type }, value: sum('check_seconds', ([of]) => of === type) },
      { metricName: `${metric}_count`, labels: { type }, value: within(Number.POSITIVE_INFINITY) },
    ];
  });
  const hasSwept = measures.some(({ name }) => name === 'sweep_age');

  const metrics: [name: string, type: string, help: string, values: Sample[]][] = [
    ['tasks', 'gauge', 'Tasks by state.', samples('tasks', { state: STATES })],
    [
      'open_escalations',
      'gauge',
      'Open escalations by reason.',
      samples('escalations', { reason: ESCALATION_REASONS }),
    ],
    [
      'verdicts_total',
      'counter',
      'Verdicts, by who gave them.',
      samples('verdicts', { verdict: VERDICTS, by: ['checks', 'heuristic', 'operator'] }),
    ],
    [
      'checks_total',
      'counter',
      'Checks by outcome. An error is our fault.',
      samples('checks', { type: criteria.types, status: ['pass', 'fail', 'error', 'skipped'] }),
    ],
    ['questions_total', 'counter', 'Questions put to a person.', samples('questions', { type: criteria.types })],
    ['check_duration_seconds', 'histogram', 'How long a check took.', checkTimes],
    ['judge_tokens_total', 'counter', 'Tokens that the judge has used.', samples('judge_tokens', {})],
    [
      'last_sweep_age_seconds',
      'gauge',
      'Since the last sweep ended. Absent before the first.',
      hasSwept ? samples('sweep_age', {}) : [],
    ],
    [
      'healthy',
      'gauge',
      'The view countersign.health.',
      samples('healthy', { check: ['workers', 'surveillance', 'canaries'] }),
    ],
  ];
  return AggregatorRegistry.aggregate([
    metrics.map(([name, type, help, values]) => ({
      name: `countersign_${name}`,
      type,
      help,
      values,
      aggregator: 'sum',
    })),
  ]);
}
