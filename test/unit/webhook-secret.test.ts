import { expect, test } from 'vitest';
import { readSettings } from '../../runtime/settings.ts';

const read = (secret) =>
  readSettings({
    DATABASE_URL: 'postgres://localhost/ledger',
    COUNTERSIGN_WEBHOOK_URL: 'http://localhost/hook',
    COUNTERSIGN_WEBHOOK_SECRET: secret,
  });

test.each(['whsec_YWJjZA==', 'YWJjZA==', 'whsec_YWJjZA==\n'])('the secret %j gives its key', (secret) => {
  expect(read(secret).webhook.key.toString()).toBe('abcd');
});

test.each([undefined, 'whsec_', 'whsec_a-b_', 'whsec_YWJjZA', 'a password'])('the secret %j is refused', (secret) => {
  expect(() => read(secret)).toThrow('has to be whsec_ and then base64');
});
