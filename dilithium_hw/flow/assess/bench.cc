// What the assessment adds to harness.cc, which comes before it: saved states, flipped bits, and
// running sums of toggles. bench.py is its other half.

#include <cstring>
#include <map>
#include <set>

// Without it each count is a call, and counting takes as long as simulating.
#ifdef __x86_64__
#define COUNTS_BITS __attribute__((target("popcnt")))
#else
#define COUNTS_BITS
#endif

using Item = Model::Item;

// Where the design keeps its state.
struct Storage {
  struct Span {
    uint32_t *words;
    size_t size;
    bool is_input;
  };
  std::vector<Span> spans;

  explicit Storage(const Model &model) {
    std::set<const uint32_t *> seen;
    for (auto &[name, item] : model.items) {
      bool is_wire = item->type == Item::WIRE, is_input = item->flags & Item::INPUT;
      // CXXRTL keeps a register's next value just after its current one.
      size_t size = Model::words(*item) * (is_wire ? 2 : item->depth);
      if ((is_wire || is_input || item->type == Item::MEMORY) && seen.insert(item->curr).second)
        spans.push_back({item->curr, size, is_input});
    }
  }
};

struct Saved {
  Harness harness;
  uint64_t cycle;
  std::vector<uint32_t> words;
};

// Of one channel's toggles, at one point, in one group.
struct Sums {
  double count, sum, squares;
};

// A point of a trace is a step of the program counter, and the cycles since. So the attempts of a
// signature fold onto each other, and a sampler that takes longer shifts nothing past its own step.
//
// Those attempts have rho and mu in common, and are no independent samples. So a trace gives each
// point one sample: the mean of its visits.
struct Toggles {
  struct Word {
    const uint32_t *now;
    uint32_t last;
  };
  struct Cell {
    uint64_t visits, toggles;
    Sums groups[2];
  };
  std::vector<std::vector<Word>> channels;
  const uint32_t *pc;

  // For each step, in the order in which they first came: by cycle, then by channel.
  std::deque<std::vector<Cell>> steps;
  std::map<std::pair<uint32_t, uint32_t>, size_t> step_numbers;

  std::vector<Cell> &step(uint32_t from, uint32_t to) {
    auto [found, is_new] = step_numbers.try_emplace({from, to}, steps.size());
    return is_new ? steps.emplace_back() : steps[found->second];
  }

  COUNTS_BITS static uint64_t count(std::vector<Word> &words) {
    uint64_t toggles = 0;
    for (Word &word : words) {
      toggles += __builtin_popcount(*word.now ^ word.last);
      word.last = *word.now;
    }
    return toggles;
  }

  Event record(Harness &harness, uint64_t cycles) {
    Event event = harness.run(1); // Only now do the wires follow from a state that was loaded.
    for (auto &words : channels)
      count(words);
    uint32_t address = *pc;
    std::vector<Cell> *cells = &step(address, address);
    for (size_t at = 0; event == PAUSED && cycles-- > 1;) {
      while ((event = harness.run(1)) == NEEDS_INPUT)
        harness.input_closed = true;
      if (*pc != address)
        cells = &step(address, *pc), address = *pc, at = 0;
      if (at == cells->size())
        cells->resize(at + channels.size() + 1);
      auto visit = [&](uint64_t toggles) {
        Cell &cell = (*cells)[at++];
        cell.visits++;
        cell.toggles += toggles;
        return toggles;
      };
      uint64_t total = 0;
      for (auto &words : channels)
        total += visit(count(words));
      visit(total);
    }
    return event;
  }

  void add_trace_to(uint32_t group) {
    for (auto &cells : steps)
      for (Cell &cell : cells)
        if (cell.visits) {
          double mean = double(std::exchange(cell.toggles, 0)) / std::exchange(cell.visits, 0);
          Sums &to = cell.groups[group];
          to = {to.count + 1, to.sum + mean, to.squares + mean * mean};
        }
  }
};

struct Bench : Harness {
  Storage storage{model};
  std::deque<Saved> saved;
  Toggles toggles;
  std::vector<Sums> gathered;

  explicit Bench(const Harness &harness) : Harness(harness) {}
};

static Bench &bench(Model *model) { return static_cast<Bench &>(harness(model)); }

EXPORT Shared *bench_attach(Model *model) {
  std::shared_ptr<Harness> attached = std::make_shared<Bench>(harness(model));
  model->driver = attached;
  return attached.get();
}

EXPORT uint64_t bench_save(Model *model) {
  Bench &b = bench(model);
  Saved &saved = b.saved.emplace_back(Saved{b, model->cycle, {}});
  for (auto &span : b.storage.spans)
    saved.words.insert(saved.words.end(), span.words, span.words + span.size);
  return b.saved.size() - 1;
}

EXPORT void bench_load(Model *model, uint64_t number) {
  Bench &b = bench(model);
  const Saved &saved = b.saved[number];
  static_cast<Shared &>(b) = saved.harness;
  auto copy = [&](auto... members) { ((b.*members = saved.harness.*members), ...); };
  copy(&Harness::input, &Harness::input_closed, &Harness::input_taken, &Harness::output,
       &Harness::cmd_waits, &Harness::i_waits, &Harness::o_waits, &Harness::waiting_beat,
       &Harness::quiet, &Harness::entropy_source, &Harness::entropy_waits, &Harness::suspicion);
  model->cycle = saved.cycle;
  const uint32_t *from = saved.words.data();
  for (auto &span : b.storage.spans)
    std::copy_n(std::exchange(from, from + span.size), span.size, span.words);
}

// Whether all that is still to come must be as it was after that state.
EXPORT bool bench_matches(Model *model, uint64_t number) {
  Bench &b = bench(model);
  const Harness &then = b.saved[number].harness;
  const uint32_t *from = b.saved[number].words.data();
  for (auto &span : b.storage.spans) {
    if (!span.is_input && std::memcmp(span.words, from, span.size * sizeof *from))
      return false;
    from += span.size;
  }
  return b.phase == then.phase && b.status == then.status && b.input == then.input &&
         b.output == then.output && b.entropy_words == then.entropy_words && !b.suspicion;
}

// An item's attribute, or null.
EXPORT const char *bench_attribute(Model *model, uint64_t index, const char *attribute) {
  auto &attributes = model->table.attrs(model->items[index].first);
  auto found = attributes.find(attribute);
  return found == attributes.end() ? nullptr : found->second.as_string().c_str();
}

EXPORT void bench_flip(Model *model, uint64_t index, uint64_t row, uint64_t bit) {
  const Item &item = *model->items[index].second;
  size_t word = row * Model::words(item) + bit / 32;
  item.curr[word] ^= 1u << bit % 32;
  if (item.next)
    item.next[word] = item.curr[word];
}

// Forget all sums, and follow this program counter.
EXPORT void bench_clear_toggles(Model *model, uint64_t pc, uint64_t channels) {
  bench(model).toggles = {};
  bench(model).toggles.channels.resize(channels);
  bench(model).toggles.pc = model->items[pc].second->curr;
}

// False for a wire that a cycle does not compute.
EXPORT bool bench_watch(Model *model, uint64_t channel, uint64_t index) {
  const Item &item = *model->items[index].second;
  for (size_t word = 0; word < Model::words(item); word++)
    bench(model).toggles.channels[channel].push_back({item.curr + word, 0});
  return !item.outline;
}

EXPORT uint32_t bench_record(Model *model, uint32_t group, uint64_t cycles) {
  Event event = bench(model).toggles.record(harness(model), cycles);
  bench(model).toggles.add_trace_to(group);
  return event;
}

EXPORT const Sums *bench_sums(Model *model, uint64_t *count) {
  Bench &b = bench(model);
  b.gathered.clear();
  for (auto &cells : b.toggles.steps)
    for (auto &cell : cells)
      b.gathered.insert(b.gathered.end(), std::begin(cell.groups), std::end(cell.groups));
  *count = b.gathered.size();
  return b.gathered.data();
}
