import { createRoot } from "react-dom/client";
import "./theme.css";
import { saveEveryEdit } from "./files/autosave";
import { App } from "./shell/App";
import { restoreTheme } from "./shell/theme";
import { checkEveryEdit } from "./store/checking";

restoreTheme();
checkEveryEdit();
saveEveryEdit();
createRoot(document.getElementById("root")!).render(<App />);
