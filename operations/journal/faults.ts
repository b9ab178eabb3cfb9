// What `doctor` says about a journal as a whole. Running `track` again fixes each of these.

import { isRestored, RESTORED } from '../../criteria/sql-changes/completeness.ts';
import type { ReadJson } from '../../criteria/sql-changes/journal.ts';
import { INSTALLED_VERSION, JOURNAL_VERSION, PRIVATE } from './installation.ts';

const LACKS_ROW_SECURITY = `
  exists (select from countersign_journal.tracked join pg_class t on t.oid = relid where relrowsecurity)
  and exists (select from pg_class where relnamespace = '${PRIVATE}'::regnamespace and relname = 'journal_entries' and not relrowsecurity)`;

export async function findJournalFault(read: ReadJson): Promise<string | undefined> {
  if (await read<boolean>(`select to_json(${INSTALLED_VERSION} < ${JOURNAL_VERSION})`)) {
    return 'An older version installed its journal, which can fail writes and backups';
  }
  if (await read<boolean>(`select to_json(${LACKS_ROW_SECURITY})`)) {
    return 'A tracked table has got row level security, and members of pg_read_all_data can still read its rows in the journal';
  }
  return (await isRestored(read)) ? `Its ${RESTORED}` : undefined;
}
