// The JSON Schema of a tool's input, as a model is shown it. OpenAI and Vertex refuse a whole request over one keyword,
// so only what both take is published. Zod still enforces the rest.
import { z } from 'zod';

type Schema = z.core.JSONSchema.JSONSchema;
type Source = Schema | boolean;

/** Not `pattern` or `format`: each provider has its own dialect of the first, and its own list of the second. */
const COPIED = ['description', 'default', 'minimum', 'maximum', 'minLength', 'maxLength', 'minItems', 'maxItems'];

/** Vertex has no schema without a type, and OpenAI no array without items. */
const PLAIN_VALUES: Schema[] = [{ type: 'string' }, { type: 'number' }, { type: 'boolean' }, { type: 'object' }];
const ANY_VALUE: Schema[] = [...PLAIN_VALUES, { type: 'array', items: { anyOf: PLAIN_VALUES } }, { type: 'null' }];

export function toolSchemaOf(input: z.ZodType): Record<string, unknown> {
  const root = z.toJSONSchema(input, { io: 'input', unrepresentable: 'any' });
  return portable(root, { ...root.$defs });
}

/** Vertex takes nothing beside `anyOf`, and has `nullable` instead of a type for null. */
function portable(source: Source, definitions: Record<string, Schema>): Schema {
  const all = choicesOf(source, definitions);
  const typed = all.filter(({ type }) => type !== 'null');
  const choices = typed.map((choice) => (typed.length < all.length ? { ...choice, nullable: true } : choice));
  return choices.length > 1 ? { anyOf: choices } : (choices[0] ?? { type: 'string', nullable: true });
}

/** The alternatives that a schema allows, each of one type. */
function choicesOf(source: Source, definitions: Record<string, Schema>): Schema[] {
  const schema = typeof source === 'boolean' ? {} : source;
  const { $ref, type, anyOf = schema.oneOf } = schema;
  const copied = Object.fromEntries(Object.entries(schema).filter(([keyword]) => COPIED.includes(keyword)));
  // A definition is not inlined in itself, so recursion ends in "any value".
  const { [$ref?.replace('#/$defs/', '') ?? '']: defined, ...others } = definitions;
  const members = Array.isArray(type) ? type.map((one) => ({ ...schema, type: one })) : defined ? [defined] : anyOf;
  if (members || !type) {
    return (members ?? ANY_VALUE)
      .flatMap((member) => choicesOf(member, others))
      .map((choice) => ({ ...copied, ...choice }));
  }
  return [{ type, ...copied, ...contentsOf(schema, definitions) }];
}

function contentsOf(schema: Schema, definitions: Record<string, Schema>): Schema {
  const { type, properties = {}, required = [], additionalProperties, items, prefixItems = [] } = schema;
  const values = schema.const === undefined ? schema.enum : [schema.const];
  // Vertex has enums only of strings.
  if (type === 'string') return values ? { enum: values } : {};
  if (type === 'array') {
    const anyOf = [prefixItems, items || []].flat() as Schema[];
    return { items: portable(anyOf.length > 0 ? { anyOf } : {}, definitions) };
  }
  if (type !== 'object') return {};
  const fields = Object.entries(properties).map(([name, field]) => [name, portable(field, definitions)]);
  const needed = required.filter((name) => name in properties);
  return {
    ...(fields.length > 0 && { properties: Object.fromEntries(fields) }),
    ...(needed.length > 0 && { required: needed }),
    // Without this, a server that enforces the schema would allow only the listed fields.
    ...(fields.length > 0 && additionalProperties && { additionalProperties: true }),
  };
}
