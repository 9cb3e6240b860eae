import type { CommandDefinition } from '../context.ts'

const ROOM_HELP = "The room: its id, a unique prefix or its title (default: the repository's)"

const checkCommand: CommandDefinition = {
  command: 'lock check',
  summary: 'Fail if someone else holds one of these files',
  examples: ['lock check src/cart.ts "docs/read me.md"', 'lock check --staged'],
  setUp: command =>
    command
      .argument('[paths...]', 'Files or folders in this repository')
      .option('--room <room>', ROOM_HELP)
      .option('--staged', 'Check the paths of the next commit')
      .option('--hook', 'As the pre-commit hook: print only findings, and fail only for a lock'),
  run: async (context, command) =>
    (await import('../lock/check.ts')).check(context, command.processedArgs[0], command.opts()),
}

export const lockCommands: readonly CommandDefinition[] = [checkCommand]
