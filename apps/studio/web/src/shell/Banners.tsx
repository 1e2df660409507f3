import { useEffect } from "react";
import { IconButton } from "../controls";
import { update, useStudio } from "../store";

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
