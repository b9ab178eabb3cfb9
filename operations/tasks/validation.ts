import type { Criterion } from '../../core/contract/criteria.ts';
import { messageOf, refuse } from '../../core/errors.ts';
import { HEURISTIC } from '../../core/names.ts';
import { criterionName, evidenceQueries } from '../../core/task/criteria.ts';
import { excerpt } from '../../core/text.ts';
import { scriptWarnings } from '../../criteria/command/shell-script.ts';
import { subquery } from '../../criteria/sql/sources.ts';
import { patternWarning } from '../../criteria/text/patterns.ts';
import type { Services } from '../../runtime/services.ts';
import { inspectDependencies } from '../../store/dependencies.ts';
import { queryVetter } from '../surveillance/sources.ts';

/** Refuses criteria that could never be checked, and returns warnings about those that cannot be checked yet. */
export async function validateCriteria(services: Services, taskId: string, criteria: Criterion[]): Promise<string[]> {
  const vetQuery = queryVetter(services, taskId);

  async function vet(criterion: Criterion, at: string): Promise<string[]> {
    switch (criterion.type) {
      case 'sql_count':
        return vetQuery(criterion, at, criterion.query, criterion.source);
      case 'sql_unchanged':
        return vetQuery(criterion, at, `select from ${subquery(criterion.query)}`, criterion.source);
      case 'result_contains':
      case 'no_error': {
        const warning = criterion.pattern && patternWarning({ ...criterion, pattern: criterion.pattern });
        return warning ? [warning] : [];
      }
      case 'command':
      case 'junit':
        return scriptWarnings(criterion);
      case 'json_schema':
        return vetSchema(criterion.schema, at);
      case 'llm_eval': {
        const warnings = judgeWarnings(services.settings.judge);
        for (const { query, source } of evidenceQueries(criterion)) {
          warnings.push(...(await vetQuery(criterion, `${at}.evidence`, `select from ${subquery(query)}`, source)));
        }
        return warnings;
      }
      default:
        return [];
    }
  }

  const warnings: string[] = [];
  for (const [index, criterion] of criteria.entries()) {
    const found = await vet(criterion, `criteria[${index}]`);
    warnings.push(...found.map((text) => excerpt(`${criterionName(criterion, index)}: ${text}`, 700)));
  }
  return warnings;
}

function judgeWarnings(judge: Services['settings']['judge']): string[] {
  if (judge === HEURISTIC) return ['the judge is the heuristic, which only counts characters'];
  return judge ? [] : ['no judge is configured, so this will wait for an operator'];
}

async function vetSchema(schema: Record<string, unknown>, at: string): Promise<string[]> {
  const { compileSchema } = await import('../../criteria/json-schema/compile.ts');
  try {
    return [...new Set(compileSchema(schema).warnings)].slice(0, 5);
  } catch (error) {
    const cause = messageOf(error).replace(' ignored in schema', ', which could not be checked,');
    refuse('invalid', `${at}.schema: ${excerpt(cause, 500)}`);
  }
}

/** Refuses dependencies that do not exist, and returns those that are not met yet. */
export async function validateDependencies({ db }: Services, dependsOn: string[]): Promise<string[]> {
  if (dependsOn.length === 0) return [];
  const { unknown, unmet } = await inspectDependencies(db, dependsOn);
  if (unknown.length > 0)
    refuse('invalid', `depends_on: there is no task ${excerpt(unknown.join(', '), 500)}. Create it first.`);
  return unmet;
}
