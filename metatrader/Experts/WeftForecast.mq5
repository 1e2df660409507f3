// Shows a model's forecast each time that a bar closes. It does not trade.
//
// Export this symbol's bars at the chart's period, train on them, and copy the model to Common\Files:
//   weft train --data EURUSD_H1.csv --target close --window 30 --out forecast.safetensors
#property description "Shows the forecast of a Weft model"

#include <Weft.mqh>

input string ModelFile = "forecast.safetensors";  // Model, in the terminals' Common\Files folder

CWeftModel model;
datetime last_answered = 0;

int OnInit() {
  // The common folder is the one that the strategy tester's agents see too.
  if (!model.Load(TerminalInfoString(TERMINAL_COMMONDATA_PATH) + "\\Files\\" + ModelFile)) {
    Print(model.Error());
    return INIT_FAILED;
  }
  if (model.Window() < 1) {
    Print(ModelFile, " is not a model of a series: train it with --window");
    return INIT_FAILED;
  }
  last_answered = 0;
  return INIT_SUCCEEDED;
}

void OnTick() {
  const int window = model.Window();
  MqlRates bars[];
  // Bar 0 is still forming. If the history has not arrived yet, a later tick tries again.
  if (CopyRates(_Symbol, _Period, 1, window, bars) != window || bars[window - 1].time == last_answered) return;
  last_answered = bars[window - 1].time;

  double forecast[];
  if (!model.Forecast(bars, forecast)) {
    Print(model.Error());
    return;
  }
  Comment("Forecast after ", TimeToString(last_answered), ": ", DoubleToString(forecast[0], _Digits));
}

void OnDeinit(const int reason) {
  model.Close();
  Comment("");
}
