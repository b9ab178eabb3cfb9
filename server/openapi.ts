import { OpenAPIRegistry, OpenApiGeneratorV31, type ResponseConfig } from '@asteasolutions/zod-to-openapi';
import { z } from 'zod';
import { health, problem } from '../core/contract/responses.ts';
import { type Descriptor, httpOf, ROUTE_NAMES, ROUTES } from '../core/contract/routes.ts';
import { LIMITS } from '../core/limits.ts';
import { rolesThatMay } from '../core/roles.ts';
import { BUILT_IN, jsonSchemaOf, type Registry } from '../criteria/registry.ts';

interface Variant {
  properties: Record<string, object>;
  required: string[];
}

const idempotencyKey = z.object({
  'Idempotency-Key': z
    .string()
    .optional()
    .describe(
      `Up to ${LIMITS.requestKeyLength} characters. A repeat with the same key and body gets the first outcome.`,
    ),
});

const REDACTED_CRITERION = {
  description: 'What is left of a criterion once its task has been redacted.',
  type: 'object',
  properties: { type: { type: 'string' }, critical: { type: 'boolean' } },
  required: ['type'],
  additionalProperties: false,
};

export function openApiDocument(criteria: Registry): object {
  const registry = new OpenAPIRegistry();
  registry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' });

  for (const route of ROUTE_NAMES) {
    const { method, path, hasBody } = httpOf(route);
    const { summary, permission, input, output, replies, ignoresKey }: Descriptor = ROUTES[route];
    const successes = Object.entries(replies).map(([status, description]) => [
      status,
      response(description, status === '204' ? undefined : output),
    ]);
    registry.registerPath({
      method,
      path,
      summary,
      description: `Roles: ${rolesThatMay(permission).join(', ')}.`,
      security: [{ token: [] }],
      request: {
        params: path.includes('{id}') ? z.object({ id: z.string() }) : undefined,
        query: !hasBody && input instanceof z.ZodObject ? input : undefined,
        headers: method === 'post' && !ignoresKey ? idempotencyKey : undefined,
        body: hasBody ? { content: { 'application/json': { schema: input } } } : undefined,
      },
      responses: {
        ...Object.fromEntries(successes),
        default: response('An RFC 9457 problem.', problem, 'application/problem+json'),
      },
    });
  }
  registry.registerPath({
    method: 'get',
    path: '/healthz',
    summary: 'See whether Postgres, Temporal, the workers and surveillance are healthy, and work is moving',
    responses: {
      200: response('All are healthy.', health),
      503: response('One is unhealthy. The body gives the cause.', health),
    },
  });

  registry.registerPath({
    method: 'get',
    path: '/metrics',
    summary: 'Read the metrics for Prometheus',
    responses: { 200: response('In its text format.', z.string(), 'text/plain') },
  });

  const generator = new OpenApiGeneratorV31(registry.definitions);
  const document = generator.generateDocument({ openapi: '3.1.0', info: { title: 'Countersign', version: '1' } });
  // The contract leaves these schemas open, because they depend on the plug-ins.
  Object.assign(document.components?.schemas ?? {}, {
    Criterion: criterionSchema(criteria),
    ShownCriterion: { anyOf: [{ $ref: '#/components/schemas/Criterion' }, REDACTED_CRITERION] },
  });
  return document;
}

/** A plug-in's fields may be of a zod type on which the OpenAPI generator throws, so zod itself describes those. */
function criterionSchema({ schemas }: Registry): object {
  const schema = BUILT_IN.schema.meta({ id: 'BuiltIn' });
  const { components } = new OpenApiGeneratorV31([{ type: 'schema', schema }]).generateComponents();
  const builtIn = components?.schemas?.BuiltIn as { oneOf: Variant[] };
  const plugins = [...schemas].filter(([type]) => !BUILT_IN.schemas.has(type));
  return { oneOf: [...builtIn.oneOf.flatMap(splitByPathOrGlob), ...plugins.map(([, schema]) => jsonSchemaOf(schema))] };
}

/** A type that takes either field is two variants, so that `path` stays required in the one that older clients know. */
function splitByPathOrGlob(variant: Variant): Variant[] {
  const { path, glob, ...others } = variant.properties;
  if (!path || !glob) return [variant];
  return Object.entries({ path, glob }).map(([name, schema]) => ({
    ...variant,
    properties: { ...others, [name]: schema },
    required: [...variant.required, name],
  }));
}

function response(description: string, schema?: z.ZodType, mediaType = 'application/json'): ResponseConfig {
  return { description, content: schema && { [mediaType]: { schema } } };
}
