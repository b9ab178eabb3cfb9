import { testRealRunners } from './real-runners.ts';

await testRealRunners('jest');
