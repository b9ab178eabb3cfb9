import { Context } from '@temporalio/activity';

const HEARTBEAT_EVERY_MS = 3000;

/** So that Temporal soon notices a worker that has died, however long the work may take. */
export async function withHeartbeats<Result>(work: () => Promise<Result>): Promise<Result> {
  const heartbeats = setInterval(Context.current().heartbeat, HEARTBEAT_EVERY_MS);
  try {
    return await work();
  } finally {
    clearInterval(heartbeats);
  }
}
