// What browser/live.js asks for. However many pages are open, their queries take a small share of the server's time.
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Mutex, withTimeout } from 'async-mutex';
import { showBacklog } from '../../operations/surveillance/escalations.ts';
import type { Services } from '../../runtime/services.ts';
import type { View, Viewer } from './layout.ts';
import { showPage } from './page-routes.ts';
import { fleetPage } from './pages/fleet-page.ts';

/** Work is followed by a pause of this many times its length, so a busy server spends less on its watchers. */
const PAUSE_FACTOR = 20;
const MAX_PAUSE_MS = 5000;
const MIN_SHARED_MS = 1000;
const WAIT_FOR_TURN_MS = 1500;
/** Needs me also shows ages and the health checks, which change without any escalation. */
const MAX_AGE_MS = 30_000;

interface Content {
  version: string;
  html: string;
}

interface Update {
  /** The number of open escalations. */
  waiting: number;
  /** Absent if the page has this version already, is not one that changes, or has to wait for its turn. */
  content: Content | undefined;
}

/** The function that it returns takes the version that the page at `viewer.at` has. */
export function liveUpdates(services: Services): (viewer: Viewer, version: string | undefined) => Promise<Update> {
  const readBacklog = shared(() => showBacklog(services));
  const renderFleet = shared(async (): Promise<Content> => {
    const html = await htmlOf(fleetPage(services));
    return { version: createHash('sha256').update(html).digest('base64url'), html };
  });
  const inTurn = oneAtATime();

  /** Each viewer has forms of their own, so this rendering cannot be shared. */
  const renderNeedsMe = (viewer: Viewer, version: string): Promise<Content | undefined> =>
    inTurn(async () => ({ version, html: await htmlOf(showPage(services, viewer)) }));

  return async (viewer, seen) => {
    const { waiting, fingerprint } = await readBacklog();
    const [path] = viewer.at.split('?');
    const version = `${fingerprint}.${Math.floor(Date.now() / MAX_AGE_MS)}`;
    let content: Content | undefined;
    if (path === '/agents') content = await renderFleet();
    if (path === '/' && version !== seen) content = await renderNeedsMe(viewer, version);
    return { waiting, content: content?.version === seen ? undefined : content };
  };
}

async function htmlOf(view: Promise<View>): Promise<string> {
  return String(await (await view).body);
}

/** All callers get the result of one `read`, until the pause after it has ended. */
function shared<Result>(read: () => Promise<Result>): () => Promise<Result> {
  let latest: Promise<Result> | undefined;
  return () => {
    if (latest) return latest;
    latest = read();
    void pauseAfter(latest, MIN_SHARED_MS).then(() => {
      latest = undefined;
    });
    return latest;
  };
}

/** Runs work in turn, with a pause after each. Gives undefined if the turn does not come soon. */
function oneAtATime(): <Result>(work: () => Promise<Result>) => Promise<Result | undefined> {
  const turns = withTimeout(new Mutex(), WAIT_FOR_TURN_MS);
  return async (work) => {
    const release = await turns.acquire().catch(() => undefined);
    if (!release) return undefined;
    const result = work();
    void pauseAfter(result, 0).then(release);
    return result;
  };
}

async function pauseAfter(work: Promise<unknown>, minMs: number): Promise<void> {
  const start = performance.now();
  await Promise.allSettled([work]);
  const pauseMs = Math.min(PAUSE_FACTOR * (performance.now() - start), MAX_PAUSE_MS);
  await sleep(Math.max(minMs, pauseMs), undefined, { ref: false });
}
