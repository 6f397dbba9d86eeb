// Drives the four streams of a core, cycle by cycle, and holds it to the rules of its ports.
// harness.py is its other half.

#include <deque>
#include <random>

#include "model.h"

using Beat = cxxrtl::value<69>;

constexpr uint32_t OK = 10, UNSUPPORTED = 5;
// No command gives more than 65,535 bytes.
constexpr size_t MAX_OUTPUT_BEATS = 8192;

// Why `harness_run` came back.
enum Event : uint32_t { PAUSED, NEEDS_INPUT, READY, HUNG, BROKE_RULE };

enum Phase : uint32_t { IDLE, OFFERING, WORKING, ANSWERING, WIPING };

enum Entropy : uint32_t { RANDOM, ZEROS, NOTHING };

// The part of the state that harness.py reads and writes.
struct Shared {
  uint32_t phase, command, status;
  // The chance, out of 2^16, that a stall starts in a cycle: on cmd, i, o and status.
  uint32_t stall[4];
  uint64_t patience, wipe_limit;
  uint64_t cycles, wipe_cycles;
  const char *broken_rule;
  // What a hardened core is offered on `entropy`, and the words that it has taken.
  uint32_t entropy;
  uint64_t entropy_words;
};

// What the core shows in one cycle.
struct Outputs {
  bool cmd_ready, i_ready, o_valid, status_valid;
  Beat o;
  uint32_t status;
  bool entropy_ready, alert;
};

struct Harness : Shared {
  Model &model;
  std::mt19937 random;
  uint32_t stalled_for[4] = {};

  std::deque<Beat> input;
  bool input_closed = true, input_taken = false;
  std::vector<Beat> output;

  // A transfer that was offered and not made must be offered again, unchanged.
  bool cmd_waits = false, i_waits = false, o_waits = false;
  Beat waiting_beat;
  uint64_t quiet = 0;

  // A hardened core's own ports, or null.
  uint32_t *entropy_valid = port("entropy__valid"), *entropy_payload = port("entropy__payload");
  const uint32_t *entropy_ready = port("entropy__ready"), *alert = port("alert");
  std::mt19937 entropy_source;
  bool entropy_waits = false;
  // What the last cycle did wrong, unless this one shows an alert.
  const char *suspicion = nullptr;

  explicit Harness(Model &model) : Shared{}, model(model) {}

  uint32_t *port(const char *name) const {
    return model.table.count(name) ? model.table[name].curr : nullptr;
  }

  // It stalls as often as `i` does.
  void drive_entropy() {
    if (!entropy_valid || entropy_waits)
      return;
    *entropy_valid = entropy != NOTHING && !(stall[1] && random() % 65536 < stall[1]);
    for (int half = 0; half < 2; half++)
      entropy_payload[half] = entropy == ZEROS ? 0 : entropy_source();
  }

  // Most stalls last a cycle. One in 64 is long enough to back a pipeline up.
  bool stalls(int stream) {
    uint32_t &left = stalled_for[stream];
    if (!left && stall[stream] && random() % 65536 < stall[stream])
      left = random() % 64 ? 1 : 1 + random() % 256;
    return left && left--;
  }

  Beat noise() { return Beat{uint32_t(random()), uint32_t(random()), uint32_t(random() % 32)}; }

  void drive() {
    auto &top = model.top;
    bool cmd_valid = (!stalls(0) || cmd_waits) && phase == OFFERING;
    top.p_cmd____valid.set(cmd_valid);
    top.p_cmd____payload.set<uint32_t>(cmd_valid ? command : stall[0] ? random() : 0);
    // With no input left, offer a beat all the same: the core must leave it.
    bool i_valid = !stalls(1) || i_waits;
    top.p_i____valid.set(i_valid);
    top.p_i____payload = i_valid && !input.empty() ? input.front() : stall[1] ? noise() : Beat{};
    top.p_o____ready.set(!stalls(2));
    top.p_status____ready.set(!stalls(3));
  }

  Outputs tick() {
    auto &top = model.top;
    Outputs seen;
    drive();
    drive_entropy();
    model.tick([&] {
      seen = {bool(now(top.p_cmd____ready)),    bool(now(top.p_i____ready)),
              bool(now(top.p_o____valid)),      bool(now(top.p_status____valid)),
              now(top.p_o____payload),          now(top.p_status____payload).get<uint32_t>(),
              entropy_ready && *entropy_ready,  alert && *alert};
    });
    if (entropy_valid) {
      entropy_words += *entropy_valid && seen.entropy_ready;
      entropy_waits = *entropy_valid && !seen.entropy_ready;
    }
    return seen;
  }

  const char *withdrawal_in(const Outputs &seen) const {
    if (o_waits && (!seen.o_valid || seen.o != waiting_beat))
      return "o changed while it was stalled";
    if (phase == ANSWERING && (!seen.status_valid || seen.status != status))
      return "status changed while it was stalled";
    return nullptr;
  }

  const char *rule_broken_by(const Outputs &seen) {
    // A fault takes back what was on offer, and the alert follows a cycle later.
    const char *withdrawal = withdrawal_in(seen);
    if (alert)
      std::swap(withdrawal, suspicion);
    if (withdrawal && !seen.alert)
      return withdrawal;
    if (seen.alert && seen.o_valid)
      return "output was given after an alert";
    bool takes = model.top.p_i____valid && seen.i_ready;
    bool input_left = !input.empty();
    if (!seen.o_valid && seen.o)
      return "o.payload is not zero while o.valid is low";
    if (phase != WORKING) {
      return takes                                     ? "a beat was taken outside a command"
             : seen.o_valid                            ? "output was given outside a command"
             : seen.status_valid && phase != ANSWERING ? "a status was given for no command"
                                                       : nullptr;
    }
    if (takes && !input_left)
      return "a beat was taken beyond the command's fields";
    if (seen.o_valid && input_left)
      return "output was given before the input ended";
    if (output.size() > MAX_OUTPUT_BEATS)
      return "the output does not end";
    if (!seen.status_valid)
      return seen.cmd_ready ? "cmd.ready is high during a command" : nullptr;
    if (seen.o_valid)
      return "the status came before the last output beat was taken";
    if (seen.status != OK && !output.empty() && !seen.alert)
      return "a command that failed gave output";
    if (seen.status == UNSUPPORTED)
      return input_taken || takes ? "an UNSUPPORTED command took input" : nullptr;
    return input_left ? "the status came before the input ended" : nullptr;
  }

  // Make the transfers of a cycle that kept the rules.
  void transfer(const Outputs &seen) {
    auto &top = model.top;
    bool takes = top.p_i____valid && seen.i_ready, gives = seen.o_valid && top.p_o____ready;
    cmd_waits = top.p_cmd____valid && !seen.cmd_ready;
    i_waits = top.p_i____valid && !takes && !input.empty();
    o_waits = seen.o_valid && !gives;
    waiting_beat = seen.o;
    if (takes) {
      input.pop_front();
      input_taken = true;
    }
    if (gives)
      output.push_back(seen.o);
    quiet = takes || gives ? 0 : quiet + 1;

    switch (phase) {
    case OFFERING:
      if (top.p_cmd____valid && seen.cmd_ready)
        phase = WORKING, quiet = 0;
      break;
    case WORKING:
      cycles++;
      if (!seen.status_valid)
        break;
      phase = ANSWERING;
      drop_input();
      [[fallthrough]];
    case ANSWERING:
      if (seen.status_valid)
        status = seen.status;
      if (seen.status_valid && top.p_status____ready)
        phase = WIPING, wipe_cycles = 0;
      break;
    case WIPING:
      if (seen.cmd_ready)
        phase = IDLE;
      else
        wipe_cycles++;
    }
  }

  void drop_input() {
    input.clear();
    input_closed = true;
    i_waits = false;
  }

  Event run(uint64_t limit) {
    while (limit--) {
      if (input.empty() && !input_closed)
        return NEEDS_INPUT;
      bool was_busy = phase != IDLE;
      Outputs seen = tick();
      if ((broken_rule = rule_broken_by(seen)))
        return BROKE_RULE;
      transfer(seen);
      if (phase == IDLE && was_busy)
        return READY;
      if (phase == WIPING ? wipe_cycles > wipe_limit : phase != IDLE && quiet >= patience)
        return HUNG;
    }
    return PAUSED;
  }

  // One cycle of reset or zeroize. The streams stay driven in it, and its transfers are void.
  void interrupt(cxxrtl::value<1> &line) {
    line.set(true);
    tick();
    line.set(false);
    drop_input();
    cmd_waits = o_waits = false;
    suspicion = nullptr;
    phase = WIPING;
    wipe_cycles = 0;
  }
};

static Harness &harness(Model *model) { return *static_cast<Harness *>(model->driver.get()); }

EXPORT Shared *harness_attach(Model *model) {
  model->driver = std::make_shared<Harness>(*model);
  return &harness(model);
}

EXPORT void harness_seed(Model *model, uint32_t seed) {
  harness(model).random.seed(seed);
  std::fill_n(harness(model).stalled_for, 4, 0);
}

EXPORT void harness_seed_entropy(Model *model, uint32_t seed) {
  harness(model).entropy_source.seed(seed);
  harness(model).entropy_waits = false;
}

EXPORT void harness_start(Model *model, uint32_t command) {
  Harness &h = harness(model);
  h.phase = OFFERING;
  h.command = command;
  h.cycles = h.quiet = 0;
  h.input_closed = h.input_taken = false;
  h.output.clear();
}

// Queue beats of three 32-bit words each. None means that there will be no more.
EXPORT void harness_feed(Model *model, const Beat *beats, uint64_t count) {
  harness(model).input.insert(harness(model).input.end(), beats, beats + count);
  harness(model).input_closed = !count;
}

EXPORT const Beat *harness_output(Model *model, uint64_t *count) {
  *count = harness(model).output.size();
  return harness(model).output.data();
}

EXPORT uint32_t harness_run(Model *model, uint64_t limit) { return harness(model).run(limit); }
EXPORT void harness_reset(Model *model) { harness(model).interrupt(model->top.p_rst); }
EXPORT void harness_zeroize(Model *model) { harness(model).interrupt(model->top.p_zeroize); }
