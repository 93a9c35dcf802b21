// The manifest's editor. It is a file of its own in the build, which only the Apply page loads.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yamlLanguage } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { Compartment, EditorState } from "@codemirror/state";
import { Decoration, EditorView, highlightSpecialChars, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";

export interface Editor {
  setText(text: string): void;
  /** Highlights the lines that have errors, until the text is edited. */
  markLines(lines: readonly number[]): void;
  goToLine(line: number): void;
  destroy(): void;
}

const theme = EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "var(--mono)" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-gutters": { background: "var(--page)", borderColor: "var(--line)", color: "var(--quiet)" },
  ".cm-placeholder": { color: "var(--quiet)" },
  ".has-error": { background: "color-mix(in srgb, var(--bad) 16%, transparent)" },
});

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.comment, tags.meta], color: "var(--quiet)" },
]);

const errorLine = Decoration.line({ class: "has-error" });

/** Chromium carries styles over when it types across several lines, in attributes that the security policy forbids. */
const typingOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || data === null || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

export function createEditor(host: HTMLElement, text: string, onChange: (text: string) => void): Editor {
  const marks = new Compartment();
  const view = new EditorView({
    // In a shadow root CodeMirror adopts a style sheet. Elsewhere it adds a <style>, which the security policy forbids.
    parent: host.attachShadow({ mode: "open" }),
    doc: text,
    extensions: [
      [theme, lineNumbers(), highlightSpecialChars(), placeholder("Paste YAML or JSON")],
      [yamlLanguage, syntaxHighlighting(colours)],
      [history(), keymap.of([...defaultKeymap, ...historyKeymap]), typingOverSelection],
      marks.of([]),
      EditorState.transactionExtender.of(({ docChanged }) => (docChanged ? { effects: marks.reconfigure([]) } : null)),
      EditorView.contentAttributes.of({ "aria-label": "Manifest" }),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && onChange(state.doc.toString())),
    ],
  });
  const startOf = (line: number) => view.state.doc.line(Math.min(Math.max(line, 1), view.state.doc.lines)).from;

  return {
    setText(insert) {
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } });
      view.focus();
    },
    markLines(lines) {
      const ranges = [...new Set(lines)].map((line) => errorLine.range(startOf(line)));
      view.dispatch({ effects: marks.reconfigure(EditorView.decorations.of(Decoration.set(ranges, true))) });
    },
    goToLine(line) {
      view.dispatch({ selection: { anchor: startOf(line) }, scrollIntoView: true });
      view.focus();
    },
    destroy: () => view.destroy(),
  };
}
