import { useState } from "react";
import { startTraining } from "../api";
import { Button, Notice } from "../controls";
import { useActiveGraphs } from "../run/useActiveGraphs";
import { complain, studio, subjectOf, update } from "../store";
import { keep } from "../values/useKept";
import { useHasSettings, useSettings } from "./settings";

/** Why the open set cannot be trained, as far as checking shows. */
function useObstacle(): string | undefined {
  const { active, fault } = useActiveGraphs();
  if (fault) return `The design has a fault: ${fault.message}`;
  const isBare = active?.every((graph) => graph.parameters === 0);
  return isBare ? "The design has nothing to learn. Add a layer with weights, such as Dense." : undefined;
}

/** Starts a run, and goes to its progress. */
function StartButton() {
  const settings = useSettings();
  const obstacle = useObstacle();
  const [isWaiting, setWaiting] = useState(false);
  const start = async () => {
    setWaiting(true);
    const { id } = await startTraining(subjectOf(studio()), { ...settings, device: studio().device });
    keep("run", id);
    keep("training tab", "progress");
    update({ screen: "train" });
  };
  return (
    <Button
      kind="primary"
      icon="play"
      title={obstacle}
      disabled={obstacle !== undefined || isWaiting}
      onClick={() =>
        start()
          .catch(complain)
          .finally(() => setWaiting(false))
      }
    >
      Start training
    </Button>
  );
}

/** For the design screen, once the design says what it is trained on. */
export const StartShortcut = () => useHasSettings() && <StartButton />;

export function StartSection() {
  const obstacle = useObstacle();
  return (
    <div className="section launch">
      <StartButton />
      {obstacle && <Notice kind="warning">{obstacle}</Notice>}
      {obstacle && <Button onClick={() => update({ screen: "design" })}>Go to the design</Button>}
    </div>
  );
}
