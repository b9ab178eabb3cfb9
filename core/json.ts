/** Undefined if `text` is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    return undefined;
  }
}

/** The field that `name` leads to, as in `post.url`, `items.0.id` or `items[0].id`. Undefined if there is none. */
export function fieldAt(json: unknown, name: string): unknown {
  const whole = child(json, name);
  if (whole !== undefined) return whole;
  const keys = name.replace(/^\[(\d+)\]/, '$1').replace(/\[(\d+)\]/g, '.$1');
  return keys.split('.').reduce(child, json);
}

function child(parent: unknown, key: string): unknown {
  const has = typeof parent === 'object' && parent !== null && Object.hasOwn(parent, key);
  return has ? (parent as Record<string, unknown>)[key] : undefined;
}
