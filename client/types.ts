// The contract leaves criteria untyped, since core/ knows no criterion types. These types add typed criteria to it.
import type * as amendments from '../core/contract/amendments.ts';
import type * as definitions from '../core/contract/definitions.ts';
import type * as requests from '../core/contract/requests.ts';
import type * as responses from '../core/contract/responses.ts';
import type * as routines from '../core/contract/routines.ts';
import type { BuiltInCriterion } from '../criteria/registry.ts';

/** `Custom` is the criteria of your plug-ins: `CriterionOf<typeof yours>`, from "countersign/criteria". */
export type Criterion<Custom = never> = BuiltInCriterion | Custom;

type WithCriteria<Shape, Custom> = {
  [Key in keyof Shape]: Key extends 'criteria' | 'add_criteria' ? Criterion<Custom>[] : Shape[Key];
};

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
export type ApplyInput<Custom = never> = Omit<definitions.ApplyInput, keyof Definitions> & Partial<Definitions<Custom>>;
export type Exported<Custom = never> = Omit<definitions.Exported, keyof Definitions> & Definitions<Custom>;

export interface BulkOutcome<Custom = never> extends Omit<responses.BulkOutcome, 'items'> {
  items: WithCriteria<responses.BulkOutcome['items'][number], Custom>[];
}

export interface BulkAmendment<Custom = never> extends Omit<amendments.BulkAmendment, 'decision'> {
  decision: ActionInput<'amend', Custom>;
}

export type AmendPreview<Custom = never> = WithCriteria<amendments.AmendPreview, Custom>;

export interface AmendOutcome<Custom = never> extends BulkOutcome<Custom> {
  previews?: AmendPreview<Custom>[];
}
