import { msToTs } from '@temporalio/common';
import { expect, test } from 'vitest';
import { withClient } from '../../cli/dev/postgres.ts';
import { countersign } from '../support/cli.ts';
import { createDatabase, startProduct, unique } from '../support/product.ts';

const { env, services } = await startProduct({ worker: false });

test('`migrate` prepares a bare database and a bare namespace, and is safe to repeat', async () => {
  const namespace = unique('namespace');
  const { workflowService, connection } = services.temporal;
  await workflowService.registerNamespace({ namespace, workflowExecutionRetentionPeriod: msToTs('1 day') });
  await expect.poll(() => workflowService.countWorkflowExecutions({ namespace })).toBeDefined();
  const options = { env: { ...env, DATABASE_URL: await createDatabase(), TEMPORAL_NAMESPACE: namespace } };

  expect(await countersign(['token', 'bootstrap', 'early'], options)).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining('countersign migrate'),
  });
  expect(await countersign(['migrate'], options)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('Applied 0001_tasks'),
  });
  expect(await countersign(['migrate'], options)).toMatchObject({ exitCode: 0, stdout: 'Up to date.' });
  const { customAttributes } = await connection.operatorService.listSearchAttributes({ namespace });
  expect(Object.keys(customAttributes).sort()).toEqual(['CountersignAgent', 'CountersignState', 'CountersignVerdict']);
});

test('a setting that is missing or malformed is named', async () => {
  expect(await countersign(['serve'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('Set DATABASE_URL'),
  });
  const nowhere = await countersign(['worker'], { env: { ...env, TEMPORAL_NAMESPACE: 'unmade' } });
  expect(nowhere).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining('namespace create --namespace unmade'),
  });
  const malformed = await countersign(['worker'], { env: { ...env, COUNTERSIGN_MAX_CLAIM: '24' } });
  expect(malformed).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('COUNTERSIGN_MAX_CLAIM') });
  const noCertificate = { ...env, TEMPORAL_TLS_CLIENT_CERT_PATH: 'gone.pem', TEMPORAL_TLS_CLIENT_KEY_PATH: 'gone.pem' };
  expect(await countersign(['migrate'], { env: noCertificate })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/^error: .*TEMPORAL_.*gone\.pem/),
  });
});

test('a migration that fails is named in one line, and leaves nothing applied', async () => {
  const DATABASE_URL = await createDatabase();
  await withClient(DATABASE_URL, (db) => db.query('create schema countersign create table counters ()'));
  expect(await countersign(['migrate'], { env: { ...env, DATABASE_URL } })).toMatchObject({
    exitCode: 3,
    stderr: 'error: No migration was applied: relation "counters" already exists [unavailable]',
  });
  const { rows } = await withClient(DATABASE_URL, (db) =>
    db.query(`select tablename from pg_tables where schemaname = 'countersign'`),
  );
  expect(rows).toEqual([{ tablename: 'counters' }]);
});
