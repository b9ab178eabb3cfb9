import { DateTime, Duration } from 'luxon';
import { refuse } from '../../core/errors.ts';
import { excerpt } from '../../core/text.ts';
import { durationMs, type Timestamp, timestamp } from '../../core/time.ts';

const UNAMBIGUOUS_DAYS = [
  'yyyy-M-d',
  'yyyy/M/d',
  'yyyy.M.d',
  'd.M.yyyy',
  'd MMM yyyy',
  'd MMMM yyyy',
  'd-MMM-yyyy',
  'd-MMM-yy',
  'MMM d yyyy',
  'MMMM d yyyy',
];
const DAYS_BY_ORDER = { dmy: ['d/M/yyyy', 'd-M-yyyy', 'd/M/yy', 'd.M.yy'], mdy: ['M/d/yyyy', 'M-d-yyyy', 'M/d/yy'] };
const TIMES = [
  '',
  ' H:mm',
  ' H:mm:ss',
  ' H:mm:ss.u',
  ' h:mm a',
  ' h:mm:ss a',
  ' H:mm ZZ',
  ' H:mm:ss ZZ',
  ' H:mm:ss ZZZ',
  ' H:mm:ss z',
];

const ID = /^(["']?)([\w.-]+)\1$/;
const GROUPED_DIGITS = /^\d{1,3}([,\s]\d{3})+$/;

const UNITS = ['d', 'h', 'm', 's', 'ms'];
const AMOUNT_WITH_UNIT = /\d+(?:\.\d+)? ?[a-z]+/gi;
/** Reads "6:30" as hours and minutes, as Postgres does. The SQL standard puts the days in front, with no unit. */
const CLOCK = /(?:^(\d+) )?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$/;

export interface DateOptions {
  /** The time zone of dates that do not specify one. */
  timeZone: string;
  dateOrder?: 'dmy' | 'mdy' | undefined;
}

export function readDate(text: string, options: DateOptions): Timestamp {
  const [first, second] = readingsOfDate(text, options);
  if (second !== undefined)
    refuse('invalid', `updated_at: in "${text}" the day or the month could come first; add --date-order dmy or mdy`);
  if (first === undefined)
    refuse('invalid', `updated_at: "${text}" is not a date that can be read; write it as 2030-01-31 14:00`);
  return timestamp(first);
}

/** Each time that the text could mean, in epoch milliseconds. */
export function readingsOfDate(text: string, { timeZone: zone, dateOrder }: DateOptions): number[] {
  if (/^\d{10}(\.\d+)?$/.test(text)) return [Number(text) * 1000];
  if (/^\d{13}$/.test(text)) return [Number(text)];
  const standard = [DateTime.fromISO(text, { zone }), DateTime.fromSQL(text, { zone }), DateTime.fromRFC2822(text)];
  // The ISO and SQL parsers also accept a bare time or year, so require a full date.
  const whole = /^\d{4}-?\d\d-?\d\d|\d{4} \d/.test(text) && standard.find((date) => date.isValid);
  if (whole) return [whole.toMillis()];

  const days = [...UNAMBIGUOUS_DAYS, ...(dateOrder ? DAYS_BY_ORDER[dateOrder] : Object.values(DAYS_BY_ORDER).flat())];
  const tidy = text.replace(/[,\s]+/g, ' ');
  const readings = days.flatMap((day) =>
    TIMES.map((time) => DateTime.fromFormat(tidy, day + time, { zone, locale: 'en-US' })),
  );
  return [...new Set(readings.filter((date) => date.isValid).map((date) => date.toMillis()))];
}

/** A Postgres array, a JSON or Python list, ids with separators between them, or one id. `known` are the table's ids. */
export function readIds(text: string, known: Set<string>): string[] {
  const shown = `depends_on: "${excerpt(text, 100)}"`;
  if (GROUPED_DIGITS.test(text) && known.has(text.replace(/\D/g, '')))
    refuse('invalid', `${shown} could be one id or several; write it as {1805} or {1,805}`);
  const items = text.replace(/^\{(.*)\}$|^\[(.*)\]$/s, '$1$2').split(/[\s,;|]+/);
  return items
    .filter((item) => item !== '' && !/^null$/i.test(item))
    .map((item) => {
      const id =
        ID.exec(item)?.[2] ?? refuse('invalid', `${shown} is not a list of ids; write it as {803,804} or 803, 804`);
      // A data frame writes a column that has empty cells as floats.
      return known.has(id) ? id : id.replace(/^(\d+)\.0+$/, '$1');
    });
}

/** An interval in any of Postgres's styles ("1 day 06:00:00", "PT6H", "@ 6 hours"), as a duration such as "30h". */
export function readInterval(column: string, text: string): string {
  const shown = `${column}: "${excerpt(text, 100)}"`;
  if (/\d ?(mon|y)|^P[^T]*[YM]/i.test(text))
    refuse('invalid', `${shown} has months or years, whose length varies; give days, or a cron string`);
  const length = Math.round(text.startsWith('P') ? Duration.fromISO(text).toMillis() : lengthOf(text));
  if (!(length > 0)) refuse('invalid', `${shown} is not an interval with its unit, such as 6h, 06:00:00 or 1 day`);
  const unit = UNITS.find((name) => length % durationMs(`1${name}`) === 0);
  return `${length / durationMs(`1${unit}`)}${unit}`;
}

/** NaN unless all of the text is understood. */
function lengthOf(text: string): number {
  const [, days = 0, hours = 0, minutes = 0, seconds = 0] = CLOCK.exec(text) ?? [];
  const words = text.replace(CLOCK, '');
  if (!/^@?[\s,]*$/.test(words.replace(AMOUNT_WITH_UNIT, ''))) return Number.NaN;
  const parts = [`${days}d`, `${hours}h`, `${minutes}m`, `${seconds}s`, ...(words.match(AMOUNT_WITH_UNIT) ?? [])];
  return parts.reduce((sum, part) => sum + durationMs(part), 0);
}
