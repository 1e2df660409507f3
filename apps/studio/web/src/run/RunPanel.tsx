import { Empty } from "../controls";

/** The Run tab of the design screen's right side. It stays mounted while another tab shows. */
export function RunPanel() {
  return <Empty title="Nothing has run" />;
}
