// Names and texts inside SQL. Criteria may not import pg, which has the same functions.

export function identifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function literal(text: string): string {
  return `E'${text.replace(/['\\]/g, '$&$&')}'`;
}

export function textArray(texts: string[]): string {
  return `array[${texts.map(literal)}]::text[]`;
}
