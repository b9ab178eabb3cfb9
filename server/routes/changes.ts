import { diffQuery, taskDiff } from '../../core/contract/changes.ts';
import { gate, gateQuery } from '../../core/contract/git.ts';
import { showDiff } from '../../operations/tasks/diff.ts';
import { showGate } from '../../operations/tasks/gate.ts';
import { ok, type Route, route } from './route.ts';

export const CHANGE_ROUTES: Route[] = [
  route({
    method: 'get',
    path: '/v1/tasks/{id}/diff',
    summary: 'Read the files and rows that a task has changed',
    permission: 'read',
    input: diffQuery,
    replies: { 200: ['The changes that its last verdict was about, or else those so far.', taskDiff] },
    handle: (call, query, id) => ok(showDiff(call, id, query)),
  }),
  route({
    method: 'get',
    path: '/v1/gate',
    summary: 'Ask whether a commit is verified',
    permission: 'read',
    input: gateQuery,
    replies: { 200: ['The verdicts about that commit or its tree.', gate] },
    handle: (call, query) => ok(showGate(call.services, query)),
  }),
];
