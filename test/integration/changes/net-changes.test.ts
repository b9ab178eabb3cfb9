import { inject } from 'vitest';
import { testChanges } from '../../support/change-cases.ts';
import { addJournalRoles } from '../../support/tracked-source.ts';

testChanges(await addJournalRoles(inject('backends').postgresUrl));
