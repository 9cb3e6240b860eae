import fs from 'node:fs/promises'
import type { Socket } from 'node:net'
import os from 'node:os'
import path from 'node:path'
import type { HttpBindings } from '@hono/node-server'
import { type Context, Hono } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { z } from 'zod'
import { asRoomdError, type ErrorData, RoomdError } from '../base/errors.ts'
import { markRounded } from '../base/json-numbers.ts'
import { forPerson } from '../base/wording.ts'
import { httpOf } from '../features/dashboard/addresses.ts'
import { cloneOf } from '../features/dashboard/clone.ts'
import { redeem } from '../features/dashboard/sign-in.ts'
import { BadArguments } from '../host/faults.ts'
import type { Host } from '../host/host.ts'
import type { Result } from '../host/operation.ts'
import { noSuchTool, runOperation } from '../host/operations.ts'
import { MAX_REQUEST_CHARS } from '../local/protocol.ts'
import { browserToken, isSignedIn } from './browser-token.ts'
import { DOWNLOADS, IN_CLONE, MAX_UPLOAD_BYTES, OFFERED, UPLOADS } from './contract.ts'

const within = (maxSize: number): ReturnType<typeof bodyLimit> =>
  bodyLimit({
    maxSize,
    onError() {
      throw new RoomdError('too_large', `That is over the limit of ${maxSize / 2 ** 20} MiB. Send something smaller.`)
    },
  })

function chosen({ req }: Context, among: readonly string[]): string {
  const name = req.param('operation') ?? ''
  if (among.includes(name)) return name
  throw noSuchTool(name)
}

const argumentsOf = ({ req }: Context): Promise<unknown> =>
  req
    .text()
    .then(json => JSON.parse(markRounded(json)))
    .catch(() => {
      throw new RoomdError('invalid_input', 'The request is not JSON. Send the arguments as one object.')
    })

const inPlainWords = (error: RoomdError): ErrorData => ({
  code: error.code,
  message: forPerson(error.wording),
  details: error instanceof BadArguments ? { faults: error.faults } : error.details,
})

const socketOf = (env: unknown): Socket => (env as HttpBindings).incoming.socket

const uploadName = z
  .string()
  .refine(name => name === path.basename(name) && !/^\.{0,2}$|\0/.test(name) && Buffer.byteLength(name) <= 255)

/** The page's calls, as the person. The token travels in a header: a cookie would go to every port of this host. */
export function dashboardApi(host: Host): Hono {
  const { token } = httpOf(host)
  const run = ({ req }: Context, name: string, given: unknown): Promise<Result> => {
    const cwd = IN_CLONE.includes(name) ? cloneOf(host, (given as { room_id?: unknown } | null)?.room_id) : undefined
    return runOperation(host, { via: 'dashboard', cwd, signal: req.raw.signal }, name, given)
  }
  const api = new Hono()
  api.onError((error, { json }) => json({ error: inPlainWords(asRoomdError(error)) }, 400))
  api.post('/sign-in', within(1024), async ({ req, json, env }) =>
    redeem(host, await req.text()) ? json({ token: await browserToken(token, socketOf(env)) }) : json({}, 401),
  )
  api.use(async ({ req, json, env }, next) =>
    (await isSignedIn(req.header('authorization')?.replace(/^Bearer /i, ''), token, socketOf(env)))
      ? next()
      : json({}, 401),
  )
  api.post('/call/:operation', within(MAX_REQUEST_CHARS), async context =>
    context.json(await run(context, chosen(context, OFFERED), await argumentsOf(context))),
  )
  api.post('/upload/:operation', within(MAX_UPLOAD_BYTES), async context => {
    const operation = chosen(context, UPLOADS)
    const { name, ...given } = context.req.query()
    const { data: file } = uploadName.safeParse(name)
    if (!file) throw new RoomdError('invalid_input', "That file's name cannot be used here. Rename it.")
    // The operation reads a file as it would any other, so that its name and content pass the same checks.
    const folder = await fs.mkdtemp(path.join(os.tmpdir(), 'roomd-upload-'))
    try {
      await fs.writeFile(path.join(folder, file), await context.req.bytes())
      return context.json(await run(context, operation, { ...given, path: path.join(folder, file) }))
    } finally {
      await fs.rm(folder, { recursive: true, force: true })
    }
  })
  api.post('/download/:operation', within(MAX_REQUEST_CHARS), async context => {
    const {
      path: file,
      path_reason,
      reason,
    } = await run(context, chosen(context, DOWNLOADS), await argumentsOf(context))
    if (typeof file !== 'string')
      throw new RoomdError('not_found', `The file is not available. ${path_reason ?? reason}`)
    return context.body(await fs.readFile(file), 200, { 'content-type': 'application/octet-stream' })
  })
  return api
}
