import type { CSSProperties, JSX } from 'preact'
import { pulse } from '../data/pulse.ts'
import { useQuery } from '../data/query.ts'
import { type Info, useRoom } from '../data/room.ts'
import { useStore } from '../data/store.ts'
import { Icon, type IconName } from '../ui/icon.tsx'
import { Time, type Tone } from '../ui/parts.tsx'
import { count } from '../ui/words.ts'

export type Peer = Info['sync']['peers'][number]

/** In the order in which they are drawn. `by` is what lies between the two machines. */
export const WAYS = {
  direct: { text: 'direct', tone: 'good' },
  dht: { text: 'direct, punched', tone: 'good', by: { icon: 'punched', name: 'DHT' } },
  relay: { text: 'by relay', tone: 'busy', by: { icon: 'relay', name: 'Relay' } },
  member: { text: 'by a member', tone: 'busy', by: { icon: 'people', name: 'Member' } },
  mailbox: { text: 'by the mailbox', tone: 'busy', by: { icon: 'mailbox', name: 'Mailbox' } },
  offline: { text: 'offline', tone: 'plain' },
} satisfies Record<string, WayShown>
type Way = keyof typeof WAYS

interface WayShown {
  text: string
  tone: Tone
  by?: { icon: IconName; name: string }
}

/** A device that has never written to the mailbox may not be able to use it. */
export const wayTo = ({ path, device_id }: Peer, pushed: Record<string, string> = {}): Way =>
  path ?? (pushed[device_id] ? 'mailbox' : 'offline')

export function syncSummary({ sync, members, mailbox }: Info): { text: string; tone: Tone } {
  const { undelivered } = sync
  // A bot has a machine only while a job runs.
  const bots = new Set(members.flatMap(({ member_id, bot }) => (bot ? member_id : [])))
  const peers = sync.peers.filter(({ path, member_id }) => path || !bots.has(member_id))
  const connected = peers.filter(({ path }) => path).length
  if (pulse.value.status !== 'live') return { text: 'Daemon stopped', tone: 'bad' }
  if (mailbox?.failure) return { text: 'Mailbox not in use', tone: connected > 0 ? 'warn' : 'bad' }
  if (connected > 0) return { text: `${connected} of ${peers.length} connected`, tone: 'good' }
  if (mailbox && !mailbox.last_exchange) return { text: 'Opening the mailbox', tone: 'busy' }
  if (mailbox) return undelivered > 0 ? { text: 'Sending', tone: 'busy' } : { text: 'By mailbox', tone: 'good' }
  if (peers.length === 0) return { text: 'Only this machine', tone: 'plain' }
  return { text: undelivered > 0 ? `${undelivered} undelivered` : 'Nobody connected', tone: 'warn' }
}

const MOST_DRAWN = 6
const ROW = 60
/** In hundredths of the picture's width. */
const ACROSS = { you: 11, between: 33, peer: 52 }

const at = (x: number, y: number): CSSProperties => ({ left: `${x}%`, top: `${y}px` })
const curve = (x1: number, y1: number, x2: number, y2: number): string =>
  `M${x1} ${y1}C${(x1 + x2) / 2} ${y1} ${(x1 + x2) / 2} ${y2} ${x2} ${y2}`

interface Branch extends WayShown {
  way: Way
  y: number
  ends: { peer: Peer; y: number }[]
}

/** One for each way that is in use. A mailbox has one even while nobody depends on it. */
function branchesOf({ sync, mailbox }: Info, pushed?: Record<string, string>): { branches: Branch[]; rows: number } {
  const branches: Branch[] = []
  let rows = 0
  for (const way of Object.keys(WAYS) as Way[]) {
    const peers = sync.peers.filter(peer => wayTo(peer, pushed) === way).slice(0, Math.max(0, MOST_DRAWN - rows))
    const taken = Math.max(peers.length, Number(way === 'mailbox' && mailbox !== undefined))
    const ends = peers.map((peer, index) => ({ peer, y: (rows + index + 0.5) * ROW }))
    const failing = way === 'mailbox' && mailbox?.failure && { tone: 'bad' as const }
    if (taken > 0) branches.push({ way, ...WAYS[way], ...failing, y: (rows + taken / 2) * ROW, ends })
    rows += taken
  }
  return { branches, rows: Math.max(1, rows) }
}

function lineOf({ by, y, ends }: Branch, middle: number): string {
  const trunk = by ? curve(ACROSS.you, middle, ACROSS.between, y) : ''
  const [x, from] = by ? [ACROSS.between, y] : [ACROSS.you, middle]
  return trunk + ends.map(end => curve(x, from, ACROSS.peer, end.y)).join('')
}

const Stops = ({ branch: { way, by, y, ends, text, tone } }: { branch: Branch }): JSX.Element => (
  <div class={tone} data-way={way}>
    {by && (
      <span class="between" style={at(ACROSS.between, y)}>
        <Icon name={by.icon} />
        <small>{by.name}</small>
      </span>
    )}
    {ends.map(({ peer, y }) => (
      <div key={peer.device_id} class="peer" style={at(ACROSS.peer, y)}>
        <bdi class="line name">{peer.name}</bdi>
        <small class="line">
          {text}
          {peer.path && peer.behind > 0 && ` · ${peer.behind} behind`}
        </small>
      </div>
    ))}
  </div>
)

function Delivery({ info: { sync, mailbox } }: { info: Info }): JSX.Element {
  const isShared = sync.peers.length > 0 || mailbox !== undefined
  return (
    <>
      {isShared && sync.undelivered > 0 ? (
        <span class="warn">{count(sync.undelivered, 'change')} saved here, and nowhere else yet.</span>
      ) : (
        `${count(sync.entries, 'entry', 'entries')}${isShared ? '. Yours are delivered' : ''}.`
      )}
      {mailbox?.last_exchange && (
        <>
          {' '}
          Last exchange with the mailbox: <Time at={mailbox.last_exchange} />.
        </>
      )}
    </>
  )
}

/** This machine, with a line to each other device that says how it is reached. Only the lines stretch with its width. */
export function SyncPicture(): JSX.Element {
  const { room_id, info } = useRoom()
  useStore(pulse)
  const { branches, rows } = branchesOf(info, useQuery('dashboard_health', { room_id }).data?.pushed)
  const height = rows * ROW
  const undrawn = info.sync.peers.length - branches.flatMap(({ ends }) => ends).length
  return (
    <figure class="sync">
      <div class="ways" style={{ height: `${height}px` }}>
        <svg viewBox={`0 0 100 ${height}`} preserveAspectRatio="none" aria-hidden="true">
          {branches.map(branch => (
            <path key={branch.way} class={branch.tone} data-way={branch.way} d={lineOf(branch, height / 2)} />
          ))}
        </svg>
        <span class="you" style={at(ACROSS.you, height / 2)}>
          You
        </span>
        {branches.map(branch => (
          <Stops key={branch.way} branch={branch} />
        ))}
      </div>
      <figcaption>
        {info.sync.peers.length === 0 && 'No other machine has joined yet. '}
        {undrawn > 0 && `${count(undrawn, 'more device')} not drawn. `}
        <Delivery info={info} />
      </figcaption>
    </figure>
  )
}
