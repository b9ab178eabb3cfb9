// Keeps a page current by asking /live. Polling holds none of the six connections that a browser has to a host.
import { Idiomorph } from '/idiomorph.js';

const POLL_MS = 2000;
const TIMEOUT_MS = 8000;
/** A card, a group of cards or a row. Its id says what it is about, and its version which state of that it shows. */
const PART = '[data-version]';

const { page = '' } = document.body.dataset;
const content = /** @type {HTMLElement} */ (document.getElementById('content'));
const partsAtLoad = partsIn(content);

/** @type {{ version: string, html: string } | undefined} */
let latest;
let isBehind = false;
let answeredAt = new Date();
showConnection('live');

while (true) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  while (document.hidden)
    await new Promise((resolve) => document.addEventListener('visibilitychange', resolve, { once: true }));
  showConnection(await refresh().catch(() => 'lost'));
}

async function refresh() {
  const query = new URLSearchParams({ page, version: latest?.version ?? '' });
  const response = await fetch(`/live?${query}`, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (response.status === 401) return 'ended';
  if (!response.ok) return 'lost';
  /** @type {{ waiting: number, content?: typeof latest }} */
  const update = await response.json();
  answeredAt = new Date();
  setText('#waiting', update.waiting > 0 ? `${update.waiting}` : '');
  latest = update.content ?? latest;
  if (latest && (update.content || isBehind)) show(latest.html);
  return 'live';
}

/** @param {string} state */
function showConnection(state) {
  if (state === document.body.dataset.connection) return;
  document.body.dataset.connection = state;
  setText('#answered-at', answeredAt.toLocaleTimeString());
}

/**
 * Changes everything but what the person is using. That keeps its old form fields too, so the server refuses a decision
 * on a task that has changed since.
 * @param {string} html
 */
function show(html) {
  const fresh = new DOMParser().parseFromString(html, 'text/html').body;
  const current = partsIn(fresh);
  const held = inUse();
  for (const part of held) keepPlace(part, fresh);
  const anchor = held.find(isInSight);
  const before = anchor?.getBoundingClientRect().bottom ?? 0;
  Idiomorph.morph(content, [...fresh.childNodes], {
    morphStyle: 'innerHTML',
    callbacks: {
      beforeNodeMorphed: (node) => !held.some((element) => element === node),
      beforeNodeRemoved: (node) => !held.some((element) => node.contains(element)),
      beforeAttributeUpdated: (name) => name !== 'open',
    },
  });
  for (const part of content.querySelectorAll(PART)) {
    part.toggleAttribute('data-outdated', !current.has(keyOf(part)));
    part.toggleAttribute('data-new', !partsAtLoad.has(keyOf(part)));
  }
  if (anchor) scrollBy(0, anchor.getBoundingClientRect().bottom - before);
  isBehind = held.length > 0;
}

/**
 * Gives a part that has left its list a stand-in in `fresh`, or a newcomer would take its place under the pointer.
 * @param {Element} part
 * @param {Element} fresh
 */
function keepPlace(part, fresh) {
  const counterpart = (/** @type {Element | null} */ old) => old?.id && fresh.ownerDocument.getElementById(old.id);
  const list = counterpart(part.parentElement);
  if (!list || !part.id || counterpart(part)) return;
  let previous = part.previousElementSibling;
  while (previous && !counterpart(previous)) previous = previous.previousElementSibling;
  const neighbour = counterpart(previous);
  if (neighbour) neighbour.after(part.cloneNode());
  else list.querySelector(PART)?.before(part.cloneNode());
}

/** A box belongs to the form of its group, so one tick holds the whole group. */
function inUse() {
  const forms = [...content.querySelectorAll('form')].filter(
    (form) => form.closest('details[open]') || [...form.elements].some(isFilledIn),
  );
  const selection = getSelection();
  const selected = selection?.isCollapsed ? [] : [selection?.anchorNode, selection?.focusNode];
  const touched = [
    ...content.querySelectorAll('article:hover, :focus-visible'),
    ...selected.map((node) => node?.parentElement),
  ];
  return [
    ...forms.map((form) => form.closest(PART) ?? form),
    ...touched.flatMap((element) => element?.closest(PART) ?? []),
  ];
}

/** @param {Element} element */
function isInSight(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** @param {Element} field */
function isFilledIn(field) {
  return field instanceof HTMLInputElement && (field.checked || field.value !== field.defaultValue);
}

/** @param {Element} root */
function partsIn(root) {
  return new Set([...root.querySelectorAll(PART)].map(keyOf));
}

/** @param {Element} part */
function keyOf(part) {
  return `${part.id} ${part.getAttribute('data-version')}`;
}

/**
 * @param {string} selector
 * @param {string} text
 */
function setText(selector, text) {
  const element = document.querySelector(selector);
  if (element && element.textContent !== text) element.textContent = text;
}
