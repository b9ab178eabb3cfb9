import { expect, test } from 'vitest';
import { auditSource } from '../../operations/audit/own-table.ts';

const HEADER = 'id,title,status,verification_status,updated_at';
const audit = (lines, options = {}) =>
  auditSource({ name: 'tasks.csv', text: [HEADER, ...lines].join('\n') }, { map: [], timeZone: 'UTC', ...options });
const named = ({ findings }, wanted) => findings.find(({ kind }) => kind === wanted)?.task_ids ?? [];
const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString();

test.each(['pending,correcting', 'in_progress,none'])(
  'a row that is %s needs the order of its date',
  async (statuses) => {
    await expect(audit([`1,A,${statuses},02/01/2027`])).rejects.toThrow(/line 2: .*"02\/01\/2027".*--date-order/);
  },
);

test('the advice for work that waits says how to answer a question', async () => {
  const { findings } = await audit([`1,A,done,pending_review,${daysAgo(0)}`]);
  expect(findings.find(({ kind }) => kind === 'awaiting_verdict').command).toMatch(/question.*approve.*reject/);
});

test('with the order, a fresh row is not stuck and an old one is', async () => {
  const found = await audit(['1,A,pending,correcting,02/01/2999', '2,B,pending,correcting,02/01/2020'], {
    dateOrder: 'dmy',
  });
  expect(named(found, 'stuck_loops')).toEqual(['2']);
});

test('a row that has been claimed or in progress for long is named, once', async () => {
  const found = await audit([
    `month,A,in_progress,none,${daysAgo(30)}`,
    `claimed,A,claimed,none,${daysAgo(30)}`,
    `fresh,A,in_progress,none,${daysAgo(0)}`,
    'undated,A,in_progress,none,',
    `loop,A,in_progress,correcting,${daysAgo(30)}`,
    `waiting,A,pending,none,${daysAgo(30)}`,
  ]);
  expect([named(found, 'stalled'), named(found, 'stuck_loops')]).toEqual([['month', 'claimed'], ['loop']]);
});

test('the audit says which cells it could not read, and what came of that', async () => {
  const { notices } = await audit(['1,A,done,verified,02/01/2027', '2,B,pending,correcting,lately']);
  expect(notices.slice(-2)).toEqual([
    expect.stringMatching(/^Counted as empty, line 2 \(and 1 more cell of that column\): .*--date-order/),
    'Counted as stuck, for lack of a date in updated_at: 2',
  ]);
});
