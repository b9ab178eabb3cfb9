import { CronExpressionParser } from 'cron-parser';
import { DateTime, IANAZone } from 'luxon';
import { messageOf, refuse } from '../errors.ts';
import { ianaName } from './time-zones.ts';

const SHORTHANDS: Record<string, string> = {
  '@yearly': '0 0 1 1 *',
  '@annually': '0 0 1 1 *',
  '@monthly': '0 0 1 * *',
  '@weekly': '0 0 * * 0',
  '@daily': '0 0 * * *',
  '@midnight': '0 0 * * *',
  '@hourly': '0 * * * *',
};

const VALUE = String.raw`(?:\d+|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|sun|mon|tue|wed|thu|fri|sat)`;
const CRONTAB_ITEM = new RegExp(String.raw`^(?:${VALUE}|(?:\*|${VALUE}-${VALUE})(?:/\d+)?)$`);
/** Long enough to include a 29 February, and for each date to coincide with a daylight saving change. */
const DAYS_TO_LOOK_AHEAD = 8 * 366;

/** The times at which every field matches. Sunday is 0. */
interface Calendar {
  minutes: number[];
  hours: number[];
  days: number[];
  months: number[];
  weekdays: number[];
}

const POSITIONS = ['minute', 'hour', 'dayOfMonth', 'month', 'dayOfWeek'] as const;

/** Converts a cron string to calendars that fire when crontab would. Refuses strings that Temporal runs differently. */
export function parseCron(expression: string, zone = 'UTC'): Calendar[] {
  const invalid = (why: string): never => refuse('invalid', `the cron string "${expression}" ${why}`);
  const text = expression.trim().toLowerCase();
  const fields = (SHORTHANDS[text] ?? text).split(/\s+/);
  const [minute = '', hour = '', day = '', month = '', weekday = ''] = fields;
  if (fields.length !== 5) invalid('needs five fields (minute hour day month weekday), or a shorthand such as @daily');
  const unsupported = fields.flatMap((field) => field.split(',')).find((item) => !CRONTAB_ITEM.test(item));
  if (unsupported !== undefined) invalid(`has "${unsupported}", which is not crontab's syntax`);
  if (zone !== 'UTC' && !(ianaName(zone) && IANAZone.isValidZone(zone))) {
    refuse(
      'invalid',
      `"${zone}" is not a time zone of the IANA database, such as Europe/Berlin, America/Los_Angeles or UTC`,
    );
  }

  let calendar: Calendar;
  try {
    calendar = {
      minutes: valuesOf('minute', minute),
      hours: valuesOf('hour', hour),
      days: valuesOf('dayOfMonth', day),
      months: valuesOf('month', month),
      weekdays: [...new Set(valuesOf('dayOfWeek', weekday).map((value) => value % 7))],
    };
  } catch (error) {
    return invalid(`is out of range: ${messageOf(error)}`);
  }
  // If both day and weekday are restricted, crontab fires when either matches. Temporal requires both.
  const calendars = [day, weekday].some((field) => field.startsWith('*'))
    ? [calendar]
    : [
        { ...calendar, weekdays: valuesOf('dayOfWeek', '0-6') },
        { ...calendar, days: valuesOf('dayOfMonth', '*') },
      ];

  if (firingDays(calendars, Date.now()).next().done) invalid('names a date that does not exist');
  const atClockChange =
    ![minute, hour].some((field) => field.startsWith('*')) && firstTimeAtClockChange(calendars, zone);
  if (atClockChange) {
    invalid(
      `falls on ${atClockChange}, when the clocks change in ${zone}: crontab would run it once, and Temporal twice or not at all. Choose another hour, or UTC`,
    );
  }
  return calendars;
}

/** The first firing after `after`, in UTC. Both are epoch milliseconds. */
export function nextFiring(calendars: Calendar[], after: number): number {
  for (const { date, calendar } of firingDays(calendars, after)) {
    const next = timesOn(date, calendar).find((time) => time.toMillis() > after);
    if (next) return next.toMillis();
  }
  throw new Error('the calendar never fires');
}

// Parses each list item separately: cron-parser rejects some lists and combinations that crontab accepts ("1-5,3").
function valuesOf(position: (typeof POSITIONS)[number], field: string): number[] {
  const values = field.split(',').flatMap((item) => {
    const { fields } = CronExpressionParser.parse(POSITIONS.map((name) => (name === position ? item : '*')).join(' '));
    return fields[position].values.map(Number);
  });
  return [...new Set(values)].sort((a, b) => a - b);
}

function* firingDays(calendars: Calendar[], from: number): Generator<{ date: DateTime; calendar: Calendar }> {
  const first = DateTime.fromMillis(from, { zone: 'UTC' }).startOf('day');
  for (let days = 0; days < DAYS_TO_LOOK_AHEAD; days++) {
    const date = first.plus({ days });
    const calendar = calendars.find(
      ({ days, months, weekdays }) =>
        days.includes(date.day) && months.includes(date.month) && weekdays.includes(date.weekday % 7),
    );
    if (calendar) yield { date, calendar };
  }
}

function timesOn(date: DateTime, { hours, minutes }: Calendar): DateTime[] {
  return hours.flatMap((hour) => minutes.map((minute) => date.set({ hour, minute })));
}

/** The first firing at a local time that a clock change skips or repeats. */
function firstTimeAtClockChange(calendars: Calendar[], zone: string): string | undefined {
  if (zone === 'UTC') return undefined;
  const offsetAt = (date: DateTime, days: number): number =>
    IANAZone.create(zone).offset(date.plus({ days }).toMillis());
  for (const { date, calendar } of firingDays(calendars, Date.now())) {
    if (offsetAt(date, -1) === offsetAt(date, 2)) continue;
    const atClockChange = timesOn(date, calendar).find((wall) => {
      const local = wall.setZone(zone, { keepLocalTime: true });
      return local.hour !== wall.hour || local.minute !== wall.minute || local.getPossibleOffsets().length > 1;
    });
    if (atClockChange) return atClockChange.toFormat('yyyy-MM-dd HH:mm');
  }
  return undefined;
}
