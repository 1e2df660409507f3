import { createRoot } from "react-dom/client";
import "./theme.css";
import { warmUpLayout } from "./canvas/layout";
import { saveEveryEdit } from "./files/autosave";
import { App } from "./shell/App";
import { restoreTheme } from "./shell/theme";
import { checkEveryEdit } from "./store/checking";

restoreTheme();
warmUpLayout();
checkEveryEdit();
saveEveryEdit();
createRoot(document.getElementById("root")!).render(<App />);
