import { expect, test } from 'vitest';
import { withClient } from '../../../cli/dev/postgres.ts';
import { listSchemaObjects } from '../../../store/catalog.ts';
import { migrate } from '../../../store/migrate.ts';
import { createDatabase } from '../../support/product.ts';

const COMMAND = 'npm test -- schema-objects --update';

test(`the list of the schema's objects is what the migrations make (if not, run: ${COMMAND})`, async () => {
  const url = await createDatabase();
  await migrate(url);
  const objects = (await withClient(url, listSchemaObjects)).filter((name) => !/^(trigger|function|view) /.test(name));
  const source = [
    `// What the numbered migrations make. After adding one, write this file anew with: ${COMMAND}`,
    'export const SCHEMA_OBJECTS: string[] = [',
    ...objects.map((name) => `  '${name}',`),
    '];\n',
  ];
  await expect(source.join('\n')).toMatchFileSnapshot('../../../store/schema-objects.ts');
});
