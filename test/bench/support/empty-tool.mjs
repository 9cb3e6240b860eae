// The least that the MCP SDK can serve: one tool that does nothing.
import { McpServer } from '../../../node_modules/@modelcontextprotocol/sdk/dist/esm/server/mcp.js'
import { StdioServerTransport } from '../../../node_modules/@modelcontextprotocol/sdk/dist/esm/server/stdio.js'

const server = new McpServer({ name: 'empty', version: '1' })
server.registerTool('empty', {}, () => ({ content: [] }))
await server.connect(new StdioServerTransport())
