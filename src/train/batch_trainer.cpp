#include "train/batch_trainer.h"

#include <array>

#include "core/fail.h"
#include "data/units.h"
#include "train/run_scopes.h"
#include "weft/autograd.h"
#include "weft/ops/arithmetic.h"

namespace weft {

BatchTrainer::BatchTrainer(const Model& model, OptimizerKind optimizer, double learning_rate)
    : model_(model),
      optimizer_(optimizer_for(optimizer, {{model.network().parameters(), learning_rate}})),
      loss_unit_(loss_unit(model)),
      learn_(std::bind_front(&BatchTrainer::learn, this)) {
  if (optimizer_.parameters().empty()) fail("there is nothing to train: the network has no weights");
}

double BatchTrainer::step(const Dataset& batch) const {
  const Examples examples = examples_for(model_, batch);
  const Device device = model_.device();
  const std::array arguments{examples.inputs.to(model_.dtype()).to(device),
                             (examples.labelled ? examples.targets : examples.targets.to(model_.dtype())).to(device)};
  const DeviceScope on_device(device);
  const RunModes modes(model_.network(), /*frozen=*/{});
  model_.network().train();
  return learn_(arguments).front().item();
}

std::vector<Tensor> BatchTrainer::learn(std::span<const Tensor> batch) const {
  const Tensor loss = mean_loss(model_.task().loss, model_.outputs(batch[0]), batch[1]);
  optimizer_.minimize(loss_unit_ == 1 ? loss : loss / loss_unit_);
  return {loss};
}

}  // namespace weft
