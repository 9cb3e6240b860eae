const NOTHING = Buffer.alloc(0)

export const idOf = ({ identity }) => identity.device.id
export const personOf = ({ identity }) => identity.person
export const samePerson = device => other => personOf(other) === personOf(device)
export const sameDevice = device => other => idOf(other) === idOf(device)

export const wasTold = ({ host, agentName }, about) =>
  [...host.inbox.shown(agentName)].some(item => item.kind === 'notice' && item.about === about)

/**
 * What a schedule did, noted as it happened. The checks take their expectations from here, and not from the verdicts of
 * the replicas that they are checking.
 */
export class Record {
  constructor(world) {
    this.world = world
  }

  /** By each text that was sent to a room, the device that it came from. */
  writers = new Map()
  /** Memory writes that were meant for a room and returned: {device, entity_path, key, value, room_id}. */
  shared = []
  /** The same for private ones. */
  kept = []
  /** Documents and attachments that were shared: {device, text, read, mark}. A mark is some bytes of the entry. */
  files = []
  /** Texts that their author shared and then purged: {device, text, mark}. */
  erased = []
  /** Numbers whose release was committed: {number, lock}. */
  committed = []
  /** The numbers that a copied device wrote under a lock. */
  numbersOfCopies = new Set()
  /** By the id of a forced term, the numbers that its steward had. */
  forced = new Map()
  /** Tasks that were created, results that returned, and the times for which agents were told that they held one. */
  tasks = []
  results = []
  claims = []
  /** Each try at ending a right to write: {covers(device), at, had, accepted?}, with its author's disk before and after. */
  cuts = []
  /** For each dismissal, the acts that the owner held: {appointment, held, had}. */
  dismissals = []
  /** What was signed with no right to it: {what, text, id, refused}. */
  trespasses = []
  /** Texts that must never reach some devices: {text, isOut(device), link?}. */
  secrets = []
  /** The entries that a member signed again as its own. */
  repeated = []

  /** For a right that may end at a moment which the schedule does not see. */
  cutUnseen(covers) {
    const cut = { covers, at: this.world.now, had: NOTHING }
    this.cuts.push(cut)
    return cut
  }

  /** Whether anyone has tried to end its right to write. */
  isCut(device) {
    return this.cuts.some(({ covers }) => covers(device))
  }

  /** The same, but for a close, after which everyone is still a member. */
  mayBeOut(device) {
    return this.cuts.some(({ covers, closes }) => !closes && covers(device))
  }

  /** The same, but for a demotion too. */
  mayBeRemoved(device) {
    return this.cuts.some(({ covers, closes, demotes }) => !closes && !demotes && covers(device))
  }

  /** Whether the device was cut by someone who did not have the text from it. */
  mayLose(device, text) {
    return this.cuts.some(({ covers, had }) => covers(device) && (!had.includes(text) || this.isRepeated(text)))
  }

  /** The same for a purge, which a close does not void. */
  mayLosePurge(device, mark) {
    return this.cuts.some(({ covers, closes, had }) => !closes && covers(device) && !had.includes(mark))
  }

  /** Whether a cut that has to stand had not received the text. */
  isPastCut(device, text) {
    return this.cuts.some(({ covers, accepted }) => accepted && covers(device) && !accepted.includes(text))
  }

  isRepeated(text) {
    return this.repeated.some(({ sealedBody }) => Buffer.from(sealedBody).includes(text))
  }

  hasRepeated(kinds) {
    return this.repeated.some(({ kind }) => kinds.test(kind))
  }
}
