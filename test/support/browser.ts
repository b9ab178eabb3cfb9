import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll } from 'vitest';

/** Closed when the test file ends. */
export async function launchChromium() {
  const executablePath =
    process.env.CHROMIUM ??
    ['chromium', 'chromium-browser', 'google-chrome']
      .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
      .find((path) => existsSync(path));
  if (!executablePath) throw new Error('Install Chromium, or name it in CHROMIUM.');
  const browser = await chromium.launch({ executablePath });
  afterAll(() => browser.close());
  return browser;
}

/** `SCREENSHOTS=<folder> npm run test:browser` keeps a picture of each page. */
export function shoot(page, name, fullPage = true) {
  const folder = process.env.SCREENSHOTS;
  return folder && page.screenshot({ path: join(folder, `${name}.png`), fullPage, animations: 'disabled' });
}
