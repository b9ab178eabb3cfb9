import { applyOutcome, applyRequest, exported, exportQuery } from '../../core/contract/definitions.ts';
import { applyDefinitions } from '../../operations/definitions/apply.ts';
import { exportDefinitions } from '../../operations/definitions/export.ts';
import { ok, type Route, route } from './route.ts';

export const DEFINITION_ROUTES: Route[] = [
  route({
    method: 'post',
    path: '/v1/apply',
    summary: 'Make routines and unfinished tasks match their definitions. An author may only ask for a dry run',
    permission: 'create',
    input: applyRequest,
    replies: { 200: ['What was done about each, or would be.', applyOutcome] },
    handle: (call, request) => ok(applyDefinitions(call, request)),
  }),
  route({
    method: 'get',
    path: '/v1/export',
    summary: 'Read the definitions of routines and unfinished tasks, as apply takes them',
    permission: 'read',
    input: exportQuery,
    replies: { 200: ['A page of definitions.', exported] },
    handle: ({ services }, query) => ok(exportDefinitions(services, query)),
  }),
];
