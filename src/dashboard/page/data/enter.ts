import { pulse } from './pulse.ts'
import { go, hrefOf } from './route.ts'

/** Opens a room, or a join that waits. The answer to a call may come before the pulse that lists it. */
export function enter(room_id: string): void {
  const arrive = (): void => {
    const { rooms, joining } = pulse.value
    if (!joining.includes(room_id) && !rooms.some(room => room.room_id === room_id)) return
    stop()
    go(hrefOf('room', room_id))
  }
  const stop = pulse.on(arrive)
  arrive()
}
