import type { Database } from '../store/database.ts';
import { findSnapshot, insertSnapshot } from '../store/submissions.ts';

/** A runner has no database, so its baseline snapshots are stored and read through these activities. */
export interface SnapshotActivities {
  storeSnapshot(packed: string): Promise<string>;
  readSnapshot(digest: string): Promise<string>;
}

export function snapshotActivities(db: Database): SnapshotActivities {
  return { storeSnapshot: (packed) => insertSnapshot(db, packed), readSnapshot: (digest) => findSnapshot(db, digest) };
}
