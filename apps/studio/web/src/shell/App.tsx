import { useEffect, useState } from "react";
import { Button, Empty, messageOf } from "../controls";
import { connect } from "../files/opening";
import { useStudio } from "../store";
import { TrainScreen } from "../train/TrainScreen";
import { Toast } from "./Banners";
import { DesignScreen } from "./DesignScreen";
import { Guard } from "./Guard";
import { StartScreen } from "./StartScreen";
import { TopBar } from "./TopBar";
import "./shell.css";

export function App() {
  const screen = useStudio((state) => state.screen);
  const [connection, setConnection] = useState<"waiting" | "ready" | { failure: string }>("waiting");
  useEffect(() => {
    connect().then(
      () => setConnection("ready"),
      (error: unknown) => setConnection({ failure: messageOf(error) }),
    );
  }, []);

  if (connection === "waiting") return null;
  if (connection !== "ready") {
    return (
      <Empty title="Weft cannot be reached">
        <p>{connection.failure}</p>
        <Button onClick={() => location.reload()}>Try again</Button>
      </Empty>
    );
  }
  return (
    <div className="app">
      <TopBar />
      <main>
        <Guard key={screen}>
          {screen === "start" && <StartScreen />}
          {screen === "design" && <DesignScreen />}
          {screen === "train" && <TrainScreen />}
        </Guard>
      </main>
      <Toast />
    </div>
  );
}
