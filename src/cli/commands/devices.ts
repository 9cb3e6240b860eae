import path from 'node:path'
import { addLine } from '../../base/files.ts'
import { checkoutAt } from '../../git/checkout.ts'
import type { CommandDefinition, Context } from '../context.ts'
import { harmless, print } from '../output.ts'

const PASSPHRASE_FILE = [
  '--passphrase-file <file>',
  "Read the passphrase from this file's first line (default: ROOMD_PASSPHRASE, the terminal, or standard input)",
] as const

/** A daemon's keys are fixed while it runs. */
async function restart(context: Context): Promise<void> {
  await (await context.client()).stopDaemon()
  await context.client()
}

const link: CommandDefinition = {
  command: 'device link',
  summary: 'Make a new machine one of your devices; start on the new one',
  examples: ['device link', 'device link roomd-device:… --confirm'],
  setUp: command =>
    command
      .argument('[code...]', 'What this command printed on the other machine')
      .option('--confirm', 'Let the machine that made the code act as you'),
  async run(context, command) {
    const words: string[] = command.processedArgs[0] ?? []
    const { result, text } = await context.call('device_link', {
      code: words.join('') || undefined,
      confirm: command.opts().confirm,
    })
    if (result.step === 'linked') await restart(context)
    context.report(result, text)
  },
}

/** It goes in the current folder. In a clone, git is told to ignore it, or the next `git add .` would publish the key. */
function usualBackupFile(folder: string): string {
  const checkout = checkoutAt(folder)
  if (checkout) addLine(path.join(checkout.common, 'info/exclude'), 'roomd-*.backup')
  return `roomd-${new Date().toLocaleDateString('sv-SE')}.backup`
}

const backup: CommandDefinition = {
  command: 'backup',
  summary: 'Write your key, private memory and rooms to one encrypted file',
  examples: ['backup', 'backup /mnt/safe/roomd.backup --force --passphrase-file ~/.roomd-passphrase'],
  setUp: command =>
    command
      .argument('[file]', 'The file to write (default: roomd-DATE.backup)')
      .option('--force', 'Replace the file if it exists')
      .option(...PASSPHRASE_FILE),
  async run(context, command) {
    const { force, passphraseFile } = command.opts()
    const passphrase = await (await import('../ask.ts')).readPassphrase(passphraseFile, { twice: true })
    await context.run('backup', {
      path: command.processedArgs[0] ?? usualBackupFile(context.folder),
      passphrase,
      force,
    })
  },
}

const restore: CommandDefinition = {
  command: 'restore',
  summary: 'Become the person in a backup, on a machine that has no rooms',
  examples: ['restore roomd.backup', 'restore roomd.backup --revoke-old'],
  setUp: command =>
    command
      .argument('<file>', 'What "roomd backup" wrote')
      .option('--revoke-old', 'Revoke the device that made the backup')
      .option(...PASSPHRASE_FILE),
  async run(context, command) {
    const { ask, readPassphrase } = await import('../ask.ts')
    const { revokeOld, passphraseFile } = command.opts()
    const passphrase = await readPassphrase(passphraseFile)
    const { result, text } = await context.call('restore', { path: command.processedArgs[0], passphrase })
    await restart(context)
    if (!context.json) print(text)
    const { device_id, name } = result.old_device as { device_id: string; name: string }
    const question = `\nIf "${harmless(name)}" still works, let it sync first: what only it holds is lost to you once it is revoked.\nRevoke it now? [y/N] `
    const asks = !revokeOld && !context.json && process.stdin.isTTY
    const revoked = asks ? /^y/i.test(await ask(question).catch(() => '')) : revokeOld === true
    // A restored machine has been allowed no mailbox yet. In its own rooms, the cut waits until it has caught up.
    const last = revoked
      ? (await context.call('device_revoke', { device_id, confirm: true, force: true })).text
      : `The old device still acts as you. If it is lost or retired, run:\n  roomd device revoke ${device_id.slice(0, 12)} --confirm`
    context.report({ ...result, revoked_old: revoked }, last)
  },
}

export const deviceCommands: CommandDefinition[] = [link, backup, restore]
