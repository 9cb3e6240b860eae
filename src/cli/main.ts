#!/usr/bin/env node
import { asRoomdError, codeOf } from '../base/errors.ts'
import { readManifest } from '../local/manifest.ts'
import { printError } from './output.ts'
import { buildProgram } from './program.ts'

// Whoever read the output has gone, as `head` does. A daemon outlives the command that started it in the same way.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', error => {
    if (codeOf(error) !== 'EPIPE') throw error
  })
}

try {
  await buildProgram(readManifest()).parseAsync()
} catch (error) {
  printError(asRoomdError(error), process.argv.includes('--json'))
  process.exitCode = 1
}
