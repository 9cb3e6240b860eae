import type { ErrorData } from '../../../base/errors.ts'
import type { ToolInput, ToolResult } from '../../../index.ts'
import { type DOWNLOADS, MAX_UPLOAD_BYTES, type OFFERED, type UPLOADS } from '../../contract.ts'

export type Offered = (typeof OFFERED)[number]
export type Input<Name extends Offered> = ToolInput<Name>
export type Result<Name extends Offered, Given = unknown> = ToolResult<Name, Given>
export type Author = Result<'dashboard_discussion'>['items'][number]['author']

export class Failure extends Error {
  constructor(
    readonly code: ErrorData['code'] | 'unreachable' | 'signed_out',
    message: string,
    readonly details: ErrorData['details'] = {},
  ) {
    super(message)
  }
}

/** Unlike a cookie, local storage belongs to one port. */
export const token = (): string => localStorage.getItem('token') ?? ''

async function post(path: string, body: BodyInit): Promise<Response> {
  const headers = { authorization: `Bearer ${token()}` }
  const response = await fetch(`/api/${path}`, { method: 'POST', headers, body }).catch(() => {
    throw new Failure('unreachable', 'The daemon is not answering. Start it with "roomd start", then try again.')
  })
  if (response.ok) return response
  if (response.status === 401) throw new Failure('signed_out', 'This page is not signed in. Run "roomd ui".')
  const { error }: { error: ErrorData } = await response.json()
  throw new Failure(error.code, error.message, error.details)
}

/** Trades the ticket in the address, if there is one, for the token. A spent ticket leaves an earlier sign-in alone. */
export async function signIn(): Promise<void> {
  const [place, ticket] = location.hash.split('?ticket=')
  if (!ticket) return
  history.replaceState(null, '', place)
  const response = await post('sign-in', ticket).catch(() => undefined)
  if (response) localStorage.setItem('token', (await response.json()).token)
}

export const call = async <Name extends Offered, Given extends Input<Name>>(
  name: Name,
  input: Given,
): Promise<Result<Name, Given>> => (await post(`call/${name}`, JSON.stringify(input))).json()

export async function upload<Name extends (typeof UPLOADS)[number]>(
  name: Name,
  file: File,
  input: { room_id: string; replaces?: string },
): Promise<ToolResult<Name>> {
  if (file.size > MAX_UPLOAD_BYTES) throw new Failure('too_large', `${file.name} is over the limit of 25 MiB.`)
  // Read first: a dropped folder fails here, and would otherwise look like a daemon that is down.
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Failure('unsupported_file', `${file.name} cannot be read. If it is a folder, add the files in it.`)
  })
  return (await post(`upload/${name}?${new URLSearchParams({ ...input, name: file.name })}`, bytes)).json()
}

/** Saves a file. It is never opened in the page, where it would run as the dashboard. */
export async function download<Name extends (typeof DOWNLOADS)[number]>(
  name: Name,
  input: ToolInput<Name>,
  fileName: string,
): Promise<void> {
  const href = URL.createObjectURL(await (await post(`download/${name}`, JSON.stringify(input))).blob())
  Object.assign(document.createElement('a'), { href, download: fileName }).click()
  URL.revokeObjectURL(href)
}
