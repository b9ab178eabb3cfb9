import {
  ApplicationFailure,
  defineSignal,
  isCancellation,
  log,
  rootCause,
  setHandler,
  uuid4,
} from '@temporalio/workflow';
import { CountersignError, messageOf } from '../core/errors.ts';
import { SENT_COMMANDS } from '../core/task/commands.ts';
import {
  COMMAND_FAILED,
  COMPLETE_SIGNAL,
  type CommandMessage,
  commandUpdate,
  parseCompletionSignal,
  RELOAD_SIGNAL,
  signalRequest,
} from '../core/task/messages.ts';
import type { CommitResult } from '../core/task/step.ts';
import type { TaskState } from './task-state.ts';

/** Messages may arrive with the workflow's start, so the handlers are set while the task is still loading. */
export function setHandlers(loading: Promise<TaskState>, isClosing: () => boolean): void {
  const validator = (_message: CommandMessage): void => {
    if (isClosing()) throw ApplicationFailure.nonRetryable('This run is closing.');
  };
  const onCommand = async (message: CommandMessage): Promise<CommitResult> => {
    try {
      const { command, request, tentative, expires_at } = message;
      const state = await loading;
      if (Date.parse(expires_at) >= Date.now()) return await state.apply(command, { request, tentative });
      // The command has expired. Reload, because a worker may have recorded it and then died.
      await state.reload('Its caller had stopped waiting, so the command is dropped');
      return { status: 'stale' };
    } catch (error) {
      if (isCancellation(error)) throw error;
      // A plain error would block the whole workflow. An ApplicationFailure fails only this update.
      throw ApplicationFailure.nonRetryable(rootCause(error), COMMAND_FAILED);
    }
  };
  for (const name of SENT_COMMANDS) setHandler(commandUpdate(name), onCommand, { validator });

  setHandler(defineSignal<[unknown]>(COMPLETE_SIGNAL), async (payload) => onCompletion(await loading, payload), {
    description: 'Say that the work is done: {"agent": "…", "result": "…", "request_id": "…"}',
  });
  setHandler(defineSignal(RELOAD_SIGNAL), async () => (await loading).reload('Read the task again'), {
    description: 'Read the task from Postgres again. Takes no input.',
  });
}

async function onCompletion(state: TaskState, payload: unknown): Promise<void> {
  try {
    const signal = parseCompletionSignal(payload);
    const { agent, result, claim_id, request_id = uuid4() } = signal;
    await state.apply(
      { type: 'complete', actor: agent, result, claim_id, new_claim_id: uuid4() },
      { request: signalRequest(state.task.id, signal, request_id) },
    );
  } catch (error) {
    if (isCancellation(error)) return;
    // A signal cannot return an error, and throwing would end the workflow, so record the refusal as an event.
    if (error instanceof CountersignError) {
      await state.refuseCompletion(error.refusal);
    } else {
      log.error('a completion could not be recorded', { cause: messageOf(error) });
      await state.refuseCompletion({ code: 'internal', message: "It could not be stored; see the worker's log." });
    }
  }
}
