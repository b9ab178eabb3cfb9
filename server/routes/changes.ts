import { diffQuery, taskDiff } from '../../core/contract/changes.ts';
import { showDiff } from '../../operations/tasks/diff.ts';
import { ok, type Route, route } from './route.ts';

export const CHANGE_ROUTES: Route[] = [
  route({
    method: 'get',
    path: '/v1/tasks/{id}/diff',
    summary: 'Read the rows that a task has changed',
    permission: 'read',
    input: diffQuery,
    replies: { 200: ['The changes that its last verdict was about, or else those so far.', taskDiff] },
    handle: (call, query, id) => ok(showDiff(call, id, query)),
  }),
];
