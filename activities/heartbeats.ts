import { Context } from '@temporalio/activity';

const HEARTBEAT_EVERY_MS = 3000;

/** Heartbeats during `work`, so that Temporal soon notices a dead worker however long the work takes. */
export async function withHeartbeats<Result>(work: () => Promise<Result>): Promise<Result> {
  const heartbeats = setInterval(Context.current().heartbeat, HEARTBEAT_EVERY_MS);
  try {
    return await work();
  } finally {
    clearInterval(heartbeats);
  }
}
