import type { JSX } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { route } from '../data/route.ts'
import { useStore } from '../data/store.ts'
import { Markdown } from '../ui/markdown.tsx'
import type { Editor } from './editor.ts'
import type { NoteSession } from './session.ts'

export type Open = typeof import('./editor.ts').openEditor

interface SourceProps {
  session: NoteSession
  open: Open
  name: string
  line?: number
  editable: boolean
  /** It stays in the page meanwhile, and so keeps its cursor and what can be undone. */
  hidden: boolean
}

export function Source({ session, open, name, line, editable, hidden }: SourceProps): JSX.Element {
  const parent = useRef<HTMLDivElement>(null)
  const editor = useRef<Editor | undefined>(undefined)
  useEffect(() => {
    editor.current = open(parent.current as HTMLElement, session, `The note ${name}`)
    return () => editor.current?.destroy()
  }, [session])
  useEffect(() => editor.current?.setEditable(editable), [session, editable])
  useEffect(() => {
    if (line) editor.current?.showLine(line)
  }, [session, useStore(route)])
  return <div class="editor" ref={parent} hidden={hidden} />
}

export function Preview({ session: { text } }: { session: NoteSession }): JSX.Element {
  const [shown, show] = useState(text.toString())
  useEffect(() => {
    const update = (): void => show(text.toString())
    text.observe(update)
    return () => text.unobserve(update)
  }, [text])
  return (
    <div class="editor preview">
      <Markdown text={shown} />
    </div>
  )
}
