import { expect, test } from 'vitest'
import { formatLink, parseLink } from '../../src/authority/link-text.ts'

const invitation = {
  room: 'a1'.repeat(32),
  secret: new Uint8Array(32).fill(7),
  link: 'b2'.repeat(32),
  expires: 1_900_000_000_000,
  contacts: [{ device: 'c3'.repeat(32), addresses: ['/ip4/192.0.2.1/tcp/4001'] }],
  relays: [],
}
const link = formatLink(invitation)

const PASTED = {
  brackets: `<${link}>`,
  quotes: `“${link}”`,
  'a sentence': `Join us (${link}). See you there`,
  Markdown: `[the room](${link})`,
  code: `\`roomd join ${link}\``,
  'white space': `\n\t ${link}\u00a0\r\n`,
  'wrapped lines': link.replace(/.{60}/g, '$&\r\n> '),
  'invisible characters': `\ufeff${link.replace(/.{3}/g, '$&\u200b\u00ad')}\u200e`,
  capitals: link.toUpperCase(),
}

test.each(Object.entries(PASTED))('a link survives %s', (_how, pasted) => {
  expect(formatLink(parseLink(pasted))).toBe(link)
})

test('a link with any one character changed, or cut anywhere, is refused', () => {
  for (let at = 0; at < link.length; at++) {
    const changed = link.slice(0, at) + (link[at] === 'a' ? 'q' : 'a') + link.slice(at + 1)
    for (const mangled of [changed, link.slice(0, at)]) {
      expect(() => parseLink(mangled)).toThrow(expect.objectContaining({ code: 'link_invalid' }))
    }
  }
})

test('a bare room id is read out of its surroundings', () => {
  expect(parseLink(`room "${invitation.room.toUpperCase()}".`)).toEqual({ room: invitation.room })
})
