import { defineFeature, onEntry } from '../../host/feature.ts'
import type { Host } from '../../host/host.ts'
import type { Filed } from '../../room/kind.ts'
import type { Room } from '../../room/room.ts'
import { addKind } from '../../search/kinds.ts'
import { onLockEnd } from '../locks/index.ts'
import { taskBoard } from './board.ts'
import { boardLines, leftLines, openWork } from './briefing.ts'
import { taskGraph } from './graph.ts'
import { taskHistory } from './history.ts'
import { taskImport } from './import.ts'
import { createKind, editKind, endKind, noteKind, TASK_KINDS } from './kinds.ts'
import { taskList } from './list.ts'
import { showNotice, tellDrop, tellEnd } from './notices.ts'
import type { Fields } from './rows.ts'
import { taskSource } from './search.ts'
import { upkeepOf } from './upkeep.ts'
import { taskWrite } from './write.ts'

export { allTasks, carryTask, openTasks } from './carrying.ts'
export { nextTask } from './choosing.ts'
export { TASK_KINDS } from './kinds.ts'
export { endsOf, noteRows, stepRows, type Task, taskOf } from './rows.ts'
export { assignedTo } from './shelves.ts'
export { findTask, hasEnded, locksOnTasks, resourceOf, statusOf } from './status.ts'
export { upkeepOf } from './upkeep.ts'

function tellAssignee(host: Host, room: Room, { entry, body }: Filed<Partial<Fields>>): void {
  if (body.assignee) upkeepOf(host).tellAssignee(room, entry.subject, entry.id)
}

export const tasks = defineFeature({
  kinds: TASK_KINDS,
  operations: [taskWrite, taskList, taskImport, taskBoard, taskGraph, taskHistory],
  watchers: [
    onEntry(endKind, (host, room, { entry: { subject, id } }) =>
      tellEnd(host, room, subject, id, upkeepOf(host).waitingFor(room, subject)),
    ),
    onEntry(createKind, tellAssignee),
    onEntry(editKind, tellAssignee),
    ...TASK_KINDS.flatMap(kind =>
      kind === noteKind ? [] : onEntry(kind, (host, room) => upkeepOf(host).review(room)),
    ),
    ...onLockEnd(tellDrop),
  ],
  start(host) {
    upkeepOf(host)
    addKind(host, 'task', taskSource)
  },
  briefing: [{ order: 55, title: 'Tasks', lines: boardLines }],
  leftWork: leftLines,
  openWork,
  inbox: { task: showNotice },
})
