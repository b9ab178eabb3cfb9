import { EventEmitter } from 'node:events';
import { type Database, isPooled } from './database.ts';

export const REVIEW_CHANNEL = 'countersign_review';

/** Reports review changes. Notifications can be lost, and never arrive behind a pooler, so callers also poll. */
export interface VerdictListener {
  /** Starts listening at once. Resolves at the next notification for this task, or after `ms`. */
  nextChange(taskId: string, ms: number): Promise<void>;
  close(): void;
}

export function openVerdictListener(db: Database): VerdictListener {
  const notifications = new EventEmitter().setMaxListeners(0);
  let disconnect: (() => void) | undefined;
  let isListening = false;

  async function listen(): Promise<void> {
    const client = await db.connect();
    // LISTEN does not work behind a pooler, which would hand the listening session to other clients.
    if (isPooled(client)) return client.release();
    disconnect = () => {
      [disconnect, isListening] = [undefined, false];
      client.release(true);
    };
    client.once('error', () => disconnect?.());
    client.on('notification', ({ payload }) => notifications.emit(`task:${payload}`));
    if (db.ending) disconnect();
    else await client.query(`listen ${REVIEW_CHANNEL}`);
  }

  return {
    nextChange(taskId, ms) {
      if (!isListening) {
        isListening = true;
        listen().catch(() => {
          isListening = false;
          disconnect?.();
        });
      }
      return new Promise((resolve) => {
        const end = (): void => {
          clearTimeout(timer);
          notifications.off(`task:${taskId}`, end);
          resolve();
        };
        const timer = setTimeout(end, Math.max(0, ms));
        notifications.on(`task:${taskId}`, end);
      });
    },
    close: () => disconnect?.(),
  };
}
