/** Shows items, in order, until their JSON would pass so many characters. It always takes the first. */
export function within<Item, Shown>(
  chars: number,
  all: readonly Item[],
  show: (item: Item) => Shown,
): { items: Shown[]; truncated: boolean } {
  const items: Shown[] = []
  let left = chars
  for (const item of all) {
    const shown = show(item)
    left -= JSON.stringify(shown).length
    if (left < 0 && items.length > 0) return { items, truncated: true }
    items.push(shown)
  }
  return { items, truncated: false }
}
