// A document is the server's working copy of a design. Every edit is autosaved to it, and the user's file changes only
// on `saveDocument`. Paths are relative to the studio's folder. Times are milliseconds since 1970.
import type { Subject } from "./checking";
import type { Design } from "./design";
import { addressOf, get, post, request } from "./request";

export interface DocumentSummary {
  id: string;
  name: string;
  /** The .weft file that Save writes. Null until the user has named one. */
  file: string | null;
  /** The file that was opened, which may be a model or an ONNX file. */
  origin: string | null;
  revision: number;
  /** Whether it has edits that its file lacks. */
  unsaved: boolean;
  hasWeights: boolean;
  modified: number;
}

export interface StudioDocument extends DocumentSummary {
  design: Design;
  /** What the user should be told on opening. */
  notes: string[];
}

export interface Template {
  id:
    | "mnist-dense"
    | "mnist-conv"
    | "learn-image"
    | "table"
    | "series"
    | "pictures"
    | "volumes"
    | "playground"
    | "fractal";
  name: string;
  description: string;
  /** The screen that it is made for. */
  purpose: "train" | "run";
}

export interface Session {
  version: string;
  folder: string;
  /** The document of `weft studio FILE`. */
  document: string | null;
  templates: Template[];
  /** Newest first. */
  recent: DocumentSummary[];
}

export interface FileEntry {
  name: string;
  path: string;
  kind: "folder" | "design" | "model" | "onnx" | "weights" | "array" | "table" | "image" | "other";
  size: number;
  modified: number;
}

export interface Written {
  path: string;
  notes: string[];
}

const writer = crypto.randomUUID();

export const getSession = () => get<Session>("session");

/** Folders first. */
export const listFiles = (folder = "") => post<{ entries: FileEntry[]; truncated: boolean }>("files/list", { folder });

/** Copies a local file into the folder, under a new name if its own is taken. */
export const uploadFile = (file: File, folder = "") =>
  request<{ path: string }>("files/upload", { method: "POST", body: file }, { folder, name: file.name });

/** For a link's `href`. */
export const downloadAddress = (path: string) => addressOf("files/download", { path });

/** Empty, from a template, or from a design with another document's weights, which is how a stale tab keeps its edits. */
export const createDocument = (from: { template?: string; design?: Design; document?: string; name?: string } = {}) =>
  post<StudioDocument>("documents/create", from);

/** A new document of the design, with the weights in a file. It fails with a list of those that do not fit. */
export const withWeights = (subject: Subject, name: string, weights: string) =>
  post<StudioDocument>("documents/create", { ...subject, name, weights });

/**
 * Opens a .weft, .safetensors or .onnx file. If a document has unsaved edits of it, that one comes back, unless `fresh`
 * asks for another beside it. Positions may be missing.
 */
export const openFile = (path: string, fresh = false) => post<StudioDocument>("documents/open", { path, fresh });

export const getDocument = (document: string) => post<StudioDocument>("documents/get", { document });

/** Send one at a time. `revision` is the last that this tab has seen, and a newer one is refused as "stale". */
export const autosave = (document: string, revision: number, design: Design) =>
  post<DocumentSummary>("documents/autosave", { document, revision, design, writer });

/** Autosaves, then writes the .weft file and any weights beside it. Without `path`, it is the document's own file. */
export const saveDocument = (
  document: string,
  revision: number,
  design: Design,
  where: { path?: string; overwrite?: boolean } = {},
) => post<DocumentSummary>("documents/save", { document, revision, design, writer, ...where });

/** Newest first. */
export const getHistory = (document: string) =>
  post<{ revision: number; modified: number }[]>("documents/history", { document });

/** To restore it, apply it as an edit. */
export const getRevision = (document: string, revision: number) =>
  post<Design>("documents/revision", { document, revision });

/** Drops the working copy and its history. The user's file stays. */
export const discardDocument = (document: string) => post<object>("documents/discard", { document });

/** The design with a new last layer of so many outputs, to be applied as an edit. */
export const replaceHead = (subject: Subject, outputs: number) =>
  post<{ design: Design; node: string }>("documents/head", { ...subject, outputs });

/** Writes .safetensors or one of the catalogue's exports, by the path's ending, from a design or from a training run's model. */
export const exportFile = (from: Subject | { run: string }, path: string, overwrite = false) =>
  post<Written>("export", { ...from, path, overwrite });
