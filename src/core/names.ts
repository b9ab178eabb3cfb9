/** Names go into Temporal's search attributes, which must not hold free text. */
export const ACTOR_NAME = /^\w[\w.@:/-]{0,127}$/;
export const ACTOR_NAME_RULE = 'letters, digits and . _ - @ : /, starting with a letter or digit, at most 128';

export const FIX_SUFFIX = /\.fix-\d+$/;

export function fixId(rootId: string, fixNumber: number): string {
  return `${rootId}.fix-${fixNumber}`;
}

export function workflowId(taskId: string): string {
  return `task:${taskId}`;
}
