// Which of the journal's entries count for a task, in a database that many agents share.
import type { ClaimPeriod } from '../../core/task/changes.ts';
import type { CheckContext } from '../define.ts';
import { literal } from '../sql/quoting.ts';
import type { ReadJson } from './journal.ts';

const LABELS_PER_PAGE = 2000;
const SOURCE_TIME = '1000 * extract(epoch from clock_timestamp())';
const OTHERS = 'countersign.other_tasks';

/** SQL for the entries in a window, with the added column `counts`, and the settings that it needs. */
export interface Entries {
  sql: string;
  settings: Record<string, string>;
}

export function entriesByRole(window: string, role: string): Entries {
  const sql = `select *, role = ${literal(role)} as counts from countersign_journal.changes where ${window}`;
  return { sql, settings: {} };
}

/** An entry counts unless its label names another task that was claimed when it was written. */
export async function entriesByLabel(
  read: ReadJson,
  window: string,
  claimPeriods: CheckContext['claimPeriods'],
): Promise<Entries> {
  const claimed: ClaimPeriod[] = [];
  for (let after: string | undefined = ''; after !== undefined; ) {
    const { labels, at }: { labels: string[]; at: number } = await read(`
      select json_build_object('labels', array(
        select * from (select distinct label collate "C" from countersign_journal.changes where ${window}) used
        where label > ${literal(after)} and label ~ '^[A-Za-z0-9_.-]+$' order by 1 limit ${LABELS_PER_PAGE}), 'at', ${SOURCE_TIME})`);
    if (labels.length > 0) claimed.push(...(await bySourceClock(read, at, await claimPeriods(labels))));
    after = labels[LABELS_PER_PAGE - 1];
  }
  const sql = `
    select entry.*, (periods @> at) is not true as counts from countersign_journal.changes entry
      left join (
        select label, range_agg(tstzrange(to_timestamp("from" / 1000), to_timestamp(until / 1000))) as periods
        from json_to_recordset(current_setting('${OTHERS}')::json) as period (label text, "from" float8, until float8)
        where until is null or until > "from" group by label) others using (label)
    where ${window}`;
  return { sql, settings: { [OTHERS]: JSON.stringify(claimed) } };
}

/**
 * The ledger's clock was read between two readings of the source's. If it lies between them, the clocks agree as far
 * as can be known. Otherwise the periods are moved by the difference, and widened by its uncertainty.
 */
async function bySourceClock(
  read: ReadJson,
  earlier: number,
  { periods, now }: { periods: ClaimPeriod[]; now: number },
): Promise<ClaimPeriod[]> {
  if (periods.length === 0) return [];
  const later = await read<number>(`select to_json(${SOURCE_TIME})`);
  if (earlier <= now && now <= later) return periods;
  return periods.map(({ label, from, until }) => ({
    label,
    from: from + earlier - now,
    until: until && until + later - now,
  }));
}
