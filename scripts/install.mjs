// Installs the dependencies unless they are there already, so that `npm start` and `npm test` work in a fresh clone.
import { execSync } from 'node:child_process'
import fs from 'node:fs'

const { packages } = JSON.parse(fs.readFileSync('package-lock.json', 'utf8'))
const { dependencies, devDependencies } = packages['']

const isInstalled = name => {
  const manifest = `node_modules/${name}/package.json`
  return (
    fs.existsSync(manifest) &&
    JSON.parse(fs.readFileSync(manifest, 'utf8')).version === packages[`node_modules/${name}`].version
  )
}

if (!Object.keys({ ...dependencies, ...devDependencies }).every(isInstalled)) {
  // Under `npm install -g`, the outer command's settings would send this install to the global folder too.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_config_(global|prefix|location|dry.run)$/i.test(name)),
  )
  // The bundler's own program is an optional package, so it is needed even under `--omit=optional`.
  execSync('npm ci --include=dev --include=optional --ignore-scripts --no-audit --no-fund', {
    stdio: ['ignore', 2, 2],
    env,
  })
}
