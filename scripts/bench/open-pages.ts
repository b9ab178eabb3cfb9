// Open pages of the dashboard, which ask what server/dashboard/browser/live.js asks, and as often.
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import type { Cluster } from '../cluster.ts';
import { type Implementations, THREE_CRITERIA } from './implementations.ts';
import { median, quantile, type Row, sampleInterleaved } from './measure.ts';
import { latencyOf } from './verdicts.ts';

const PAGES = 50;
const POLL_MS = 2000;
/** A full page of Needs me. */
const ESCALATIONS = 20;
const VERDICTS_IN_A_TURN = 50;
/** After this many verdicts one more task escalates, so that Needs me is out of date at nearly every poll. */
const VERDICTS_TO_AN_ESCALATION = 10;

/** Signs in as a new operator, and returns the function that reads a path in that session. */
export async function openSession(
  { operator, env }: Cluster,
  name: string,
): Promise<(path: string) => Promise<string>> {
  const { token } = await operator.createToken({ name, role: 'operator' });
  const body = new URLSearchParams({ token });
  const signedIn = await fetch(`${env.COUNTERSIGN_URL}/sign-in`, { method: 'POST', body, redirect: 'manual' });
  const [cookie = ''] = signedIn.headers.get('set-cookie')?.split(';') ?? [];
  return async (path) => {
    const response = await fetch(env.COUNTERSIGN_URL + path, { headers: { cookie }, redirect: 'manual' });
    if (!response.ok) throw new Error(`${path} answered ${response.status}, so its time would mean nothing.`);
    return response.text();
  };
}

/** Half of the pages show the fleet, and half Needs me. Each belongs to another operator, and none is hidden. */
export async function besideOpenPages({ countersign }: Implementations, cluster: Cluster): Promise<Row[]> {
  const { operator } = cluster;
  const agent = await cluster.agent('blocked');
  const blocked: string[] = [];
  const escalate = async (): Promise<void> => {
    const { id } = await operator.create({ title: 'Blocked', criteria: THREE_CRITERIA });
    await agent.claim(id);
    await agent.block(id, { reason: 'The warehouse is down.' });
    blocked.push(id);
  };
  while (blocked.length < ESCALATIONS) await escalate();
  const sessions = await pMap(Array(PAGES).keys(), (index) => openSession(cluster, `watcher-${index}`), {
    concurrency: 4,
  });

  const refreshed = new Set<string>();
  const watch = async (read: (path: string) => Promise<string>, index: number, closed: AbortSignal): Promise<void> => {
    const page = index % 2 === 0 ? '/agents' : '/';
    let version = '';
    for (await sleep((index * POLL_MS) / PAGES); !closed.aborted; await sleep(POLL_MS)) {
      const { content } = JSON.parse(await read(`/live?${new URLSearchParams({ page, version })}`));
      if (content) refreshed.add(page);
      version = content?.version ?? version;
    }
  };

  const verdict = latencyOf(countersign());
  const timeVerdicts = async (): Promise<number[]> => {
    await sleep(POLL_MS);
    const times: number[] = [];
    while (times.length < VERDICTS_IN_A_TURN) {
      if (times.length % VERDICTS_TO_AN_ESCALATION === 0) await escalate();
      times.push(await verdict());
    }
    return times;
  };
  const timeBesidePages = async (): Promise<number[]> => {
    const closing = new AbortController();
    const pages = sessions.map((read, index) => watch(read, index, closing.signal));
    const [times] = await Promise.all([timeVerdicts().finally(() => closing.abort()), Promise.all(pages)]);
    return times;
  };
  const turns = await sampleInterleaved({ rounds: 5, warmUp: 1 }, { none: timeVerdicts, open: timeBesidePages });
  const times = { none: turns.none.flat(), open: turns.open.flat() };

  if (refreshed.size < 2) throw new Error('The pages were not refreshed, so the time beside them would mean nothing.');
  await pMap(blocked, (id) => operator.cancel(id, { reason: 'It has been measured.' }), { concurrency: 4 });
  const measure = `a verdict with ${PAGES} open pages`;
  return [
    {
      measure: `${measure}, median`,
      value: median(times.open),
      unit: 'ms',
      beside: ['none', median(times.none)],
      target: { atMost: 1.1 },
    },
    {
      measure: `${measure}, p95`,
      value: quantile(times.open, 0.95),
      unit: 'ms',
      beside: ['none', quantile(times.none, 0.95)],
    },
  ];
}
