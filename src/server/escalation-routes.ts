import { escalationFilter, resolution } from '../core/contract/requests.ts';
import { escalation, pageOf } from '../core/contract/responses.ts';
import { resolveEscalation, showEscalations } from '../operations/escalations.ts';
import { ok, type Route, route } from './route.ts';

export const ESCALATION_ROUTES: Route[] = [
  route({
    method: 'get',
    path: '/v1/escalations',
    summary: 'List escalations, oldest first',
    permission: 'read',
    input: escalationFilter,
    replies: { 200: ['A page of escalations.', pageOf(escalation)] },
    handle: ({ services }, filter) => ok(showEscalations(services, filter)),
  }),
  route({
    method: 'post',
    path: '/v1/escalations/{id}/resolve',
    summary: 'Close an escalation and leave its task as it is',
    permission: 'operate',
    input: resolution,
    replies: { 200: ['Closed.', escalation] },
    handle: (call, { reason }, id) => ok(resolveEscalation(call, id, reason)),
  }),
];
