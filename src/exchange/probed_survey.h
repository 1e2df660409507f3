#pragma once

#include <span>
#include <vector>

#include "exchange/free_sizes.h"
#include "exchange/survey.h"

namespace weft {

/// A graph's survey, at values of its inputs' free sizes that it accepts.
struct ProbedSurvey {
  ProbedSurvey(const Wiring& wiring, const WeightsByName& weights, std::span<const Graph::Input> declared) {
    with_probes(declared, [&](const std::vector<Probe>& tried) {
      probes = tried;
      inputs.assign(declared.size(), {});
      for (const Probe& probe : probes) {
        for (std::size_t place = 0; const TensorType& type : types_at(declared, probe)) inputs[place++].learn(type);
      }
      survey = survey_graph(wiring, weights, inputs, probes.size());
    });
  }

  std::vector<Probe> probes;
  std::vector<Known> inputs;
  Survey survey{};
};

}  // namespace weft
