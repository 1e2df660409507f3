import { studio, subjectOf, update, useStudio } from ".";
import { ApiError, checkDesign } from "../api";
import { messageOf } from "../controls";

let isChecking = false;

/** One request at a time, and always of the newest design, so that a slider's drag builds no queue. */
export async function check() {
  if (isChecking || !studio().document) return;
  isChecking = true;
  const subject = subjectOf(studio());
  const isOpen = () => studio().document?.id === subject.document;
  try {
    const checked = await checkDesign(subject);
    if (isOpen()) update({ checked, checkFailure: undefined });
  } catch (error) {
    const isAway = error instanceof ApiError && ["offline", "token"].includes(error.kind);
    if (isOpen()) update({ checked: undefined, checkFailure: isAway ? undefined : messageOf(error) });
  }
  isChecking = false;
  if (!isOpen() || studio().design !== subject.design) await check();
}

export function checkEveryEdit() {
  useStudio.subscribe((now, before) => {
    if (now.design !== before.design || now.document?.id !== before.document?.id) void check();
  });
}
