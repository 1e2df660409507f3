import { createDocument } from "../api";
import { open } from "../files/opening";
import { complain, useStudio } from "../store";

export function StartScreen() {
  const session = useStudio((state) => state.session);
  return (
    <div className="start">
      {session?.templates.map(({ id, name }) => (
        <button key={id} onClick={() => open(() => createDocument({ template: id })).catch(complain)}>
          {name}
        </button>
      ))}
    </div>
  );
}
