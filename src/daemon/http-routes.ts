import type http from 'node:http'
import { getRequestListener } from '@hono/node-server'
import { Hono } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import type { Host } from '../host/host.ts'
import { isToken } from '../host/token.ts'
import { MAX_REQUEST_CHARS } from '../local/protocol.ts'
import { mcpOverHttp } from '../mcp/http.ts'
import { buildManifest } from './describe.ts'

/** A page from elsewhere can reach loopback through the browser, by its own name or from another local port. */
export function isOwnAddress(origin: string, headers: { host?: string; origin?: string }): boolean {
  const { port } = new URL(origin)
  const hosts = [`127.0.0.1:${port}`, `localhost:${port}`]
  return (
    hosts.includes(headers.host ?? '') && (headers.origin === undefined || headers.origin === `http://${headers.host}`)
  )
}

export function httpRoutes(host: Host): http.RequestListener {
  const { origin, token } = host.http as NonNullable<Host['http']>
  const mcp = mcpOverHttp(host, buildManifest())
  const app = new Hono()
  app.use(async ({ req, text }, next) =>
    isOwnAddress(origin, { host: req.header('host'), origin: req.header('origin') })
      ? next()
      : text('This daemon answers only its own address.', 403),
  )
  app.use('/mcp', async ({ req, text }, next) =>
    isToken(req.header('authorization')?.replace(/^Bearer /i, ''), token)
      ? next()
      : text('Send "Authorization: Bearer TOKEN", with the content of the file named "token" in the home folder.', 401),
  )
  app.all('/mcp', bodyLimit({ maxSize: MAX_REQUEST_CHARS }), ({ req }) => mcp(req.raw))
  return getRequestListener(app.fetch, { overrideGlobalObjects: false })
}
