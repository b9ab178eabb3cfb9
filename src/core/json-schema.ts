import { Ajv } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';

type Schema = Record<string, unknown>;

export interface CompiledSchema {
  /** Keywords and formats that mean nothing, and so check nothing. */
  warnings: string[];
  violations(value: unknown): string[];
}

/** Throws on a schema that is malformed, or refers to one that it does not hold. */
export function compileSchema({ $schema: draft = '2020-12', ...schema }: Schema, allErrors = false): CompiledSchema {
  // Such a validator returns a promise, which would read as "valid".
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
  const validate = ajv.compile(schema);
  return {
    warnings,
    violations(value) {
      if (validate(value)) return [];
      return (validate.errors ?? []).map(({ instancePath, message, params }) =>
        [instancePath || 'the value', message, params.additionalProperty && `(${params.additionalProperty})`]
          .filter(Boolean)
          .join(' '),
      );
    },
  };
}

function validatorFor(draft: string): typeof Ajv | typeof Ajv2019 | typeof Ajv2020 {
  if (draft.includes('2020-12')) return Ajv2020;
  if (draft.includes('2019-09')) return Ajv2019;
  if (/draft-0[67]/.test(draft)) return Ajv;
  throw new Error('$schema has to be draft 2020-12, 2019-09, 07 or 06');
}
