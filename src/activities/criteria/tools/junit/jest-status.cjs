// jest-junit writes a `test.todo` as if it had passed. It loads this file to add each test's real status to the report.

/** @param {{ status: string }} test */
module.exports = (test) => ({ 'jest.status': test.status });
