import { DateTime, Info } from 'luxon';
import { ianaName } from '../../core/contract/time-zones.ts';
import { refuse } from '../../core/errors.ts';
import type { Periods } from '../../core/rules/audit-periods.ts';
import { excerpt } from '../../core/text.ts';
import { durationMs, timestamp } from '../../core/time.ts';
import { type DateOptions, readingsOfDate } from '../imports/cells.ts';

const MAX_LENGTH = 100;
const MAX_YEARS = 100;
const FORMS =
  'Give a duration such as 7d or 12h, a day such as yesterday or monday, or a date such as 2030-01-31 14:00.';

const MONTHS = /^(\d+) ?(?:mo|months?)$/i;
/** A word for a day, a time of day, or both. */
const DAY_AND_TIME = /^(?:(last )?([a-z]+),? ?)?(?:at )?(?:(\d\d?)(:\d\d(?::\d\d)?)? ?([ap]m)?)?$/i;
const DAYS_OF_A_YEAR = ['MMM d', 'MMMM d', 'd MMM', 'd MMMM'];
const WEEKDAYS = Info.weekdays('long', { locale: 'en' }).map((name) => name.toLowerCase());

/** The period from `since` until now, and the period of the same length that ends where it begins. */
export function periodsSince(since: string, { timeZone, dateOrder }: DateOptions, now: number): Periods {
  const shown = `since: "${excerpt(since, MAX_LENGTH)}"`;
  if (since.length > MAX_LENGTH) refuse('invalid', `${shown} is over ${MAX_LENGTH} characters. ${FORMS}`);
  const zone =
    ianaName(timeZone) ??
    refuse('invalid', `"${excerpt(timeZone, MAX_LENGTH)}" is not a time zone, such as Europe/Berlin.`);
  const text = since.trim().replace(/\s+/g, ' ');
  const present = DateTime.fromMillis(now, { zone });
  const start =
    startOfDuration(text, present) ?? startOfDate(withFullDate(text, present), { timeZone: zone, dateOrder }, shown);
  if (start >= now) refuse('invalid', `${shown} is not in the past. Dates and times are read in ${zone}.`);
  if (!(start >= now - durationMs(`${MAX_YEARS}y`))) refuse('invalid', `${shown} is more than ${MAX_YEARS} years ago.`);
  return {
    current: { from: timestamp(start), to: timestamp(now) },
    previous: { from: timestamp(2 * start - now), to: timestamp(start) },
  };
}

/** The time that lies a duration before the present, if `text` is a duration. */
function startOfDuration(text: string, present: DateTime): number | undefined {
  const duration = text.replace(/ ago$/i, '').replace(/^an? /i, '1 ');
  const months = MONTHS.exec(duration)?.[1];
  if (months) return present.minus({ months: Number(months) }).toMillis();
  // "-7d" means the same as "7d", as in journalctl.
  const length = Math.abs(durationMs(duration));
  return Number.isNaN(length) ? undefined : present.toMillis() - length;
}

function startOfDate(text: string, options: DateOptions, shown: string): number {
  const [first, second] = readingsOfDate(text, options);
  if (second !== undefined)
    refuse(
      'invalid',
      `${shown} could have the day or the month first. Add --date-order dmy or mdy (date_order in the API).`,
    );
  return first ?? refuse('invalid', `${shown} cannot be read. ${FORMS}`);
}

/** Rewrites "Dec 22", "yesterday 9am" or "14:00" with its full date. Any other text is returned as it is. */
function withFullDate(text: string, present: DateTime): string {
  const day = DAYS_OF_A_YEAR.flatMap((format) =>
    [present.year, present.year - 1].map((year) =>
      DateTime.fromFormat(`${text} ${year}`, `${format} yyyy`, { zone: present.zone, locale: 'en-US' }),
    ),
  ).find((date) => date.isValid && date <= present);
  if (day) return day.toFormat('yyyy-MM-dd');

  const [phrase, last, word = 'today', hour, minutes, half] = DAY_AND_TIME.exec(text) ?? [];
  const days = daysAgo(word.toLowerCase(), last !== undefined, present);
  // A bare number is more likely a duration that lacks its unit than an hour.
  if (!phrase || days === undefined || (hour && !minutes && !half)) return text;
  return [present.minus({ days }).toISODate(), hour && hour + (minutes ?? ':00'), half].filter(Boolean).join(' ');
}

/** On a Monday, "monday" is today and "last monday" is a week ago. */
function daysAgo(word: string, last: boolean, present: DateTime): number | undefined {
  if (word === 'today') return 0;
  if (word === 'yesterday') return 1;
  const index = WEEKDAYS.findIndex((name) => word.length >= 3 && name.startsWith(word));
  if (index < 0) return undefined;
  return (present.weekday - 1 - index + 7) % 7 || (last ? 7 : 0);
}
