import { describe, expect, test } from 'vitest'
import { extractInChild } from '../../../src/features/documents/extract/child.ts'
import { extract } from '../../../src/features/documents/extract/extract.ts'
import { parseExtracted } from '../../../src/features/documents/extracted.ts'
import { cell, docx, paragraph, pptx, run, shape, xlsx } from '../../support/files.ts'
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

  test.each([
    ['word', text => text.split(/(?<= )/), 2],
    ['word, three times', text => text.split(/(?<= )/), 3],
    ['letter', text => [...text], 2],
    ['line', text => [text], 4],
  ])('bold that is made by printing each %s again reads once', async (_, cut, times) => {
    // Every letter of Courier is 6 points wide here.
    const fonts = '/F2 << /Type /Font /Subtype /Type1 /BaseFont /Courier >>'
    const text = 'In 2012 all 1100 books took off'
    let x = 72
    const page = cut(text).flatMap(piece => {
      const left = x
      x += 6 * piece.length
      return Array.from({ length: times }, (_, time) => draw(piece, left + 0.3 * time, 700).replace('F1', 'F2'))
    })
    expect(await textOf('a.pdf', pdf([page.join('')], { fonts }))).toBe(text)
  })

  test('so do narrow letters, and a paragraph that is printed again as a whole', async () => {
    const lefts = [72, 78.67, 80.89, 83.11, 85.33]
    const letters = [...'Bills'].map((letter, at) => draw(letter, lefts[at], 700) + draw(letter, lefts[at] + 0.3, 700))
    const shadow = shift => draw('Terms of', 72 + shift, 700 - shift) + draw('Sale', 72 + shift, 688 - shift)
    expect(await textOf('a.pdf', pdf([letters.join(''), shadow(0) + shadow(0.5)]))).toBe('Bills\nTerms of\nSale')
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

  test('an equation keeps its fractions and powers, and so does a superscript', async () => {
    const m = (name, ...content) =>
      `<m:${name}>${content.map(one => (one.startsWith('<') ? one : `<m:r><m:t>${one}</m:t></m:r>`)).join('')}</m:${name}>`
    const equations = [
      ['2.2×', m('sSup', m('e', '10'), m('sup', '-4'))],
      ['3', m('f', m('num', 'a+b'), m('den', '2c'))],
      [m('rad', m('deg'), m('e', m('sSubSup', m('e', 'x'), m('sub', 'i'), m('sup', 'n+1')), 'y'))],
      [
        m(
          'nary',
          '<m:naryPr><m:chr m:val="∑"/></m:naryPr>',
          m('sub', 'k=1'),
          m('sup', 'n'),
          m('e', m('d', m('e', 'k'))),
        ),
      ],
    ]
    const up = text => run(text, '<w:vertAlign w:val="superscript"/>')
    const body = [
      ...equations.map(parts => m('oMath', ...parts)),
      run('10') + up('-') + up('4') + run(' on the 1') + up('st'),
    ]
    expect((await textOf('a.docx', await docx(body.map(one => paragraph(one)).join('')))).split('\n')).toEqual([
      '2.2×10^-4',
      '3 (a+b)/(2c)',
      '√(x_i^(n+1) y)',
      '∑_(k=1)^n (k)',
      '10^-4 on the 1st',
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

describe('HTML', () => {
  test('it is read as a reader sees it, and cut at its headings', async () => {
    const page = `<!doctype html><title>Guide</title><style>p { color: red }</style><script>let a = '<p>no</p>'</script>
      <h2>Fees &amp;<br><i>costs</i><svg><title>link</title></svg><a href="#fees">¶</a></h2><p>Pay <b>with</b>in 10<sup>2</sup>&nbsp;<a href="/x">days</a><!-- or not -->
      <table><tr><th>Item<th>Cost<tr><td><p>Rent</p><td>40</table><dl><dt>Net<dd>Less tax</dl><pre>if a:\n  b</pre>`
    const { parts, outline } = await read('a.html', page)
    expect(outline).toEqual(['Guide', 'Fees & costs'])
    expect(parts.flatMap(({ text }) => text.split('\n')).filter(Boolean)).toEqual([
      'Guide',
      'Fees & costs',
      'Pay within 10^2 days',
      'Item | Cost',
      'Rent | 40',
      'Net',
      'Less tax',
      'if a:',
      '  b',
    ])
  })

  test('the encoding that it declares is used', async () => {
    const page = Buffer.from('<meta charset="windows-1252"><p>caf\xe9 \x80', 'latin1')
    expect(await textOf('A.HTM', page)).toBe('café €')
  })
})

test('a notebook is its prose, its code and what that printed', async () => {
  const outputs = [
    { output_type: 'stream', text: ['10%\r', '100%\r\n', 'done\n'] },
    { output_type: 'display_data', data: { 'image/png': 'iVBORw0KGgo=', 'text/plain': ['<Figure size 640x480>'] } },
    { output_type: 'display_data', data: { 'text/html': '<b>Loss</b> fell', 'text/plain': '<HTML object>' } },
    { output_type: 'error', ename: 'KeyError', evalue: "'id'", traceback: [] },
  ]
  const cells = [
    { cell_type: 'markdown', source: ['# Training\n', 'It takes "long".'] },
    { cell_type: 'code', source: '# no heading\nfit()', outputs },
  ]
  expect((await read('a.ipynb', JSON.stringify({ nbformat: 4, cells }))).parts).toEqual([
    {
      heading: 'Training',
      text: `# Training\nIt takes "long".\n\n# no heading\nfit()\n\nOutput:\n100%\ndone\nLoss fell\nKeyError: 'id'`,
    },
  ])
})

test('slides come in the order of the show, each with its title first, and its tables, charts and notes', async () => {
  const cells = ['Fee', '40'].map(text => `<a:tc><a:p><a:r><a:t>${text}</a:t></a:r></a:p></a:tc>`).join('')
  const points = (name, ...values) =>
    `<c:${name}>${values.map((value, at) => `<c:pt idx="${at}"><c:v>${value}</c:v></c:pt>`).join('')}</c:${name}>`
  const chart = `<c:ser>${points('tx', 'Sales')}${points('cat', 'May', 'June')}${points('val', 3, 5)}</c:ser>`
  const bytes = await pptx([
    { shapes: shape('Body') + shape('Plan', 'title') + shape('1', 'sldNum'), notesSlide: shape('Go slowly', 'body') },
    { shapes: '' },
    { shapes: `<p:graphicFrame><a:tbl><a:tr>${cells}</a:tr></a:tbl></p:graphicFrame>`, chart },
  ])
  expect((await read('a.pptx', bytes)).parts).toEqual([
    { heading: 'Plan', text: 'Plan\nBody\nNotes: Go slowly' },
    { text: '' },
    { text: 'Fee | 40\nSales | May 3 | June 5' },
  ])
})

test('a sheet has a line for each row, with its numbers as they are shown', async () => {
  const numbers = '<c r="B3" s="1"><v>0.15</v></c><c r="C3" s="2"><v>45720</v></c><c r="XFD3"><v>4006381333931</v></c>'
  const rows = `<row r="1">${cell('C1', 'Due')}</row><row r="3">${numbers}</row><row r="4"><c r="B4"><f>B3*2</f></c></row>`
  expect((await read('a.xlsx', await xlsx({ Budget: rows }))).parts).toEqual([
    { heading: 'Budget', text: ' | Due\n\n15% | 2025-03-04 | 4006381333931\n=B3*2' },
  ])
})

describe('what would be misread', () => {
  test('a merged cell leaves the others under their headings', async () => {
    const html = '<table><tr><th colspan=2>Plan<th>Fee<tr><td rowspan=2>Pro<td>EU<td>40<tr><td>US<td>50</table>'
    expect(await textOf('a.html', html)).toBe('Plan | | Fee\nPro | EU | 40\n| US | 50')
    const td = (text, properties = '') => `<w:tc><w:tcPr>${properties}</w:tcPr>${paragraph(run(text))}</w:tc>`
    const rows = [td('Pro', '<w:vMerge w:val="restart"/>') + td('40'), td('', '<w:vMerge/>') + td('50')]
    const table = `<w:tbl>${rows.map(row => `<w:tr>${row}</w:tr>`).join('')}</w:tbl>`
    expect(await textOf('a.docx', await docx(table))).toBe('Pro | 40\n | 50')
  })

  test('text that is crossed out is marked', async () => {
    expect(await textOf('a.html', '<p><del>30</del><ins>60</ins> days')).toBe('~~30~~60 days')
    const struck = '<w:r><w:rPr><w:strike/></w:rPr><w:t>30</w:t></w:r>'
    expect(await textOf('a.docx', await docx(paragraph(struck + run('60'))))).toBe('~~30~~60')
    const shapes = '<p:sp><a:p><a:r><a:rPr strike="sngStrike"/><a:t>30</a:t></a:r></a:p></p:sp>'
    expect(await textOf('a.pptx', await pptx([{ shapes }]))).toBe('~~30~~')
  })

  test('MathML keeps its fractions and powers', async () => {
    const math = '<math><mfrac><mn>1</mn><mn>2</mn></mfrac><mo>×</mo><msup><mn>10</mn><mn>3</mn></msup></math>'
    expect(await textOf('a.html', `<p>Add ${math}<span class="katex-html">21×103</span> g`)).toBe('Add 1/2 ×10^3 g')
  })

  test("a chart's dates and percentages are as it shows them", async () => {
    const points = (name, pattern, value) =>
      `<c:${name}><c:numCache><c:formatCode>${pattern}</c:formatCode><c:pt idx="0"><c:v>${value}</c:v></c:pt></c:numCache></c:${name}>`
    const chart = `<c:ser>${points('cat', 'm/d/yyyy', 45720)}${points('val', '0%', 0.15)}</c:ser>`
    expect(await textOf('a.pptx', await pptx([{ shapes: '', chart }]))).toBe('2025-03-04 15%')
  })

  test("a notebook's output from Windows keeps its lines", async () => {
    const cells = [{ cell_type: 'code', source: '', outputs: [{ text: 'one\r\r\n10%\r100%\r\r\n' }] }]
    expect(await textOf('a.ipynb', JSON.stringify({ cells }))).toBe('Output:\none\n100%')
  })

  test('PRIVATE: the secrets guard is given what an Office file holds and does not show', async () => {
    const sourceOf = async (name, bytes) => (await extract({ name, bytes })).source
    const unseen =
      '<w:del><w:r><w:delText>deleted</w:delText></w:r></w:del><w:r><w:rPr><w:vanish/></w:rPr><w:t> hidden</w:t></w:r>'
    expect(await sourceOf('a.docx', await docx(paragraph(run('Shown') + unseen)))).toContain('deleted hidden')
    const rows =
      '<row r="1"><c r="A1"><f>WEBSERVICE(&quot;https://x.example/?a=1&amp;key=k&quot;)</f><v>3</v></c></row>'
    expect(await sourceOf('a.xlsx', await xlsx({ Rates: rows }))).toContain('"https://x.example/?a=1&key=k"')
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
    ['a row past the last', 'a.xlsx', () => xlsx({ A: `<row>${cell('A999999999', 'x')}</row>` }), /damaged/],
    ['a truncated notebook', 'a.ipynb', () => '{"cells": [', /cut short/],
    ['a page that is all script', 'a.html', () => '<script>start()</script>', /no text/],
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
