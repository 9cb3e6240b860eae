import { execFile, execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { expect, onTestFinished, vi } from 'vitest'
import { daemonHere, eventually, LOOPBACK, machine, scratch } from '../support/processes.ts'
import { scriptedModel } from './model.ts'
import { BIN, PROGRAMS } from './programs.ts'

/** Opens windows under tmux. All that they start ends with the test, as Codex's background server would not. */
async function terminal(env, folder) {
  const socket = ['-S', path.join(env.HOME, 'tmux')]
  const apart = ['--pid', '--fork', '--kill-child', '--mount-proc']
  const server = spawn('unshare', [...apart, 'tmux', ...socket, '-D'], { env, stdio: 'ignore' })
  const tmux = (...args) => execFileSync('tmux', [...socket, '-N', ...args], { env, encoding: 'utf8', stdio: 'pipe' })
  await eventually(() => tmux('list-sessions'))
  onTestFinished(() => Promise.all([once(server, 'exit'), tmux('kill-server')]))
  return program => {
    const target = tmux('new-session', '-dP', '-x', '160', '-y', '50', '-c', folder, program).trim()
    const screen = () => tmux('capture-pane', '-p', '-t', target)
    const press = (...keys) => tmux('send-keys', '-t', target, ...keys)
    const shows = text => eventually(() => expect(screen()).toContain(text))
    return {
      shows,
      /** Codex drops the keys that come while it is still starting, so one that moved nothing is pressed again. */
      async chooseSecond() {
        await eventually(async () => {
          if (screen().includes('› 1.')) press('Down')
          await vi.waitFor(() => expect(screen()).toContain('› 2.'), { timeout: 5000 })
        })
        press('Enter')
      },
      async enter(text) {
        // Pasted, because Codex takes an Enter that closely follows typed keys for a new line.
        tmux('set-buffer', text, ';', 'paste-buffer', '-p', '-t', target)
        await shows(text)
        press('Enter')
      },
    }
  }
}

/** A folder, and a client that trusts it and that `roomd setup` has set up. */
export async function clientIn(client, user, folder) {
  const [model, daemon] = await Promise.all([scriptedModel(), daemonHere()])
  const program = PROGRAMS[client]
  const env = {
    HOME: user,
    PATH: `${BIN}:${process.env.PATH}`,
    LANG: 'C.UTF-8',
    ROOMD_LISTEN: LOOPBACK,
    ...program.prepare({ user, folder, model }),
  }
  const roomdIn = (cwd, ...args) => machine({ home: daemon.home }).run([...args, '--home', daemon.home], { env, cwd })
  const roomd = (...args) => roomdIn(user, ...args)
  const { code, stderr } = await roomd('setup', client)
  if (code !== 0) throw new Error(stderr)
  return {
    ...program,
    folder,
    env,
    model,
    daemon,
    roomd,
    roomdIn,
    terminal: () => terminal(env, folder),
    /** Gives the requests that the steps answer, and the one after them, which ends the turn. */
    expectTurn(...steps) {
      const before = model.requests.length
      return new Promise(resolve =>
        model.script(...steps, () => {
          resolve(model.requests.slice(before))
          return { text: 'Done.' }
        }),
      )
    },
    /** Runs the client without a terminal, through the steps. Gives the requests that the model got. */
    turn: (...steps) =>
      new Promise((resolve, reject) => {
        const before = model.requests.length
        model.script(...steps)
        const done = error => (error ? reject(error) : resolve(model.requests.slice(before)))
        const options = { cwd: folder, env, timeout: 240_000 }
        execFile(client, [...program.headless, 'Build the invoice printer.'], options, done).stdin.end()
      }),
  }
}

/** A repository, a room in which a teammate has been at work, and a client whose agent has joined it. */
export async function workplace(client) {
  const user = scratch()
  const folder = path.join(user, 'shop')
  execFileSync('git', ['init', '--quiet', folder])
  fs.mkdirSync(path.join(folder, 'src'))
  const place = await clientIn(client, user, folder)
  const teammate = place.daemon.agent('teammate')
  const { room_id } = await teammate.call('room_create', { display_name: 'Shop', entity_paths: ['shop'] })
  const name = `${client}-shop`
  await place.daemon.agent(name).call('room_join', { room: room_id })
  const send = (text, to = name) => teammate.call('send_text', { room_id, text, addressed_to: [to] })
  return { ...place, teammate, room_id, name, send }
}
