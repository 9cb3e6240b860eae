// Draws docs/performance.svg: npm run -s bench -- against-peers | node scripts/chart.mjs
import fs from 'node:fs'
import { text } from 'node:stream/consumers'

const line = await text(process.stdin)
const results = JSON.parse(line.slice(line.indexOf('{')))

const PANELS = {
  latencyMs: 'Write to visible on a peer, ms',
  singlyPerSecond: 'Writes a second, one at a time (more is better)',
  inFlightPerSecond: 'Writes a second, 100 in flight (more is better)',
  joinMs: 'Join and read 100,000 entries, ms',
  restartMs: 'Restart at 100,000 to first read, ms',
  restartMB: 'Memory after that restart, MB',
  diskMB: 'Disk at 100,000, MB',
}
const STORES = { roomd: ['roomd', '#0b62c4'], yjs: ['plain Yjs', '#8c959f'], autobase: ['Autobase', '#c2883a'] }
const [WIDTH, HEIGHT, BAR] = [380, 100, 220]
const figure = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 }).format

const panels = Object.entries(PANELS).map(([field, title], index) => {
  const stores = Object.keys(STORES).filter(store => store in results[field])
  const most = Math.max(...stores.map(store => results[field][store]))
  const bars = stores.map((store, row) => {
    const [[name, colour], value, y] = [STORES[store], results[field][store], 34 + row * 20]
    const length = Math.round((value / most) * BAR)
    return `<text y="${y}">${name}</text><rect x="75" y="${y - 12}" width="${length}" height="15" fill="${colour}"/>
<text x="${81 + length}" y="${y}">${figure(value)}</text>`
  })
  return `<g transform="translate(${16 + (index % 2) * WIDTH} ${12 + (index >> 1) * HEIGHT})">
<text y="12" font-weight="bold">${title}</text>\n${bars.join('\n')}</g>`
})

const size = `width="${2 * WIDTH}" height="${Math.ceil(panels.length / 2) * HEIGHT + 12}"`
fs.writeFileSync(
  'docs/performance.svg',
  `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="13" fill="#1f2328">
<title>roomd against plain Yjs and Autobase</title><rect ${size} fill="#fff"/>\n${panels.join('\n')}\n</svg>\n`,
)
