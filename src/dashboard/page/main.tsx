import './styles/base.css'
import './styles/controls.css'
import './styles/shell.css'
import './styles/lists.css'
import './styles/views.css'
import './styles/markdown.css'
import './styles/tasks.css'
import './styles/work.css'
import './styles/manage.css'
import './styles/sync.css'
import './styles/discussion.css'
import './styles/memory.css'
import './styles/search.css'
import './styles/attention.css'
import { render } from 'preact'
import { connect } from './data/pulse.ts'
import { App } from './shell/app.tsx'
import { keepFocus } from './ui/focus.ts'
import { dropStrayClicks } from './ui/steady.ts'

// A file dropped beside its target would otherwise replace the page.
for (const type of ['dragover', 'drop'] as const)
  addEventListener(type, event => event.dataTransfer?.types.includes('Files') && event.preventDefault())

connect()
keepFocus()
dropStrayClicks()
render(<App />, document.getElementById('app') as HTMLElement)
