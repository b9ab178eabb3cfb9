import { describe, expect, test } from 'vitest';
import { auditMarkdown } from '../../operations/audit/markdown.ts';
import { auditSource } from '../../operations/audit/own-table.ts';
import { periodsSince } from '../../operations/audit/periods.ts';

describe('since', () => {
  // A Wednesday.
  const now = Date.parse('2030-03-13T12:00:00Z');
  const read = (since, options = {}) => periodsSince(since, { timeZone: 'UTC', ...options }, now);

  test('the period before is as long, and ends where this one begins', () => {
    expect(read('7d')).toEqual({
      current: { from: '2030-03-06T12:00:00.000Z', to: '2030-03-13T12:00:00.000Z' },
      previous: { from: '2030-02-27T12:00:00.000Z', to: '2030-03-06T12:00:00.000Z' },
    });
  });

  test.each([
    ['1w', '03-06T12:00'],
    [' 7 days  ago', '03-06T12:00'],
    ['-1.5h', '03-13T10:30'],
    ['a week ago', '03-06T12:00'],
    ['Mar 2', '03-02T00:00'],
    ['1 month', '02-13T12:00'],
    ['today', '03-13T00:00'],
    ['Yesterday at 5pm', '03-12T17:00'],
    ['09:30', '03-13T09:30'],
    ['Mon 9:15 am', '03-11T09:15'],
    ['thursday', '03-07T00:00'],
    ['wednesday', '03-13T00:00'],
    ['last wednesday', '03-06T00:00'],
    ['2030-03-01', '03-01T00:00'],
    ['2030-03-01 14:00', '03-01T14:00'],
    ['March 1, 2030', '03-01T00:00'],
    ['2030-03-01T14:00:00+02:00', '03-01T12:00', { timeZone: 'Asia/Tokyo' }],
    ['2030-03-01', '02-28T23:00', { timeZone: 'europe/berlin' }],
    ['today', '03-13T11:00', { timeZone: 'Pacific/Auckland' }],
    ['01/02/2030', '02-01T00:00', { dateOrder: 'dmy' }],
  ])('%j begins at %s', (since, from, options = {}) => {
    expect(read(since, options).current.from).toBe(`2030-${from}:00.000Z`);
  });

  test('a day without a year is the latest such day', () => {
    expect(read('22 december').current.from).toBe('2029-12-22T00:00:00.000Z');
  });

  test.each([
    ['7', 'cannot be read. Give a duration such as 7d'],
    [' ', 'cannot be read'],
    ['ago', 'cannot be read'],
    ['soon', 'cannot be read'],
    ['2030-02-30', 'cannot be read'],
    ['25:00', 'cannot be read'],
    ['01/02/2030', '--date-order'],
    ['0d', 'is not in the past'],
    ['13:00', 'is not in the past. Dates and times are read in UTC'],
    ['101y', 'more than 100 years ago'],
    ['99999999999 months', 'more than 100 years ago'],
    ['1'.repeat(101), 'over 100 characters'],
    ['7d', '"Mars" is not a time zone', { timeZone: 'Mars' }],
  ])('%j is refused', (since, cause, options = {}) => {
    expect(() => read(since, options)).toThrow(
      expect.objectContaining({ code: 'invalid', message: expect.stringContaining(cause) }),
    );
  });
});

const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString();
const row = (id, days, more = {}) => ({
  ...{ id, title: id, status: 'done', verification_status: 'verified', agent_name: 'ada' },
  ...{
    acceptance_criteria: [{ type: 'file_exists', path: 'a' }],
    updated_at: days === null ? null : daysAgo(days),
    ...more,
  },
});
const auditRows = (rows, options = {}) =>
  auditSource({ name: 'tasks.json', text: JSON.stringify(rows) }, { map: [], timeZone: 'UTC', ...options });

describe('a period of your own table', () => {
  test('goes by updated_at, and names the ended rows that have none', async () => {
    const audit = await auditRows(
      [
        row('new', 1),
        row('ahead', -1),
        row('unseen', 2, { verification_status: 'none' }),
        row('stuck', 3, { verification_status: 'correcting' }),
        row('bare', 8, { acceptance_criteria: [] }),
        row('old', 15),
        row('undated', null),
        row('waiting', null, { status: 'pending', verification_status: 'none' }),
      ],
      { since: '7d' },
    );
    expect(audit).toMatchObject({
      total: 3,
      verdicts: { PASS: 2, PARTIAL: 1, FAIL: 0 },
      dimensions: { verification: 6.6, criteria: 10 },
      findings: [{ kind: 'never_reviewed', task_ids: ['unseen'] }],
      previous: {
        total: 1,
        dimensions: { verification: 10, criteria: 0 },
        findings: [{ task_ids: ['bare'], command: expect.stringMatching(/^countersign import, then/) }],
      },
      open: { tasks: 2, stuck: 1 },
      unreadable: [{ id: 'undated', cause: expect.stringContaining('its period is unknown') }],
    });
  });

  test('is refused if no row has a time', async () => {
    const { updated_at, ...rest } = row('a', 1);
    const rows = [{ ...rest, changed: updated_at }];
    await expect(auditRows(rows, { since: '7d' })).rejects.toThrow('add --map yours=updated_at');
    expect((await auditRows(rows, { since: '7d', map: ['changed=updated_at'] })).total).toBe(1);
  });
});

describe("Markdown keeps agents' text as text", () => {
  test.each([
    ['a|b', '`a`\\|`b`'],
    ['a\\|<b>', '`a\\`\\|`<b>`'],
    ['`x`` y', '``` `x`` y ```'],
    ['<img src=x> [a](b) www.example.com @ada', '`<img src=x> [a](b) www.example.com @ada`'],
    ['one\r\n\n# two\u001b[2J', '`one # two\uFFFD[2J`'],
  ])('the name %j', async (agent, cell) => {
    const audit = { ...(await auditRows([])), agents: [{ agent, first_tries: 2, passed: 1, rate: 0.5 }] };
    expect(auditMarkdown(audit).split('\n')).toContain(`| ${cell} | 1 of 2 (50%) | n/a | n/a |`);
  });

  test('ids, causes and remarks', async () => {
    const { markdown } = await auditRows(
      [
        row('<b>\n# x', 1, { verification_status: 'none', agent_name: 'watchdog' }),
        row('odd', 1, { status: '[a](b)' }),
      ],
      { markdown: true },
    );
    expect(markdown).toContain('\n\n`<b> # x`\n\n');
    expect(markdown).toMatch(/^- Surveillance: `[^`]*<b> # x\.`$/m);
    expect(markdown).toMatch(/^- `Left out, [^`]*\[a\]\(b\)[^`]*`$/m);
  });
});
