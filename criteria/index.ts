// The package's export "countersign/criteria": what a plug-in needs.
export { z } from 'zod';
export { relativePath } from '../core/contract/values.ts';
export type { Finding } from '../core/task/criteria.ts';
export type { DeclaredTraits as Traits } from '../core/task/traits.ts';
export {
  ask,
  type Before,
  type CheckContext,
  type CheckResult,
  type CriterionDefinition,
  type CriterionOf,
  defineCriterion,
  isFinding,
  type Problem,
  passIf,
  type ValidationContext,
} from './define.ts';
