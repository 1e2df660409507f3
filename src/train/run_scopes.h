#pragma once

#include "weft/error.h"
#include "weft/model/network.h"
#include "weft/random.h"

// What a run changes, and puts back however it ends.
namespace weft {

/// Freezes some nodes for one run, and leaves the network thawed and in evaluation mode however that ends.
class RunModes {
 public:
  RunModes(const Network& network, const std::vector<std::string>& frozen) : network_(network) {
    for (const std::string& id : frozen) frozen_.push_back(network.node(id));
    for (const Module& node : frozen_) node.freeze();
  }
  ~RunModes() {
    for (const Module& node : frozen_) node.freeze(false);
    network_.eval();
  }
  RunModes(const RunModes&) = delete;
  RunModes& operator=(const RunModes&) = delete;

 private:
  Module network_;
  std::vector<Module> frozen_;
};

/// Keeps the thread's generator on a GPU for one run.
class RandomStateVisit {
 public:
  explicit RandomStateVisit(const Device& device) {
    if (!device.is_host()) state_.move_in_place(device);
  }
  ~RandomStateVisit() {
    try {
      state_.move_in_place(home_);
    } catch (const Error&) {
      // The GPU has failed, which the run is reporting already.
    }
  }
  RandomStateVisit(const RandomStateVisit&) = delete;
  RandomStateVisit& operator=(const RandomStateVisit&) = delete;

 private:
  Tensor state_ = random_state();
  Device home_ = state_.device();
};

}  // namespace weft
