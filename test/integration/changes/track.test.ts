import { inject } from 'vitest';
import { testTrack } from '../../support/track-cases.ts';
import { addJournalRoles } from '../../support/tracked-source.ts';

testTrack(await addJournalRoles(inject('backends').postgresUrl));
