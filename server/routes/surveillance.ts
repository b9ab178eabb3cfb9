import { audit, auditQuery } from '../../core/contract/audit.ts';
import { importBatch, importOutcome } from '../../core/contract/imports.ts';
import { noBody, searchQuery } from '../../core/contract/requests.ts';
import { health, listOf, searchResults } from '../../core/contract/responses.ts';
import { sweepReport } from '../../core/contract/surveillance.ts';
import { showAudit } from '../../operations/audit/show-audit.ts';
import { importRows } from '../../operations/imports/import-rows.ts';
import { search } from '../../operations/search/search.ts';
import { diagnose } from '../../operations/surveillance/doctor.ts';
import { runSweep, showSweeps } from '../../operations/surveillance/sweep.ts';
import { ok, type Route, route } from './route.ts';

export const SURVEILLANCE_ROUTES: Route[] = [
  route({
    method: 'post',
    path: '/v1/surveillance/run',
    summary: 'Run a sweep now',
    permission: 'operate',
    input: noBody,
    replies: { 200: ['Its report, when it has ended.', sweepReport] },
    handle: (call) => ok(runSweep(call)),
  }),
  route({
    method: 'get',
    path: '/v1/surveillance/sweeps',
    summary: 'Read the latest reports',
    permission: 'read',
    replies: { 200: ['The last twenty, newest first.', listOf(sweepReport)] },
    handle: ({ services }) => ok(showSweeps(services)),
  }),
  route({
    method: 'get',
    path: '/v1/audit',
    summary: 'Audit all tasks, or a period beside the one before',
    permission: 'read',
    input: auditQuery,
    replies: { 200: ['The audit.', audit] },
    handle: ({ services }, query) => ok(showAudit(services, query)),
  }),
  route({
    method: 'get',
    path: '/v1/search',
    summary: 'Find submissions that resemble a text',
    permission: 'read',
    input: searchQuery,
    replies: { 200: ['The most similar first.', searchResults] },
    handle: ({ services }, query) => ok(search(services, query)),
  }),
  route({
    method: 'get',
    path: '/v1/doctor',
    summary: 'Check the installation',
    permission: 'operate',
    replies: { 200: ['Each check, with how to fix it.', health] },
    handle: ({ services }) => ok(diagnose(services)),
  }),
  route({
    method: 'post',
    path: '/v1/imports',
    summary: 'Take over rows of an existing task table',
    permission: 'operate',
    input: importBatch,
    replies: { 200: ['What became of each row.', listOf(importOutcome)] },
    handle: (call, batch) => ok(importRows(call, batch)),
  }),
];
