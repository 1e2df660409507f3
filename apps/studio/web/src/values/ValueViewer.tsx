import { Empty } from "../controls";

/** The values on the store's `wire`. The Properties tab mounts it while a wire is chosen. */
export function ValueViewer() {
  return <Empty title="Nothing has run" />;
}
