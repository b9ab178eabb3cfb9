// Earlier versions stored any zone that Node accepted, such as "europe/berlin", "PST" or "+01:00". Temporal takes only IANA names.
// This is no SQL migration, since only Node knows what it took each of those for.
import { FixedOffsetZone, IANAZone } from 'luxon';
import { ianaName } from '../../core/contract/time-zones.ts';
import type { Queryable } from '../../store/database.ts';
import { listRoutines, renameTimeZone } from '../../store/routines.ts';

/** Returns a note for each routine whose zone had to be interpreted. A zone with no IANA name stays, and `doctor` reports it. */
export async function renameTimeZones(db: Queryable): Promise<string[]> {
  const notes: string[] = [];
  for (const { id, time_zone } of await listRoutines(db)) {
    const name = ianaName(time_zone) ?? ianaName(meaningOf(time_zone));
    if (!name || name === time_zone) continue;
    await renameTimeZone(db, id, name);
    if (!ianaName(time_zone)) notes.push(`The time zone of the routine ${id}, "${time_zone}", is now called ${name}.`);
  }
  return notes;
}

function meaningOf(zone: string): string {
  const offset = FixedOffsetZone.parseSpecifier(`UTC${zone.replace(/^([+-]\d\d)(\d\d)$/, '$1:$2')}`)?.offset(0);
  // Etc/GMT names have the opposite sign to ISO offsets.
  if (offset !== undefined) return `Etc/GMT${offset > 0 ? '-' : '+'}${Math.abs(offset / 60)}`;
  return IANAZone.isValidZone(zone)
    ? new Intl.DateTimeFormat('en', { timeZone: zone }).resolvedOptions().timeZone
    : zone;
}
