import fs from 'node:fs/promises'
import { Hono } from 'hono'
import { html } from 'hono/html'
import { NONCE, secureHeaders } from 'hono/secure-headers'
import { getMimeType } from 'hono/utils/mime'
import type { Host } from '../host/host.ts'
import { dashboardApi } from './api.ts'

/** Every bundled file lies directly in dist/, beside the built page. */
const BUILT = new URL('./page/', import.meta.url)

const SELF = ["'self'"]
const NONE = ["'none'"]

/** The editor makes its own style sheet, hence the nonce, and colours each cursor by a style attribute. */
const headers = secureHeaders({
  strictTransportSecurity: false,
  xFrameOptions: 'DENY',
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    connectSrc: SELF,
    imgSrc: [...SELF, 'data:'],
    styleSrc: [...SELF, NONCE],
    styleSrcAttr: ["'unsafe-inline'"],
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
    requireTrustedTypesFor: ["'script'"],
  },
})

const shell = (nonce?: string): ReturnType<typeof html> => html`<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>roomd</title>
    <link rel="icon" href="/page/logo.svg">
    <link rel="stylesheet" href="/page/main.css" nonce="${nonce}">
    <script type="module" src="/page/main.js"></script>
  </head>
  <body><noscript>The dashboard needs JavaScript.</noscript><div id="app"></div></body>
</html>`

/** The page, which holds nothing private and so needs no token, and its calls, which do. */
export function dashboardSite(host: Host): Hono {
  const site = new Hono()
  site.use(headers, async (context, next) => {
    context.header('cache-control', 'no-store')
    await next()
  })
  site.get('/', context => context.html(shell(context.get('secureHeadersNonce'))))
  site.get('/page/:file{[\\w-]+\\.\\w+}', async context => {
    const file = context.req.param('file')
    const bytes = await fs.readFile(new URL(file, BUILT)).catch(() => undefined)
    return bytes ? context.body(bytes, 200, { 'content-type': getMimeType(file) ?? '' }) : context.notFound()
  })
  return site.route('/api', dashboardApi(host))
}
