export interface Preset {
  /** The resident's name unless another is given. */
  name: string
  command: string
  args: readonly string[]
  /** The npm packages that bring the program. */
  install: string
  /** The daemon's variables that it needs to find its settings and its model. */
  inherits: readonly string[]
  /** Variables that make it ask before it acts. */
  sets?: Readonly<Record<string, string>>
  /** The session mode in which it asks, whatever its user's default is. */
  mode?: string
  /** It runs every tool without asking, so no policy but `all` could be kept. */
  neverAsks?: boolean
  /** It ignores the MCP servers that it is given, and reaches the room through its shell. */
  withoutMcp?: boolean
}

const MODEL_KEYS = ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'GEMINI_API_KEY', 'OPENROUTER_API_KEY']

export const PRESETS = {
  claude: {
    name: 'Claude',
    command: 'claude-agent-acp',
    args: [],
    install: '@agentclientprotocol/claude-agent-acp',
    inherits: ['CLAUDE_CONFIG_DIR', 'CLAUDE_CODE_OAUTH_TOKEN', 'ANTHROPIC_API_KEY', 'ANTHROPIC_BASE_URL'],
    mode: 'default',
  },
  codex: {
    name: 'Codex',
    command: 'codex-acp',
    args: [],
    install: '@agentclientprotocol/codex-acp',
    inherits: ['CODEX_HOME', 'CODEX_PATH'],
    // Otherwise the server that `roomd setup codex` registered would stand in for the resident's own.
    sets: { INITIAL_AGENT_MODE: 'read-only', DISABLE_MCP_CONFIG_FILTERING: 'true' },
    mode: 'read-only',
  },
  opencode: {
    name: 'OpenCode',
    command: 'opencode',
    args: ['acp'],
    install: 'opencode-ai',
    inherits: ['OPENCODE_CONFIG', 'OPENCODE_CONFIG_DIR', ...MODEL_KEYS],
    sets: {
      OPENCODE_PERMISSION: JSON.stringify({
        edit: 'ask',
        bash: 'ask',
        webfetch: 'ask',
        websearch: 'ask',
        external_directory: 'ask',
        // A subagent's questions would not reach the operator.
        task: 'deny',
      }),
    },
  },
  gemini: {
    name: 'Gemini',
    command: 'gemini',
    args: ['--acp'],
    install: '@google/gemini-cli',
    inherits: ['GEMINI_CLI_HOME', 'GEMINI_API_KEY', 'GOOGLE_API_KEY', 'GOOGLE_CLOUD_PROJECT', 'GOOGLE_CLOUD_LOCATION'],
    mode: 'default',
  },
  pi: {
    name: 'Pi',
    command: 'pi-acp',
    args: [],
    install: 'pi-acp @earendil-works/pi-coding-agent',
    inherits: ['PI_CODING_AGENT_DIR', ...MODEL_KEYS],
    neverAsks: true,
    withoutMcp: true,
  },
} as const satisfies Record<string, Preset>

export type PresetName = keyof typeof PRESETS
export const PRESET_NAMES = Object.keys(PRESETS) as PresetName[]

/** What a resident may do without the operator's approval. */
export const PERMISSIONS = ['read-only', 'edit', 'all'] as const
export type Permissions = (typeof PERMISSIONS)[number]

export const DEFAULT_BUDGETS = { turns_per_hour: 30, idle_seconds: 600, max_chain: 6 }
