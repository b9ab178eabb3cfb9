import { createOccurrence, supersedeEarlier } from '../operations/routines/occurrences.ts';
import type { Services } from '../runtime/services.ts';

export interface RoutineActivities {
  createOccurrence(routineId: string, trigger: 'schedule' | 'operator', firingId: string): Promise<string | null>;
  supersedeEarlier(taskId: string): Promise<void>;
}

export function routineActivities(services: Services): RoutineActivities {
  return {
    createOccurrence: (routineId, trigger, firingId) => createOccurrence(services, routineId, trigger, firingId),
    supersedeEarlier: (taskId) => supersedeEarlier(services, taskId),
  };
}
