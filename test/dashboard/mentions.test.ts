import { expect, test } from 'vitest'
import { addresseesOf, completing } from '../../src/dashboard/page/discussion/mentions.ts'

const ALL = [
  { participant_id: 'bob', name: 'Bob' },
  { participant_id: 'bobby', name: 'Bob Jones' },
  { participant_id: 'carol', name: 'Carol Díaz' },
  { participant_id: 'desk', name: 'Codex', label: 'Bob/Codex@desk' },
  { participant_id: 'laptop', name: 'Codex', label: 'Bob/Codex@laptop' },
]
const ids = all => all.map(({ participant_id }) => participant_id)
const reach = (text, said) => addresseesOf(text, ALL, { chosen: [], meant: [], dropped: [], ...said })

test.each([
  ['@bob, and (@Carol).', ['bob', 'carol']],
  ['@Bob Jones @carol diaz', ['bobby', 'carol']],
  ['@Bob/Codex@desk go', ['desk']],
  ['npm i @bob/utils', []],
  ['mail me@bob or open example.com/@bob', []],
  ['@bob.example @bob_x @bob-x @bob() @bobs', []],
  ['`@bob` and\n```\n@Carol\n```', []],
])('%s reaches %j', (text, expected) => expect(ids(reach(text).to)).toEqual(expected))

test('a name that two go by reaches nobody until one is chosen, and a mention can be taken off', () => {
  expect(reach('@Codex go')).toMatchObject({ to: [], unclear: [{ among: { length: 2 } }] })
  expect(reach('@Codex go', { meant: ['laptop'] })).toEqual({ to: [ALL[4]], unclear: [] })
  expect(reach('go', { meant: ['laptop'] }).to).toEqual([])
  expect(reach('@Bob go', { dropped: ['bob'] }).to).toEqual([])
})

test('a name is completed from any of its words, and only where a mention could be', () => {
  expect(['hi @c', '@dia', 'me@c', '`@c', 'c'].map(text => ids(completing(text, ALL).among))).toEqual([
    ['carol', 'desk', 'laptop'],
    ['carol'],
    [],
    [],
    [],
  ])
})
