import type { RoomId } from '../base/ids.ts'
import { ordinal } from '../store/store.ts'

/** Where one room lives in the store. `docs/architecture.md` describes the values. */
export class RoomKeys {
  readonly all: string
  readonly strands: string
  readonly control: string
  readonly bodiless: string
  readonly checkpoint: string

  constructor(room: RoomId) {
    this.all = `r/${room}/`
    this.strands = `${this.all}strand/`
    this.control = `${this.all}control/`
    this.bodiless = `${this.all}bodiless/`
    this.checkpoint = `${this.all}checkpoint`
  }

  runs(strand: number): string {
    return `${this.all}log/${ordinal(strand)}/`
  }

  documents(generation: string): string {
    return `${this.all}doc/${generation}/`
  }

  records(name: string): string {
    return `${this.all}local/${name}/`
  }
}
