import type { Criterion } from './contract/criteria.ts';
import type { CriterionOf } from './task/criteria.ts';
import { count, excerpt } from './text.ts';

/** What a criterion asks for, in words that follow "expected". */
export function expectation(criterion: Criterion): string {
  switch (criterion.type) {
    case 'sql_count':
      return criterion.delta ? `a change of ${range(criterion)} since the baseline` : range(criterion);
    case 'result_contains':
      return `a result with ${quoted(criterion)}`;
    case 'no_error':
      return `a result without ${criterion.pattern === undefined ? 'an error line or stack trace' : quoted(criterion)}`;
    case 'file_exists': {
      const { path, min_bytes = 1, contains, fresh } = criterion;
      const content = contains === undefined ? '' : ` that contains "${contains}"`;
      return `a file ${path} of at least ${count(min_bytes, 'byte')}${content}${fresh ? ', written since the first claim' : ''}`;
    }
    case 'llm_eval':
    case 'human_review':
      return criterion.prompt ?? "an operator's approval";
    case 'command':
      return `"${excerpt(criterion.run, 200)}" to exit with ${criterion.exit_code ?? 0}${and('print', criterion.output_contains)}`;
    case 'junit':
      return `"${excerpt(criterion.run, 200)}" to pass at least ${count(criterion.min_tests ?? 1, 'test')}, with none failing, gone or newly skipped`;
    case 'http':
      return `${excerpt(criterion.url, 200)} to answer ${criterion.status ?? 200}${and('say', criterion.body_contains)}`;
    case 'json_schema':
      return `${criterion.path === undefined ? 'a result' : `a file ${criterion.path}`} that fits the schema`;
    case 'sql_unchanged':
      return 'the same rows as at the baseline';
    case 'files_unchanged':
      return `nothing edited${criterion.allow_added ? '' : ', added'} or removed in ${criterion.paths.join(', ')}`;
    default:
      // A newer version may have stored a type that this one does not know.
      criterion satisfies never;
      return `a passing ${(criterion as Criterion).type} check`;
  }
}

function range({ min, max }: CriterionOf<'sql_count'>): string {
  if (min === undefined) return `at most ${max}`;
  if (max === undefined) return `at least ${min}`;
  return min === max ? `exactly ${min}` : `between ${min} and ${max}`;
}

function quoted({ pattern, regex }: CriterionOf<'result_contains' | 'no_error'>): string {
  return regex ? `/${pattern}/` : `"${pattern}"`;
}

function and(verb: string, text: string | undefined): string {
  return text === undefined ? '' : ` and ${verb} "${text}"`;
}
