import { useEffect, useState } from "react";
import { Button, Empty, messageOf } from "../controls";
import { FileDialogs } from "../files/FileMenu";
import { connect } from "../files/opening";
import { useStudio } from "../store";
import { TrainScreen } from "../train/TrainScreen";
import { SyncBanner, Toast } from "./Banners";
import { DesignScreen } from "./DesignScreen";
import { Guard } from "./Guard";
import { HelpSheet, useShortcuts } from "./shortcuts";
import { StartScreen } from "./StartScreen";
import { TopBar } from "./TopBar";
import "./shell.css";

export function App() {
  const screen = useStudio((state) => state.screen);
  const [connection, setConnection] = useState<"waiting" | "ready" | { failure: string }>("waiting");
  const id = useStudio((state) => state.document?.id);
  const showsHelp = useStudio((state) => state.dialog === "help");
  useShortcuts();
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
      <SyncBanner />
      <main>
        <Guard key={`${screen} ${id}`}>
          {screen === "start" && <StartScreen />}
          {screen === "design" && <DesignScreen />}
          {screen === "train" && <TrainScreen />}
        </Guard>
      </main>
      <FileDialogs />
      {showsHelp && <HelpSheet />}
      <Toast />
    </div>
  );
}
