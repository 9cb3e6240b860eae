import { type EntryId, fromHex, type PersonId } from '../base/ids.ts'
import { verify } from '../identity/crypto.ts'
import type { Entry, Ref } from '../log/entry.ts'
import type { Act, ActBody, ActOf, Settings, Stewardship, Upgrade } from './acts.ts'
import type { History } from './history.ts'
import { Offices } from './offices.ts'
import { judgeActs, type Standing } from './rules.ts'

/** An entry that ends a link, with the people whose joins by it still count. */
interface LinkEnd {
  entry: Entry
  keep: Set<PersonId>
}

export interface Link extends ActBody<'auth.link'> {
  entry: Entry
  /** The people admitted by a use-limited link. */
  countersigned: PersonId[]
  revoked?: LinkEnd
  /** The removals with `joined` that an unlimited link had not seen. A join counts only if each of them keeps it. */
  removals?: LinkEnd[]
}

export interface Term extends Stewardship {
  /** Counts from 1. A later term outranks an earlier one. */
  number: number
  resignation: Ref | null
  entry: Entry
}

/** What the owner and the admins have decided: a pure function of the authority log. */
export interface Charter extends Settings, Standing {
  owner: PersonId
  ownerName: string
  founded: Entry
  private: boolean
  /** Set once a repository's file names the room, to the topic that it names. */
  repository?: string
  /** The first is the primary topic. */
  topics: string[]
  /** The topics that were added with `beneath`. */
  subtrees: Set<string>
  links: Map<EntryId, Link>
  cuts: ActOf<'auth.cut'>[]
  offices: Offices
  dismissals: ActOf<'auth.dismiss'>[]
  declined: Set<EntryId>
  /** Each bot, former ones too, with the person who made it. */
  bots: Map<PersonId, PersonId>
  terms: Term[]
  closes: ActOf<'auth.close'>[]
  deleted?: Entry
  upgrades: Set<Upgrade>
}

function endLinks(
  charter: Charter,
  { entry, body }: { entry: Entry; body: Pick<ActBody<'auth.revoke'>, 'links'> },
): void {
  for (const { link: id, keep } of body.links) {
    const link = charter.links.get(id)
    if (!link) continue
    link.revoked ??= { entry, keep: new Set() }
    for (const person of [...keep, ...charter.offices.spared(entry)]) link.revoked.keep.add(person)
  }
}

/**
 * Whoever is removed may know of a link that the remover does not, and could come back by it under a new key. So an
 * unlimited link is live only if it has seen every removal.
 */
function endUnseenLinks(charter: Charter, { entry, body }: Act, history: History): void {
  if (!('joined' in body) || !body.joined) return
  const removal = { entry, keep: new Set([...body.joined, ...charter.offices.spared(entry)]) }
  for (const link of charter.links.values()) {
    if (link.uses !== null || history.descends(link.entry.id, entry.id)) continue
    link.revoked ??= removal
    link.removals ??= []
    link.removals.push(removal)
  }
}

function countUse(link: Link | undefined, person: PersonId): void {
  // Two daemons may countersign one join.
  if (link && !link.countersigned.includes(person)) link.countersigned.push(person)
}

/** Without the person's consent, an admin could tie any member's place to her own. */
function noteBot({ bots, founded, offices, owner }: Charter, { entry, body }: ActOf<'auth.grant'>): void {
  if (!body.bot || bots.has(body.person) || !verify(body.person, 'bot', fromHex(founded.id), body.bot)) return
  bots.set(body.person, offices.all.get(entry.cites[0]?.id as EntryId)?.appointment.body.person ?? owner)
}

function apply(charter: Charter, act: Act): void {
  switch (act.kind) {
    case 'auth.room':
    case 'auth.appoint':
    case 'auth.cut_device':
      break
    case 'auth.update':
      Object.assign(charter, act.body, { limits: { ...charter.limits, ...act.body.limits } })
      break
    case 'auth.grant':
      if (act.body.link) countUse(charter.links.get(act.body.link), act.body.person)
      noteBot(charter, act)
      break
    case 'auth.link':
      charter.links.set(act.entry.id, { entry: act.entry, countersigned: [], ...act.body })
      break
    case 'auth.revoke':
      endLinks(charter, act)
      break
    case 'auth.cut':
      if (act.body.person !== charter.owner) charter.cuts.push(act)
      endLinks(charter, act)
      break
    case 'auth.dismiss':
      charter.dismissals.push(act)
      endLinks(charter, act)
      break
    case 'auth.decline':
      for (const request of act.body.requests) charter.declined.add(request)
      break
    case 'auth.add_topic':
      if (!charter.topics.includes(act.body.path)) charter.topics.push(act.body.path)
      if (act.body.beneath) charter.subtrees.add(act.body.path)
      break
    case 'auth.remove_topic':
      charter.topics = charter.topics.filter(path => path !== act.body.path)
      charter.subtrees.delete(act.body.path)
      break
    case 'auth.term':
      charter.terms.push({ ...act.body, number: charter.terms.length + 1, entry: act.entry })
      break
    case 'auth.close':
      charter.closes.push(act)
      endLinks(charter, act)
      break
    case 'auth.delete':
      charter.deleted ??= act.entry
      break
    case 'auth.upgrade':
      charter.upgrades.add(act.body.to)
      // A daemon that knows of any upgrade knows of erasure. So no purge waits for the owner, or on an admin's voidable act.
      charter.upgrades.add('erasure')
      break
  }
}

/** Acts take effect by depth and then id, so of two that were made apart every replica lets the same one win. */
export function foldCharter({ entry, body }: ActOf<'auth.room'>, history: History): Charter {
  const all = history.inOrder()
  const offices = new Offices(entry, all, history)
  const { acts, grants, deviceCuts, voided } = judgeActs(all, history, offices)
  const { owner_name, steward, ...settings } = body
  const charter: Charter = {
    acts,
    voided,
    offices,
    dismissals: [],
    owner: entry.log as PersonId,
    ownerName: owner_name,
    founded: entry,
    topics: [],
    subtrees: new Set(),
    links: new Map(),
    grants,
    cuts: [],
    deviceCuts,
    declined: new Set(),
    bots: new Map(),
    terms: [{ number: 1, steward, resignation: null, entry }],
    closes: [],
    upgrades: new Set(),
    ...settings,
  }
  for (const act of acts) apply(charter, act)
  for (const act of acts) endUnseenLinks(charter, act, history)
  return charter
}

export const isClosed = (charter: Charter): boolean => charter.closes.length > 0

/** Whether it has ever had one. Daemons that know nothing of them have stopped serving such a room. */
export const hasAdmins = (charter: Charter): boolean => charter.upgrades.has('admins')

export const currentTerm = (charter: Charter): Term => charter.terms.at(-1) as Term

export type LinkStatus = 'live' | 'expired' | 'revoked' | 'spent'

export function linkStatus(link: Link, now: number): LinkStatus {
  if (link.uses !== null && link.countersigned.length >= link.uses) return 'spent'
  if (link.expires !== null && now >= link.expires) return 'expired'
  return link.revoked ? 'revoked' : 'live'
}
