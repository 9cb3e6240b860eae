import { historyOf, memoryRows } from '../../src/features/memory/versions.ts'
import { subjectOf } from '../../src/features/paths/address.ts'
import { TOPIC } from '../support/world.ts'

const subjectIn = ({ entity_path: path = TOPIC, key }) => subjectOf({ path, key })

export const versionsIn = (room, address) => (room ? [...historyOf(room.state, subjectIn(address))] : [])

/** Whether the value is one of the key's versions. */
export const holds = (room, write) => versionsIn(room, write).some(({ value }) => value === JSON.stringify(write.value))

export const valueIn = (room, address) =>
  JSON.parse((room && memoryRows.get(room.state, subjectIn(address))?.head?.value) ?? 'null')
