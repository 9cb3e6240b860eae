import { once } from 'node:events'
import http from 'node:http'
import { type AddressInfo, isIPv6 } from 'node:net'
import { cannotListen } from '../src/net/listening.ts'
import type { RelaySettings } from './settings.ts'

/** Serves `/healthz` and `/metrics`. */
export async function serveAdmin(
  { http_host: host, http_port: port }: RelaySettings,
  metrics: () => string,
): Promise<{ origin: string; close(): void }> {
  const server = http.createServer(({ url = '' }, response) => {
    const [path] = url.split('?')
    const body = path === '/healthz' ? 'ok\n' : path === '/metrics' ? metrics() : undefined
    response.writeHead(body ? 200 : 404, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' })
    response.end(body ?? 'Try /healthz or /metrics.\n')
  })
  try {
    await once(server.listen(port, host), 'listening')
  } catch (error) {
    throw cannotListen(`${host}:${port}`, error, '--http-port or ROOMD_HTTP_PORT')
  }
  return {
    origin: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    close() {
      server.close()
      server.closeAllConnections()
    },
  }
}
