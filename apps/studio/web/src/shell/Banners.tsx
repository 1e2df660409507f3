import { useEffect } from "react";
import { Button, IconButton } from "../controls";
import { keepAsCopy, takeNewerVersion } from "../files/autosave";
import { downloadDesign } from "../files/FileMenu";
import { complain, update, useStudio } from "../store";

export function Toast() {
  const toast = useStudio((state) => state.toast);
  const dismiss = () => update({ toast: undefined });
  useEffect(() => {
    if (!toast) return;
    // Long enough to read.
    const timer = setTimeout(dismiss, 4000 + 50 * toast.text.length);
    return () => clearTimeout(timer);
  }, [toast]);
  if (!toast) return null;
  return (
    <div className={`toast row ${toast.kind}`} role={toast.kind === "error" ? "alert" : "status"}>
      <span>{toast.text}</span>
      <IconButton icon="close" label="Dismiss" onClick={dismiss} />
    </div>
  );
}

/** Stands for as long as the server lacks some edit, and offers the ways to keep it. */
export function SyncBanner() {
  const sync = useStudio((state) => state.sync);
  if (sync === "saved" || sync === "saving") return null;
  const text = {
    offline:
      "Weft does not answer. Your edits are kept in this browser. Start weft studio again and open the address that it prints.",
    conflict: "Another tab has saved a newer version of this design, so the edits here were not saved over it.",
    refused: "The last edit could not be autosaved. Undo it, or download a copy.",
  }[sync];
  return (
    <div className="banner row" role="alert">
      <span className="grow">{text}</span>
      {sync === "conflict" ? (
        <>
          <Button onClick={() => takeNewerVersion().catch(complain)}>Load the newer version</Button>
          <Button onClick={() => keepAsCopy().catch(complain)}>Keep mine as a copy</Button>
        </>
      ) : (
        <Button onClick={downloadDesign}>Download a copy</Button>
      )}
    </div>
  );
}
