import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { scratchFolder } from '../../support/product.ts';
import { startIsolated, whyNotIsolated } from './isolation.ts';

const folder = await scratchFolder();
const namespace = readlinkSync('/proc/self/ns/net');
afterEach(() => vi.unstubAllEnvs());

test.each([
  ['nothing says which namespace the suite came from', undefined],
  ['the suite is in the namespace that it came from', namespace],
])('nothing is started if %s', (_, outer) => {
  vi.stubEnv('OUTER_NAMESPACE', outer);
  expect(() => startIsolated(['touch', 'started'], {}, { cwd: folder })).toThrow('No agent is started');
  expect(existsSync(join(folder, 'started'))).toBe(false);
});

test('a namespace with any interface but loopback is refused', () => {
  const devices = readFileSync('/proc/self/net/dev', 'utf8');
  const reason = (more) => whyNotIsolated({ devices: devices + more, namespace, outerNamespace: 'net:[1]' });
  expect(reason('')).toBeUndefined();
  expect(reason('  eth0:       0       0\n')).toContain('eth0');
});

test('a program inherits no variable', async () => {
  vi.stubEnv('ANTHROPIC_API_KEY', 'of the developer');
  expect((await startIsolated(['env'], { HOME: folder })).stdout).toBe(`HOME=${folder}`);
});
