// The state that the page's parts share. Read it with `useStudio(selector)`, and change the design only through `edit`.
import { create } from "zustand";
import { useShallow } from "zustand/react/shallow";
import type { Catalogue, CheckedDesign, DocumentSummary, Session, Subject } from "../api";
import type { Spot } from "../canvas/adding";
import { messageOf } from "../controls";
import { emptyDraft, type Block, type Draft, type Item } from "../design/draft";
import type { Wire } from "../design/wires";

export type Screen = "start" | "design" | "train";

/** An item of the open body, or of any graph of the open set. */
export interface Target extends Item {
  graph: number;
}

export interface Step {
  before: Draft;
  after: Draft;
  /** Where it was made, so that undoing it can show the place. */
  view: Block;
  /** Steps in a row with one gesture, such as a slider's drag, are undone together. */
  gesture?: string;
}

export interface Studio {
  session?: Session;
  catalogue?: Catalogue;
  screen: Screen;
  theme: "light" | "dark";
  /** The server's working copy of what is open. */
  document?: DocumentSummary;
  /** The design with its positions. */
  draft: Draft;
  /** The design without them. It stays the same object until an edit changes what it computes. */
  design: Draft;
  past: Step[];
  future: Step[];
  /** The open set, the graph that new nodes go into, and the open body if any. */
  view: Block;
  selection: Target[];
  /** The wire that was clicked. */
  wire?: Wire & { graph: number };
  /** It follows `design` by a moment. */
  checked?: CheckedDesign;
  /** Why the server could not check it. */
  checkFailure?: string;
  /** An id from `getDevices`, or "auto". */
  device: string;
  /** The tab of the design screen's right side. */
  panel: "properties" | "run";
  /** How the edits stand with the server. */
  sync: "saved" | "saving" | "offline" | "conflict" | "refused";
  /** The search that is open on the canvas. */
  search?: { screen: { x: number; y: number }; spot: Spot };
  dialog?: "open" | "saveAs" | "export" | "weights" | "history" | "changed" | "help";
  toast?: { text: string; kind: "note" | "error" };
}

export const useStudio = create<Studio>(() => ({
  screen: "start",
  theme: "light",
  draft: emptyDraft(),
  design: emptyDraft(),
  past: [],
  future: [],
  view: { set: 0, graph: 0, path: [] },
  selection: [],
  device: "auto",
  panel: "properties",
  sync: "saved",
}));

export const { getState: studio, setState: update } = useStudio;

export function subjectOf({ design, document, view }: Studio): Subject {
  return { design, document: document?.id, set: view.set };
}

/** What the server's calls take. It is the same object until the design, the document or the open set changes. */
export const useSubject = (): Subject => useStudio(useShallow(subjectOf));

export const useCheckedSet = () => useStudio(({ checked, view }) => checked?.sets[view.set]);

export const setDevice = (device: string) => update({ device });

/** Shows a line at the foot of the page for a few seconds. */
export const tell = (text: string) => update({ toast: { text, kind: "note" } });

export function complain(error: unknown) {
  update({ toast: { text: messageOf(error), kind: "error" } });
}
