// Joins a UartDevice to the host's end of its line. emulator.py is the other half.

#include <random>

#include "line.h"
#include "model.h"

struct Emulator {
  Line line;
  // For how long neither end has had anything to say.
  uint64_t quiet_cycles = 0;
  // A hardened device's `entropy`, or null. Its words are pseudorandom, and always valid.
  uint32_t *entropy_payload = nullptr;
  const uint32_t *entropy_ready = nullptr;
  std::mt19937 entropy_source{};

  void offer_entropy() {
    for (int half = 0; half < 2; half++)
      entropy_payload[half] = entropy_source();
  }
};

static Emulator &emulator(Model *model) { return *static_cast<Emulator *>(model->driver.get()); }

EXPORT void emulator_start(Model *model, uint64_t cycles_per_bit) {
  model->driver = std::make_shared<Emulator>(Emulator{Line(cycles_per_bit)});
}

EXPORT void emulator_seed_entropy(Model *model, uint32_t seed) {
  Emulator &e = emulator(model);
  e.entropy_payload = model->table["entropy__payload"].curr;
  e.entropy_ready = model->table["entropy__ready"].curr;
  e.entropy_source.seed(seed);
  e.offer_entropy();
}

EXPORT void emulator_write(Model *model, const uint8_t *data, uint64_t count) {
  auto &queue = emulator(model).line.to_device;
  queue.insert(queue.end(), data, data + count);
  emulator(model).quiet_cycles = 0;
}

// `data` has room for a byte a cycle. Returns how many the device sent.
EXPORT uint64_t emulator_run(Model *model, uint64_t cycles, uint8_t *data) {
  Emulator &e = emulator(model);
  while (cycles--) {
    model->top.p_rx.set(e.line.drive());
    bool drawn;
    model->tick([&] {
      drawn = e.entropy_ready && *e.entropy_ready;
      e.line.sample(now(model->top.p_tx).get<bool>());
      bool quiet = e.line.quiet() && now(model->top.p_listening).get<bool>();
      e.quiet_cycles = quiet ? e.quiet_cycles + 1 : 0;
    });
    if (drawn)
      e.offer_entropy();
  }
  std::vector<uint8_t> sent = std::exchange(e.line.from_device, {});
  std::copy(sent.begin(), sent.end(), data);
  return sent.size();
}

EXPORT uint64_t emulator_quiet_cycles(Model *model) { return emulator(model).quiet_cycles; }
