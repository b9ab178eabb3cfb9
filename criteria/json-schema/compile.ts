import { Ajv } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';

type Schema = Record<string, unknown>;

const OF_ONE_TYPE = ['properties', 'required', 'items', 'minItems'];
const SETS_A_TYPE = ['type', '$ref', 'enum', 'const', 'allOf', 'anyOf', 'oneOf'];

interface CompiledSchema {
  /** Keywords and formats that mean nothing, and so check nothing. */
  warnings: string[];
  violations(value: unknown): string[];
}

/** Throws on a schema that is malformed, or refers to one that it does not hold. */
export function compileSchema({ $schema: draft = '2020-12', ...schema }: Schema, allErrors = false): CompiledSchema {
  // An $async validator returns a promise, which would be read as "valid".
  if (schema.$async) throw new Error('$async is not part of JSON Schema');
  const warnings: string[] = [];
  const warn = (text: unknown): void => void warnings.push(String(text).replace('strict mode: ', ''));
  const ajv = new (validatorFor(String(draft)))({
    allErrors,
    strict: false,
    strictSchema: 'log',
    ownProperties: true,
    logger: { log: warn, warn, error: warn },
  });
  formats.default(ajv);
  ajv.removeKeyword('multipleOf').addKeyword({
    keyword: 'multipleOf',
    type: 'number',
    validate: isMultiple,
    errors: false,
    error: { message: ({ schema: step }) => `must be a multiple of ${step}` },
  });
  const validate = ajv.compile(schema);
  if (OF_ONE_TYPE.some((keyword) => keyword in schema) && !SETS_A_TYPE.some((keyword) => keyword in schema)) {
    warnings.push('the schema has no type, so a value of any other type fits it, such as a string');
  }
  return {
    warnings,
    violations(value) {
      if (validate(value)) return [];
      return (validate.errors ?? []).map(({ instancePath, message, params }) =>
        [instancePath || 'the value', message, detailOf(params)].filter(Boolean).join(' '),
      );
    },
  };
}

/** Ajv's `multipleOf` divides in binary floating point, where 19.99 is not a multiple of 0.01. */
function isMultiple(step: number, value: number): boolean {
  if (Number.isInteger(step)) return value % step === 0;
  const quotient = value / step;
  return Math.abs(quotient - Math.round(quotient)) <= Math.abs(quotient) * 2 * Number.EPSILON;
}

function detailOf({ additionalProperty, allowedValues, allowedValue }: Record<string, unknown>): string | undefined {
  const allowed = allowedValues ?? allowedValue;
  const detail = additionalProperty ?? (allowed === undefined ? undefined : JSON.stringify(allowed));
  return detail === undefined ? undefined : `(${detail})`;
}

function validatorFor(draft: string): typeof Ajv | typeof Ajv2019 | typeof Ajv2020 {
  if (draft.includes('2020-12')) return Ajv2020;
  if (draft.includes('2019-09')) return Ajv2019;
  if (/draft-0[67]/.test(draft)) return Ajv;
  throw new Error('$schema has to be draft 2020-12, 2019-09, 07 or 06');
}
