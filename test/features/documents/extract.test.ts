import { describe, expect, test } from 'vitest'
import { extractInChild } from '../../../src/features/documents/extract/child.ts'
import { extract } from '../../../src/features/documents/extract/extract.ts'
import { parseExtracted } from '../../../src/features/documents/extracted.ts'
import { docx, paragraph, run } from '../../support/files.ts'
import { draw, lines, pdf, stream } from '../../support/pdf.mjs'

const read = async (name, content) => parseExtracted((await extract({ name, bytes: Buffer.from(content) })).bytes)
const textOf = async (name, content) => (await read(name, content)).parts.map(({ text }) => text).join('\n')

describe('PDF', () => {
  test('words are rejoined across line ends, and compounds keep their hyphen', async () => {
    const page = lines([
      'The long-term supplier shall indem-',
      'nify the buyer under any long-',
      'term order for non-',
      'European goods.',
    ])
    expect(await textOf('a.pdf', pdf([page]))).toBe(
      'The long-term supplier shall indemnify the buyer under any long-term order for non-European goods.',
    )
  })

  test('columns that are drawn row by row are read one after the other, and a table by its rows', async () => {
    const left = [
      'The tenant shall keep the house in',
      'good repair and shall give it back',
      'in the state in which it was found',
      'when the lease has come to an end.',
    ]
    const right = [
      'The landlord may enter the house on',
      'two days of notice to see its state',
      'and may make the repairs that the',
      'tenant has failed to make in time.',
    ]
    const across = (a, b) =>
      a.map((text, row) => draw(text, 72, 700 - 12 * row) + draw(b[row], 320, 700 - 12 * row)).join('')
    const table = [
      ['Widget', 'Gadget', 'Sprocket', 'Flange'],
      ['12.50', '7.00', '0.35', '140.00'],
    ]
    const { parts } = await read('a.pdf', pdf([across(left, right), across(...table)]))
    expect(parts[0].text.replace(/\s+/g, ' ')).toBe([...left, ...right].join(' '))
    expect(parts[1].text).toBe('Widget\t12.50\nGadget\t7.00\nSprocket\t0.35\nFlange\t140.00')
  })

  test('a widely set heading is read as words', async () => {
    const page = `2 Tc ${draw('GENERAL TERMS', 72, 700)} 0 Tc ${draw('A B C D', 72, 688)}`
    expect(await textOf('a.pdf', pdf([page]))).toBe('GENERAL TERMS\nA B C D')
  })

  test('form values and comments are read, and hidden fields are not', async () => {
    const field = (name, value, flags) =>
      `<< /Subtype /Widget /FT /Tx /T (${name}) /V (${value}) /F ${flags} /Rect [0 0 9 9] >>`
    const comment = '<< /Subtype /Text /Contents (Check the date) /Rect [0 0 9 9] >>'
    const extra = `/Annots [${field('Town', 'Leeds', 4)} ${field('Trace', 'x1', 2)} ${comment}]`
    const text = await textOf('a.pdf', pdf([{ content: lines(['Application']), extra }]))
    expect(text.split(/\n+/).sort()).toEqual(['Application', 'Comment: Check the date', 'Town: Leeds'])
  })

  test('Japanese without an embedded font is read, and joined across lines', async () => {
    const descriptor = '<< /Type /FontDescriptor /FontName /HeiseiMin-W3 /Flags 6 >>'
    const system = '<< /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >>'
    const inner = `<< /Type /Font /Subtype /CIDFontType0 /BaseFont /HeiseiMin-W3 /CIDSystemInfo ${system} /FontDescriptor ${descriptor} >>`
    const fonts = `/F2 << /Type /Font /Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /UniJIS-UCS2-H /DescendantFonts [${inner}] >>`
    const show = (text, y) =>
      `BT /F2 10 Tf 72 ${y} Td <${Buffer.from(text, 'utf16le').swap16().toString('hex')}> Tj ET\n`
    expect(await textOf('a.pdf', pdf([show('東京都の契', 700) + show('約を解除する', 686)], { fonts }))).toBe(
      '東京都の契約を解除する',
    )
  })

  test('an Arabic ligature keeps the order of its letters', async () => {
    const map =
      'begincmap 1 begincodespacerange <00> <FF> endcodespacerange 3 beginbfchar <41> <0645> <42> <06440627> <43> <0633> endbfchar endcmap'
    const fonts = '/F2 << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /ToUnicode 4 0 R >>'
    expect(await textOf('a.pdf', pdf(['BT /F2 10 Tf 72 700 Td (ABC) Tj ET'], { fonts, objects: [stream(map)] }))).toBe(
      'سلام',
    )
  })

  test('a mixed file says which pages have no text', async () => {
    const bytes = pdf([lines(['Terms']), '0 0 99 99 re f', draw('3', 300, 40), lines(['Signed'])])
    expect(await extract({ name: 'A.PDF', bytes })).toMatchObject({ pages: 4, blank_pages: [2, 3] })
  })
})

describe('Word', () => {
  test('what a reader sees is there once, and what is hidden or deleted is not', async () => {
    const box = `<w:txbxContent>${paragraph('In a box')}</w:txbxContent>`
    const boxed = `<w:r><mc:AlternateContent><mc:Choice><w:drawing>${box}</w:drawing></mc:Choice><mc:Fallback><w:pict>${box}</w:pict></mc:Fallback></mc:AlternateContent></w:r>`
    const marks = '<w:r><w:footnoteReference w:id="1"/><w:commentReference w:id="1"/></w:r>'
    const changes = `<w:del><w:r><w:delText>ninety</w:delText></w:r></w:del><w:ins>${run('thirty')}</w:ins>`
    const cells = ['Fee', '40'].map(text => `<w:tc>${paragraph(text)}</w:tc>`).join('')
    const body = [
      paragraph(
        `${run('Pay in ')}${changes}${run(' secretly', '<w:vanish/>')}<w:fldSimple>${run(' days')}</w:fldSimple>${marks}`,
      ),
      paragraph(boxed),
      `<w:tbl><w:tr>${cells}</w:tr></w:tbl>`,
    ]
    const bytes = await docx(body.join(''), {
      footnotes: `<w:footnote w:id="1">${paragraph('Working days')}</w:footnote>`,
      comments: `<w:comment w:id="1" w:author="Legal">${paragraph('Too short')}</w:comment>`,
      header: paragraph('Confidential'),
    })
    expect((await textOf('a.docx', bytes)).split('\n')).toEqual([
      'Pay in thirty days[1]',
      '[1] Working days',
      'Comment by Legal: Too short',
      'In a box',
      'Fee | 40',
      'Page headers and footers',
      'Confidential',
    ])
  })

  test("clauses have their numbers, and a template's own heading styles count", async () => {
    const level = (depth, format, text) =>
      `<w:lvl w:ilvl="${depth}"><w:start w:val="1"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${text}"/></w:lvl>`
    const levels = level(0, 'decimal', '%1.') + level(1, 'decimal', '%1.%2') + level(2, 'lowerRoman', '(%3)')
    const at = depth => `<w:numPr><w:ilvl w:val="${depth}"/><w:numId w:val="1"/></w:numPr>`
    const clause = '<w:pStyle w:val="Clause"/>'
    const items = [
      ['Fees', clause],
      ['Due', at(1)],
      ['Term', clause],
      ['Start', at(1)],
      ['End', at(1)],
      ['early', at(2)],
      ['late', at(2)],
    ]
    const bytes = await docx(items.map(item => paragraph(...item)).join(''), {
      numbering: `<w:abstractNum w:abstractNumId="0">${levels}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>`,
      styles: `<w:style w:type="paragraph" w:styleId="Clause"><w:name w:val="Clause"/><w:pPr>${at(0)}<w:outlineLvl w:val="0"/></w:pPr></w:style>`,
    })
    expect((await read('a.docx', bytes)).parts).toEqual([
      { heading: '1. Fees', text: '1. Fees\n1.1 Due' },
      { heading: '2. Term', text: '2. Term\n2.1 Start\n2.2 End\n(i) early\n(ii) late' },
    ])
  })
})

describe('text', () => {
  const markdown = '---\ntitle: x\n---\n# Café\n\n```sh\n# not a heading\n```\n\nRésumé\n------\nNaïve 世界\n'

  test('Markdown is cut at its headings, and not in code or front matter', async () => {
    expect(await read('a.md', markdown)).toMatchObject({ title: 'Café', outline: ['Café', 'Résumé'] })
    expect(await textOf('a.md', markdown)).toBe(markdown.trimEnd())
    expect((await read('a.txt', markdown)).outline).toEqual([])
  })

  test.each([
    ['CRLF', 'a.md', markdown.replaceAll('\n', '\r\n')],
    ['CR', 'a.md', markdown.replaceAll('\n', '\r')],
    ['a byte-order mark', 'a.md', `\ufeff${markdown}`],
    ['UTF-16LE', 'a.md', Buffer.from(`\ufeff${markdown}`, 'utf16le')],
    ['UTF-16BE', 'a.md', Buffer.from(`\ufeff${markdown}`, 'utf16le').swap16()],
    ['decomposed accents', 'a.md', markdown.normalize('NFD')],
    ['spaces at its line ends', 'a.md', markdown.replaceAll('\n', ' \n')],
    ['colour codes', 'a.md', markdown.replace('Naïve', '\x1b[32mNaïve\x1b[0m')],
    ['capitals in its name', 'A.MD', markdown],
  ])('a file saved with %s reads the same', async (_, name, content) => {
    expect(await read(name, content)).toEqual(await read('a.md', markdown))
  })
})

describe('bad input', () => {
  const whole = pdf([lines(['One']), lines(['Two'])])
  const compound = Buffer.from('d0cf11e0a1b11ae1', 'hex')
  const locked = `/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <${'11'.repeat(32)}> /U <${'22'.repeat(32)}> >> /ID [<00> <00>]`

  test.each([
    ['a scan', 'a.pdf', () => pdf(['0 0 99 99 re f']), /scan/],
    ['a password', 'a.pdf', () => pdf([lines(['One'])], { trailer: locked }), /password/],
    [
      'a Word file with a password',
      'a.docx',
      () => Buffer.concat([compound, Buffer.from('EncryptedPackage', 'utf16le')]),
      /password/,
    ],
    ['a truncated PDF', 'a.pdf', () => whole.subarray(0, whole.indexOf('Two')), /cut short/],
    ['a truncated Word file', 'a.docx', async () => (await docx(paragraph('One'))).subarray(0, 300), /cut short/],
    ['too many pages', 'a.pdf', () => pdf(Array(2001).fill('')), /2001 pages/],
    ['an old .doc', 'a.doc', () => compound, /\.docx/],
    ['an error page', 'a.pdf', () => '<html>Not found</html>', /not a \.pdf/],
    ['bytes that are not text', 'a.txt', () => Buffer.from([0, 1, 2, 3]), /not text/],
    ['Latin-1', 'a.txt', () => Buffer.from('café au lait', 'latin1'), /save it as UTF-8/],
    ['nothing', 'a.md', () => ' \n', /no text/],
  ])('%s fails with what to do', async (_, name, make, reason) => {
    await expect(read(name, await make())).rejects.toThrow(reason)
  })

  test('a zip bomb is stopped by what it unzips to', async () => {
    const bytes = await docx(paragraph(' '.repeat(65 * 2 ** 20)))
    await expect(read('a.docx', bytes)).rejects.toThrow(/zip bomb/)
  })

  test('a reader that takes too long, or too much memory, is ended', async () => {
    const bytes = pdf(Array(2000).fill(lines(['Some words'])))
    const within = limits => extractInChild('a.pdf', bytes, { limits: { seconds: 300, memoryMib: 1536, ...limits } })
    expect((await within({ seconds: 0.01 })).reason).toMatch(/seconds/)
    expect((await within({ memoryMib: 40 })).reason).toMatch(/memory/)
  })
})
