import { refuse } from '../../core/errors.ts';
import { excerpt } from '../../core/text.ts';
import { pointInHistory } from '../../operations/choices/apply-choice.ts';
import { meantLabel } from '../../operations/tasks/reads.ts';
import type { Services } from '../../runtime/services.ts';
import type { View, Viewer, Visit } from './layout.ts';
import { failuresPage, recordPage } from './pages/agents-page.ts';
import { auditPage } from './pages/audit-page.ts';
import { escalationsPage } from './pages/escalations-page.ts';
import { fleetPage } from './pages/fleet-page.ts';
import { routinesPage } from './pages/routines-page.ts';
import { sweepsPage } from './pages/sweeps-page.ts';
import { tasksPage } from './pages/task-list-page.ts';
import { taskPage } from './pages/task-page.ts';

type Page = (visit: Visit) => Promise<View>;

const PAGES: Record<string, Page> = {
  '/': escalationsPage,
  '/tasks': tasksPage,
  '/agents': ({ call }) => fleetPage(call.services),
  '/agents/record': recordPage,
  '/agents/failures': failuresPage,
  '/routines': routinesPage,
  '/sweeps': sweepsPage,
  '/audit': auditPage,
};

export const PAGE_ROUTES = [...Object.keys(PAGES), '/tasks/:id'];

/** Renders the page at `viewer.at`. */
export async function showPage(services: Services, viewer: Viewer, draft?: URLSearchParams): Promise<View> {
  const { pathname, searchParams } = new URL(`http://dashboard${viewer.at}`);
  const page = pageAt(pathname) ?? refuse('not_found', `There is no page ${excerpt(pathname, 200)}.`);
  const parameters = [...searchParams].map(([name, value]) => [name, value.trim()]);
  const query = Object.fromEntries(parameters.filter(([, value]) => value !== ''));
  if (query.label) query.label = await meantLabel(services, query.label);
  return page({ call: { services, caller: viewer }, viewer, query, asOf: await pointInHistory(services), draft });
}

/** Returns `path` if it is a dashboard page and "/" otherwise, so that a form or link cannot redirect elsewhere. */
export function localPath(path: string | null | undefined): string {
  const [, pathname] = /^(\/[\w./-]*)(\?[\x21-\x7e]*)?$/.exec(path ?? '') ?? [];
  return path && pathname && pageAt(pathname) ? path : '/';
}

function pageAt(pathname: string): Page | undefined {
  const [, id] = /^\/tasks\/([^/]+)$/.exec(pathname) ?? [];
  return id ? (visit) => taskPage(visit, decodeSegment(id)) : PAGES[pathname];
}

function decodeSegment(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
