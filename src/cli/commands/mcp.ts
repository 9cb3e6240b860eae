import { Option } from 'commander'
import { RESIDENT_VARIABLE } from '../../harness/residents/presets.ts'
import { TOOL_SETS, type ToolSet } from '../../mcp/tool-sets.ts'
import type { CommandDefinition } from '../context.ts'

export const mcpCommand: CommandDefinition = {
  command: 'mcp',
  summary: 'Serve MCP on standard input and output',
  examples: ['mcp', 'mcp --name Codex --tools core'],
  setUp: command =>
    command.addOption(
      new Option('--tools <set>', 'Which tools to offer').choices(Object.keys(TOOL_SETS)).default('all'),
    ),
  async run({ home, name }, command) {
    const { serveStdio } = await import('../../mcp/stdio.ts')
    const { tools } = command.opts<{ tools: ToolSet }>()
    await serveStdio({ home, name, tools, resident: Boolean(process.env[RESIDENT_VARIABLE]) })
    process.stdout.write('', () => process.exit(0))
  },
}
