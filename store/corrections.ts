/** SQL for the last task in the chain of corrections that `id` belongs to. Its state is the outcome of the chain. */
export function lastFixOf(id: string): string {
  return `select fix.* from countersign.tasks named join countersign.tasks fix on fix.root_id = named.root_id
          where named.id = ${id} order by fix.fix_number desc limit 1`;
}
