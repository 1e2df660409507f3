export function Bars({ bars }: { bars: { name: string; share: number; text: string; isChosen?: boolean }[] }) {
  return (
    <div className="bars">
      {bars.map(({ name, share, text, isChosen }, place) => (
        <div key={place} className={isChosen ? "chosen" : ""}>
          <span className="clipped" title={name}>
            {name}
          </span>
          <progress value={share} aria-label={name} />
          <span className="muted">{text}</span>
        </div>
      ))}
    </div>
  );
}
