export type Group<Item> = [Item, ...Item[]];

/** Keys are equal if their JSON is. Keeps the order in which they first appear. */
export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item, index: number) => unknown): Group<Item>[] {
  const groups = new Map<string, Group<Item>>();
  for (const [index, item] of items.entries()) {
    const key = JSON.stringify(keyOf(item, index));
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}
