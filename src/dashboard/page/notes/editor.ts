import { defaultKeymap } from '@codemirror/commands'
import { markdownKeymap, markdownLanguage } from '@codemirror/lang-markdown'
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language'
import { Compartment, EditorState, type Extension } from '@codemirror/state'
import { EditorView, highlightActiveLine, keymap, placeholder } from '@codemirror/view'
import { tags } from '@lezer/highlight'
import { yCollab, yUndoManagerKeymap } from 'y-codemirror.next'
import type { NoteSession } from './session.ts'

const highlighting = HighlightStyle.define([
  { tag: tags.heading, fontWeight: '700' },
  { tag: tags.strong, fontWeight: '700' },
  { tag: tags.emphasis, fontStyle: 'italic' },
  { tag: tags.strikethrough, textDecoration: 'line-through' },
  { tag: [tags.link, tags.url, tags.monospace], color: 'var(--accent)' },
  { tag: [tags.processingInstruction, tags.quote, tags.contentSeparator], color: 'var(--muted)' },
])

export interface Editor {
  setEditable(editable: boolean): void
  /** Puts the cursor on a line, and that line in view. */
  showLine(line: number): void
  destroy(): void
}

const editing = (editable: boolean): Extension => EditorState.readOnly.of(!editable)

export function openEditor(parent: HTMLElement, { text, provider }: NoteSession, label: string): Editor {
  const mode = new Compartment()
  const view = new EditorView({
    parent,
    doc: text.toString(),
    extensions: [
      // CodeMirror would count CRLF as one character and Yjs as two, and every later edit would land in the wrong place.
      EditorState.lineSeparator.of('\n'),
      EditorView.clipboardInputFilter.of(pasted => pasted.replace(/\r\n?/g, '\n')),
      EditorView.cspNonce.of(document.querySelector<HTMLElement>('[nonce]')?.nonce ?? ''),
      EditorView.contentAttributes.of({ 'aria-label': label }),
      EditorView.lineWrapping,
      highlightActiveLine(),
      mode.of(editing(false)),
      keymap.of([...yUndoManagerKeymap, ...markdownKeymap, ...defaultKeymap]),
      placeholder('Write in Markdown.'),
      markdownLanguage,
      syntaxHighlighting(highlighting),
      yCollab(text, provider.awareness),
    ],
  })
  return {
    setEditable: editable => view.dispatch({ effects: mode.reconfigure(editing(editable)) }),
    showLine(line) {
      const { doc } = view.state
      const { from } = doc.line(Math.max(1, Math.min(Math.floor(line), doc.lines)))
      view.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: 'center' }) })
    },
    destroy: () => view.destroy(),
  }
}
