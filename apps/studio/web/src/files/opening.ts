import { getCatalogue, getDocument, getSession, type StudioDocument } from "../api";
import { draftOf, withoutPositions } from "../design/draft";
import { complain, studio, tell, update, useStudio, type Screen } from "../store";
import { hasUnsentEdits, keepAsCopy, markSent, recoverUnsentEdits, sendEdits } from "./autosave";

/** Opens what `fetch` gives, once the server has every edit of what is open now. */
export async function open(fetch: () => Promise<StudioDocument>, screen: Screen = "design", runs?: boolean) {
  await sendEdits();
  if (hasUnsentEdits()) await keepAsCopy();
  const { design, notes, ...document } = await fetch();
  const draft = draftOf(design);
  const inputs = draft.sets[0]?.graphs.flatMap((graph) => graph.inputs) ?? [];
  markSent(draft);
  update({
    ...useStudio.getInitialState(),
    theme: studio().theme,
    device: studio().device,
    toast: studio().toast,
    panel:
      (runs ?? (inputs.length > 0 && inputs.every((input) => input.source ?? input.buffer))) ? "run" : "properties",
    screen,
    document,
    draft,
    design: withoutPositions(draft),
    wire: undefined,
    checked: undefined,
    checkFailure: undefined,
  });
  if (notes.length > 0) tell(notes.join("\n"));
}

export async function refreshSession() {
  update({ session: await getSession() });
}

/** The address names the document and the screen, so that a reload comes back to them. */
function keepAddress() {
  const write = () => {
    const { document, screen } = studio();
    const hash = new URLSearchParams(document && screen !== "start" ? { document: document.id, screen } : { screen });
    history.replaceState(null, "", `#${hash}`);
  };
  useStudio.subscribe((now, before) => {
    if (now.screen !== before.screen || now.document?.id !== before.document?.id) write();
  });
}

/** Rejects if the server cannot be reached. */
export async function connect() {
  const catalogue = await getCatalogue();
  await recoverUnsentEdits();
  await refreshSession();
  const address = new URLSearchParams(location.hash.slice(1));
  const id = address.has("screen") ? address.get("document") : studio().session?.document;
  keepAddress();
  const screen = address.get("screen") === "train" ? "train" : "design";
  update({ catalogue });
  if (id) await open(() => getDocument(id), screen).catch(complain);
}
