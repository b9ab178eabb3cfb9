import { DateTime } from 'luxon';
import { refuse } from '../../core/errors.ts';
import { type Timestamp, timestamp } from '../../core/time.ts';

export interface DateOptions {
  /** For dates that do not say theirs. */
  timeZone: string;
  dateOrder?: 'dmy' | 'mdy' | undefined;
}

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

export function readDate(text: string, { timeZone: zone, dateOrder }: DateOptions): Timestamp {
  if (/^\d{10}(\.\d+)?$/.test(text)) return timestamp(Number(text) * 1000);
  if (/^\d{13}$/.test(text)) return timestamp(Number(text));
  const standard = [DateTime.fromISO(text, { zone }), DateTime.fromSQL(text, { zone }), DateTime.fromRFC2822(text)];
  // Both standards take a time or a year alone.
  const whole = /^\d{4}-?\d\d-?\d\d|\d{4} \d/.test(text) && standard.find((date) => date.isValid);
  if (whole) return timestamp(whole.toMillis());

  const days = [...UNAMBIGUOUS_DAYS, ...(dateOrder ? DAYS_BY_ORDER[dateOrder] : Object.values(DAYS_BY_ORDER).flat())];
  const tidy = text.replace(/[,\s]+/g, ' ');
  const readings = days.flatMap((day) =>
    TIMES.map((time) => DateTime.fromFormat(tidy, day + time, { zone, locale: 'en-US' })),
  );
  const [first, second] = new Set(readings.filter((date) => date.isValid).map((date) => date.toMillis()));
  if (second !== undefined)
    refuse('invalid', `updated_at: in "${text}" the day or the month could come first; add --date-order dmy or mdy`);
  if (first === undefined)
    refuse('invalid', `updated_at: "${text}" is not a date that can be read; write it as 2030-01-31 14:00`);
  return timestamp(first);
}
