import { isDeepStrictEqual } from 'node:util'
import {
  createScanner,
  findNodeAtLocation,
  getNodeValue,
  type JSONPath,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser'

/** A file that cannot be edited safely. The message says why. */
export class Unfit extends Error {}

export const lineEndOf = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n')

/**
 * JSON with comments, edited in place. The parser's own `modify` moves comments and reformats their neighbours; here
 * every character that is not added or removed stays, so a removal undoes an addition exactly.
 */
export class JsonFile {
  text: string
  readonly #eol: string
  readonly #unit: string

  constructor(text: string) {
    this.#eol = lineEndOf(text)
    this.#unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  '
    const scanner = createScanner(text, true)
    scanner.scan()
    const blank = scanner.getTokenOffset() >= text.length
    this.text = blank ? `${text}${/[^\n]$/.test(text) ? this.#eol : ''}{}${this.#eol}` : text
    if (this.#node([])?.type !== 'object') throw new Unfit('it does not hold a JSON object')
  }

  get(path: JSONPath): unknown {
    const node = this.#node(path)
    // The parser's objects have no prototype, and so would equal nothing.
    return node && structuredClone(getNodeValue(node))
  }

  /** Empty unless there is a list. */
  list(path: JSONPath): unknown[] {
    const value = this.get(path)
    return Array.isArray(value) ? value : []
  }

  set(path: string[], value: unknown): void {
    const node = this.#node(path)
    if (node) {
      if (!isDeepStrictEqual(this.get(path), value))
        this.#splice(node.offset, node.length, this.#render(value, this.#indentAt(node.offset)))
      return
    }
    const [parent, key] = [path.slice(0, -1), path.at(-1) as string]
    if (this.#node(parent)) this.#append(parent, 'object', `${JSON.stringify(key)}: `, value)
    else this.set(parent, { [key]: value })
  }

  /** Adds it to a list that lacks it. */
  include(path: string[], value: unknown): void {
    if (!this.#node(path)) this.set(path, [value])
    else if (!this.list(path).some(other => isDeepStrictEqual(other, value))) this.#append(path, 'array', '', value)
  }

  /** Also removes each container that this leaves empty, but for the outermost. */
  remove(path: JSONPath): void {
    const value = this.#node(path)
    const node = value?.parent?.type === 'property' ? value.parent : value
    const container = node?.parent
    if (!node || !container) return
    const siblings = container.children ?? []
    const before = siblings[siblings.indexOf(node) - 1]
    const comma = this.#commaAfter(node)
    const spare = comma === undefined && before ? this.#commaAfter(before) : undefined
    if (comma !== undefined) this.#splice(comma, 1)
    const lead = this.text.slice(0, node.offset).trimEnd().length
    // What follows on the line must not end up inside a comment that ends the line before.
    const alone = /^[ \t]*\r?\n/.test(this.text.slice(node.offset + node.length))
    const start = alone || !this.text.slice(lead, node.offset).includes('\n') ? lead : node.offset
    this.#splice(start, node.offset + node.length - start)
    if (spare !== undefined) this.#splice(spare, 1)
    const left = this.#node(path.slice(0, -1)) as Node
    if (this.text.slice(left.offset + 1, left.offset + left.length - 1).trim() !== '') return
    if (path.length > 1) this.remove(path.slice(0, -1))
    else this.#splice(left.offset, left.length, '{}')
  }

  #append(path: string[], type: 'object' | 'array', label: string, value: unknown): void {
    const container = this.#node(path) as Node
    if (container.type !== type)
      throw new Unfit(`"${path.join('.')}" in it is not ${type === 'array' ? 'a list' : 'an object'}`)
    const last = container.children?.at(-1)
    const close = container.offset + container.length - 1
    const end = this.text.slice(0, close).trimEnd().length
    const trailing = last && this.#commaAfter(last) !== undefined ? ',' : ''
    const outer = this.#indentAt(container.offset)
    const spread = this.text.slice(end, close).includes('\n')
    const indent = outer + this.#unit
    const entry = `${this.#eol}${indent}${label}${this.#render(value, indent)}${trailing}`
    if (spread) this.#splice(end, 0, entry)
    else if (last) this.#splice(end, 0, ` ${label}${JSON.stringify(value)}${trailing}`)
    else this.#splice(end, close - end, entry + this.#eol + outer)
    if (last && !trailing) this.#splice(last.offset + last.length, 0, ',')
  }

  #node(path: JSONPath): Node | undefined {
    const errors: ParseError[] = []
    const root = parseTree(this.text, errors, { allowTrailingComma: true })
    const [error] = errors
    if (!error) return root && findNodeAtLocation(root, [...path])
    const line = this.text.slice(0, error.offset).split('\n').length
    throw new Unfit(`it is not valid JSON (${printParseErrorCode(error.error)} on line ${line})`)
  }

  #commaAfter({ offset, length }: Node): number | undefined {
    const scanner = createScanner(this.text, true)
    scanner.setPosition(offset + length)
    scanner.scan()
    return this.text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined
  }

  #indentAt(offset: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.text.lastIndexOf('\n', offset) + 1, offset))?.[0] ?? ''
  }

  #render(value: unknown, indent: string): string {
    return JSON.stringify(value, null, this.#unit).replaceAll('\n', this.#eol + indent)
  }

  #splice(offset: number, length: number, added = ''): void {
    this.text = this.text.slice(0, offset) + added + this.text.slice(offset + length)
  }
}
