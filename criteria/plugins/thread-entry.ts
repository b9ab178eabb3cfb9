// Runs one method of a plug-in in a worker thread. The context's functions call back into the main thread.
import { pathToFileURL } from 'node:url';
import { parentPort } from 'node:worker_threads';
import { createBirpc } from 'birpc';
import type { CriterionDefinition } from '../define.ts';

export interface PluginCall {
  file: string;
  type: string;
  method: 'validate' | 'check' | 'askJudge';
  criterion: object;
  before?: unknown;
  limitMs: number;
  /** The context, split into what can be copied to a thread and the names of what cannot. */
  data: object;
  functions: string[];
}

export interface PluginThread {
  run(call: PluginCall): Promise<unknown>;
}

type ContextFunctions = Record<string, (...args: unknown[]) => unknown>;

const main = createBirpc<ContextFunctions, PluginThread>(
  {
    async run({ file, type, method, criterion, before, limitMs, data, functions }) {
      const definitions: CriterionDefinition[] = [(await import(pathToFileURL(file).href)).default].flat();
      const definition = definitions.find((candidate) => candidate.type === type);
      if (!definition?.[method]) throw new Error(`${file} has changed since it was loaded; restart`);
      const signal = AbortSignal.timeout(limitMs);
      const callbacks = functions.map((name) => [name, (...args: unknown[]) => main.$call(name, ...args)]);
      const context = { ...data, ...Object.fromEntries(callbacks), signal, cancelled: signal };
      return Reflect.apply(definition[method], definition, [criterion, context, before]);
    },
  },
  {
    post: (message) => parentPort?.postMessage(message),
    on: (listener) => parentPort?.on('message', listener),
    timeout: -1,
  },
);
