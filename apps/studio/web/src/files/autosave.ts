// Sends every edit to the server's working copy. Until the server has it, the browser keeps a copy too.
import { ApiError, autosave, createDocument, getDocument, saveDocument } from "../api";
import type { Design, DocumentSummary, StudioDocument } from "../api";
import { draftOf, type Draft } from "../design/draft";
import { complain, studio, tell, update, useStudio } from "../store";
import { check } from "../store/checking";
import { edit } from "../store/history";

const retryMilliseconds = 1000;
const keyPrefix = "weft.unsent.";
/** Also the name of a lock, which tells other tabs that this one is alive. */
const key = keyPrefix + crypto.randomUUID();

interface Unsent {
  document: DocumentSummary;
  design: Design;
}

/** What the server holds. */
let sent: Draft | undefined;
let queue: Promise<unknown> = Promise.resolve();

/** Each write names the revision that the last one gave, so they go one at a time. */
function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
  const result = queue.then(work);
  queue = result.catch(() => undefined);
  return result;
}

export const hasUnsentEdits = () => studio().document !== undefined && studio().draft !== sent;
export const isKind = (error: unknown, ...kinds: ApiError["kind"][]) =>
  error instanceof ApiError && kinds.includes(error.kind);

function keepInBrowser() {
  const { document, draft } = studio();
  try {
    if (hasUnsentEdits()) localStorage.setItem(key, JSON.stringify({ document, design: draft }));
    else localStorage.removeItem(key);
  } catch {
    // The storage is full. Leaving the page still asks first.
  }
}

/** Notes that the server holds this draft. */
export function markSent(draft: Draft) {
  sent = draft;
}

/** Changes the draft by what is no edit, such as a first layout. It is saved with the next edit. */
export function amend(draft: Draft) {
  if (!hasUnsentEdits()) markSent(draft);
  update({ draft });
}

async function write(send: (document: DocumentSummary, draft: Draft) => Promise<DocumentSummary>) {
  const { document, draft, sync } = studio();
  if (!document) return;
  try {
    const summary = await send(document, draft);
    if (studio().document?.id !== document.id) return;
    sent = draft;
    update({ document: summary, sync: hasUnsentEdits() ? "saving" : "saved" });
    keepInBrowser();
    if (sync === "offline") void check();
  } catch (error) {
    if (isKind(error, "stale")) update({ sync: "conflict" });
    throw error;
  }
}

let retry: ReturnType<typeof setTimeout> | undefined;

/** Never rejects: how it went shows in `sync`. */
export function sendEdits(): Promise<void> {
  return inTurn(async () => {
    clearTimeout(retry);
    if (studio().sync === "conflict" || (!hasUnsentEdits() && studio().sync === "saved")) return;
    try {
      await write(({ id, revision }, draft) => autosave(id, revision, draft));
    } catch (error) {
      if (isKind(error, "offline", "token")) {
        update({ sync: "offline" });
        retry = setTimeout(sendEdits, retryMilliseconds);
      } else if (!isKind(error, "stale")) {
        update({ sync: "refused" });
        complain(error);
      }
    }
  });
}

/** Writes the user's file. */
export function saveFile(where?: { path?: string; overwrite?: boolean }): Promise<void> {
  return inTurn(() => write(({ id, revision }, draft) => saveDocument(id, revision, draft, where)));
}

/** Takes the server's version as a step, so that this tab's own can still be had by undoing. */
function follow({ design, notes, ...document }: StudioDocument) {
  edit({ kind: "replace", draft: draftOf(design) });
  sent = studio().draft;
  update({ document, sync: "saved" });
  keepInBrowser();
}

export function takeNewerVersion(): Promise<void> {
  return inTurn(async () => follow(await getDocument(studio().document?.id ?? "")));
}

async function copyOf({ document, design }: Unsent, label: string): Promise<StudioDocument> {
  const name = `${document.name} (${label})`;
  return createDocument({ design, name, document: document.id }).catch((error: unknown) => {
    if (!isKind(error, "missing")) throw error;
    return createDocument({ design, name });
  });
}

/** Goes on with this tab's version as a document of its own. */
export function keepAsCopy(): Promise<void> {
  return inTurn(() => write((document, design) => copyOf({ document, design }, "copy")));
}

function catchUp() {
  const isIdle = () => studio().sync === "saved" && !hasUnsentEdits();
  inTurn(async () => {
    const { document } = studio();
    if (!document || !isIdle()) return;
    const latest = await getDocument(document.id);
    if (isIdle() && studio().document === document && latest.revision > document.revision) follow(latest);
  }).catch(() => undefined);
}

async function recover(unsent: Unsent) {
  const { document, design } = unsent;
  try {
    await autosave(document.id, document.revision, design);
  } catch (error) {
    if (!isKind(error, "stale", "missing")) throw error;
    const copy = await copyOf(unsent, "recovered");
    tell(`Edits from a closed tab were kept as "${copy.name}", under Recent.`);
  }
}

/** Sends what tabs that are now closed could not. */
export async function recoverUnsentEdits() {
  for (const other of Object.keys(localStorage).filter((name) => name.startsWith(keyPrefix))) {
    await navigator.locks
      .request(other, { ifAvailable: true }, async (lock) => {
        const text = lock && localStorage.getItem(other);
        if (!text) return;
        await recover(JSON.parse(text));
        localStorage.removeItem(other);
      })
      .catch(complain);
  }
}

export function saveEveryEdit() {
  void navigator.locks.request(key, () => new Promise(() => undefined));
  useStudio.subscribe((now, before) => {
    if (now.draft === before.draft) return;
    keepInBrowser();
    if (now.sync === "saved" && hasUnsentEdits()) update({ sync: "saving" });
    void sendEdits();
  });
  addEventListener("focus", catchUp);
  addEventListener("beforeunload", (event) => {
    if (hasUnsentEdits() && studio().sync !== "saving") event.preventDefault();
  });
}
