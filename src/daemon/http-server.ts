import { once } from 'node:events'
import http from 'node:http'
import type { AddressInfo } from 'node:net'
import { messageOf } from '../base/errors.ts'
import type { Host } from '../host/host.ts'
import { cannotListen } from '../net/listening.ts'
import { Records } from '../store/records.ts'
import type { Routes } from './http-routes.ts'

const LOOPBACK = '127.0.0.1'

/** Serves on loopback only. The routes load at the first request, which most daemons never get. */
export async function serveHttp(host: Host, token: string): Promise<() => void> {
  let loaded: Promise<Routes> | undefined
  const route = (connection: { destroy(): void }, handle: (routes: Routes) => unknown): void => {
    loaded ??= import('./http-routes.ts').then(({ httpRoutes }) => httpRoutes(host))
    loaded.then(handle).catch(error => {
      host.env.log.error({ error: messageOf(error) }, 'an HTTP request failed')
      connection.destroy()
    })
  }
  const server = http.createServer((request, response) => route(response, routes => routes.request(request, response)))
  server.on('upgrade', (request, socket, head) => {
    // The server no longer listens to an upgraded socket, whose reset would otherwise end the process.
    socket.on('error', () => socket.destroy())
    route(socket, routes => routes.upgrade(request, socket, head))
  })
  const records = new Records<number>(host.store, 'http/')
  const wanted = host.settings.http_port
  const listen = (port: number): Promise<unknown> => once(server.listen(port, LOOPBACK), 'listening')
  try {
    await (wanted ? listen(wanted) : listen(records.get('port') ?? 0).catch(() => listen(0)))
  } catch (error) {
    throw cannotListen(`${LOOPBACK}:${wanted}`, error, '--http-port or ROOMD_HTTP_PORT')
  }
  const { port } = server.address() as AddressInfo
  if (!wanted && port !== records.get('port'))
    host.background('remembering the HTTP port', () => records.set('port', port))
  host.http = { origin: `http://${LOOPBACK}:${port}`, token }
  return () => {
    server.close()
    server.closeAllConnections()
  }
}
