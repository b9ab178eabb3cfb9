import { html } from 'hono/html';
import type { ErrorCode } from '../../core/errors.ts';
import type { Caller } from '../../core/roles.ts';
import type { Call } from '../../operations/commands/idempotency.ts';

/** `html` escapes whatever is put into it, and only the lines of a patch, which diff2html has escaped, opt out. */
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
  /** Set if the page shows why its request was refused. */
  code?: ErrorCode | undefined;
}

/** What surrounds a page for somebody who is signed in. */
interface Frame {
  viewer: Viewer;
  /** The number of open escalations. */
  waiting: number;
  notice: Html | undefined;
}

const SECTIONS = {
  '/': 'Needs me',
  '/tasks': 'Tasks',
  '/agents': 'Fleet',
  '/routines': 'Routines',
  '/sweeps': 'Sweeps',
  '/audit': 'Audit',
};

export function layout({ title, body }: View, frame?: Frame): Html {
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title} · Countersign</title>
  <link rel="stylesheet" href="/style.css">
  <link rel="icon" href="data:,">
  ${frame && html`<script type="module" src="/live.js"></script>`}
</head>
<body data-page="${frame?.viewer.at}">
  <a class="skip" href="#main">Skip to the content</a>
  <header><strong>Countersign</strong>${frame && navigation(frame)}</header>
  ${frame && connectionNotices(frame.viewer)}
  <main id="main" tabindex="-1">
    ${frame?.notice}
    <div id="content">${body}</div>
  </main>
</body>
</html>`;
}

function navigation({ viewer: { name, role, at }, waiting }: Frame): Html {
  const section = `/${at.split(/[/?]/)[1]}`;
  const counter = html`<span id="waiting">${waiting > 0 && waiting}</span>`;
  const links = Object.entries(SECTIONS).map(
    ([path, label]) =>
      html`<a href="${path}" aria-current="${path === section ? 'page' : 'false'}">${label}${path === '/' && counter}</a>`,
  );
  return html`<nav aria-label="Sections">${links}</nav>
    <form method="post" action="/sign-out">
      <span class="muted">${name}, ${role}</span>
      <button>Sign out</button>
    </form>`;
}

/** The style shows the one that browser/live.js names in the body's `data-connection`. */
function connectionNotices({ at }: Viewer): Html {
  return html`<div class="connection" aria-live="polite">
    <p class="notice fair lost"><b>The server is not answering.</b> Its last answer came at <span id="answered-at"></span>.
      This page keeps trying.</p>
    <p class="notice bad ended"><b>Your session has ended,</b> so this page is no longer current.
      <a href="/sign-in?back=${encodeURIComponent(at)}" target="_blank">Sign in again</a> in a new tab, and it goes on.</p>
  </div>`;
}
