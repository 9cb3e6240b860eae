import type { Part } from '../extracted.ts'
import { equationText, joinRuns, struck } from './equations.ts'
import { numberText } from './numbers.ts'
import type { Package } from './package.ts'
import { checkPages, damaged, type Reading } from './reading.ts'
import { child, children, outermost } from './xml.ts'

/** Placeholders that say the same on every slide, or only its number. */
const MARGINS = new Set(['sldNum', 'dt', 'ftr', 'hdr'])

const placeholderOf = (shape: Element): string => child(shape, 'nvSpPr', 'nvPr', 'ph')?.getAttribute('type') ?? ''
const isTitle = (shape: Element): boolean => ['title', 'ctrTitle'].includes(placeholderOf(shape))

function runText(run: Element): string {
  if (run.localName === 'br') return '\n'
  if (run.localName === 'm') return children(run).map(equationText).join('')
  if (run.localName === 'AlternateContent') return children(children(run)[0]).map(runText).join('')
  const text = child(run, 't')?.textContent ?? ''
  return /^(sng|dbl)Strike$/.test(child(run, 'rPr')?.getAttribute('strike') ?? '') ? struck(text) : text
}

function linesIn(element: Element): string[] {
  switch (element.localName) {
    case 'p': {
      const text = joinRuns(
        children(element),
        runText,
        run => Number.parseFloat(child(run, 'rPr')?.getAttribute('baseline') ?? '') > 0,
      )
      return text.trim() === '' ? [] : text.trim().split('\n')
    }
    case 'tr':
      return [
        children(element, 'tc')
          .map(cell => linesIn(cell).join(' '))
          .join(' | '),
      ]
    case 'ser':
      return [seriesText(element)]
    // The rest are the same again for older programs.
    case 'AlternateContent':
      return children(element).slice(0, 1).flatMap(linesIn)
    // A comment from before PowerPoint 365.
    case 'text':
      return [element.textContent ?? '']
    default:
      return MARGINS.has(placeholderOf(element)) ? [] : children(element).flatMap(linesIn)
  }
}

/** A chart stores a date as a count of days, and 15% as 0.15. */
function pointText(point: Element): string {
  const text = point.textContent?.trim() ?? ''
  const pattern = point.getAttribute('formatCode') || child(point.parentNode as Element, 'formatCode')?.textContent
  if (!pattern || text === '' || !Number.isFinite(Number(text))) return text
  const epoch = child(point.ownerDocument.documentElement, 'date1904')
  return numberText(Number(text), pattern, epoch !== undefined && !/^(0|false)$/.test(epoch.getAttribute('val') ?? ''))
}

/** A chart keeps a copy of the figures that it shows. */
function seriesText(series: Element): string {
  const points = (...names: string[]): Element[] =>
    names.flatMap(name => children(series, name)).flatMap(holder => outermost(holder, 'pt'))
  const labels = new Map(
    points('cat', 'xVal')
      .reverse()
      .map(point => [point.getAttribute('idx'), pointText(point)]),
  )
  const values = points('val', 'yVal').map(point =>
    `${labels.get(point.getAttribute('idx')) ?? ''} ${pointText(point)}`.trim(),
  )
  const name = children(series, 'tx').flatMap(holder => outermost(holder, 'v'))[0]?.textContent
  return [...(name ? [name] : []), ...values].join(' | ')
}

function readSlide(file: Package, name: string): Part {
  const slide = file.root(name) as Element
  const shapes = children(child(slide, 'cSld', 'spTree'))
  const title = shapes.filter(isTitle).flatMap(linesIn)
  const linked = (...types: string[]): string[] => file.relatedRoots(name, ...types).flatMap(linesIn)
  const notes = linked('notesSlide')
  const lines = [
    ...(['0', 'false'].includes(slide.getAttribute('show') ?? '') ? ['(Hidden slide)'] : []),
    ...title,
    ...shapes.filter(shape => !isTitle(shape)).flatMap(linesIn),
    ...linked('diagramData', 'chart'),
    ...(notes.length > 0 ? [`Notes: ${notes.join('\n')}`] : []),
    ...linked('comments').map(line => `Comment: ${line}`),
  ]
  return { text: lines.join('\n'), heading: title.join(' ') || undefined }
}

/** In the order of the show, which need not be that of the parts' names. */
export function readPptx(file: Package): Reading {
  const names = file.links(file.mainName, 'slide')
  const listed = children(child(file.root(file.mainName), 'sldIdLst'), 'sldId')
  checkPages(listed.length, 'presentation', 'slides')
  const parts = listed.map(({ attributes }) => {
    const name = names.get(
      Array.from(attributes).find(({ prefix, localName }) => prefix && localName === 'id')?.value ?? '',
    )
    if (name === undefined) throw damaged('presentation')
    return readSlide(file, name)
  })
  return { paged: true, unit: 'slide', parts, headings: parts.flatMap(({ heading }) => heading ?? []) }
}
