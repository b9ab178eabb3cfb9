import { noBody } from '../../core/contract/requests.ts';
import { listOf, task } from '../../core/contract/responses.ts';
import {
  routine,
  routineChanges,
  routineFilter,
  routineSelection,
  routineSpec,
  savedRoutine,
} from '../../core/contract/routines.ts';
import {
  createRoutine,
  deleteRoutine,
  setManyPaused,
  setPaused,
  showRoutine,
  showRoutines,
  triggerRoutine,
  updateRoutine,
} from '../../operations/routines/routines.ts';
import { ok, type Route, route } from './route.ts';

export const ROUTINE_ROUTES: Route[] = [
  route({
    method: 'post',
    path: '/v1/routines',
    summary: 'Create a routine',
    permission: 'create',
    input: routineSpec,
    replies: { 201: ['Created.', savedRoutine], 200: ['The same routine was there already.', savedRoutine] },
    async handle(call, spec) {
      const { created, routine: body } = await createRoutine(call, spec);
      return { status: created ? 201 : 200, body };
    },
  }),
  route({
    method: 'get',
    path: '/v1/routines',
    summary: 'List routines',
    permission: 'read',
    input: routineFilter,
    replies: { 200: ['Every routine, or those with the label.', listOf(routine)] },
    handle: ({ services }, filter) => ok(showRoutines(services, filter)),
  }),
  route({
    method: 'get',
    path: '/v1/routines/{id}',
    summary: 'Read a routine',
    permission: 'read',
    replies: { 200: ['The routine.', routine] },
    handle: ({ services }, _, id) => ok(showRoutine(services, id)),
  }),
  route({
    method: 'patch',
    path: '/v1/routines/{id}',
    summary: 'Change a routine, for its later occurrences',
    permission: 'operate',
    input: routineChanges,
    replies: { 200: ['Changed.', savedRoutine] },
    handle: (call, changes, id) => ok(updateRoutine(call, id, changes)),
  }),
  route({
    method: 'delete',
    path: '/v1/routines/{id}',
    summary: 'Delete a routine, and keep its occurrences',
    permission: 'operate',
    replies: { 200: ['Deleted.', routine] },
    handle: (call, _, id) => ok(deleteRoutine(call, id)),
  }),
  ...(['pause', 'resume'] as const).map((action) =>
    route({
      method: 'post',
      path: `/v1/routines/{id}/${action}`,
      summary: action === 'pause' ? 'Stop a routine from firing' : 'Let a routine fire again',
      permission: 'operate',
      input: noBody,
      replies: { 200: ['The routine.', routine] },
      handle: (call, _, id) => ok(setPaused(call, id, action === 'pause')),
    }),
  ),
  ...(['pause', 'resume'] as const).map((action) =>
    route({
      method: 'post',
      path: `/v1/routines/${action}`,
      summary: action === 'pause' ? 'Stop several routines from firing' : 'Let several routines fire again',
      permission: 'operate',
      input: routineSelection,
      replies: { 200: ['The routines that were selected.', listOf(routine)] },
      handle: (call, selection) => ok(setManyPaused(call, selection, action === 'pause')),
    }),
  ),
  route({
    method: 'post',
    path: '/v1/routines/{id}/trigger',
    summary: 'Fire a routine now, even while it is paused',
    permission: 'operate',
    input: noBody,
    replies: { 200: ['The new occurrence.', task] },
    handle: (call, _, id) => ok(triggerRoutine(call, id)),
  }),
];
