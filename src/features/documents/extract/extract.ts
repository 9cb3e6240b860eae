import { showSize } from '../../../blobs/sizes.ts'
import type { Extracted } from '../extracted.ts'
import { MAX_HEADING, MAX_OUTLINE, MAX_PARTS, MAX_TEXT_BLOB_BYTES } from '../limits.ts'
import { keyTerms } from './key-terms.ts'
import type { Package } from './package.ts'
import { needsPassword, type OnPage, type Reading, Unreadable } from './reading.ts'
import { readText } from './text.ts'

export interface Source {
  name: string
  bytes: Buffer
}

export interface Extraction {
  /** The text blob. */
  bytes: Uint8Array
  pages: number | null
  blank_pages: number[]
  source?: Reading['source']
}

const COMPOUND_FILE = '\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1'

async function readOffice(file: Package): Promise<Reading> {
  switch (file.root(file.mainName)?.localName) {
    case 'document':
      return (await import('./docx.ts')).readDocx(file)
    case 'presentation':
      return (await import('./pptx.ts')).readPptx(file)
    case 'workbook':
      return (await import('./xlsx.ts')).readXlsx(file)
    default:
      throw new Unreadable(
        'This is a zip file, but not a .docx, .pptx or .xlsx. Export it as one of those or as PDF, and add that.',
      )
  }
}

/** The bytes decide, since files are often saved under the wrong name. Only the kinds of text are told by their names. */
async function read({ name, bytes }: Source, onPage: OnPage): Promise<Reading> {
  const start = bytes.toString('latin1', 0, 1024)
  if (start.startsWith('%PDF-') || (/\.pdf$/i.test(name) && start.includes('%PDF-')))
    return (await import('./pdf.ts')).readPdf(bytes, onPage)
  if (start.startsWith('PK\x03\x04')) {
    const file = await (await import('./package.ts')).unzip(bytes)
    return { ...(await readOffice(file)), source: file.allText() }
  }
  if (start.startsWith(COMPOUND_FILE)) {
    if (bytes.includes('EncryptedPackage', 0, 'utf16le')) throw needsPassword('Office file')
    throw new Unreadable(
      'This is an old Office file, such as a .doc. Save it as .docx, .pptx, .xlsx or PDF, and add that.',
    )
  }
  if (start.startsWith('{\\rtf')) throw new Unreadable('This is an RTF file. Save it as .docx or PDF, and add that.')
  const claimed = /\.(pdf|docx?|pptx|xlsx)$/i.exec(name)?.[0]
  if (claimed) {
    throw new Unreadable(
      `This is not a ${claimed} file, whatever its name says: it may be a failed download. Get it again, or export it afresh.`,
    )
  }
  if (/\.(x?html|htm)$/i.test(name) || (!name.includes('.') && /^\W*<(!doctype )?html/i.test(start)))
    return (await import('./html.ts')).readHtml(bytes)
  if (/\.ipynb$/i.test(name)) return (await import('./notebook.ts')).readNotebook(bytes)
  return readText(bytes, /\.(md|mdx|markdown|mdown|mkd)$/i.test(name))
}

const asHeading = (text: string): string =>
  text.normalize().replace(/\s+/g, ' ').trim().slice(0, MAX_HEADING).toWellFormed()

/** Throws `Unreadable` for a file that cannot be a document. */
export async function extract(source: Source, onPage: OnPage = () => {}): Promise<Extraction> {
  const reading = await read(source, onPage)
  const { paged, unit } = reading
  const parts = reading.parts.map(({ text, heading }) => ({
    text: text.toWellFormed().normalize(),
    heading: heading && asHeading(heading),
  }))
  const blank = parts.flatMap(({ text }, index) => (text.trim() === '' ? index + 1 : []))
  if (blank.length === parts.length) {
    throw new Unreadable(
      paged && !unit
        ? 'This PDF has no readable text: it is probably a scan. Run OCR on it (with ocrmypdf, say), and add the result.'
        : 'This file has no text. Check that it is the right one, and that it was saved.',
    )
  }
  const outline = [...new Set(reading.headings.slice(0, 4 * MAX_OUTLINE).map(asHeading))].filter(Boolean)
  const extracted: Extracted = {
    paged,
    unit,
    parts,
    title: outline[0],
    outline: outline.slice(0, MAX_OUTLINE),
    key_terms: keyTerms(parts),
  }
  const bytes = Buffer.from(JSON.stringify(extracted))
  if (bytes.length > MAX_TEXT_BLOB_BYTES || parts.length > MAX_PARTS) {
    throw new Unreadable(
      `Its text is over the limit of ${showSize(MAX_TEXT_BLOB_BYTES)} or ${MAX_PARTS} sections. Split it, and add the parts.`,
    )
  }
  // An empty sheet is no scan, and hides nothing from a search.
  const blank_pages = paged && unit !== 'sheet' ? blank : []
  return { bytes, pages: paged ? parts.length : null, blank_pages, source: reading.source }
}
