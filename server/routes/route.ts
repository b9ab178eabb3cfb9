import type { z } from 'zod';
import type { Permission } from '../../core/roles.ts';
import type { Call } from '../../operations/commands/idempotency.ts';

export type Reply = { status: 200 | 201 | 202; body: object } | { status: 204 };

/** One description serves both the router and the OpenAPI document. */
export interface Route<Input extends z.ZodType = z.ZodType> {
  method: 'get' | 'post' | 'patch' | 'delete';
  /** In OpenAPI's form: `/v1/tasks/{id}`. */
  path: string;
  summary: string;
  permission: Permission;
  /** The body of a POST or a PATCH, or the query of a GET. */
  input?: Input;
  /** The route ignores Idempotency-Key: it only reads, or its response has a token's secret, which is not stored. */
  unrepeatable?: true;
  replies: Partial<Record<Reply['status'], [description: string, schema?: z.ZodType]>>;
  handle(call: Call, input: z.output<Input>, id: string): Promise<Reply>;
}

export function route<Input extends z.ZodType>(definition: Route<Input>): Route {
  return definition;
}

export async function ok(body: object | Promise<object>): Promise<Reply> {
  return { status: 200, body: await body };
}
