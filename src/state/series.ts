import { ordinal } from '../store/store.ts'
import { LOCAL_MARK, type State } from './state.ts'

const PAGE_ITEMS = 512

/** An item, after the place of its entry in this replica's order of arrival. */
export type Numbered<Item> = [arrival: number, item: Item]

/** What a cursor needs of a series. */
export type Readable<Item> = Pick<Series<Item>, 'after' | 'before'>

/**
 * Items in the order that their entries reached this replica, in pages of one Y.Array each. A cursor over it never
 * skips an entry that came late, and stays good after a rebuild. An entry adds at most one item to a series.
 */
export class Series<Item> {
  readonly group: string

  constructor(private readonly name: string) {
    this.group = LOCAL_MARK + name
  }

  /** A series of its own for one subject. */
  of(subject: string): Series<Item> {
    return new Series(`${this.name}:${encodeURIComponent(subject)}`)
  }

  /** Gives the name of the page that took it. */
  append(state: State, arrival: number, item: Item): string {
    const last = state.names(this.group).at(-1)
    const fits = last !== undefined && (state.read(last)?.length ?? 0) < PAGE_ITEMS
    const page = fits ? last : this.#pageAt(arrival)
    state.write(page).push([arrival, item])
    return page
  }

  /** The items of the one page in which an arrival falls, oldest first. */
  around(state: State, arrival: number): Numbered<Item>[] {
    const pages = state.names(this.group)
    const name = pages[this.#pageOf(pages, arrival)]
    return name === undefined ? [] : this.#items(state, name)
  }

  /** Oldest first. */
  *after(state: State, arrival: number): Generator<Numbered<Item>> {
    const pages = state.names(this.group)
    for (const name of pages.slice(Math.max(0, this.#pageOf(pages, arrival)))) {
      for (const numbered of this.#items(state, name)) if (numbered[0] > arrival) yield numbered
    }
  }

  /** Newest first. */
  *before(state: State, arrival: number = 2 ** 48 - 1): Generator<Numbered<Item>> {
    const pages = state.names(this.group)
    for (let page = this.#pageOf(pages, arrival); page >= 0; page--) {
      const items = this.#items(state, pages[page] as string)
      for (const numbered of items.reverse()) if (numbered[0] < arrival) yield numbered
    }
  }

  #pageAt(arrival: number): string {
    return `${this.group}/${ordinal(arrival)}`
  }

  #pageOf(pages: readonly string[], arrival: number): number {
    const bound = this.#pageAt(arrival)
    return pages.findLastIndex(name => name <= bound)
  }

  #items(state: State, name: string): Numbered<Item>[] {
    return (state.read(name)?.items() ?? []) as Numbered<Item>[]
  }
}
