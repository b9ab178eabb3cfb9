import { dirname } from 'node:path';
import { inject } from 'vitest';
import { testHarmless } from '../../support/harmless-cases.ts';
import { addJournalRoles } from '../../support/tracked-source.ts';

const { postgresUrl, psql } = inject('backends');

testHarmless({ major: 18, bin: dirname(psql), ...(await addJournalRoles(postgresUrl)) });
