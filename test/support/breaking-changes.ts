const ANY = 'any';
const LOWER_BOUNDS = ['minimum', 'minLength', 'minItems'];
const UPPER_BOUNDS = ['maximum', 'maxLength', 'maxItems'];

/**
 * What a client written for the `before` document could trip over in `after`. A request may only accept more, and a
 * response may only say more. A new value or variant in a response is no break: clients are told to expect those.
 */
export function breakingChanges(before, after) {
  const resolve = (document, schema) =>
    schema?.$ref ? document.components.schemas[schema.$ref.split('/').at(-1)] : schema;

  const variantsOf = (schema) => schema.oneOf ?? schema.anyOf ?? [schema];
  const typesOf = (document, schema) =>
    variantsOf(schema).flatMap((variant) =>
      variant === schema ? (schema.type ?? ANY) : typesOf(document, resolve(document, variant)),
    );

  function compare(old, current, at, isRequest) {
    const [was, is] = [resolve(before, old), resolve(after, current)];
    if (!was) return [];
    if (!is) return [`${at} is gone`];
    const [narrow, wide] = isRequest
      ? [typesOf(before, was), typesOf(after, is)]
      : [typesOf(after, is), typesOf(before, was)];
    if (!wide.includes(ANY) && !narrow.every((type) => wide.includes(type))) return [`${at} has another type`];

    const [variants, successors] = [was, is].map(variantsOf);
    if (variants[0] !== was || successors[0] !== is) {
      const breaksOf = (variant) => successors.map((successor) => compare(variant, successor, at, isRequest));
      return variants.flatMap((variant) => breaksOf(variant).toSorted((a, b) => a.length - b.length)[0]);
    }

    const [needed, given] = (isRequest ? [is, was] : [was, is]).map(({ required = [] }) => required);
    const faults = [
      ...needed
        .filter((name) => !given.includes(name))
        .map((name) => `${isRequest ? 'now needs' : 'may lack'} ${name}`),
      ...(was.enum ?? []).filter((value) => is.enum?.includes(value) === false).map((value) => `has lost ${value}`),
      isRequest && is.enum && !was.enum && 'takes only some values',
      isRequest && was.default !== undefined && String(was.default) !== String(is.default) && 'has another default',
      isRequest && is.pattern && is.pattern !== was.pattern && 'has another pattern',
      isRequest && LOWER_BOUNDS.some((bound) => is[bound] > (was[bound] ?? -Infinity)) && 'has a higher minimum',
      isRequest && UPPER_BOUNDS.some((bound) => is[bound] < (was[bound] ?? Infinity)) && 'has a lower maximum',
    ];
    return [
      ...faults.filter(Boolean).map((fault) => `${at} ${fault}`),
      ...compare(was.items, is.items, `${at}[]`, isRequest),
      ...compare(was.additionalProperties, is.additionalProperties ?? {}, `${at}.*`, isRequest),
      ...Object.entries(was.properties ?? {}).flatMap(([name, schema]) =>
        compare(schema, is.properties?.[name], `${at}.${name}`, isRequest),
      ),
    ];
  }

  const bodyOf = (message) => Object.values(message?.content ?? {})[0]?.schema;
  const parametersOf = ({ parameters = [] }) => ({
    properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
    required: parameters.filter(({ required }) => required).map(({ name }) => name),
  });
  const rolesOf = ({ description = '' }) => description.match(/agent|author|operator/g) ?? ['anybody'];

  return Object.entries(before.paths).flatMap(([path, methods]) =>
    Object.entries(methods).flatMap(([method, was]) => {
      const [at, is] = [`${method} ${path}`, after.paths[path]?.[method]];
      if (!is) return [`${at} is gone`];
      return [
        ...rolesOf(was)
          .filter((role) => !rolesOf(is).includes(role))
          .map((role) => `${at} is closed to ${role}`),
        ...compare(parametersOf(was), parametersOf(is), `${at} parameters`, true),
        ...(is.requestBody?.required && !was.requestBody?.required ? [`${at} now needs a body`] : []),
        ...compare(bodyOf(was.requestBody), bodyOf(is.requestBody), `${at} body`, true),
        ...Object.entries(was.responses).flatMap(([status, response]) =>
          is.responses[status]
            ? compare(bodyOf(response), bodyOf(is.responses[status]), `${at} ${status}`, false)
            : `${at} ${status} is gone`,
        ),
      ];
    }),
  );
}
