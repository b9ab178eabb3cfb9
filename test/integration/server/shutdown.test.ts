import { Connection } from '@temporalio/client';
import pg from 'pg';
import { expect, inject, test } from 'vitest';
import { explainFailure } from '../../../runtime/failures.ts';

const stopping = { code: 'unavailable', message: expect.stringContaining('is stopping') };

test('a request that outlives the pool is an outage, and no internal error', async () => {
  const pool = new pg.Pool();
  await pool.end();
  expect(await pool.query('select').catch(explainFailure)).toMatchObject(stopping);
});

test('and so is one that outlives the connection to Temporal', async () => {
  const connection = await Connection.connect({ address: inject('backends').temporalAddress });
  await connection.close();
  expect(await connection.workflowService.getSystemInfo({}).catch(explainFailure)).toMatchObject(stopping);
});
