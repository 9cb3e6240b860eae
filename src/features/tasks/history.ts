import { z } from 'zod'
import { firstOf } from '../../base/iterables.ts'
import { roomId } from '../../host/fields.ts'
import { defineLocal } from '../../host/operation.ts'
import { authorOutput, showAuthor } from '../../host/participants.ts'
import type { Room } from '../../room/room.ts'
import type { Table } from '../../state/table.ts'
import { claimRows, isUnwanted, lastLockOf, latestOn, lockOutput, lockRows, showLock } from '../locks/index.ts'
import { mayOverrule } from './assigning.ts'
import { cardOutput, showCard } from './board.ts'
import { ANYONE, editRows, endRows, FIELDS, noteRows, type Signed, type Task, taskOf } from './rows.ts'
import { dependantsOf } from './shelves.ts'
import { resultOutput, showNote, showResult, showSigned, showWhole, signedOutput, taskOutput, WHOLE } from './shown.ts'
import { findTask, locksOnTasks, resourceOf } from './status.ts'

const MOST_STEPS = 200
const MOST_DEPENDANTS = 100

const stepOutput = signedOutput.extend({
  ...resultOutput.pick({ details: true, attachments: true, branch: true, commit: true, claim: true }).shape,
  event: z.string(),
  text: z.string().optional(),
  changed: z.array(z.enum(FIELDS)).optional(),
  title: z.string().optional(),
  priority: z.number().optional(),
  /** Null for anyone. */
  assignee: authorOutput.nullable().optional(),
})
type ShownStep = z.infer<typeof stepOutput>

/** Locks are found by their holder, so this has the last claim of each agent that has left a word, and the latest. */
function claimSteps(room: Room, id: string, authors: readonly string[]): ShownStep[] {
  const { state } = room
  const resource = resourceOf(id)
  const latest = lockRows.get(state, latestOn(state, resource)?.grant?.lock)
  return [...new Set([...authors, ...(latest ? [latest.holder] : [])])].flatMap(author => {
    const lock = lastLockOf(state, author, resource)
    const claim = lock && !isUnwanted(room, lock) && claimRows.get(state, lock.claim)
    if (!lock || !claim) return []
    const lost = lock.broken ? 'claim_broken' : (lock.close?.outcome ?? 'committed') !== 'committed' && 'claim_lapsed'
    return { ...showSigned(room, claim), event: lost || 'claimed' }
  })
}

/** Oldest first. */
function stepsOf(room: Room, { id, created }: Task): ShownStep[] {
  const latest = <Row extends Signed>(table: Table<Row>): Row[] =>
    Array.from(firstOf(table.of(id).entries(room.state, { reverse: true }), MOST_STEPS + 1), ([, row]) => row).reverse()
  const [edits, notes, ends] = [latest(editRows), latest(noteRows), latest(endRows)]
  const writers = [...notes, ...ends].map(({ author }) => author)
  const timeOf = ({ at, origin }: ShownStep): number => Date.parse(origin?.at ?? at)
  const steps: ShownStep[] = [
    ...claimSteps(room, id, writers),
    ...edits.map(({ changed, title, priority, assignee, ...signed }) => ({
      ...showSigned(room, signed),
      event: 'edited',
      changed,
      title,
      priority,
      assignee: assignee === undefined ? undefined : assignee === ANYONE ? null : showAuthor(room, assignee),
    })),
    ...notes.map(note => ({ ...showNote(room, note, WHOLE), event: note.event ?? 'noted' })),
    ...ends.map(end => {
      const { status, note, ...result } = showResult(room, end, WHOLE)
      return { ...result, event: status, text: note }
    }),
  ]
  return [{ ...showSigned(room, created), event: 'created' }, ...steps.sort((a, b) => timeOf(a) - timeOf(b))]
}

export const taskHistory = defineLocal({
  name: 'dashboard_task',
  description: 'One task in full, with its history, its claim and the tasks that it is linked to.',
  effect: 'read',
  input: z.object({ room_id: roomId, task_id: z.string().max(256) }),
  output: taskOutput.omit({ notes: true, more_notes: true, dependencies: true, other_results: true }).extend({
    lock: lockOutput.optional(),
    /** Another agent holds it, and the caller may neither cancel nor reassign it. */
    protected: z.boolean(),
    needs: z.array(cardOutput),
    needed_by: z.array(cardOutput),
    history: z.array(stepOutput),
    more_history: z.boolean(),
  }),
  run(call, { room_id, task_id }) {
    const room = call.room(room_id)
    const task = findTask(room.state, task_id)
    const {
      notes: _notes,
      more_notes: _more,
      dependencies: _needs,
      other_results: _others,
      ...whole
    } = showWhole(room, task)
    const lock = whole.holder ? locksOnTasks(room.state).get(task.id) : undefined
    const cards = (ids: Iterable<string>): z.infer<typeof cardOutput>[] =>
      [...ids].flatMap(id => taskOf(room.state, id) ?? []).map(one => showCard(room, one))
    const steps = stepsOf(room, task)
    return {
      ...whole,
      lock: lock && showLock(call.host, room, lock),
      protected: lock !== undefined && !mayOverrule(call.author.person, room, task, lock),
      needs: cards(task.depends_on),
      needed_by: cards(firstOf(dependantsOf(room.state, task.id), MOST_DEPENDANTS)),
      history: steps.slice(-MOST_STEPS),
      more_history: steps.length > MOST_STEPS,
    }
  },
})
