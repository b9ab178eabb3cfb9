import { EventEmitter } from 'node:events';
import { type Database, isPooled } from './database.ts';

export const REVIEW_CHANNEL = 'countersign_review';

/** Rings when a task's review has moved on. It can be missed, and is silent behind a pooler, so whoever waits also polls. */
export interface VerdictListener {
  /** Starts to listen at once, and ends at the next ring for this task or after `ms`. */
  nextChange(taskId: string, ms: number): Promise<void>;
  close(): void;
}

export function openVerdictListener(db: Database): VerdictListener {
  const rings = new EventEmitter().setMaxListeners(0);
  let hangUp: (() => void) | undefined;
  let isListening = false;

  async function listen(): Promise<void> {
    const client = await db.connect();
    // Behind a pooler the session that listens would go on to serve other clients.
    if (isPooled(client)) return client.release();
    hangUp = () => {
      [hangUp, isListening] = [undefined, false];
      client.release(true);
    };
    client.once('error', () => hangUp?.());
    client.on('notification', ({ payload }) => rings.emit(`task:${payload}`));
    if (db.ending) hangUp();
    else await client.query(`listen ${REVIEW_CHANNEL}`);
  }

  return {
    nextChange(taskId, ms) {
      if (!isListening) {
        isListening = true;
        listen().catch(() => {
          isListening = false;
          hangUp?.();
        });
      }
      return new Promise((resolve) => {
        const end = (): void => {
          clearTimeout(timer);
          rings.off(`task:${taskId}`, end);
          resolve();
        };
        const timer = setTimeout(end, Math.max(0, ms));
        rings.on(`task:${taskId}`, end);
      });
    },
    close: () => hangUp?.(),
  };
}
