import { Empty } from "../controls";

/** Fills the page below the top bar. */
export function TrainScreen() {
  return <Empty title="Nothing has been trained" />;
}
