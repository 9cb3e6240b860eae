import fs from 'node:fs'
import path from 'node:path'
import JSZip from 'jszip'
import { onTestFinished } from 'vitest'
import { scratch } from './processes.ts'

/** A file in a folder of its own, which goes when the test ends. */
export function file(name, content) {
  const location = path.join(scratch(), name)
  fs.writeFileSync(location, content)
  return location
}

/** The names of the files that a device keeps for a room. */
export function filesOf({ home }, room_id) {
  const folder = path.join(home, 'files', room_id)
  return fs.existsSync(folder) ? fs.readdirSync(folder) : []
}

/** A team in a `World` whose homes are removed when the test ends. */
export async function teamWithHomes(world, names, options) {
  const team = await world.team(names, options)
  for (const { home } of team.members) onTestFinished(() => fs.rmSync(home, { recursive: true, force: true }))
  return team
}

const WORD = 'http://schemas.openxmlformats.org/wordprocessingml/2006/main'
const LINKS = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships'
const ROOTS = { header: 'hdr', footer: 'ftr' }

export const run = (text, properties = '') =>
  `<w:r><w:rPr>${properties}</w:rPr><w:t xml:space="preserve">${text}</w:t></w:r>`
export const paragraph = (content, properties = '') =>
  `<w:p><w:pPr>${properties}</w:pPr>${content.startsWith('<') ? content : run(content)}</w:p>`

/** A Word file with this body, and other parts by the type of their relationship. */
export function docx(body, parts = {}) {
  const mc = 'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
  const xml = (root, content) => `<?xml version="1.0"?><w:${root} xmlns:w="${WORD}" ${mc}>${content}</w:${root}>`
  const links = targets =>
    `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${targets
      .map(([type, target]) => `<Relationship Id="${type}" Type="${LINKS}/${type}" Target="${target}"/>`)
      .join('')}</Relationships>`
  const zip = new JSZip()
  zip.file('_rels/.rels', links([['officeDocument', 'word/document.xml']]))
  zip.file('word/document.xml', xml('document', `<w:body>${body}</w:body>`))
  zip.file('word/_rels/document.xml.rels', links(Object.keys(parts).map(type => [type, `${type}.xml`])))
  for (const [type, content] of Object.entries(parts)) zip.file(`word/${type}.xml`, xml(ROOTS[type] ?? type, content))
  return zip.generateAsync({ type: 'nodebuffer', compression: 'DEFLATE', compressionOptions: { level: 1 } })
}
