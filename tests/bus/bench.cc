// Bus masters for bench.py. Each makes its accesses back to back, as the fastest CPU would.

#include "model.h"

namespace {

enum Bus { WISHBONE, AXI4_LITE, AXI4_STREAM, APB, AHB_LITE, BARE };

// No access may take this long, and no stream may stall for so long.
constexpr int ACCESS_LIMIT = 4, STREAM_LIMIT = 1 << 18;

struct State {
  // What port.h calls.
  struct {
    uint32_t (*read)(Model *, uint32_t);
    void (*write)(Model *, uint32_t, uint32_t);
    Model *model;
  } port;
  // A dhw_streams.
  struct {
    int (*send)(Model *, const uint8_t *, size_t, int);
    int (*receive)(Model *, uint8_t *, size_t);
    Model *model;
  } streams;
  uint64_t errors = 0, hangs = 0, draws = 0, entropy_period = 0;
};

State &state(Model *model) { return *static_cast<State *>(model->driver.get()); }

#define IN(name, bits) model->top.p_##name.set<uint64_t>(bits)
#define OUT(name) now(model->top.p_##name).get<uint64_t>()

// The entropy source counts, so that a test can tell which words were drawn.
template <class Sample> void tick(Model *model, Sample &&sample) {
  IN(entropy____payload, state(model).draws + 1);
  if (state(model).entropy_period)
    IN(entropy____valid, model->cycle % state(model).entropy_period == 0);
  model->tick([&] {
    state(model).draws += OUT(entropy____ready) && OUT(entropy____valid);
    sample();
  });
}

template <class Done> bool until(Model *model, int limit, Done &&done) {
  bool finished = false;
  while (!finished && limit--)
    tick(model, [&] { finished = done(); });
  return finished;
}

uint64_t little_endian(const uint8_t *data, size_t size) {
  uint64_t word = 0;
  while (size--)
    word = word << 8 | data[size];
  return word;
}

uint32_t wishbone(Model *model, uint32_t offset, bool write, uint32_t data, uint32_t lanes) {
  IN(wb____adr, offset / 4), IN(wb____we, write), IN(wb____dat__w, data), IN(wb____sel, lanes);
  IN(wb____cyc, 1), IN(wb____stb, 1);
  state(model).hangs += !until(model, ACCESS_LIMIT, [&] {
    data = OUT(wb____dat__r);
    return OUT(wb____ack);
  });
  IN(wb____cyc, 0), IN(wb____stb, 0), IN(wb____dat__w, 0);
  return data;
}

uint32_t apb(Model *model, uint32_t offset, bool write, uint32_t data, uint32_t lanes) {
  IN(s__apb____paddr, offset), IN(s__apb____pwrite, write), IN(s__apb____pwdata, data);
  IN(s__apb____pstrb, write ? lanes : 0), IN(s__apb____psel, 1);
  tick(model, [] {});
  IN(s__apb____penable, 1);
  state(model).hangs += !until(model, ACCESS_LIMIT, [&] {
    data = OUT(s__apb____prdata);
    state(model).errors += OUT(s__apb____pready) && OUT(s__apb____pslverr);
    return OUT(s__apb____pready);
  });
  IN(s__apb____psel, 0), IN(s__apb____penable, 0), IN(s__apb____pwdata, 0);
  return data;
}

// It returns as the last cycle of the data phase begins, which the next address phase may share.
// AHB has no lanes: none make an IDLE transfer, and some the widest that starts at the first.
uint32_t ahb_lite(Model *model, uint32_t offset, bool write, uint32_t data, uint32_t lanes) {
  constexpr int IDLE = 0, NONSEQ = 2;
  int first = 0;
  while (lanes && !(lanes >> first & 1))
    first++;
  IN(s__ahb____hsel, 1), IN(s__ahb____hready, 1), IN(s__ahb____htrans, lanes ? NONSEQ : IDLE);
  IN(s__ahb____haddr, offset + first), IN(s__ahb____hwrite, write);
  IN(s__ahb____hsize, lanes == 15 ? 2 : first % 2 == 0 && (lanes >> first & 2));
  tick(model, [] {});
  IN(s__ahb____htrans, IDLE), IN(s__ahb____hready, 0), IN(s__ahb____hwdata, data);
  int waits = 0;
  for (model->settle(); !OUT(s__ahb____hreadyout) && ++waits < ACCESS_LIMIT; model->settle())
    tick(model, [] {});
  state(model).hangs += !OUT(s__ahb____hreadyout);
  state(model).errors += OUT(s__ahb____hresp);
  IN(s__ahb____hready, 1), IN(s__ahb____hwdata, 0);
  return OUT(s__ahb____hrdata);
}

// The master of the chosen bus, if one function makes both its reads and its writes.
decltype(&wishbone) master(Model *model) {
  int bus = model->top.p_select.get<int>();
  return bus == WISHBONE ? wishbone : bus == APB ? apb : bus == AHB_LITE ? ahb_lite : nullptr;
}

} // namespace

EXPORT uint32_t bench_read(Model *model, uint32_t offset) {
  if (auto access = master(model))
    return access(model, offset, false, 0, 15);
  uint32_t data = 0;
  IN(s__axi____araddr, offset), IN(s__axi____arvalid, 1), IN(s__axi____rready, 1);
  state(model).hangs += !until(model, ACCESS_LIMIT, [&] { return OUT(s__axi____arready); });
  IN(s__axi____arvalid, 0);
  state(model).hangs += !until(model, ACCESS_LIMIT, [&] {
    data = OUT(s__axi____rdata);
    state(model).errors += OUT(s__axi____rvalid) && OUT(s__axi____rresp);
    return OUT(s__axi____rvalid);
  });
  return data;
}

EXPORT void bench_write(Model *model, uint32_t offset, uint32_t data, uint32_t lanes) {
  if (auto access = master(model)) {
    access(model, offset, true, data, lanes);
    return;
  }
  IN(s__axi____awaddr, offset), IN(s__axi____wdata, data), IN(s__axi____wstrb, lanes);
  IN(s__axi____awvalid, 1), IN(s__axi____wvalid, 1), IN(s__axi____bready, 1);
  state(model).hangs += !until(model, ACCESS_LIMIT, [&] { return OUT(s__axi____awready); });
  IN(s__axi____awvalid, 0), IN(s__axi____wvalid, 0), IN(s__axi____wdata, 0);
  state(model).hangs += !until(model, ACCESS_LIMIT, [&] {
    state(model).errors += OUT(s__axi____bvalid) && OUT(s__axi____bresp);
    return OUT(s__axi____bvalid);
  });
}

EXPORT int bench_send_beat(Model *model, uint64_t data, uint32_t keep, int last) {
  IN(s__axis____tdata, data), IN(s__axis____tkeep, keep), IN(s__axis____tlast, last);
  IN(s__axis____tvalid, 1);
  bool taken = until(model, STREAM_LIMIT, [&] { return OUT(s__axis____tready); });
  IN(s__axis____tvalid, 0), IN(s__axis____tdata, 0);
  return !taken;
}

EXPORT int bench_send(Model *model, const uint8_t *data, size_t size, int last) {
  if (!size || (!last && size % 8))
    return 1;
  for (size_t beat; size; data += beat, size -= beat) {
    beat = std::min<size_t>(size, 8);
    if (bench_send_beat(model, little_endian(data, beat), (1 << beat) - 1, last && beat == size))
      return 1;
  }
  return 0;
}

EXPORT int bench_receive(Model *model, uint8_t *data, size_t size) {
  std::vector<uint8_t> packet;
  IN(m__axis____tready, 1);
  bool ended = until(model, STREAM_LIMIT, [&] {
    for (int lane = 0; lane < 8; lane++)
      if (OUT(m__axis____tvalid) && OUT(m__axis____tkeep) >> lane & 1)
        packet.push_back(OUT(m__axis____tdata) >> 8 * lane);
    return OUT(m__axis____tvalid) && OUT(m__axis____tlast);
  });
  IN(m__axis____tready, 0);
  if (!ended || packet.size() != size)
    return 1;
  std::copy(packet.begin(), packet.end(), data);
  return 0;
}

// The cycles of one command on the core's own ports. Each beat is three words. Returns 0 on failure.
EXPORT uint64_t bench_bare(Model *model, uint32_t command, const uint32_t *beats, size_t count) {
  IN(bare____cmd____payload, command), IN(bare____cmd____valid, 1);
  IN(bare____o____ready, 1), IN(bare____status____ready, 1);
  until(model, STREAM_LIMIT, [&] { return OUT(bare____cmd____ready); });
  IN(bare____cmd____valid, 0);
  uint64_t start = model->cycle, status = 0;
  while (!status && model->cycle - start < STREAM_LIMIT) {
    IN(bare____i____valid, count > 0);
    std::copy_n(beats, count ? 3 : 0, model->top.p_bare____i____payload.data);
    tick(model, [&] {
      if (count && OUT(bare____i____ready))
        beats += 3, count--;
      status = OUT(bare____status____valid) ? OUT(bare____status____payload) : 0;
    });
  }
  return status == 10 ? model->cycle - start : 0;
}

EXPORT void *bench_open(Model *model) {
  auto write = [](Model *model, uint32_t offset, uint32_t data) {
    bench_write(model, offset, data, 15);
  };
  model->driver = std::shared_ptr<State>(
      new State{{bench_read, write, model}, {bench_send, bench_receive, model}});
  return &state(model);
}
