import { startOldPostgres } from '../../support/old-postgres.ts';
import { testTaskTable } from '../../support/task-table-cases.ts';

testTaskTable({ major: 14, ...(await startOldPostgres(14, { pgvector: true })) });
