import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { RUNNERS_IN_MANUAL } from '../compat/runners/manual.ts';
import { RUNNERS } from '../compat/runners/runners.ts';
import { testScenarios } from '../compat/runners/scenarios.ts';
import { scratchFolder } from '../support/product.ts';

// Replays what the real runners wrote. `SAVE_REPORTS=1 npm run test:runners` records it again.

const workspace = await scratchFolder();

describe.each(Object.entries(RUNNERS))('%s', (name, runner) => {
  const { runs } = parse(readFileSync(new URL(`../compat/runners/reports/${name}.yaml`, import.meta.url), 'utf8'));
  testScenarios(name, runner, () => runs, workspace);
});

test('every runner in the manual is tested', () => {
  expect(new Set(Object.values(RUNNERS).map(({ manual }) => manual))).toEqual(new Set(RUNNERS_IN_MANUAL));
});
