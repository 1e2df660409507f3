import type { Score } from "../api";
import { Notice } from "../controls";

export function BaselineWarning({ score }: { score: Score }) {
  return (
    score.beatsBaseline === false && (
      <Notice kind="warning">
        It does about as well as the naive answer, or worse, so it has learnt next to nothing.
      </Notice>
    )
  );
}
