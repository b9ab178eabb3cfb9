import { z } from 'zod';
import { draft, draftPrompt, draftRequest, INSPECTIONS, type Inspection } from '../../core/contract/drafts.ts';
import { missingRequest, worksheet } from '../../core/contract/missing-criteria.ts';
import { parse } from '../../core/contract/parse.ts';
import { probeResult, storedTaskProbe } from '../../core/contract/probe.ts';
import { taskSpec } from '../../core/contract/requests.ts';
import { draftTask, showDraftPrompt, worksheetDrafter } from '../../operations/drafts/drafts.ts';
import { inspectFor } from '../../operations/drafts/inspections.ts';
import { draftMissing } from '../../operations/drafts/missing.ts';
import { probeSpec, probeStoredTask } from '../../operations/probe/probe.ts';
import { ok, type Route, route } from './route.ts';

/** The form is chosen first, so that an error is about that form and not about the union. */
const probeBody = z.preprocess(
  (body) => (typeof body === 'object' && body ? parse('task_id' in body ? storedTaskProbe : taskSpec, body) : body),
  z.union([storedTaskProbe, taskSpec], 'needs a task, or {task_id}'),
);

export const DRAFT_ROUTES: Route[] = [
  route({
    method: 'post',
    path: '/v1/probe',
    summary: "Try to cheat a task's criteria",
    permission: 'create',
    input: probeBody,
    replies: { 200: ['The cheats, and whether each passes. Nothing real is changed.', probeResult] },
    handle: (call, body) => ok('task_id' in body ? probeStoredTask(call, body) : probeSpec(call, body)),
  }),
  route({
    method: 'post',
    path: '/v1/drafts',
    summary: 'Have a model draft the criteria of a task',
    permission: 'create',
    input: draftRequest,
    replies: { 200: ['The draft, or why the model cannot tell. Nothing is created.', draft] },
    handle: (call, body) => ok(draftTask(call, body)),
  }),
  route({
    method: 'post',
    path: '/v1/drafts/prompt',
    summary: 'Get the prompt with which a model of your own drafts',
    permission: 'create',
    input: draftRequest,
    replies: { 200: ['The prompt.', draftPrompt] },
    handle: (call, body) => ok(showDraftPrompt(call, body)),
  }),
  route({
    method: 'post',
    path: '/v1/drafts/missing',
    summary: 'Propose criteria for the tasks that have none. It changes nothing',
    permission: 'create',
    input: missingRequest,
    unrepeatable: true,
    replies: { 200: ['The tasks in groups, each with what is proposed for it.', worksheet] },
    handle: (call, request) => ok(draftMissing(call.services, request, worksheetDrafter(call))),
  }),
  ...Object.entries(INSPECTIONS).map(([name, { description, input, output }]) =>
    route({
      method: 'post',
      path: `/v1/inspect/${name}`,
      summary: description,
      permission: 'create',
      input,
      replies: { 200: ['`more` is true if something was left out.', output] },
      handle: (call, body) => ok(inspectFor(call, name as Inspection, body)),
    }),
  ),
];
