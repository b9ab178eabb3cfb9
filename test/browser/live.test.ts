import { expect, onTestFinished, test } from 'vitest';
import { issueSignInLink } from '../../operations/auth/tokens.ts';
import { launchChromium, shoot } from '../support/browser.ts';
import { startChangingSite } from '../support/changing-site.ts';
import { says, startProduct } from '../support/product.ts';
import { startProxy } from '../support/proxy.ts';

const site = await startChangingSite();
const product = await startProduct({ configure: () => ({ COUNTERSIGN_HTTP_ALLOW: site.host }) });
const { operator, ada, db, services, as, create, tokenFor, reaches, escalated, age } = product;
const line = await startProxy();
const url = line.before(product.url);
const browser = await launchChromium();

const [DESKTOP, PHONE] = [
  { width: 1180, height: 820 },
  { width: 390, height: 800 },
];

async function open(path, options = {}) {
  const context = await browser.newContext({ baseURL: url, viewport: DESKTOP, ...options });
  const page = await context.newPage();
  const complaints = [];
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('dialog', (dialog) => complaints.push(dialog.message()));
  page.on('console', (message) => /Content Security/.test(message.text()) && complaints.push(message.text()));
  onTestFinished(async () => {
    await context.close();
    expect(complaints).toEqual([]);
  });
  await page.goto(await issueSignInLink(services, await tokenFor('on-call', 'operator'), url));
  await page.goto(path);
  return page;
}

const textOf = (locator) => expect.poll(() => locator.innerText());
const region = (page, name) => page.getByRole('region', { name });
const cardOf = (page, id) => page.locator('article', { hasText: id });
const polled = (page) => page.waitForResponse(/\/live\?/);

async function blocked(spec, reason = 'Cannot reach db1') {
  const id = await create(spec);
  await ada.claim(id);
  await ada.block(id, { reason });
  return id;
}

async function begin(scope, label, reason) {
  await scope.locator('summary').getByText(label, { exact: true }).click();
  const field = scope.locator('details[open]').getByLabel('Reason');
  await field.fill(reason);
  return field;
}

async function pictures(page, name) {
  for (const [size, viewport] of Object.entries({ phone: PHONE, desktop: DESKTOP })) {
    await page.setViewportSize(viewport);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(viewport.width);
    for (const colorScheme of ['dark', 'light']) {
      await page.emulateMedia({ colorScheme });
      await shoot(page, `${name}-${size}-${colorScheme}`);
    }
  }
}

/** A verdict of each kind, and three escalations. */
async function playMorning() {
  const [claude, codex] = [await as('claude-3'), await as('codex-2')];
  const criteria = [
    { ...says('built'), name: 'it builds' },
    { ...says('tested'), name: 'the tests pass' },
  ];
  await claude.complete(await create({ title: 'Paginate the invoices', criteria }), { result: 'built, tested' });
  const upgrade = await create({ title: 'Upgrade the mail library', criteria });
  await codex.complete(upgrade, { result: 'All done.' });
  await claude.complete(`${upgrade}.fix-1`, { result: 'built, tested' });
  const flaky = await create({ title: 'Fix the flaky login test', criteria, max_attempts: 2 });
  for (const _ of [1, 2]) await codex.complete(flaky, { result: 'built' });
  const review = { type: 'human_review', name: 'fit to publish', prompt: 'Is it clear to a customer?' };
  await claude.complete(await create({ title: 'Write the release notes', criteria: [review] }), { result: 'Written.' });
  await blocked({ title: 'Rotate the storage keys' }, 'My role may not write to the key vault.');
}

test('five agents at work: claims, checks and verdicts come in by themselves', async () => {
  const page = await open('/agents');
  await textOf(region(page, 'Being worked on')).toContain('No agent holds a task.');
  await shoot(page, 'fleet-empty');
  await playMorning();
  const deployed = site.page(503);
  const work = [
    ['claude-1', 'round-totals', 'Round the cart totals to cents'],
    ['claude-2', 'retry-webhooks', 'Retry webhooks that time out'],
    ['codex-1', 'drop-legacy', 'Drop the legacy export endpoint'],
    ['gemini-1', 'backfill-vat', 'Backfill the VAT ids of European customers'],
    ['deployer', 'deploy-search', 'Deploy the search service', [deployed.check({ within: '10m' })]],
  ];
  const agents = {};
  for (const [name, id, title, criteria = [says('done'), { ...says('tested'), name: 'the tests pass' }]] of work) {
    agents[id] = await as(name);
    await agents[id].claim(await create({ id, title, criteria }));
  }
  for (const title of ['Index the archive', 'Translate the manual']) await create({ title });
  await textOf(region(page, 'Being worked on')).toMatch(
    new RegExp(work.map(([name, , title]) => `${name} ${title}.*?for \\d+[sm]`).join('.*'), 's'),
  );

  await agents['deploy-search'].complete('deploy-search', { result: 'Deployed.', wait: 0 });
  await agents['round-totals'].complete('round-totals', { result: 'It is done.' });
  await textOf(region(page, 'Being checked')).toContain('deployer Deploy the search service a check needs more time');
  await textOf(region(page, 'Latest verdicts').locator('li').first()).toMatch(
    /PARTIAL Round the cart.*claude-1 · attempt 1 · failed: the tests pass/s,
  );
  await textOf(page.getByRole('navigation', { name: 'Stages' })).toMatch(/2\s+in the queue\s+4\s+being.*1\s.*3\s/s);
  await textOf(page.locator('#waiting')).toBe('3');
  await pictures(page, 'fleet');

  const heldTitle = page.locator('#held-backfill-vat a');
  await heldTitle.selectText();
  deployed.status = 200;
  await agents['retry-webhooks'].complete('retry-webhooks', { result: 'It is done and tested.' });
  await textOf(region(page, 'Latest verdicts')).toContain('PASS Retry webhooks');
  expect(await page.evaluate(() => `${getSelection()}`)).toBe('Backfill the VAT ids of European customers');

  const hostile = `"'></li><script>alert(1)</script><img src=x onerror=alert(2)>`;
  const id = await create({ title: hostile, max_attempts: 1, criteria: [{ ...says('x'), name: hostile }, says('a')] });
  await ada.complete(id, { result: 'a' });
  for (const name of ['Latest verdicts', 'Waiting for a person']) await textOf(region(page, name)).toContain(hostile);
  expect(await page.locator('body script, img').count()).toBe(0);
  await operator.cancel(id, { reason: 'Seen.' });
});

test('Needs me follows, and keeps a half-typed reason, its cursor, the focus and the scroll position', async () => {
  const labels = ['typing'];
  const ids = [];
  for (const shard of [1, 2, 3, 4, 5, 6]) ids.push(await blocked({ labels, title: `Copy shard ${shard}` }));
  const page = await open('/?label=typing', { viewport: { width: 1180, height: 500 } });
  const field = await begin(cardOf(page, ids[4]), 'Unblock', 'The database is back');
  await field.evaluate((input) => input.setSelectionRange(4, 12));
  const { y } = await field.boundingBox();

  await operator.cancel(ids[0], { reason: 'Not needed.' });
  const later = await blocked({ labels, title: 'Copy shard 7' });
  await cardOf(page, later).waitFor();
  await expect.poll(() => cardOf(page, ids[0]).count()).toBe(0);
  expect(await cardOf(page, later).getAttribute('data-new')).toBe('');
  expect(Math.abs((await field.boundingBox()).y - y)).toBeLessThan(2);
  await page.keyboard.type('server');
  expect(await field.inputValue()).toBe('The server is back');
  await page.setViewportSize(DESKTOP);
  await shoot(page, 'needs-me-typing');

  await page.keyboard.press('Enter');
  await textOf(page.locator(':focus')).toBe('Retried: Copy shard 5.');
  await page.keyboard.press('Tab');
  expect(await page.locator(':focus').getAttribute('href')).toBe(`/tasks/${ids[4]}`);
  expect((await product.events(ids[4], 'retried'))[0].data.reason).toBe('The server is back');
});

test('a card that is being decided is not swapped for a later attempt, and its decision is refused', async () => {
  const id = await create({ title: 'Send the offer', max_attempts: 1 });
  await ada.complete(id, { result: 'alpha' });
  const page = await open(`/?q=${id}`);
  const card = cardOf(page, 'attempt 1 of 1');
  const field = await begin(card, 'Approve anyway', 'Attempt 1 is good enough.');
  await operator.retry(id, { reason: 'Once more.' });
  await textOf(card).toContain('This has changed');
  await ada.complete(id, { result: 'alpha, and worse' });
  await cardOf(page, 'attempt 2 of 2').waitFor();
  expect(await page.locator('article').first().innerText()).toContain('attempt 1 of 1');
  await pictures(page, 'needs-me-outdated');

  await field.press('Enter');
  await textOf(page.getByRole('alert')).toMatch(/not open any more.*Attempt 1 is good enough/s);
  expect((await operator.get(id)).state).toBe('correcting');
});

test('ticks hold their group, and it catches up once they are gone', async () => {
  const labels = ['ticked'];
  const [first] = [await blocked({ labels }), await blocked({ labels })];
  const page = await open('/?label=ticked');
  const box = cardOf(page, first).getByRole('checkbox');
  await box.check();
  await page.getByLabel('Id, title or cause').fill('half a sear');
  const later = await blocked({ labels });
  await textOf(page.locator('.group')).toContain('This has changed');
  expect([await box.isChecked(), await cardOf(page, later).count()]).toEqual([true, 0]);
  await box.uncheck();
  await cardOf(page, later).waitFor();
  expect(await page.locator('.group').innerText()).not.toContain('This has changed');
  expect(await page.getByLabel('Id, title or cause').inputValue()).toBe('half a sear');
});

test('a page says when it has lost the server or its session, and goes on by itself', async () => {
  const page = await open('/agents');
  const banner = page.locator('.connection');
  await polled(page);
  const missed = await line.cutDuring(async () => {
    await textOf(banner).toMatch(/The server is not answering. Its last answer came at \d/);
    await shoot(page, 'fleet-lost', false);
    return (await ada.claim(await create())).id;
  });
  await textOf(region(page, 'Being worked on')).toContain(missed);
  expect(await banner.innerText()).toBe('');

  await db.query('delete from countersign.sessions');
  await textOf(banner).toContain('Your session has ended');
  await page.setViewportSize(PHONE);
  await shoot(page, 'fleet-ended', false);
  const [tab] = await Promise.all([page.context().waitForEvent('page'), banner.getByRole('link').click()]);
  await tab.getByLabel('Token').fill(await tokenFor('on-call', 'operator'));
  await tab.keyboard.press('Enter');
  await textOf(banner).toBe('');
  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.waitForURL('/sign-in');
});

test('a hidden tab asks nothing, and catches up when it is shown', async () => {
  const [page, shown] = [await open('/agents'), await open('/agents')];
  // Headless Chromium never hides a tab.
  const setHidden = (value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    }, value);
  await polled(page);
  await setHidden(true);
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  const { id } = await ada.claim(await create());
  for (const _ of [1, 2, 3]) await polled(shown);
  expect(requests).toEqual([]);
  await setHidden(false);
  await textOf(region(page, 'Being worked on')).toContain(id);
});

test('without scripts the fleet is there, and one ticked card is all that is cancelled, after a confirmation', async () => {
  const labels = ['plain'];
  const ids = [];
  for (const shard of [1, 2, 3]) ids.push(await blocked({ labels, title: `Move shard ${shard}` }));
  const page = await open('/agents', { javaScriptEnabled: false });
  await textOf(region(page, 'Being worked on')).toContain('gemini-1 Backfill');

  await page.goto('/?label=plain');
  await cardOf(page, ids[1]).getByRole('checkbox').check();
  const field = await begin(page, 'Decide several at once', 'It is obsolete.');
  await page.getByLabel(/^\s*Cancel task/).check();
  await shoot(page, 'several-without-scripts', false);
  await field.press('Enter');
  await page.getByRole('button', { name: 'Go back' }).click();
  expect([await field.inputValue(), await cardOf(page, ids[1]).getByRole('checkbox').isChecked()]).toEqual([
    'It is obsolete.',
    true,
  ]);
  await field.press('Enter');
  await textOf(page.locator('main')).toMatch(/Cancel 1 task\?.*cannot be undone.*Move shard 2/s);
  await page.setViewportSize(PHONE);
  await shoot(page, 'confirm-phone');
  await page.getByRole('button', { name: 'Cancel 1 task' }).click();
  await textOf(page.locator(':focus')).toBe('Cancelled 1 task: Move shard 2.');
  expect(await Promise.all(ids.map(escalated))).toEqual([['blocked'], [], ['blocked']]);
});

test('a regression leads from its sweep to the task, and the audit reopens it', async () => {
  const status = site.page(200);
  const criteria = [status.check({ holds_for: '30d', name: 'the page is up' })];
  const id = await create({ id: 'status-page', title: 'Publish the status page', criteria });
  await ada.complete(id, { result: 'Published.' });
  await operator.sweep();
  status.status = 404;
  await age(await create({ title: 'Renew the certificate' }), await create({ title: 'Prune the old backups' }));
  await operator.sweep();

  const page = await open('/sweeps');
  await textOf(region(page, 'no longer true')).toMatch(/Publish the status page.*regressed.*the page is up.*404/s);
  await pictures(page, 'sweeps');
  await page.goto('/tasks?q=status');
  await shoot(page, 'tasks-regressed', false);
  await page.goto('/audit');
  const field = await begin(page.locator('section', { hasText: 'no longer true' }), 'Reopen', 'It is down.');
  await pictures(page, 'audit');
  await field.press('Enter');
  await reaches(`${id}.fix-1`, { state: 'pending' });
});
