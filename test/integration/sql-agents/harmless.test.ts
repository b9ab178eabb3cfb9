import { dirname } from 'node:path';
import { inject } from 'vitest';
import { testTaskTable } from '../../support/task-table-cases.ts';

const { postgresUrl, psql } = inject('backends');

testTaskTable({ major: 18, bin: dirname(psql), url: postgresUrl });
