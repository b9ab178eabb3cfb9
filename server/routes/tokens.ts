import { tokenSpec } from '../../core/contract/requests.ts';
import { caller, issuedToken, listOf, token } from '../../core/contract/responses.ts';
import { issueToken, revokeToken, showTokens } from '../../operations/auth/tokens.ts';
import { ok, type Route, route } from './route.ts';

export const TOKEN_ROUTES: Route[] = [
  route({
    method: 'post',
    path: '/v1/tokens',
    summary: 'Create a token',
    permission: 'operate',
    input: tokenSpec,
    unrepeatable: true,
    replies: { 201: ['Created.', issuedToken] },
    handle: async ({ services }, spec) => ({ status: 201, body: await issueToken(services, spec) }),
  }),
  route({
    method: 'get',
    path: '/v1/tokens',
    summary: 'List tokens',
    permission: 'operate',
    replies: { 200: ['Every token, without its secret.', listOf(token)] },
    handle: ({ services }) => ok(showTokens(services)),
  }),
  route({
    method: 'delete',
    path: '/v1/tokens/{id}',
    summary: 'Revoke a token',
    permission: 'operate',
    replies: { 200: ['Revoked.', token] },
    handle: ({ services }, _, id) => ok(revokeToken(services, id)),
  }),
  route({
    method: 'get',
    path: '/v1/whoami',
    summary: "Read the calling token's name and role",
    permission: 'read',
    replies: { 200: ['The caller.', caller] },
    handle: (call) => ok(call.caller),
  }),
];
