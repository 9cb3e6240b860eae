import { useLayoutEffect, useState } from 'preact/hooks'

/** One value that the whole page shares. */
export class Store<Value> {
  readonly #listeners = new Set<(value: Value) => void>()

  constructor(public value: Value) {}

  set(value: Value): void {
    this.value = value
    for (const listener of this.#listeners) listener(value)
  }

  on(listener: (value: Value) => void): () => void {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }
}

export function useStore<Value>(store: Store<Value>): Value {
  const [, show] = useState(store.value)
  useLayoutEffect(() => {
    show(store.value)
    return store.on(show)
  }, [store])
  return store.value
}
