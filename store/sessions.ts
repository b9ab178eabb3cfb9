import type { Caller } from '../core/roles.ts';
import type { Queryable } from './database.ts';
import { sha256 } from './requests.ts';

export async function insertSession(db: Queryable, session: string, token: string, seconds: number): Promise<void> {
  await db.query(
    `with expired as (delete from countersign.sessions where expires_at < now())
     insert into countersign.sessions select $1, id, now() + make_interval(secs => $3) from countersign.tokens where sha256 = $2`,
    [sha256(session), sha256(token), seconds],
  );
}

/** A session ends with its token. */
export async function findSession(db: Queryable, session: string): Promise<Caller | undefined> {
  const { rows } = await db.query<Caller>(
    `select name, role from countersign.sessions s join countersign.tokens t on t.id = token_id
     where s.sha256 = $1 and expires_at > now() and revoked_at is null`,
    [sha256(session)],
  );
  return rows[0];
}

export async function deleteSession(db: Queryable, session: string): Promise<void> {
  await db.query('delete from countersign.sessions where sha256 = $1', [sha256(session)]);
}
