import http from 'node:http'
import type { Duplex } from 'node:stream'
import { getRequestListener } from '@hono/node-server'
import { Hono } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { isSignedIn } from '../dashboard/browser-token.ts'
import { dashboardSite } from '../dashboard/site.ts'
import { yjsEndpoint } from '../dashboard/yjs/endpoint.ts'
import { YJS_PATH } from '../features/dashboard/addresses.ts'
import type { Host } from '../host/host.ts'
import { isToken } from '../host/token.ts'
import { MAX_REQUEST_CHARS } from '../local/protocol.ts'
import { mcpOverHttp } from '../mcp/http.ts'
import { buildManifest } from './describe.ts'

/** A page from elsewhere can reach loopback through the browser, by its own name or from another local port. */
function isOwnAddress(origin: string, headers: { host?: string; origin?: string }): boolean {
  const { port } = new URL(origin)
  const hosts = [`127.0.0.1:${port}`, `localhost:${port}`]
  return (
    hosts.includes(headers.host ?? '') && (headers.origin === undefined || headers.origin === `http://${headers.host}`)
  )
}

export interface Routes {
  request: http.RequestListener
  upgrade(request: http.IncomingMessage, socket: Duplex, head: Buffer): Promise<void>
}

const bearerOf = (header?: string): string | undefined => header?.replace(/^Bearer /i, '')

function upgradeRoute(host: Host): Routes['upgrade'] {
  const { origin, token } = host.http as NonNullable<Host['http']>
  const yjs = yjsEndpoint(host)
  return async (request, socket, head) => {
    const refuse = (status: number): void =>
      void socket.end(`HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`)
    if (!isOwnAddress(origin, request.headers)) return refuse(403)
    const url = URL.parse(request.url ?? '', origin)
    if (!url?.pathname.startsWith(`${YJS_PATH}/`)) return refuse(404)
    // A browser cannot set a header on a WebSocket. A subprotocol keeps the token out of the URL, which clients log.
    const { authorization, 'sec-websocket-protocol': protocol } = request.headers
    const shown = url.searchParams.get('token') ?? bearerOf(authorization) ?? protocol
    if (!(await isSignedIn(shown, token, request.socket))) return refuse(401)
    yjs(request, socket, head, url)
  }
}

export function httpRoutes(host: Host): Routes {
  const { origin, token } = host.http as NonNullable<Host['http']>
  const mcp = mcpOverHttp(host, buildManifest())
  const app = new Hono()
  app.use(async ({ req, text }, next) =>
    isOwnAddress(origin, { host: req.header('host'), origin: req.header('origin') })
      ? next()
      : text('This daemon answers only its own address.', 403),
  )
  app.use('/mcp', async ({ req, text }, next) =>
    isToken(bearerOf(req.header('authorization')), token)
      ? next()
      : text('Send "Authorization: Bearer TOKEN", with the content of the file named "token" in the home folder.', 401),
  )
  app.all('/mcp', bodyLimit({ maxSize: MAX_REQUEST_CHARS }), ({ req }) => mcp(req.raw))
  app.route('/', dashboardSite(host))
  return { request: getRequestListener(app.fetch, { overrideGlobalObjects: false }), upgrade: upgradeRoute(host) }
}
