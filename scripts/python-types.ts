// Generates the Python client's types from the API's schemas. `npm test -- python-types --update` writes the file.
import { z } from 'zod';
import { taskEvidence } from '../core/contract/evidence.ts';
import { taskSpec } from '../core/contract/requests.ts';
import * as responses from '../core/contract/responses.ts';

type Schema = z.core.JSONSchema.JSONSchema;

const LINE_LENGTH = 120;

const HEADER = `"""The API's JSON. Generated from core/contract/ by: npm test -- python-types --update"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict
`;

const { task, dryRun, problem } = responses;

const ALIASES = { State: task.shape.state, Verdict: dryRun.shape.verdict.unwrap(), ErrorCode: problem.shape.code };

/** The classes of answers, each after those that it uses. An object inside one is named after its field. */
const ANSWERS: [name: string, schema: z.ZodType, base?: string][] = [
  ['Feedback', responses.feedback],
  ['Check', responses.check, 'Feedback'],
  ['Expectation', task.shape.expectations.element],
  ['DryRun', dryRun],
  ['Verification', task.shape.verification.unwrap(), 'DryRun'],
  ['Escalation', responses.escalation],
  ['Task', task],
  ['CreatedTask', responses.createdTask, 'Task'],
  ['TaskDetail', responses.taskDetail, 'Task'],
  ['AwaitedTask', responses.awaitedTask, 'TaskDetail'],
  ['Patch', taskEvidence.shape.patch.unwrap()],
  ['CheckWithEvidence', taskEvidence.shape.checks.element, 'Check'],
  ['Evidence', taskEvidence],
];

export function pythonTypes(): string {
  /** The name of each type, by its schema as JSON. */
  const names = new Map<string, string>();
  const classes = new Map<string, { schema: Schema; text: string }>();

  function typeOf(schema: Schema, nameForClass: string, isInput: boolean): string {
    const known = names.get(JSON.stringify(schema));
    if (known) return known;
    const variants = schema.anyOf ?? (Array.isArray(schema.type) && schema.type.map((type) => ({ ...schema, type })));
    if (variants) return variants.map((variant) => typeOf(variant, nameForClass, isInput)).join(' | ');
    if (schema.enum) return `Literal[${schema.enum.map((value) => JSON.stringify(value)).join(', ')}]`;
    if (schema.properties) return addClass(nameForClass, schema, isInput);
    if (schema.type === 'array')
      return `${isInput ? 'Sequence' : 'list'}[${typeOf(schema.items as Schema, nameForClass, isInput)}]`;
    const scalar = { string: 'str', integer: 'int', number: 'float', boolean: 'bool', null: 'None' }[
      String(schema.type)
    ];
    // What is left is a record or a criterion, whose fields depend on its type.
    return scalar ?? `${isInput ? 'Mapping' : 'dict'}[str, Any]`;
  }

  function addClass(name: string, schema: Schema, isInput: boolean, base = 'TypedDict'): string {
    const inherited = classes.get(base)?.schema.properties ?? {};
    const [required, optional]: [string[], string[]] = [[], []];
    for (const [field, value] of Object.entries(schema.properties ?? {})) {
      if (field in inherited) continue;
      const type = typeOf(value as Schema, `${name}${pascalCase(field)}`, isInput);
      (schema.required?.includes(field) ? required : optional).push(wrapped(`    ${field}: ${type}`, '    '));
    }
    // Python 3.10 has no NotRequired, so the required fields of a mixed class are a base class.
    const text =
      required.length > 0 && optional.length > 0
        ? `${classText(`_Required${name}`, base, required)}\n\n${classText(name, `_Required${name}, total=False`, optional)}`
        : classText(name, optional.length > 0 ? `${base}, total=False` : base, [...required, ...optional]);
    classes.set(name, { schema, text });
    names.set(JSON.stringify(schema), name);
    return name;
  }

  const aliases = Object.entries(ALIASES).map(([name, schema]) => {
    const line = wrapped(`${name} = ${typeOf(jsonSchemaOf(schema), name, false)}`, '');
    names.set(JSON.stringify(jsonSchemaOf(schema)), name);
    return `${line}\n`;
  });
  addClass('TaskSpec', jsonSchemaOf(taskSpec, 'input'), true);
  for (const [name, schema, base] of ANSWERS) addClass(name, jsonSchemaOf(schema), false, base);
  return [`${HEADER}\n${aliases.join('')}`, ...[...classes.values()].map(({ text }) => text)].join('\n\n');
}

/** Without ids and descriptions, so that a type has the same schema wherever it is used. */
function jsonSchemaOf(schema: z.ZodType, io: 'input' | 'output' = 'output'): Schema {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io, metadata: z.registry() });
  return rest;
}

function classText(name: string, bases: string, fields: string[]): string {
  return `class ${name}(${bases}):\n${fields.join('\n')}\n`;
}

/** Only a Literal can be too long for its line. It then gets a line for each value, as ruff writes it. */
function wrapped(line: string, indent: string): string {
  if (line.length <= LINE_LENGTH) return line;
  return line.replace(/Literal\[(.*)\]/, (_, values: string) => {
    const lines = values.split(', ').map((value) => `${indent}    ${value},\n`);
    return `Literal[\n${lines.join('')}${indent}]`;
  });
}

function pascalCase(name: string): string {
  return name.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());
}
