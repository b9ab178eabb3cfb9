import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, expect, test } from 'vitest';
import { says, startProduct } from '../support/product.ts';
import { playWorkday } from './workday.ts';

const executablePath =
  process.env.CHROMIUM ??
  ['chromium', 'chromium-browser', 'google-chrome']
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find((path) => existsSync(path));
if (!executablePath) throw new Error('Install Chromium, or name it in CHROMIUM.');

const product = await startProduct();
const { operator, ada, url, create, tokenFor, reaches } = product;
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

test('signing in takes a token, and leads to the page that was asked for', async () => {
  await page.goto('/agents');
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

test('which agents can I trust, in light and dark, wide and narrow', async () => {
  await page.getByRole('link', { name: 'Agents' }).click();
  await expect
    .poll(() => page.getByRole('region', { name: 'First tries' }).innerText())
    .toMatch(/hasty-agent\s+0%\s+0 of 2[\s\S]*careful-agent\s+100%/);
  const heights = await page
    .locator('.chart rect')
    .evaluateAll((bars) => bars.map((bar) => bar.getBoundingClientRect().height));
  expect(heights.filter((height) => height > 0)).toHaveLength(3);
  expect(await page.locator('.chart circle').count()).toBeGreaterThan(1);

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await shoot('agents');
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).not.toBe(light);
  await shoot('agents-dark');
  await page.emulateMedia({ colorScheme: 'light' });

  await page.setViewportSize({ width: 390, height: 800 });
  for (const path of ['/agents', '/tasks', '/tasks/embed-contracts', '/']) {
    await page.goto(path);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(390);
  }
  await shoot('narrow');
  await page.setViewportSize({ width: 1180, height: 820 });
});

test('why did this task end so, down to its history in the Temporal Web UI', async () => {
  await page.goto('/tasks');
  await shoot('tasks');
  await page.getByRole('link', { name: 'Embed the 40 contracts' }).last().click();
  await expect
    .poll(() => page.getByRole('region', { name: 'Checks' }).innerText())
    .toMatch(/fail\s+none is left out \(critical\)\s+at most 0\s+40/);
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
  await shows('Approved.');
  await reaches('release-notes', {
    state: 'verified',
    verification: { decided_by: 'on-call', reason: 'It reads well.' },
  });
});

test.each([
  ['Retry', { attempts_left: 1 }],
  ['Reassign', { assignee: 'bob' }],
  ['Reject', { state: 'rejected' }],
  ['Approve anyway', { state: 'verified' }],
  ['Cancel task', { state: 'cancelled' }],
  ['Resolve', { state: 'correcting', escalations: [] }],
])('%s', async (label, expected) => {
  const id = await create({ max_attempts: 1 });
  await ada.complete(id, { result: 'alpha' });
  await page.goto('/');
  const decision = page
    .locator('article', { hasText: id })
    .locator('details', { has: page.getByText(label, { exact: true }) });
  await decision.locator('summary').click();
  if (label === 'Reassign') await decision.getByLabel('Agent').fill('bob');
  await decision.getByLabel('Reason').fill('On record.');
  await decision.getByRole('button').click();
  await reaches(id, expected);
  await page.getByRole('status').waitFor();
});

test("agents' text stays text", async () => {
  const hostile = `"'></textarea><script>alert(1)</script><img src=x onerror=alert(2)>`;
  const criteria = [{ ...says('alpha'), name: hostile }, says('img')];
  const id = await create({ title: hostile, description: hostile, max_attempts: 1, criteria });
  await ada.complete(id, { result: hostile });
  for (const path of ['/', '/tasks', `/tasks/${id}`, `/tasks/${encodeURIComponent(hostile)}`]) {
    await page.goto(path);
    await shows(hostile);
    expect(await page.locator('script, img').count()).toBe(0);
  }
  expect(complaints).toEqual([]);
});

test('lists are paged, and keep their filter', async () => {
  await Promise.all(
    Array.from({ length: 27 }, () => operator.create({ title: 'Filler', agent: 'paged', criteria: [says('x')] })),
  );
  await page.goto('/tasks');
  await page.getByLabel('Agent', { exact: true }).fill('paged');
  await page.keyboard.press('Enter');
  await page.waitForURL(/agent=paged/);
  await page.getByRole('link', { name: 'Next page' }).click();
  await expect.poll(() => page.locator('tbody tr').count()).toBe(2);
});
