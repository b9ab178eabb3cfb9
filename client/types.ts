// The contract leaves criteria untyped, since core/ knows no criterion types. These types add typed criteria to it.
import type * as amendments from '../core/contract/amendments.ts';
import type * as definitions from '../core/contract/definitions.ts';
import type * as requests from '../core/contract/requests.ts';
import type * as responses from '../core/contract/responses.ts';
import type * as routines from '../core/contract/routines.ts';
import type { BuiltInCriterion } from '../criteria/registry.ts';

/** `Custom` is the criteria of your plug-ins: `CriterionOf<typeof yours>`, from "countersign/criteria". */
export type Criterion<Custom = never> = BuiltInCriterion | Custom;

/** The fields of requests and answers that hold tasks, routines or amendments. */
type Nested = 'items' | 'tasks' | 'routines' | 'decision' | 'previews';

export type WithCriteria<Shape, Custom> = Shape extends (infer Item)[]
  ? WithCriteria<Item, Custom>[]
  : {
      [Key in keyof Shape]: Key extends Nested
        ? WithCriteria<Shape[Key], Custom>
        : [Key, unknown[]] extends ['criteria' | 'add_criteria', Shape[Key]]
          ? Criterion<Custom>[]
          : Shape[Key];
    };

/** The server has validated the criteria in its answers. `Custom` is the caller's word for what its plug-ins accept. */
export function withTypedCriteria<Shape, Custom>(answer: Shape): WithCriteria<Shape, Custom> {
  return answer as WithCriteria<Shape, Custom>;
}

export type TaskInput<Custom = never> = WithCriteria<requests.TaskInput, Custom>;
export type ActionInput<Name extends requests.Action, Custom = never> = WithCriteria<
  requests.ActionInput<Name>,
  Custom
>;
export type Task<Custom = never> = WithCriteria<responses.TaskView, Custom>;
export type CreatedTask<Custom = never> = WithCriteria<responses.CreatedTask, Custom>;
export type ClaimedTask<Custom = never> = WithCriteria<responses.ClaimedTask, Custom>;
export type TaskDetail<Custom = never> = WithCriteria<responses.TaskDetail, Custom>;
export type VerdictStatus<Custom = never> = WithCriteria<responses.VerdictStatus, Custom>;
export type AwaitedTask<Custom = never> = WithCriteria<responses.AwaitedTask, Custom>;
export type RoutineInput<Custom = never> = WithCriteria<routines.RoutineInput, Custom>;
export type RoutineChanges<Custom = never> = WithCriteria<routines.RoutineChanges, Custom>;
export type Routine<Custom = never> = WithCriteria<routines.RoutineView, Custom>;
export type SavedRoutine<Custom = never> = WithCriteria<routines.SavedRoutine, Custom>;

export interface Definitions<Custom = never> {
  tasks: (TaskInput<Custom> & { id: string })[];
  routines: (RoutineInput<Custom> & { id: string })[];
}
export type ApplyInput<Custom = never> = WithCriteria<definitions.ApplyInput, Custom>;
export type Exported<Custom = never> = Omit<definitions.Exported, keyof Definitions> & Definitions<Custom>;
export type BulkOutcome<Custom = never> = WithCriteria<responses.BulkOutcome, Custom>;
export type BulkAmendment<Custom = never> = WithCriteria<amendments.BulkAmendment, Custom>;
export type AmendPreview<Custom = never> = WithCriteria<amendments.AmendPreview, Custom>;
export type AmendOutcome<Custom = never> = WithCriteria<amendments.AmendOutcome, Custom>;
