import { html } from 'hono/html';
import type { Caller } from '../../core/roles.ts';
import type { Call } from '../../operations/commands/idempotency.ts';

/** `html` escapes whatever is put into it, and nothing in the dashboard opts out of that. */
export type Html = ReturnType<typeof html>;

export interface Viewer extends Caller {
  /** The CSRF token that each form sends back. Another site's page cannot read it. */
  csrf: string;
  /** The path and query of the page. */
  at: string;
}

/** All that a page is rendered from. */
export interface Visit {
  call: Call;
  viewer: Viewer;
  /** Without the empty parameters that a form of filters sends. */
  query: Record<string, string | undefined>;
  /** The point in the ledger's history that the page shows. A decision on a task that changes after it is refused. */
  asOf: string;
  /** A form that was sent and not carried out. The page shows it again as it was filled in. */
  draft?: URLSearchParams | undefined;
}

export interface View {
  title: string;
  body: Html;
}

const SECTIONS = {
  '/': 'Needs me',
  '/tasks': 'Tasks',
  '/agents': 'Agents',
  '/routines': 'Routines',
  '/sweeps': 'Sweeps',
  '/audit': 'Audit',
};

export function layout({ title, body }: View, viewer?: Viewer, notice?: Html): Html {
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title} · Countersign</title>
  <link rel="stylesheet" href="/style.css">
  <link rel="icon" href="data:,">
</head>
<body>
  <a class="skip" href="#main">Skip to the content</a>
  <header><strong>Countersign</strong>${viewer && navigation(viewer)}</header>
  <main id="main" tabindex="-1">
    ${notice}
    ${body}
  </main>
</body>
</html>`;
}

function navigation({ name, role, csrf, at }: Viewer): Html {
  const section = `/${at.split(/[/?]/)[1]}`;
  const links = Object.entries(SECTIONS).map(
    ([path, label]) => html`<a href="${path}" aria-current="${path === section ? 'page' : 'false'}">${label}</a>`,
  );
  return html`<nav aria-label="Sections">${links}</nav>
    <form method="post" action="/sign-out">
      <span class="muted">${name}, ${role}</span>
      <input type="hidden" name="csrf" value="${csrf}">
      <button>Sign out</button>
    </form>`;
}
