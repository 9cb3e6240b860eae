import { z } from 'zod'
import { compiled } from '../base/compiled.ts'
import { asRoomdError, RoomdError } from '../base/errors.ts'
import { Signal } from '../base/signal.ts'
import { either, words } from '../base/wording.ts'
import { roomNotFound } from '../room/errors.ts'
import { isDamage } from '../store/checksum.ts'
import { parseArguments } from './arguments.ts'
import { Call, type Caller } from './call.ts'
import { type Feature, featuresOf } from './feature.ts'
import { agentName, roomId } from './fields.ts'
import type { Host } from './host.ts'
import { checkReach, lastSynced } from './last-synced.ts'
import { withinLimit } from './long-results.ts'
import type { AnyOperation, Result } from './operation.ts'

/** What any result may carry besides its own fields. */
export const envelope = z.object({
  unread: z.number().optional().describe('Items in your inbox.'),
  undelivered: z.boolean().optional().describe('Saved here; no other member has it yet.'),
  last_synced: z.string().nullable().optional().describe('No member is in reach, so newer changes may be missing.'),
})

/** One tool for all actions, because each tool costs context. An action's own schema checks its arguments. */
function manageTool(actions: readonly AnyOperation[], run: AnyOperation['run']): AnyOperation {
  const fields = actions.flatMap(({ input }) => Object.entries<z.ZodType>(input.shape)).reverse()
  const sentence = ({ name, input, description }: AnyOperation): string =>
    `${name}(${Object.keys(input.shape).filter(field => field !== 'room_id' && field !== 'confirm')}): ${description}`
  return {
    name: 'room_manage',
    surface: 'tool',
    effect: 'destroy',
    long: true,
    description: `Administer a room; most actions are the owner's. One that cannot be undone first answers confirmation_required with its impact: ask your person, then repeat with confirm.\n${actions.map(sentence).join('\n')}`,
    input: z.looseObject({
      ...Object.fromEntries(fields.map(([field]) => [field, z.unknown().optional()])),
      room_id: roomId,
      action: z.enum(actions.map(({ name }) => name)),
    }),
    output: z.looseObject({}),
    run,
  }
}

/** The person has changed something that may be in no room's log, such as by tying a clone or making a backup. */
export const localChanges = (): Signal => new Signal()

async function perform(call: Call, operation: AnyOperation, input: z.ZodObject, given: unknown): Promise<Result> {
  const { host } = call
  const { name } = operation
  const args = parseArguments(name, compiled(input), withDefaultRoom(call, operation, given))
  for (const { beforeCall } of featuresOf(host)) {
    const underWay = beforeCall?.(call, name, args)
    if (underWay) await underWay
  }
  if (call.confinedTo) for (const feature of featuresOf(host)) await feature.guard?.(call, name, args)
  const result: Result = await operation.run(call, args)
  if (operation.effect === 'read') {
    await checkReach(call, call.entered)
    Object.assign(result, lastSynced(host, call.entered))
  } else if (call.byPerson && operation.surface === 'local') host.service(localChanges).emit()
  const unread = host.inbox.unread(call.agent, call.isOutsideClone)
  if (unread > 0) result.unread = unread
  for (const room of call.wrote) if (host.delivery.isHeldUp(room)) result.undelivered = true
  return result
}

/** A room that was dropped while the call waited has left the disk, and reading on there looks like damage. */
function blame({ entered, host }: Call, error: unknown): never {
  throw isDamage(error) && [...entered].some(room => host.rooms.get(room.id) !== room) ? roomNotFound() : error
}

/** Every operation of every feature. */
export class Operations {
  readonly all: readonly AnyOperation[]
  readonly #byName = new Map<string, { operation: AnyOperation; input: z.ZodObject }>()

  constructor(features: readonly Feature[]) {
    const defined = features.flatMap(({ operations = [] }) => operations)
    const actions = defined.filter(({ surface }) => surface === 'action')
    const manage = manageTool(actions, (call, { action, ...given }) => {
      const { operation, input } = this.#find(action as string)
      // An agent may confirm an action that turns out to need no confirming.
      if (!('confirm' in input.shape)) delete given.confirm
      return operation.run(call, parseArguments(`room_manage ${action}`, input, given))
    })
    this.all = [...defined, manage]
    for (const operation of this.all) {
      if (this.#byName.has(operation.name)) throw new Error(`two operations are named ${operation.name}`)
      this.#byName.set(operation.name, {
        operation,
        input: operation === manage ? manage.input : operation.input.strict(),
      })
    }
  }

  get(name: string): AnyOperation | undefined {
    return this.#byName.get(name)?.operation
  }

  run(host: Host, caller: Caller, name: string, given: unknown): Promise<Result> {
    const whole = (): Promise<Result> => this.#run(host, caller, name, given)
    return caller.via === 'mcp' ? withinLimit(host, { agent: caller.agent, tool: name, given }, whole) : whole()
  }

  async #run(host: Host, caller: Caller, name: string, given: unknown): Promise<Result> {
    try {
      const { operation, input } = this.#find(name)
      if (caller.via === 'mcp' && operation.surface !== 'tool') throw noSuchTool(name)
      if (host.stopping.aborted) throw daemonStopping()
      const call = new Call(
        host,
        caller.agent === undefined ? caller : { ...caller, agent: checkAgentName(caller.agent) },
      )
      const run = (): Promise<Result> => perform(call, operation, input, given).catch(error => blame(call, error))
      const asBot = host.identity.bot && featuresOf(host).find(feature => feature.asBot)?.asBot
      return await (asBot ? asBot(call, operation, run) : run())
    } catch (error) {
      if (!(error instanceof RoomdError))
        host.env.log.error({ operation: name, error: (error as Error)?.stack }, 'an operation failed')
      throw asRoomdError(error)
    }
  }

  #find(name: string): { operation: AnyOperation; input: z.ZodObject } {
    const found = this.#byName.get(name)
    if (!found) throw noSuchTool(name)
    return found
  }
}

const byFeatures = new WeakMap<readonly Feature[], Operations>()

function operationsOf({ features }: Host): Operations {
  const operations = byFeatures.get(features) ?? new Operations(features)
  byFeatures.set(features, operations)
  return operations
}

export const operationOf = (host: Host, name: string): AnyOperation | undefined => operationsOf(host).get(name)

/** Every way in ends here. It throws only `RoomdError`. */
export const runOperation = (host: Host, caller: Caller, name: string, given: unknown = {}): Promise<Result> =>
  operationsOf(host).run(host, caller, name, given)

export const daemonStopping = (): RoomdError =>
  new RoomdError(
    'invalid_state',
    words`The daemon is stopping. ${either('Call again in a moment.', 'Try again in a moment.')}`,
    { stopping: true },
  )

export const noSuchTool = (name: string): RoomdError =>
  new RoomdError(
    'not_found',
    either(
      `There is no tool named ${JSON.stringify(name.slice(0, 64))}. List the tools to see their names.`,
      "This page does not match the daemon's version. Reload it.",
    ),
  )

export function checkAgentName(name: string): string {
  const parsed = compiled(agentName).safeParse(name)
  if (parsed.success) return parsed.data
  throw new RoomdError('invalid_input', "An agent's name is 1 to 64 characters on one line. Choose another.")
}

/** The room may be left out in a tied clone, and at the command line also when there is only one. */
function withDefaultRoom(call: Call, { input, cli }: AnyOperation, given: unknown): unknown {
  const field: z.ZodType | undefined = input.shape.room_id
  if ((!call.tie && call.caller.via !== 'cli') || cli?.explicitRoom || !field || field.safeParse(undefined).success)
    return given
  if (typeof given !== 'object' || given === null || Array.isArray(given)) return given
  const named = 'room_id' in given ? given.room_id : undefined
  // Models send an empty value for what they mean to leave out. A script's empty variable is a mistake.
  const omitted = named === undefined || (call.caller.via === 'mcp' && (named === null || named === ''))
  return omitted ? { ...given, room_id: call.defaultRoomId() } : given
}
