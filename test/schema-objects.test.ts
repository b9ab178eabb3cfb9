import { expect, test } from 'vitest';
import { withClient } from '../src/cli/dev/postgres.ts';
import { listSchemaObjects } from '../src/store/catalog.ts';
import { migrate } from '../src/store/migrate.ts';
import { createDatabase } from './support/product.ts';

const COMMAND = 'npm test -- schema-objects --update';

test(`the list of the schema's objects is what the migrations make (if not, run: ${COMMAND})`, async () => {
  const url = await createDatabase();
  await migrate(url);
  const objects = await withClient(url, listSchemaObjects);
  const source = [
    `// What the migrations make. After adding one, write this file anew with: ${COMMAND}`,
    'export const SCHEMA_OBJECTS: string[] = [',
    ...objects.map((name) => `  '${name}',`),
    '];\n',
  ];
  await expect(source.join('\n')).toMatchFileSnapshot('../src/store/schema-objects.ts');
});
