import { Icon, IconButton, Tabs } from "../controls";
import { update, useStudio } from "../store";
import { switchTheme } from "./theme";

export function TopBar() {
  const screen = useStudio((state) => state.screen);
  return (
    <header className="top-bar">
      <button className="brand row" title="Start screen" onClick={() => update({ screen: "start" })}>
        <Icon name="weft" size={18} />
        Weft
      </button>
      {screen !== "start" && (
        <Tabs tabs={{ design: "Design", train: "Train" }} chosen={screen} onChoose={(screen) => update({ screen })} />
      )}
      <IconButton icon="theme" label="Switch theme" onClick={switchTheme} />
    </header>
  );
}
