import {
  bulkAcknowledgement,
  bulkResolution,
  escalationFilter,
  noBody,
  resolution,
} from '../../core/contract/requests.ts';
import { escalation, listOf, pageOf } from '../../core/contract/responses.ts';
import {
  acknowledgeEscalations,
  actOnOneEscalation,
  resolveEscalations,
  showEscalations,
} from '../../operations/surveillance/escalations.ts';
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
    handle: (call, { reason }, id) => ok(actOnOneEscalation(id, (filter) => resolveEscalations(call, filter, reason))),
  }),
  route({
    method: 'post',
    path: '/v1/escalations/{id}/acknowledge',
    summary: 'Say that somebody is on an escalation, and leave it open',
    permission: 'operate',
    input: noBody,
    replies: { 200: ['Acknowledged.', escalation] },
    handle: (call, _, id) => ok(actOnOneEscalation(id, (filter) => acknowledgeEscalations(call, filter))),
  }),
  route({
    method: 'post',
    path: '/v1/escalations/resolve',
    summary: 'Close every open escalation that a filter matches',
    permission: 'operate',
    input: bulkResolution,
    replies: { 200: ['Those that were closed.', listOf(escalation)] },
    handle: (call, { filter, reason }) => ok(resolveEscalations(call, filter, reason)),
  }),
  route({
    method: 'post',
    path: '/v1/escalations/acknowledge',
    summary: 'Acknowledge every open escalation that a filter matches',
    permission: 'operate',
    input: bulkAcknowledgement,
    replies: { 200: ['Those that matched.', listOf(escalation)] },
    handle: (call, { filter }) => ok(acknowledgeEscalations(call, filter)),
  }),
];
