// Bundles the product into dist/. With --docs it also rewrites the reference pages.
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { build } from 'esbuild'
import { buildPage } from './build-page.mjs'
import { writeChanged } from './write.mjs'

const { version, dependencies, optionalDependencies } = JSON.parse(fs.readFileSync('package.json', 'utf8'))

const ENTRY_POINTS = {
  extractor: 'src/features/documents/extract/main.ts',
  generate: 'src/cli/generate.ts',
  index: 'src/index.ts',
  program: 'src/cli/program.ts',
}

const OPTIONS = {
  outdir: 'dist',
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  external: [...Object.keys({ ...dependencies, ...optionalDependencies }), 'bufferutil', 'utf-8-validate'],
  // The CommonJS build of jsonc-parser loads its parts in a way that cannot be bundled.
  mainFields: ['module', 'main'],
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
  metafile: true,
  write: false,
  logLevel: 'warning',
}

const programApart = {
  name: 'program-apart',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.\/program\.ts$/ }, () => ({ path: './program.js', external: true })),
}

const [{ metafile, outputFiles }, command] = await Promise.all([
  build({ ...OPTIONS, entryPoints: ENTRY_POINTS, splitting: true }),
  // The command has the hooks in its own file, since each further file would cost every edit a millisecond.
  build({ ...OPTIONS, entryPoints: { cli: 'src/cli/main.ts' }, plugins: [programApart] }),
])
outputFiles.push(...command.outputFiles)

// File by file, so that a daemon which is running from this folder finds its files unless they have changed.
fs.mkdirSync('dist', { recursive: true })
const built = new Set(outputFiles.map(file => path.basename(file.path)))
for (const name of fs.readdirSync('dist')) if (name.endsWith('.js') && !built.has(name)) fs.rmSync(`dist/${name}`)
for (const file of outputFiles) writeChanged(file.path, file.contents)
fs.chmodSync('dist/cli.js', 0o755)

const { generate, declarations } = await import(pathToFileURL('dist/generate.js'))
const { manifest, docs } = generate()
writeChanged('dist/manifest.json', manifest)
writeChanged('dist/index.d.ts', declarations(fs.readFileSync('src/library.ts', 'utf8')))
if (process.argv.includes('--docs'))
  for (const [name, text] of Object.entries(docs)) fs.writeFileSync(`docs/${name}`, text)

const inputs = [...Object.keys(metafile.inputs), ...(await buildPage())]
const packageFolders = new Set(inputs.flatMap(file => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []))
// For the audit, which finds these in the lock file.
writeChanged('dist/bundled.json', JSON.stringify([...packageFolders].sort()))
const notices = [...packageFolders].sort().map(folder => {
  const { name, version, license } = JSON.parse(fs.readFileSync(`${folder}/package.json`, 'utf8'))
  const texts = fs.readdirSync(folder).filter(file => /^(licen[cs]e|notice)/i.test(file))
  return [
    `${name} ${version} (${license})`,
    ...texts.map(file => fs.readFileSync(`${folder}/${file}`, 'utf8').trim()),
  ].join('\n\n')
})
writeChanged('dist/THIRD-PARTY-NOTICES.txt', `${notices.join(`\n\n${'='.repeat(80)}\n\n`)}\n`)

// By this a client tells that a running daemon is older. It is written last, and only when something has changed.
const hash = createHash('sha256')
for (const name of fs.readdirSync('dist', { recursive: true }).sort())
  if (/\.(js|css)$/.test(name)) hash.update(fs.readFileSync(`dist/${name}`))
const digest = hash.digest('hex')
const last = fs.existsSync('dist/build.json') ? JSON.parse(fs.readFileSync('dist/build.json', 'utf8')) : { built: 0 }
if (digest !== last.digest) {
  fs.writeFileSync('dist/build.tmp', JSON.stringify({ version, digest, built: Math.max(Date.now(), last.built + 1) }))
  fs.renameSync('dist/build.tmp', 'dist/build.json')
}
