import type { z } from 'zod'
import type { envelope } from '../host/operations.ts'
import type { DAEMON_FEATURES } from './features.ts'

type Defined = Extract<(typeof DAEMON_FEATURES)[number], { operations: unknown }>['operations'][number]
type Action = Extract<Defined, { surface: 'action' }>
type Named<Name> = Extract<Defined, { name: Name }>
type ManageInput<One = Action> = One extends Action ? z.input<One['input']> & { action: One['name'] } : never

/** A result's own field takes the place of the envelope's, as `undelivered` does in `sync`. */
type Enveloped<Own> = Own & Omit<z.output<typeof envelope>, string extends keyof Own ? never : keyof Own>

export type ToolName = Exclude<Defined, Action>['name'] | 'room_manage'
export type ToolInput<Name extends ToolName> = Name extends 'room_manage' ? ManageInput : z.input<Named<Name>['input']>
export type ToolResult<Name extends ToolName, Input = unknown> = Enveloped<
  z.output<
    Named<
      Name extends 'room_manage' ? (Input extends { action: infer Chosen } ? Chosen : Action['name']) : Name
    >['output']
  >
>
