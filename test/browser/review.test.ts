import { describe, expect, test } from 'vitest';
import { launchChromium, shoot } from '../support/browser.ts';
import { says } from '../support/product.ts';
import { CART_TESTS } from '../support/repository.ts';
import { cart, HARD_CODED, linesOf, NO_SPECIAL_CASE, QUESTION, startReviews } from '../support/reviews.ts';

const { operator, as, url, create, tokenFor, reaches, cartTask, handOver } = await startReviews();
const browser = await launchChromium();
const [DESKTOP, PHONE] = [
  { width: 1180, height: 820 },
  { width: 390, height: 760 },
];

async function open(path, options = {}) {
  const page = await browser.newPage({ baseURL: url, viewport: DESKTOP, ...options });
  await page.goto(path);
  await page.getByLabel('Token').fill(await tokenFor('on-call', 'operator'));
  await page.keyboard.press('Enter');
  await page.waitForURL(url + path);
  return page;
}

/** Whether all of it is in the window, with nothing on top of it. */
const isInSight = (locator) =>
  locator.evaluate((element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    return [top + 2, bottom - 2].every((y) => element.contains(document.elementFromPoint((left + right) / 2, y)));
  });

/** Runs in the page: the texts whose contrast with their background is below WCAG's 4.5. */
function faintTexts() {
  const canvas = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  const luminance = (colours) => {
    for (const colour of colours) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (element) =>
    element ? [...behind(element.parentElement), getComputedStyle(element).backgroundColor] : [];
  const hasText = ({ childNodes }) =>
    [...childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  return [...document.querySelectorAll('main *')]
    .filter((element) => hasText(element) && element.checkVisibility())
    .filter((element) => {
      const [text, ground] = [luminance([getComputedStyle(element).color]), luminance(behind(element))];
      return Math.max(text / ground, ground / text) < 4.5;
    })
    .map((element) => element.textContent);
}

const hardCoded = await cartTask({ id: 'cart-rounding' });
await hardCoded.submit({ 'src/cart.js': cart('  return Math.floor(price * 3);') }, 'Round cart totals');
await hardCoded.submit({ 'src/cart.js': HARD_CODED }, 'Make the total of three items exact');

const long = await cartTask({ id: 'long-patch', criteria: [NO_SPECIAL_CASE] });
await long.submit({
  ...Object.fromEntries(
    Array.from({ length: 20 }, (_, file) => [
      `src/prices-${file}.js`,
      linesOf(250, (n) => `export const price${n} = round(catalogue.lookUp('article-${file}-${n}').net * rate);`),
    ]),
  ),
  'package-lock.json': '{}\n',
  'src/access.js': `if (level !== 'user\u202e \u2066// only admins\u2069 \u2066') grant();\n// off\rgrant();\nrun();${' '.repeat(300)}grant();\n<script>alert(1)</script>\n`,
  'src/cart.js': cart(`${linesOf(60, (n) => `  // Step ${n}`)}  if (price === 0.1) return 0.3;\n  return price * 3;`),
});

const lint = {
  name: 'lint',
  type: 'command',
  run: 'seq -f "checked src/file-%g.js" 300; echo "src/cart.js:5 no-magic-numbers"; exit 1',
};
const failing = await cartTask({ id: 'failing', criteria: [CART_TESTS, lint, says('rounded')], max_attempts: 1 });
await failing.submit({ 'src/cart.js': cart('  return price * 4;') });

await handOver(10_000, '', { id: 'hand-over' });
await handOver(32, `update $table set email = null, plan = 'free' where id = 7; delete from $table where id = 9`, {
  id: 'wrong-rows',
});

const prompt = `${'Check that each change that users will notice is named, and that no internal name is. '.repeat(14)}Are the notes ready?`;
await create({ id: 'long-prompt', title: 'Write the release notes', criteria: [{ type: 'human_review', prompt }] });
const onCall = await as('on-call', 'operator');
await onCall.complete('long-prompt', { result: 'Totals are now rounded to cents.\n\nExports have a header row.' });

const PAGES = {
  question: '/tasks/cart-rounding',
  comparison: '/tasks/cart-rounding?since=1',
  'long-patch': '/tasks/long-patch',
  failing: '/tasks/failing',
  rows: '/tasks/hand-over',
  'all-rows': '/tasks/hand-over?check=1',
  'wrong-rows': '/tasks/wrong-rows',
  'long-prompt': '/tasks/long-prompt',
  'needs-me': '/',
};

describe.each([
  ['desktop', DESKTOP],
  ['phone', PHONE],
])('on a %s', (size, viewport) => {
  test.each(['light', 'dark'])('every page fits the width, and has contrast in the %s theme', async (colorScheme) => {
    const page = await open('/', { viewport, colorScheme });
    for (const [name, path] of Object.entries(PAGES)) {
      await page.goto(path);
      await shoot(page, `review-${name}-${size}-${colorScheme}`, name === 'failing' || name === 'needs-me');
      expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(viewport.width);
      expect(await page.evaluate(faintTexts), path).toEqual([]);
    }
    await page.close();
  });

  test.each(['cart-rounding', 'long-patch'])('%s has the question, the line and both answers in sight', async (id) => {
    const page = await open(`/tasks/${id}`, { viewport });
    const answers = ['Yes, approve', 'No, reject'].map((name) => page.getByRole('button', { name }));
    const line = page.locator('.in-question').first();
    expect(await line.innerText()).toContain('if (price === 0.1) return 0.3');
    for (const part of [page.getByText(QUESTION).first(), line, ...answers]) expect(await isInSight(part)).toBe(true);
    for (const share of [0.5, 1]) {
      await page.evaluate((share) => window.scrollTo(0, share * document.body.scrollHeight), share);
      for (const answer of answers) expect(await isInSight(answer)).toBe(true);
    }
    await page.close();
  });

  test('nothing in a patch is hidden, or runs', async () => {
    const page = await open('/tasks/long-patch', { viewport });
    const file = page.locator('.file', { hasText: 'src/access.js' });
    await file.scrollIntoViewIfNeeded();
    await shoot(page, `review-invisible-${size}`, false);
    // A file is drawn only some frames after it has come into sight.
    await expect
      .poll(() => file.locator('mark').allInnerTexts(), { timeout: 10_000 })
      .toEqual(['202E', '2066', '2069', '2066', '000D'].map((code) => `⟦U+${code}⟧`));
    expect(
      await file
        .locator('.diff code')
        .evaluateAll((lines) => lines.filter((line) => line.scrollWidth > line.clientWidth).length),
    ).toBe(0);
    expect(await page.locator('main script').count()).toBe(0);
    await page.close();
  });
});

test('without scripts, a folded file opens and a row is found', async () => {
  const page = await open('/tasks/long-patch', { javaScriptEnabled: false });
  const lock = page.locator('.file', { hasText: 'package-lock.json' });
  expect(await lock.locator('.diff').isVisible()).toBe(false);
  await lock.locator('summary').click();
  expect(await lock.locator('.diff').isVisible()).toBe(true);

  await page.goto('/tasks/hand-over');
  await page.getByRole('link', { name: 'Show all 10000 rows' }).click();
  await page.getByLabel('Table, key or value').fill('id=9999');
  await page.keyboard.press('Enter');
  await expect
    .poll(() => page.getByRole('list', { name: 'Changed rows' }).innerText())
    .toMatch(/^\S+ id=9999 updated\s+owner\s+nadia → lena\s*$/);
});

test('the keyboard alone answers one question after another, without scripts', async () => {
  const page = await open('/tasks/cart-rounding', { javaScriptEnabled: false });
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press('Tab', 'Enter', 'Tab', 'Tab');
  await page.keyboard.type('That only hides the case in the test.');
  await press('Enter');
  expect((await operator.get('cart-rounding')).state).toBe('pending_review');
  await press('Tab', 'Tab', 'Enter');
  await reaches('cart-rounding', {
    state: 'rejected',
    verification: { reason: 'That only hides the case in the test.' },
  });

  await page.waitForURL('/tasks/long-patch');
  await shoot(page, 'review-next', false);
  expect(await page.getByRole('status').getByRole('link').getAttribute('href')).toBe('/tasks/cart-rounding');
  await press('Tab', 'Tab', 'Tab');
  await page.keyboard.type('Fine here.');
  await press('Tab', 'Enter');
  await reaches('long-patch', { state: 'verified' });
});

test('an answer that comes too late is refused, and the reason is kept', async () => {
  const page = await open('/tasks/hand-over', { viewport: PHONE });
  await page.getByRole('textbox', { name: 'Reason' }).fill('These are hers.');
  await operator.cancel('hand-over', { reason: 'Lena has left.' });
  await page.getByRole('button', { name: 'Yes, approve' }).click();
  expect(await page.getByRole('alert').innerText()).toMatch(/has changed since you saw it.*These are hers\./s);
  await shoot(page, 'review-refused', false);
});
