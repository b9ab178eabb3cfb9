import type { TokenSpec } from '../core/contract/requests.ts';
import type { TokenView } from '../core/contract/responses.ts';
import type { Caller } from '../core/roles.ts';
import { prepared, type Queryable } from './database.ts';
import { sha256 } from './requests.ts';

const FIELDS = 'id, name, role, created_at, revoked_at';

/** A secret of 256 random bits needs no slow hash. */
export async function insertToken(db: Queryable, { name, role }: TokenSpec, secret: string): Promise<TokenView> {
  const { rows } = await db.query<TokenView>(
    `insert into countersign.tokens (name, role, sha256) values ($1, $2, $3) returning ${FIELDS}`,
    [name, role, sha256(secret)],
  );
  return rows[0] as TokenView;
}

export async function findCaller(db: Queryable, secret: string): Promise<Caller | undefined> {
  const { rows } = await db.query<Caller>(
    prepared('select name, role from countersign.tokens where sha256 = $1 and revoked_at is null', [sha256(secret)]),
  );
  return rows[0];
}

export async function listTokens(db: Queryable): Promise<TokenView[]> {
  const { rows } = await db.query<TokenView>(`select ${FIELDS} from countersign.tokens order by id`);
  return rows;
}

export async function markRevoked(db: Queryable, id: string): Promise<TokenView | undefined> {
  const { rows } = await db.query<TokenView>(
    `update countersign.tokens set revoked_at = coalesce(revoked_at, now()) where id = $1 returning ${FIELDS}`,
    [id],
  );
  return rows[0];
}

export async function insertSession(db: Queryable, session: string, token: string, seconds: number): Promise<void> {
  await db.query(
    `with expired as (delete from countersign.sessions where expires_at < now())
     insert into countersign.sessions select $1, id, now() + make_interval(secs => $3) from countersign.tokens where sha256 = $2`,
    [sha256(session), sha256(token), seconds],
  );
}

/** A session is invalid once its token is revoked. */
export async function findSession(db: Queryable, session: string): Promise<Caller | undefined> {
  const { rows } = await db.query<Caller>(
    prepared(
      `select name, role from countersign.sessions s join countersign.tokens t on t.id = token_id
     where s.sha256 = $1 and expires_at > now() and revoked_at is null`,
      [sha256(session)],
    ),
  );
  return rows[0];
}

export async function deleteSession(db: Queryable, session: string): Promise<void> {
  await db.query('delete from countersign.sessions where sha256 = $1', [sha256(session)]);
}

export async function insertSignInCode(db: Queryable, code: string, token: string, seconds: number): Promise<void> {
  await db.query(
    `with expired as (delete from countersign.sign_in_codes where expires_at < now())
     insert into countersign.sign_in_codes select $1, id, now() + make_interval(secs => $3) from countersign.tokens where sha256 = $2`,
    [sha256(code), sha256(token), seconds],
  );
}

/** Replaces a code with a session in one statement, so that a code opens at most one. False if it opens none. */
export async function redeemSignInCode(
  db: Queryable,
  code: string,
  session: string,
  seconds: number,
): Promise<boolean> {
  const { rowCount } = await db.query(
    `with used as (delete from countersign.sign_in_codes where sha256 = $1 returning token_id, expires_at)
     insert into countersign.sessions select $2, t.id, now() + make_interval(secs => $3)
     from used join countersign.tokens t on t.id = token_id where expires_at > now() and revoked_at is null`,
    [sha256(code), sha256(session), seconds],
  );
  return rowCount === 1;
}
