import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, expect, test } from 'vitest';
import { issueSignInLink } from '../../operations/auth/tokens.ts';
import { says, startProduct } from '../support/product.ts';
import { startTlsProxy } from './tls-proxy.ts';
import { playWorkday } from './workday.ts';

const executablePath =
  process.env.CHROMIUM ??
  ['chromium', 'chromium-browser', 'google-chrome']
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find((path) => existsSync(path));
if (!executablePath) throw new Error('Install Chromium, or name it in CHROMIUM.');

const product = await startProduct();
const { operator, ada, db, services, url, create, tokenFor, reaches, escalated } = product;
const browser = await chromium.launch({ executablePath });
afterAll(() => browser.close());
const page = await browser.newPage({ baseURL: url, viewport: { width: 1180, height: 820 } });
const complaints = [];
page.on('dialog', (dialog) => complaints.push(dialog.message()));
page.on('console', (message) => /Content Security/.test(message.text()) && complaints.push(message.text()));

const shows = (text) => expect.poll(() => page.locator('main').innerText()).toContain(text);
/** `SCREENSHOTS=<folder> npm run test:browser` keeps a picture of each page. */
const shoot = (name, fullPage = true) =>
  process.env.SCREENSHOTS && page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage });

async function tabTo(text) {
  for (let presses = 0; presses < 80; presses++) {
    await page.keyboard.press('Tab');
    if ((await page.evaluate(() => document.activeElement.textContent)) === text) return;
  }
  throw new Error(`The keyboard does not reach "${text}".`);
}

/** Runs in the page: the words that are laid out on more than one line. */
function brokenWords() {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const broken = [];
  while (texts.nextNode()) {
    for (const { 0: word, index } of texts.currentNode.textContent.matchAll(/\p{L}+/gu)) {
      const range = new Range();
      range.setStart(texts.currentNode, index);
      range.setEnd(texts.currentNode, index + word.length);
      if (range.getClientRects().length > 1) broken.push(word);
    }
  }
  return broken;
}

async function openDecision(id, label, on = page) {
  const decision = on
    .locator('article', { hasText: id })
    .locator('details', { has: on.getByText(label, { exact: true }) });
  await decision.locator('summary').click();
  return decision;
}

test('signing in takes a token, and leads to the page that was asked for', async () => {
  await page.goto('/agents/record');
  await page.getByLabel('Token').fill('wrong');
  await page.keyboard.press('Enter');
  await shows('unknown or revoked');
  await shoot('sign-in');
  await page.getByLabel('Token').fill(await tokenFor('on-call', 'operator'));
  await page.keyboard.press('Enter');
  await shows('Which agents can I trust');
});

test('empty pages say what will fill them', async () => {
  await shows('countersign task create');
  await page.getByRole('link', { name: 'Needs me' }).click();
  await shows('Nothing needs you');
  await shoot('empty');
  await page.goto('/tasks?state=failed');
  await shows('No task matches');
});

test('what needs me', async () => {
  await playWorkday(product);
  await page.goto('/');
  await shows('3 open escalations');
  await shows('Similar failures from before');
  await shoot('dashboard', false);
});

test('which agents can I trust, in light and dark, and what did one get wrong', async () => {
  await page.getByRole('link', { name: 'Fleet' }).click();
  await page.getByRole('link', { name: 'Track record' }).click();
  await expect
    .poll(() => page.getByRole('region', { name: 'First tries' }).innerText())
    .toMatch(/hasty-agent\s+0%\s+0 of 2[\s\S]*careful-agent\s+100%/);
  const heights = await page
    .locator('.chart rect')
    .evaluateAll((bars) => bars.map((bar) => bar.getBoundingClientRect().height));
  expect(heights.filter((height) => height > 0)).toHaveLength(3);

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await shoot('agents');
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).not.toBe(light);
  await shoot('agents-dark');
  await page.emulateMedia({ colorScheme: 'light' });

  await page.getByRole('link', { name: 'hasty-agent' }).first().click();
  await shows('3 false claims');
  await shows('none is left out: expected at most 0, observed 40');
  await shoot('failures');
});

test('a routine shows its runs and its next firing, and can be triggered and paused', async () => {
  const cron = `0 3 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} *`;
  await operator.createRoutine({
    id: 'archive',
    title: 'Archive the old invoices',
    cron,
    labels: ['billing'],
    criteria: [says('archived')],
  });
  await page.getByRole('link', { name: 'Routines' }).click();
  await shows('-01 03:00 UTC');
  await page.getByRole('button', { name: 'Trigger now' }).click();
  await shows('Created: Archive the old invoices');
  await ada.complete('archive.run-1', { result: 'All archived.' });
  await page.reload();
  await shows('archive.run-1 verified');
  expect(await page.getByRole('status').count()).toBe(0);
  await shoot('routines');
  await page.getByRole('button', { name: 'Pause' }).click();
  await shows('Paused archive.');
  expect((await operator.routine('archive')).paused).toBe(true);
  expect(await page.getByText('Next firing').count()).toBe(0);
});

test("sweeps and the audit's findings have pages", async () => {
  await operator.sweep();
  await page.getByRole('link', { name: 'Sweeps' }).click();
  await shows('as expected');
  await shoot('sweeps');
  await page.getByRole('link', { name: 'Audit' }).click();
  await shows('Routines that are paused: 1');
  expect(await page.locator('.chart circle').count()).toBeGreaterThan(1);
  await shoot('audit');
  await page.getByRole('button', { name: 'Resume' }).click();
  await shows('Resumed archive.');
});

test('on a phone no page is wider than the screen, and no word is broken', async () => {
  await page.setViewportSize({ width: 390, height: 800 });
  const paths = [
    '/',
    '/tasks',
    '/tasks/embed-contracts',
    '/tasks/embed-contracts.fix-1',
    '/agents',
    '/agents/record',
    '/agents/failures?agent=hasty-agent',
    '/routines',
    '/sweeps',
    '/audit',
  ];
  for (const [index, path] of paths.entries()) {
    await page.goto(path);
    await shoot(`phone-${index}`);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(390);
    expect(await page.evaluate(brokenWords), path).toEqual([]);
  }
  await page.goto('/tasks');
  expect((await page.locator('td').first().boundingBox()).width).toBeGreaterThan(300);
  await page.setViewportSize({ width: 1180, height: 820 });
});

test('why did this task end so, down to its history in the Temporal Web UI', async () => {
  await page.goto('/tasks');
  await shoot('tasks');
  await page.getByRole('link', { name: 'Embed the 40 contracts' }).last().click();
  await expect
    .poll(() => page.getByRole('region', { name: 'none is left out' }).innerText())
    .toMatch(/fail\s+none is left out \(critical\)\s+Checks\s+select count.*\s+Expected\s+at most 0\s+Observed\s+40/);
  expect(await page.locator('.timeline').innerText()).toMatch(
    /Claimed by hasty-agent[\s\S]*FAIL[\s\S]*embed-contracts\.fix-1/,
  );
  await shoot('task');
  await page.getByRole('link', { name: 'History in the Temporal Web UI' }).click();
  await page.getByText('task:embed-contracts').first().waitFor();
});

test('an approval takes the keyboard alone', async () => {
  await page.goto('/');
  await tabTo('Approve');
  await page.keyboard.press('Enter');
  await page.keyboard.press('Tab');
  await page.keyboard.type('It reads well.');
  await shoot('deciding');
  await page.keyboard.press('Enter');
  await shows('Approved: Write the release notes.');
  await reaches('release-notes', {
    state: 'verified',
    verification: { decided_by: 'on-call', reason: 'It reads well.' },
  });
});

test.each([
  ['Retry', { attempts_left: 1 }],
  ['Reassign and retry', { assignee: 'bob', attempts_left: 1 }],
  ['Reject', { state: 'rejected' }],
  ['Approve anyway', { state: 'verified' }],
  ['Cancel task', { state: 'cancelled' }],
  ['Resolve', { state: 'failed', escalations: [] }],
])('%s', async (label, expected) => {
  const id = await create({ max_attempts: 1 });
  await ada.claim(id);
  await (label === 'Resolve' ? ada.fail(id, { reason: 'No way.' }) : ada.complete(id, { result: 'alpha' }));
  await page.goto(`/?q=${id}`);
  const decision = await openDecision(id, label);
  if (label.startsWith('Reassign')) await decision.getByLabel('Agent', { exact: true }).fill('bob');
  await decision.getByLabel('Reason').fill('On record.');
  await decision.getByRole('button').click();
  if (label === 'Cancel task') await page.getByRole('button', { name: 'Cancel 1 task' }).click();
  await reaches(id, expected);
  await page.getByRole('status').waitFor();
});

test("agents' text stays text", async () => {
  const hostile = `"'></textarea><script>alert(1)</script><img src=x onerror=alert(2)>`;
  const criteria = [{ ...says('alpha'), name: hostile }, says('img')];
  const id = await create({ title: hostile, description: hostile, max_attempts: 1, criteria });
  await ada.complete(id, { result: hostile });
  for (const path of [
    `/?q=${id}`,
    '/tasks',
    '/agents',
    `/tasks/${id}`,
    '/agents/failures?agent=ada',
    `/tasks/${encodeURIComponent(hostile)}`,
  ]) {
    await page.goto(path);
    await shows(hostile);
    expect(await page.locator('body script, img').count()).toBe(0);
  }
  expect(complaints).toEqual([]);
});

test('a refused decision and an ended session both keep what was typed', async () => {
  await page.goto('/?q=rotate-keys');
  const decision = await openDecision('rotate-keys', 'Reassign and unblock');
  await decision.getByLabel('Agent', { exact: true }).fill('bbo');
  await decision.getByLabel('Reason').fill('He has the "vault" role & time.');
  await page.keyboard.press('Enter');
  await shows('Known agents: bob');
  await shoot('refused');
  await decision.getByLabel('Agent', { exact: true }).fill('bob');

  await db.query('delete from countersign.sessions');
  await page.keyboard.press('Enter');
  await shows('Your session has ended');
  await page.getByLabel('Token').fill(await tokenFor('on-call', 'operator'));
  await page.keyboard.press('Enter');
  await shows('Nothing has been done yet');
  expect(await escalated('rotate-keys')).toEqual(['blocked']);
  await decision.getByRole('button').click();
  await shows('Reassigned: Rotate the storage keys.');
  expect((await product.events('rotate-keys', 'reassigned'))[0].data).toMatchObject({
    to: 'bob',
    reason: 'He has the "vault" role & time.',
  });
});

test('the tasks of one outage are found, paged both ways and decided with one reason', async () => {
  const ids = Array.from({ length: 26 }, (_, index) => `sync-${index}`);
  for (const id of ids) await create({ id, title: `Copy the rows of shard ${id.slice(5)}`, labels: ['sync'] });
  await Promise.all(ids.map((id) => ada.claim(id).then(() => ada.block(id, { reason: 'The warehouse is down.' }))));
  const follow = (name) => page.getByRole('link', { name }).click();
  const rows = (count) => expect.poll(() => page.locator('tbody tr').count()).toBe(count);

  await page.goto('/tasks');
  await page.getByLabel('Id or title').fill('ROWS OF');
  await page.getByLabel('Label').fill('sync');
  await page.keyboard.press('Enter');
  await page.waitForURL(/label=sync/);
  await follow('Next page');
  await rows(1);
  await follow('Previous page');
  await rows(25);
  await page.getByLabel('Verdict').selectOption('PARTIAL or FAIL');
  await page.getByRole('button', { name: 'Filter' }).click();
  await shows('No task matches');

  await page.goto('/');
  await shoot('groups');
  await follow('Show all 26');
  await follow('Next page');
  await shows('21 to 26 of 26');
  const decideSeveral = async (button) => {
    const form = page.locator('details', { hasText: 'Decide several at once' });
    await form.locator('summary').click();
    await form.getByLabel(/^\s*Unblock/).check();
    await form.getByLabel('Reason').fill('The warehouse is back.');
    await shoot('several', false);
    await page.keyboard.press('Enter');
    await shows(`${button}?`);
    await shoot(`confirm-${button.split(' ')[1]}`, false);
    await page.getByRole('button', { name: button }).click();
  };
  for (const box of await page.getByRole('checkbox').all()) await box.check();
  await decideSeveral('Retry 6 tasks');
  await shows('Retried 6 tasks: Copy the rows');
  await shows('20 open');
  expect(await page.locator('article').count()).toBe(20);

  await page.setViewportSize({ width: 390, height: 1200 });
  await decideSeveral('Retry 20 tasks');
  await shows('Retried 20 tasks');
  expect((await operator.escalations({ reason: 'blocked' })).items).toEqual([]);
  await shows('attempts exhausted');
});

test('behind a TLS proxy a link signs in once, the cookie is for HTTPS only, and decisions work', async () => {
  const proxy = await startTlsProxy(url);
  const link = await issueSignInLink(services, await tokenFor('remote', 'operator'), proxy);
  const open = async () => {
    const tab = await browser.newPage({ ignoreHTTPSErrors: true });
    await tab.goto(link);
    return tab;
  };
  const tab = await open();
  expect(tab.url()).toBe(`${proxy}/`);
  expect(await tab.context().cookies()).toMatchObject([{ secure: true, httpOnly: true }]);
  const decision = await openDecision('embed-invoices ·', 'Retry', tab);
  await decision.getByLabel('Reason').fill('From afar.');
  await decision.getByRole('button').click();
  expect(await tab.getByRole('status').innerText()).toBe('Retried: Embed the 25 invoices.');
  expect(tab.url()).toBe(`${proxy}/`);
  expect(await (await open()).getByRole('alert').innerText()).toContain('That link has been used');
});
