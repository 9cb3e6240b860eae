// Writes small PDFs. It is plain JavaScript so that the benchmarks can use it too.

/** Draws text with its baseline starting at a point. `F1` is Helvetica. */
export const draw = (text, x, y, size = 10) =>
  `BT /F1 ${size} Tf ${x} ${y} Td (${text.replace(/[\\()]/g, '\\$&')}) Tj ET\n`

export const lines = texts => texts.map((text, index) => draw(text, 72, 720 - 12 * index)).join('')

export const stream = content => `<< /Length ${content.length} >>\nstream\n${content}\nendstream`

/** A page is its content, or `{ content, extra }` with more for its dictionary. `objects` are numbered from 4. */
export function pdf(pages, { fonts = '', objects = [], trailer = '' } = {}) {
  const first = 4 + objects.length
  const all = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, index) => `${first + 2 * index} 0 R`).join(' ')}] >>`,
    '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>',
    ...objects,
    ...pages.flatMap((page, index) => [
      `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F1 3 0 R ${fonts} >> >> /Contents ${first + 2 * index + 1} 0 R ${page.extra ?? ''} >>`,
      stream(page.content ?? page),
    ]),
  ]
  let text = '%PDF-1.4\n'
  const offsets = all.map((object, index) => {
    const offset = text.length
    text += `${index + 1} 0 obj\n${object}\nendobj\n`
    return `${String(offset).padStart(10, '0')} 00000 n \n`
  })
  const table = `xref\n0 ${all.length + 1}\n0000000000 65535 f \n${offsets.join('')}`
  const end = `trailer\n<< /Size ${all.length + 1} /Root 1 0 R ${trailer} >>\nstartxref\n${text.length}\n%%EOF\n`
  return Buffer.from(text + table + end, 'latin1')
}
