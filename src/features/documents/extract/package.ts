import path from 'node:path'
import JSZip from 'jszip'
import { MIB, showSize } from '../../../blobs/sizes.ts'
import { damaged, Unreadable } from './reading.ts'
import { children, parseXml, xmlOf } from './xml.ts'

const MAX_UNZIPPED_BYTES = 64 * MIB

/** An element that holds text, an attribute that holds an address, or the end of a paragraph or a cell. */
const WORDING =
  /<(?:\w+:)?(t|delText|instrText|f)(?: [^<>]*)?>([^<]*)|\s(?:Target|connection|url)="([^"<]*)"|<\/(?:\w+:)?(?:p|si|is)>/g

/** The XML parts of a Word, PowerPoint or Excel file, by name. */
export class Package {
  readonly mainName: string
  readonly #roots = new Map<string, Element>()

  constructor(private readonly parts: ReadonlyMap<string, string>) {
    this.mainName = this.related('', 'officeDocument')[0] ?? 'word/document.xml'
  }

  /** What is changed in it is changed in `zipped` too. */
  root(name: string): Element | undefined {
    const text = this.parts.get(name)
    if (text !== undefined && !this.#roots.has(name)) this.#roots.set(name, parseXml(text))
    return this.#roots.get(name)
  }

  /** The parts that one part refers to, of the given types, by the id of the reference. */
  links(from: string, ...types: string[]): Map<string, string> {
    const { dir, base } = path.posix.parse(from)
    const links = children(this.root(path.posix.join(dir, '_rels', `${base}.rels`)))
      .filter(link => types.includes(path.posix.basename(link.getAttribute('Type') ?? '')))
      .map((link): [string, string] => [
        link.getAttribute('Id') ?? '',
        path.posix.resolve('/', dir, link.getAttribute('Target') ?? '').slice(1),
      ])
    return new Map(links.filter(([, name]) => this.parts.has(name)))
  }

  related(from: string, ...types: string[]): string[] {
    return [...this.links(from, ...types).values()]
  }

  relatedRoots(from: string, ...types: string[]): Element[] {
    return this.related(from, ...types).flatMap(name => this.root(name) ?? [])
  }

  /** Its texts and outside addresses, also those that no reader shows: hidden and deleted text, formulas, data connections. */
  allText(): string {
    const pieces = [...this.parts.values()].map(xml =>
      Array.from(xml.matchAll(WORDING), ([, tag, text, address]) =>
        tag === 't' ? text : `\n${text ?? address ?? ''}${address ? '\n' : ''}`,
      ).join(''),
    )
    return pieces.join('\n').replaceAll('&quot;', '"').replaceAll('&amp;', '&')
  }

  /** For a library, which so gets nothing that was not counted. */
  zipped(): Promise<Buffer> {
    const zip = new JSZip()
    for (const [name, text] of this.parts) {
      const root = this.#roots.get(name)
      zip.file(name, root ? xmlOf(root) : text)
    }
    return zip.generateAsync({ type: 'nodebuffer' })
  }
}

/** A zip's own account of their sizes may be false, so the bytes are counted as they come. */
export async function unzip(bytes: Buffer): Promise<Package> {
  const zip = await JSZip.loadAsync(bytes).catch(() => Promise.reject(damaged('Office file')))
  const parts = new Map<string, string>()
  let total = 0
  for (const file of zip.file(/\.(xml|rels)$/i)) {
    const chunks: Buffer[] = []
    await new Promise((resolve, reject) => {
      const stream = file.nodeStream().on('end', resolve)
      stream.on('error', () => reject(damaged('Office file')))
      stream.on('data', (chunk: Buffer) => {
        chunks.push(chunk)
        total += chunk.length
        if (total <= MAX_UNZIPPED_BYTES) return
        stream.pause()
        const problem = `This file unzips to more than ${showSize(MAX_UNZIPPED_BYTES)}, so it is too large or a zip bomb.`
        reject(new Unreadable(`${problem} If it is a real document, split it or save it as PDF.`))
      })
    })
    parts.set(file.name, new TextDecoder().decode(Buffer.concat(chunks)))
  }
  return new Package(parts)
}
