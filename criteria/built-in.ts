// The built-in types, one line each.
export { command } from './command/command.ts';
export { fileExists } from './files/file-exists.ts';
export { filesChanged } from './files/files-changed.ts';
export { filesUnchanged } from './files/files-unchanged.ts';
export { http } from './http/http.ts';
export { humanReview } from './human-review.ts';
export { jsonSchema } from './json-schema/json-schema.ts';
export { llmEval } from './judge/llm-eval.ts';
export { junit } from './junit/junit.ts';
export { proof } from './junit/proof.ts';
export { references } from './references/references.ts';
export { settingsUnchanged } from './settings/settings-unchanged.ts';
export { sqlCount } from './sql/sql-count.ts';
export { sqlUnchanged } from './sql/sql-unchanged.ts';
export { sqlChanges } from './sql-changes/sql-changes.ts';
export { noError } from './text/no-error.ts';
export { resultContains } from './text/result-contains.ts';
