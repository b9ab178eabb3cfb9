import { missingRequest, worksheet } from '../../core/contract/missing-criteria.ts';
import { draftMissing } from '../../operations/drafts/missing.ts';
import { ok, type Route, route } from './route.ts';

export const MISSING_CRITERIA_ROUTES: Route[] = [
  route({
    method: 'post',
    path: '/v1/drafts/missing',
    summary: 'Propose criteria for the tasks that have none. It changes nothing',
    permission: 'create',
    input: missingRequest,
    unrepeatable: true,
    replies: { 200: ['The tasks in groups, each with what is proposed for it.', worksheet] },
    handle: ({ services }, request) => ok(draftMissing(services, request)),
  }),
];
