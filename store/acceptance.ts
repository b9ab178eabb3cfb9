import type { Queryable } from './database.ts';
import { sha256 } from './requests.ts';

/** Returns the files' digest. */
export async function insertTestFiles(db: Queryable, rootId: string, packed: string): Promise<string> {
  const digest = sha256(packed).toString('base64url');
  await db.query('insert into countersign.acceptance_tests values ($1, $2, $3) on conflict do nothing', [
    rootId,
    digest,
    packed,
  ]);
  return digest;
}

export async function findTestFiles(db: Queryable, rootId: string, digest: string): Promise<string> {
  const { rows } = await db.query(
    'select packed from countersign.acceptance_tests where root_id = $1 and digest = $2',
    [rootId, digest],
  );
  if (!rows[0]) throw new Error(`the ledger has no acceptance tests ${digest}`);
  return rows[0].packed;
}

/** Leaves the files if the task has them. */
export async function deleteUnusedTestFiles(db: Queryable, rootId: string, digest: string): Promise<void> {
  await db.query(
    `delete from countersign.acceptance_tests where root_id = $1 and digest = $2
       and not exists (select from countersign.tasks where id = $1 and tester ->> 'digest' = $2)`,
    [rootId, digest],
  );
}
