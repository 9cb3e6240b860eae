import { Graph, layout, type Point } from '@dagrejs/dagre'

export interface Picture {
  width: number
  height: number
  /** Each task's top left corner. */
  corners: Map<string, Point>
  arrows: { from: string; to: string; path: string }[]
}

type Needs = Map<string, Set<string>>

function reaches(needs: Needs, from: string, to: string): boolean {
  const reached = new Set([from])
  for (const id of reached) for (const need of needs.get(id) ?? []) reached.add(need)
  return reached.has(to)
}

/** An arrow that others imply says nothing of the order, and the long ones are what tangles a picture and slows its layout. */
function dropImplied(needs: Needs): void {
  for (const [id, own] of needs) {
    for (const need of [...own]) {
      own.delete(need)
      if (!reaches(needs, id, need)) own.add(need)
    }
  }
}

/** A curve that leaves and reaches each point level. */
const pathThrough = (points: readonly Point[]): string =>
  points
    .map(({ x, y }, place) => {
      const last = points[place - 1]
      return last ? `C${(last.x + x) / 2},${last.y} ${(last.x + x) / 2},${y} ${x},${y}` : `M${x},${y}`
    })
    .join('')

/** Places each task to the right of those that it depends on. */
export function layOut(
  tasks: readonly (readonly [id: string, needs: string[]])[],
  box: { width: number; height: number },
): Picture {
  const needs: Needs = new Map(tasks.map(([id, own]) => [id, new Set(own)]))
  dropImplied(needs)
  // The library keeps nodes as an object's keys, and a task may be called "constructor".
  const node = (id: string): string => `task ${id}`
  const graph = new Graph().setGraph({ rankdir: 'LR', nodesep: 14, ranksep: 56, marginx: 16, marginy: 16 })
  for (const id of needs.keys()) graph.setNode(node(id), { ...box })
  const pairs = [...needs].flatMap(([to, own]) => Array.from(own, from => ({ from, to })))
  for (const { from, to } of pairs) graph.setEdge(node(from), node(to), {})
  layout(graph)
  const side = (id: string, way: number, up = 0): Point => {
    const { x, y } = graph.node(node(id))
    return { x: x + (way * box.width) / 2, y: y - up }
  }
  const arrows = pairs.map(({ from, to }) => {
    // The library gives a point in each column that an arrow passes, and one in each gap. It is level across a column.
    const passed = (graph.edge(node(from), node(to)).points as Point[])
      .slice(1, -1)
      .filter((_, place) => place % 2 === 1)
    const way = side(from, 0).x < side(to, 0).x ? 1 : -1
    const across = passed.flatMap(({ x, y }) => [-way, way].map(edge => ({ x: x + (edge * box.width) / 2, y })))
    return { from, to, path: pathThrough([side(from, way), ...across, side(to, -way)]) }
  })
  const { width = 0, height = 0 } = graph.graph()
  return { width, height, arrows, corners: new Map(Array.from(needs.keys(), id => [id, side(id, -1, box.height / 2)])) }
}
