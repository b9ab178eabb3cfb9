// jest-junit writes a `test.todo`, and a `test.failing` that fails, as if they had passed. It loads this file to add each
// test's real status to the report.

/** @param {{ status: string, failing?: boolean }} test */
module.exports = ({ status, failing }) => ({ 'jest.status': failing && status === 'passed' ? 'skipped' : status });
