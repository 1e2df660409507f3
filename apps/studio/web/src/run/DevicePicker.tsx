import { getDevices } from "../api";
import { Field, Select } from "../controls";
import { formatBytes } from "../values/format";
import { useAnswer } from "../values/useAnswer";
import "./run.css";

interface DeviceProps {
  value: string;
  onChange: (device: string) => void;
}

function useDevices(watch: boolean) {
  const { answer = [] } = useAnswer("devices", getDevices, () => (watch ? 1500 : undefined));
  const usable = answer.map(({ id, name, problem }) => ({ value: id, label: `${id}: ${problem ? "unusable" : name}` }));
  return { devices: answer, options: [{ value: "auto", label: "Automatic" }, ...usable] };
}

export function DeviceSelect({ label, ...props }: DeviceProps & { label: string }) {
  return <Select label={label} options={useDevices(false).options} {...props} />;
}

/** With the memory of the chosen device, or under "auto" of the one that was last `used`. */
export function DevicePicker({ value, onChange, used }: DeviceProps & { used?: string }) {
  const { devices, options } = useDevices(true);
  const device = devices.find(({ id }) => id === (value === "auto" ? used : value)) ?? devices[0];
  return (
    <Field label="Device" help={device?.problem}>
      <Select value={value} options={options} onChange={onChange} />
      {device && !device.problem && (
        <div className="row help">
          <progress className="grow" aria-label="Memory in use" value={device.memoryUsed} max={device.memoryTotal} />
          {device.id}: {formatBytes(device.memoryUsed)} of {formatBytes(device.memoryTotal)}
        </div>
      )}
    </Field>
  );
}
