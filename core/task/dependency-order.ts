import { refuse } from '../errors.ts';
import { listSome } from '../text.ts';

interface Dependent {
  id: string;
  depends_on: string[];
}

const MAX_STEPS_SHOWN = 12;

/** Groups rows into waves that depend only on earlier waves or on ids outside `rows`. The rest are `circular`. */
export function inWaves<Row extends Dependent>(
  rows: Row[],
): { waves: Row[][]; circular: { row: Row; cause: string }[] } {
  const ids = new Set(rows.map(({ id }) => id));
  const waitsFor = new Map(rows.map((row) => [row, new Set(row.depends_on.filter((id) => ids.has(id)))]));
  const dependents = new Map<string, Row[]>([...ids].map((id) => [id, []]));
  for (const [row, needed] of waitsFor) for (const id of needed) dependents.get(id)?.push(row);

  const waves: Row[][] = [];
  let wave = rows.filter((row) => waitsFor.get(row)?.size === 0);
  while (wave.length > 0) {
    waves.push(wave);
    wave = wave.flatMap(({ id }) =>
      (dependents.get(id) ?? []).filter((row) => waitsFor.get(row)?.delete(id) && waitsFor.get(row)?.size === 0),
    );
  }

  const left = rows.filter((row) => waitsFor.get(row)?.size);
  const next = new Map(left.map((row) => [row.id, [...(waitsFor.get(row) ?? [])][0]]));
  return { waves, circular: left.map((row) => ({ row, cause: describeCycle(row.id, next) })) };
}

export function dependsOnRefused(ids: string[]): string {
  return `depends_on: it needs ${listSome(ids)}, which could not be imported. Fix that first, and import again`;
}

/** Sorts tasks after their dependencies, otherwise keeping the given order. Refuses cycles and duplicate ids. */
export function inDependencyOrder<Spec extends Partial<Dependent> & Pick<Dependent, 'depends_on'>>(
  tasks: Spec[],
): Spec[] {
  const byId = new Map<string, Spec>();
  for (const task of tasks) {
    if (task.id === undefined) continue;
    if (byId.has(task.id)) refuse('invalid', `two tasks have the id ${task.id}`);
    byId.set(task.id, task);
  }
  const ordered = new Set<Spec>();
  const visit = (task: Spec | undefined, trail: Spec[]): void => {
    if (task === undefined || ordered.has(task)) return;
    const path = [...trail, task];
    if (trail.includes(task)) refuse('invalid', `depends_on goes in a circle: ${path.map(({ id }) => id).join(' → ')}`);
    for (const id of task.depends_on) visit(byId.get(id), path);
    ordered.add(task);
  };
  for (const task of tasks) visit(task, []);
  return [...ordered];
}

function describeCycle(start: string, next: Map<string, string | undefined>): string {
  const trail = [start];
  while (new Set(trail).size === trail.length && trail.at(-1) !== '…') {
    trail.push((trail.length < MAX_STEPS_SHOWN && next.get(trail.at(-1) ?? '')) || '…');
  }
  return `depends_on goes in a circle: ${trail.join(' → ')}. Take one of these dependencies out`;
}
