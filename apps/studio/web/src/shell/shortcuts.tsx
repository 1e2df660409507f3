// The keys, and the sheet that lists them.
import { useEffect } from "react";
import { spotAt, spotOfSelection } from "../canvas/adding";
import { arrange, duplicate, paste, removeSelection, selectionText } from "../canvas/commands";
import { centreOfStage, fitView, openBlock, pointOnCanvas, select, selectAll, stage } from "../canvas/navigation";
import { Dialog } from "../controls";
import { closeDialog, commandKey, save, showDialog } from "../files/FileMenu";
import { complain, studio, update } from "../store";
import { redo, undo } from "../store/history";

function searchPalette() {
  const { wire, selection } = studio();
  const screen = stage.pointer ?? centreOfStage();
  update({
    search: { screen, spot: wire || selection.length === 1 ? spotOfSelection() : spotAt(pointOnCanvas(screen)) },
  });
}

function stepBack() {
  const { wire, selection, view } = studio();
  if (wire || selection.length > 0 || view.path.length === 0) select([]);
  else openBlock({ ...view, path: view.path.slice(0, -1) });
}

interface Shortcut {
  /** The first is the one that the sheet shows. */
  keys: string[];
  does: string;
  /** Absent where the browser or the canvas handles it. */
  run?: () => void;
  /** It works on every screen, and while typing. */
  always?: boolean;
}

const shortcuts: Shortcut[] = [
  { keys: ["A", "/"], does: "Add a node, after the selected one", run: searchPalette },
  { keys: ["Delete", "Backspace"], does: "Delete, and join the wire up", run: () => removeSelection() },
  { keys: ["Shift Delete", "Shift Backspace"], does: "Delete, and leave a gap", run: () => removeSelection(false) },
  { keys: ["Ctrl Z"], does: "Undo", run: undo },
  { keys: ["Ctrl Shift Z", "Ctrl Y"], does: "Redo", run: redo },
  { keys: ["Ctrl C"], does: "Copy" },
  { keys: ["Ctrl X"], does: "Cut" },
  { keys: ["Ctrl V"], does: "Paste at the pointer" },
  { keys: ["Ctrl D"], does: "Duplicate", run: duplicate },
  { keys: ["Ctrl A"], does: "Select everything", run: selectAll },
  { keys: ["Escape"], does: "Select nothing, or leave a body", run: stepBack },
  { keys: ["L"], does: "Arrange", run: () => void arrange() },
  { keys: ["F"], does: "Show everything", run: () => fitView() },
  { keys: ["Ctrl S"], does: "Save", run: save, always: true },
  { keys: ["Ctrl Shift S"], does: "Save as", run: () => showDialog("saveAs"), always: true },
  { keys: ["Ctrl O"], does: "Open", run: () => showDialog("open"), always: true },
  { keys: ["?"], does: "This sheet", run: () => showDialog("help") },
];

const gestures = [
  ["Double-click", "Add a node there, or on that wire"],
  ["Drag from a dot", "Wire it to a box, or to a new node"],
  ["Drop a node on a wire", "Insert it"],
  ["Click a wire", "See its values"],
  ["Shift and drag", "Select several"],
  ["Drag or scroll", "Move the canvas"],
  [`${commandKey} and scroll`, "Zoom"],
  ["Double-click a loop", "Open its body"],
];

function keysOf({ key, ctrlKey, metaKey, shiftKey, altKey }: KeyboardEvent): string {
  // A sign needs Shift on some keyboards and not on others.
  const isSign = key.length === 1 && key.toUpperCase() === key.toLowerCase();
  const name = key.length === 1 ? key.toUpperCase() : key;
  return [(ctrlKey || metaKey) && "Ctrl", altKey && "Alt", shiftKey && !isSign && "Shift", name]
    .filter(Boolean)
    .join(" ");
}

const isCovered = () => document.querySelector("dialog[open], .backdrop") !== null;
const isTyping = () => document.activeElement?.matches("textarea, input:not([type=checkbox], [type=range])");
const isOnCanvas = () => studio().screen === "design" && !isCovered() && !isTyping();

function onKeyDown(event: KeyboardEvent) {
  const keys = event.key ? keysOf(event) : "";
  const shortcut = shortcuts.find((known) => known.keys.includes(keys));
  // A list takes plain letters to find its options.
  const isOfList = document.activeElement?.matches("select") && !keys.startsWith("Ctrl");
  // Once a field's text is committed, what there is to undo is the design's edit.
  const undoesField =
    (shortcut?.run === undo || shortcut?.run === redo) && document.activeElement?.matches("[data-committed]");
  if (!shortcut?.run || (shortcut.always || undoesField ? isCovered() : !isOnCanvas() || isOfList)) return;
  event.preventDefault();
  // Leaving a field commits it, so that what was typed is saved too.
  if (shortcut.always && document.activeElement instanceof HTMLElement) document.activeElement.blur();
  shortcut.run();
}

function onClipboard(event: ClipboardEvent) {
  if (!isOnCanvas()) return;
  if (event.type === "paste") return void paste(event.clipboardData?.getData("text/plain") ?? "").catch(complain);
  if (studio().selection.length === 0 || getSelection()?.isCollapsed === false) return;
  event.preventDefault();
  event.clipboardData?.setData("text/plain", selectionText());
  if (event.type === "cut") removeSelection();
}

export function useShortcuts() {
  useEffect(() => {
    const listening = new AbortController();
    document.addEventListener("keydown", onKeyDown, { signal: listening.signal });
    for (const type of ["copy", "cut", "paste"] as const)
      document.addEventListener(type, onClipboard, { signal: listening.signal });
    return () => listening.abort();
  }, []);
}

export function HelpSheet() {
  const rows = (list: string[][]) =>
    list.map(([how, what]) => (
      <tr key={how}>
        <th>{how}</th>
        <td>{what}</td>
      </tr>
    ));
  return (
    <Dialog title="Mouse and keys" onClose={closeDialog}>
      <div className="help-sheet">
        <table>
          <tbody>{rows(gestures)}</tbody>
        </table>
        <table>
          <tbody>
            {rows(shortcuts.map(({ keys: [keys = ""], does }) => [keys.replace("Ctrl", commandKey), does]))}
          </tbody>
        </table>
      </div>
    </Dialog>
  );
}
