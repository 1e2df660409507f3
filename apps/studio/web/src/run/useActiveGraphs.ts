import { useCheckedSet, useStudio } from "../store";

/** What checking says of the open set's graphs that run, once it has said anything, and the first fault that stops them. */
export function useActiveGraphs() {
  const checked = useCheckedSet();
  const graphs = useStudio(({ design, view }) => design.sets[view.set]?.graphs);
  const active = checked?.graphs.filter((_, place) => graphs?.[place]?.active !== false);
  return { active, fault: [checked, ...(active ?? [])].flatMap((part) => part?.faults ?? [])[0] };
}
