import { test } from 'vitest';
import { expectTypesToWork, LAYOUTS } from '../../support/harmless-cases.ts';
import { startOldPostgres } from '../../support/old-postgres.ts';
import { addJournalRoles } from '../../support/tracked-source.ts';

const server = await addJournalRoles((await startOldPostgres(18, { postgis: true })).url);

// PostGIS's cast to json refuses a curve, rounds to nine decimals, and leaves out the measure.
const TYPES = {
  geometry: ['CIRCULARSTRING(0 0, 1 1, 2 0)', 'POINT EMPTY'],
  'geometry(point)': ['POINT(0 0.0000000000001)', 'POINT(0 0.0000000000002)'],
  'geometry(pointm)': ['POINT M(1 1 1)', 'POINT M(1 1 2)'],
  'geometry[]': ['{}', '{"CIRCULARSTRING(0 0, 1 1, 2 0)"}'],
  geography: ['POINT(2 48)', 'POINT(13 52)'],
  box2d: ['BOX(0 0,1 1)', 'BOX(0 0,1 2)'],
};

test.each(LAYOUTS)("the journal takes PostGIS's types in %s", (_, layout) =>
  expectTypesToWork(server, layout, TYPES, 'create extension postgis;'),
);
