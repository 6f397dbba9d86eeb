// A driver for the dilithium-hw co-processor: see dilithium_hw.h. It only moves bytes.
//
// A command is `prepare`, a list of its fields, and `run`. Then `step` moves it on and never waits:
// a blocking call loops over that, and so does the interrupt handler until the core holds it up.
// SPDX-License-Identifier: BSD-2-Clause

#include "dilithium_hw.h"

// Define both to reach the registers some other way, such as with readl and writel.
#ifndef DHW_READ
#define DHW_READ(base, offset) (((volatile uint32_t *)(base))[(offset) / 4])
#define DHW_WRITE(base, offset, value) (((volatile uint32_t *)(base))[(offset) / 4] = (value))
#endif

#define FIELD(value, name) (((value) & name) >> name##_SHIFT)
#define FITS(value, name) ((value) <= (name >> name##_SHIFT))

enum { WORD = 4, BEAT = 8 };

// A device's `phase`. From RESTING on, a call has steps left to take.
enum {
  NO_COMMAND,
  MESSAGE_OPEN, // Between a begin and its end.
  RESTING,      // The command waits for an earlier one to end.
  RUNNING,
  SETTLING, // A slot's command was cut short, and the core has yet to say if that came in time.
};

const uint8_t dhw_deterministic[DHW_RANDOM_SIZE] = {0};

// Registers and bytes

static uint32_t get(const dhw_device *device, uint32_t offset) {
  return DHW_READ(device->base, offset);
}

static void put(const dhw_device *device, uint32_t offset, uint32_t value) {
  DHW_WRITE(device->base, offset, value);
}

// Volatile, so that the compiler neither drops it nor calls memset.
static void wipe(void *data, size_t size) {
  for (volatile uint8_t *byte = data; size; size--)
    *byte++ = 0;
}

static uint32_t load_word(const uint8_t *bytes) {
#if defined(__GNUC__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
  // On a small CPU, one load in place of four halves the time that a long message takes.
  typedef uint32_t __attribute__((may_alias)) word;
  if ((uintptr_t)bytes % WORD == 0)
    return *(const word *)(const void *)bytes;
#endif
  return (uint32_t)bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 |
         (uint32_t)bytes[3] << 24;
}

// Results

static int failed(const dhw_device *device) { return device->result != DHW_OK; }

static void fail(dhw_device *device, dhw_result result) {
  if (!failed(device))
    device->result = result;
}

static void require(dhw_device *device, int condition) {
  if (!condition)
    fail(device, DHW_BAD_ARGUMENT);
}

// What STATUS says of a command that should have ended.
static dhw_result verdict(uint32_t status) {
  if (status & (DHW_STATUS_FAULT | DHW_STATUS_BUSY))
    return DHW_BUS_FAULT;
  if (!(status & DHW_STATUS_DONE))
    return DHW_ZEROIZED;
  switch (FIELD(status, DHW_STATUS_CODE)) {
  case DHW_CODE_OK: return DHW_OK;
  case DHW_CODE_REJECTED: return DHW_REJECTED;
  case DHW_CODE_BAD_LENGTH: return DHW_BAD_LENGTH;
  case DHW_CODE_BAD_KEY: return DHW_BAD_KEY;
  case DHW_CODE_NO_KEY: return DHW_NO_KEY;
  case DHW_CODE_UNSUPPORTED: return DHW_UNSUPPORTED;
  default: return DHW_BUS_FAULT;
  }
}

// Whether a hardened core shows this bit of HEALTH. A bus that reads as all ones shows nothing.
static int suffers(const dhw_device *device, uint32_t bit) {
  uint32_t health = device->features & DHW_FEATURES_HARDENED ? get(device, DHW_REG_HEALTH) : 0;
  return health != UINT32_MAX && health & bit;
}

// A wait that has run out is `result`, unless entropy is to blame.
static dhw_result why_stalled(const dhw_device *device, dhw_result result) {
  return suffers(device, DHW_HEALTH_STARVED) ? DHW_NO_ENTROPY : result;
}

// Ending a command

// Twice: once a LOAD has its key, the first does nothing, and the second drops the public key.
static void abandon(const dhw_device *device) {
  put(device, DHW_REG_CONTROL, DHW_CONTROL_ABANDON);
  put(device, DHW_REG_CONTROL, DHW_CONTROL_ABANDON);
}

// Tell the streams that the last command's packets are over. `clear` also takes `tampered` away,
// so that is noted first. A pulse too late for that still leaves a trace: it zeroes CYCLES.
static void forget_packets(dhw_device *device) {
  uint32_t cycles = dhw_cycles(device), status = get(device, DHW_REG_STATUS);
  put(device, DHW_REG_CONTROL, DHW_CONTROL_CLEAR);
  if (status & DHW_STATUS_TAMPERED || (cycles && !dhw_cycles(device)))
    device->tampered = 1;
}

// Whether the core has no command. An earlier one's packets are then forgotten, and `tampered` is
// made ready to interrupt again if a handler is going to need it.
static int is_at_rest(dhw_device *device) {
  uint32_t status = get(device, DHW_REG_STATUS);
  if (status & DHW_STATUS_BUSY)
    return 0;
  if ((device->streams && status & (DHW_STATUS_DONE | DHW_STATUS_FLUSHING)) ||
      (device->callback && status & DHW_STATUS_TAMPERED))
    forget_packets(device);
  return 1;
}

// The call is over, and the driver touches the caller's buffers no more.
static void conclude(dhw_device *device) {
  device->phase = device->continues ? MESSAGE_OPEN : NO_COMMAND;
  if (failed(device) || !device->continues) {
    wipe(device->tail, BEAT);
    device->tail_size = 0;
  }
}

// Fail the command. Any output that it may have begun to give is left as zeros.
static void give_up(dhw_device *device, dhw_result result) {
  int running = device->phase == RUNNING, alert = running && dhw_alert(device);
  fail(device, alert ? DHW_ALERT : result);
  if (device->transferring)
    device->dma->stop(device->streams->context);
  device->transferring = 0;
  // The core should not sit on half of a secret until the next command.
  if (device->build)
    abandon(device);
  // AXI4-Stream cannot withdraw the transfer that it was offering, unless it is told to.
  if (alert)
    put(device, DHW_REG_CONTROL, DHW_CONTROL_ZEROIZE);
  if (running && device->sent == device->input_count)
    for (unsigned index = 0; index < device->output_count; index++)
      wipe(device->outputs[index].data, device->outputs[index].size);
  conclude(device);
  if (running && !alert && device->operation >= DHW_OP_STORE && device->operation <= DHW_OP_ERASE)
    device->phase = SETTLING;
}

// Wipe the core, and end whatever the driver had under way.
static void wipe_core(dhw_device *device) {
  put(device, DHW_REG_CONTROL, DHW_CONTROL_ZEROIZE);
  if (device->phase != NO_COMMAND) {
    device->result = DHW_ZEROIZED;
    give_up(device, DHW_ZEROIZED);
    conclude(device);
  }
}

// Steps. Each returns MOVED, or the events of STATUS of which it needs one.

enum { MOVED = 0 };

// `status` lacks `event` or shows a fault. A command that has ended instead has failed.
static uint32_t held_up(dhw_device *device, uint32_t status, uint32_t event) {
  if (status & DHW_STATUS_BUSY && !(status & event))
    return event | DHW_STATUS_DONE;
  dhw_result result = verdict(status);
  give_up(device, result == DHW_OK ? DHW_BUS_FAULT : result);
  return MOVED;
}

static int shows(uint32_t status, uint32_t event) {
  return (status & (event | DHW_STATUS_FAULT)) == event;
}

// Act on what a stream's function has returned.
static uint32_t transfer_begun(dhw_device *device, int failure) {
  device->transferring = device->dma != NULL;
  if (failure)
    give_up(device, why_stalled(device, DHW_BUS_FAULT));
  return MOVED;
}

static uint32_t follow_transfer(dhw_device *device) {
  dhw_result result = device->dma->poll(device->streams->context);
  if (result == DHW_OK) {
    device->transferring = 0;
    return MOVED;
  }
  if (result == DHW_PENDING) {
    uint32_t status = get(device, DHW_REG_STATUS);
    if (status & DHW_STATUS_BUSY)
      return DHW_STATUS_DONE;
    // If the core is done, only the engine is awaited: `done` would interrupt without end.
    if ((result = verdict(status)) == DHW_OK)
      return DHW_STATUS_TAMPERED;
  } else {
    result = why_stalled(device, DHW_BUS_FAULT);
  }
  give_up(device, result);
  return MOVED;
}

// Send straight from the caller's buffer: on a stream all of a field that `ends`, and otherwise
// whole beats, but never the newest byte. On registers, as many as there is room for.
static uint32_t send_buffer(dhw_device *device, struct dhw_input *input, int ends) {
  const dhw_streams *streams = device->streams;
  const uint8_t *first = input->data, *bytes = first;
  size_t size = streams && ends ? input->size : (input->size - 1) / BEAT * BEAT;
  if (streams) {
    input->data += size;
    input->size -= size;
    device->sent += (unsigned)ends;
    return transfer_begun(device, streams->send(streams->context, bytes, size, ends));
  }
  uint32_t status = 0;
  for (const uint8_t *end = bytes + size; bytes != end; bytes += BEAT) {
    status = get(device, DHW_REG_STATUS);
    if (!(status & DHW_STATUS_INPUT_READY))
      break;
    put(device, DHW_REG_IN, load_word(bytes));
    put(device, DHW_REG_IN, load_word(bytes + WORD));
  }
  input->data = bytes;
  input->size -= (size_t)(bytes - first);
  return bytes != first ? MOVED : held_up(device, status, DHW_STATUS_INPUT_READY);
}

// Send the bytes that were held back: a whole beat, or with `last` the 0 to 8 that end the field.
static uint32_t send_tail(dhw_device *device, int last) {
  const dhw_streams *streams = device->streams;
  const uint8_t *bytes = device->tail;
  size_t size = device->tail_size;
  int as_packet = streams && size;
  if (!as_packet) {
    uint32_t status = get(device, DHW_REG_STATUS);
    if (!shows(status, DHW_STATUS_INPUT_READY))
      return held_up(device, status, DHW_STATUS_INPUT_READY);
  }
  device->tail_size = 0;
  device->sent += (unsigned)last;
  if (as_packet)
    return transfer_begun(device, streams->send(streams->context, bytes, size, last));
  if (size > WORD) {
    put(device, DHW_REG_IN, load_word(bytes));
    bytes += WORD;
    size -= WORD;
  }
  put(device, last ? DHW_REG_IN_LAST0 + WORD * (uint32_t)size : DHW_REG_IN, load_word(bytes));
  wipe(device->tail, BEAT);
  return MOVED;
}

static uint32_t send_input(dhw_device *device) {
  struct dhw_input *input = &device->inputs[device->sent];
  int ends = !device->in_pieces;
  if (!device->tail_size && input->size > (device->streams && ends ? 0u : BEAT))
    return send_buffer(device, input, ends);
  for (; input->size && device->tail_size < BEAT; input->size--)
    device->tail[device->tail_size++] = *input->data++;
  if (input->size || ends)
    return send_tail(device, !input->size);
  device->sent++;
  return MOVED;
}

static uint32_t receive_beat(dhw_device *device, const struct dhw_output *into, uint32_t status) {
  size_t left = into->size - device->output_offset, beat = left < BEAT ? left : BEAT;
  int last = (status & DHW_STATUS_OUTPUT_LAST) != 0;
  if (FIELD(status, DHW_STATUS_OUTPUT_SIZE) != beat || last != (beat == left)) {
    give_up(device, DHW_BUS_FAULT);
    return MOVED;
  }
  uint32_t word = get(device, DHW_REG_OUT);
  for (size_t index = 0; index < beat; index++, word >>= 8) {
    if (index == WORD)
      word = get(device, DHW_REG_OUT);
    into->data[device->output_offset++] = (uint8_t)word;
  }
  if (last) {
    device->received++;
    device->output_offset = 0;
  }
  return MOVED;
}

static uint32_t receive_output(dhw_device *device) {
  const dhw_streams *streams = device->streams;
  const struct dhw_output *into = &device->outputs[device->received];
  uint32_t status = get(device, DHW_REG_STATUS);
  // A command that fails gives no packet. A short one may be in the DMA engine already.
  if (!shows(status, DHW_STATUS_OUTPUT_VALID) && !(streams && verdict(status) == DHW_OK))
    return held_up(device, status, DHW_STATUS_OUTPUT_VALID);
  if (!streams)
    return receive_beat(device, into, status);
  device->received++;
  return transfer_begun(device, streams->receive(streams->context, into->data, into->size));
}

static uint32_t take_status(dhw_device *device) {
  uint32_t status = get(device, DHW_REG_STATUS);
  if (status & DHW_STATUS_BUSY)
    return DHW_STATUS_DONE;
  dhw_result result = dhw_alert(device) ? DHW_ALERT : verdict(status);
  if (device->phase == RUNNING && result != DHW_OK) {
    give_up(device, result);
    return MOVED;
  }
  // Only the core's code says whether a slot has changed. After a fault, it may hold anything.
  if (result == DHW_ALERT)
    device->result = DHW_ALERT;
  else if (!(status & DHW_STATUS_DONE))
    device->result = DHW_ZEROIZED;
  else if (FIELD(status, DHW_STATUS_CODE) == DHW_CODE_OK)
    device->result = result == DHW_OK && device->result != DHW_BUS_FAULT ? DHW_OK : DHW_IN_DOUBT;
  conclude(device);
  return MOVED;
}

static int has_steps(const dhw_device *device) { return device->phase >= RESTING; }

static uint32_t step(dhw_device *device) {
  if (device->phase == RESTING) {
    if (!is_at_rest(device))
      return DHW_STATUS_DONE;
    put(device, DHW_REG_COMMAND, device->command);
    device->phase = RUNNING;
    return MOVED;
  }
  if (device->phase == RUNNING) {
    if (device->transferring)
      return follow_transfer(device);
    if (device->sent < device->input_count)
      return send_input(device);
    if (device->received < device->output_count)
      return receive_output(device);
    if (device->continues) {
      conclude(device);
      return MOVED;
    }
  }
  return take_status(device);
}

// Waiting

static dhw_result block(dhw_device *device) {
  for (uint32_t polls = 0; has_steps(device);) {
    if (step(device) == MOVED) {
      polls = 0;
    } else if (++polls >= device->timeout) {
      if (device->phase == SETTLING)
        return DHW_IN_DOUBT;
      give_up(device, why_stalled(device, DHW_TIMEOUT));
      polls = 0;
    }
  }
  return device->result;
}

// Take every step that needs no wait. Returns the events to wake on, or 0 if the call is over.
static uint32_t advance(dhw_device *device) {
  while (has_steps(device)) {
    uint32_t events = step(device);
    if (events == MOVED)
      continue;
    // The `zeroize` pin ends a command with no `done`, so only `tampered` can tell of it.
    if (!(get(device, DHW_REG_STATUS) & DHW_STATUS_TAMPERED))
      return events | DHW_STATUS_TAMPERED;
    // The pin has been high during this call, perhaps just before COMMAND was written. `clear`
    // could take that command's status with it, and there is nothing else left to lose.
    wipe_core(device);
  }
  return 0;
}

static void nothing(void) {}

// No compiler can move an access to the device across a call that it cannot see into.
static void barrier(void) {
  void (*volatile unseen)(void) = nothing;
  unseen();
}

// While `excluded`, the handler only masks the interrupt and sets `missed`.
static void exclude_handler(dhw_device *device, int excluded) {
  barrier();
  device->excluded = excluded;
  barrier();
}

// Take any call that is under way from the handler, until `hand_back`.
static void take_over(dhw_device *device) {
  device->next_callback = NULL;
  exclude_handler(device, 1);
  if (device->callback)
    put(device, DHW_REG_IRQ_ENABLE, 0);
}

// Give IRQ_ENABLE back. The interrupt must be masked, unless this is the handler.
static void release(dhw_device *device) {
  device->callback = NULL;
  put(device, DHW_REG_IRQ_ENABLE, device->irq_enable);
}

// The callback comes last, since it may start another command. The thread may be between a
// `dhw_async` and its call, so what that has set is kept from the callback's own calls.
static void hand_back(dhw_device *device) {
  dhw_callback *callback = device->callback, *next_callback = device->next_callback;
  void *next_context = device->next_context;
  if (!callback)
    return;
  release(device);
  device->next_callback = NULL;
  callback(device->context, device->phase == SETTLING ? DHW_IN_DOUBT : device->result);
  device->next_callback = next_callback;
  device->next_context = next_context;
}

// Go as far as the core allows, and leave the rest to the handler.
static dhw_result launch(dhw_device *device, dhw_callback *callback) {
  // An old `tampered` cannot be cleared safely in mid-command, and would hide a new one.
  uint32_t status = get(device, DHW_REG_STATUS);
  if (status & DHW_STATUS_TAMPERED && status & DHW_STATUS_BUSY)
    return block(device);
  device->context = device->next_context;
  device->irq_enable = get(device, DHW_REG_IRQ_ENABLE);
  exclude_handler(device, 1);
  device->callback = callback;
  // Once `missed` is set the handler stays out, so going round again cannot race with it.
  do {
    take_over(device);
    device->missed = 0;
    uint32_t events = advance(device);
    if (!events) {
      release(device);
      return device->result;
    }
    put(device, DHW_REG_IRQ_ENABLE, events);
    exclude_handler(device, 0);
  } while (device->missed);
  return DHW_PENDING;
}

// Commands

// Turn a call away, and leave the device as it is.
static dhw_result turn_away(dhw_device *device, dhw_result result) {
  device->next_callback = NULL;
  return result;
}

// Begin a call's list of fields, unless the handler has a call under way.
static int begin_call(dhw_device *device) {
  if (device->callback)
    return 0;
  barrier();
  device->input_count = device->sent = device->output_count = device->received = 0;
  device->output_offset = 0;
  device->continues = device->in_pieces = 0;
  return 1;
}

// Every command starts here, and forgets any open one. After a `fail`, `run` will not start it.
static int prepare(dhw_device *device, dhw_operation operation, dhw_algorithm algorithm) {
  if (!begin_call(device))
    return 0;
  device->phase = RESTING;
  device->operation = operation;
  device->command = (uint32_t)operation << DHW_COMMAND_OPERATION_SHIFT |
                    (uint32_t)algorithm << DHW_COMMAND_ALGORITHM_SHIFT;
  device->result = device->build ? DHW_OK : DHW_NO_DEVICE;
  if (device->failed_tests)
    fail(device, DHW_SELF_TEST_FAILED);
  device->output_size = device->tail_size = 0;
  wipe(device->tail, BEAT);
  require(device, FITS((unsigned)algorithm, DHW_COMMAND_ALGORITHM));
  return 1;
}

static dhw_result run(dhw_device *device) {
  dhw_callback *callback = device->next_callback;
  device->next_callback = NULL;
  // A function that blocks might never return in a handler.
  if (callback && device->streams && !device->dma)
    fail(device, DHW_UNSUPPORTED);
  if (failed(device)) {
    give_up(device, device->result);
    return device->result;
  }
  if (device->phase == RESTING)
    abandon(device);
  else
    device->phase = RUNNING;
  return callback ? launch(device, callback) : block(device);
}

// Run a call that leaves the message open.
static dhw_result run_part(dhw_device *device) {
  device->continues = 1;
  return run(device);
}

static void add_input(dhw_device *device, const void *data, size_t size) {
  struct dhw_input *input = &device->inputs[device->input_count++];
  require(device, data || !size);
  input->data = data;
  input->size = size;
}

static void add_output(dhw_device *device, void *data, size_t capacity, size_t size) {
  struct dhw_output *into = &device->outputs[device->output_count++];
  require(device, capacity >= size && (data || !size));
  into->data = data;
  into->size = size;
}

// Slots are a command's first fields, so each has a byte of `slot_fields` to be sent from.
static void add_slot(dhw_device *device, size_t slot, dhw_lock lock) {
  uint8_t *byte = &device->slot_fields[device->input_count];
  require(device, slot < DHW_SLOT_LOCK && (unsigned)lock <= DHW_LOCKED);
  *byte = (uint8_t)(lock == DHW_LOCKED ? slot | DHW_SLOT_LOCK : slot);
  add_input(device, byte, 1);
}

static void add_key(dhw_device *device, const dhw_key *key) {
  require(device, key && (unsigned)key->form <= DHW_KEY_SLOT);
  if (failed(device))
    return;
  device->command |= (uint32_t)key->form << DHW_COMMAND_KEY_SHIFT;
  if (key->form == DHW_KEY_SLOT) {
    // A pointer means that `size` is a length, and not the slot that was meant.
    require(device, !key->data);
    add_slot(device, key->size, DHW_UNLOCKED);
  } else if (key->form != DHW_KEY_HELD) {
    require(device, key->data != NULL);
    add_input(device, key->data, key->size);
  }
}

static void add_random(dhw_device *device, const void *random) {
  if (random)
    add_input(device, random, DHW_RANDOM_SIZE);
  else
    device->command |= DHW_COMMAND_ENTROPY_PORT;
}

static void add_context(dhw_device *device, dhw_message_form form, const void *context,
                        size_t size) {
  require(device, (unsigned)form <= DHW_MESSAGE_MU);
  require(device, !size || form == DHW_MESSAGE_PURE);
  if (form == DHW_MESSAGE_PURE)
    add_input(device, context, size);
  if (!FITS(size, DHW_COMMAND_LENGTH))
    fail(device, DHW_BAD_LENGTH);
  device->command |=
      (uint32_t)form << DHW_COMMAND_MESSAGE_SHIFT | (uint32_t)size << DHW_COMMAND_LENGTH_SHIFT;
}

static int is_round3(dhw_algorithm algorithm) {
  return algorithm >= DHW_DILITHIUM2 && algorithm <= DHW_DILITHIUM5;
}

static dhw_message_form usual_form(dhw_algorithm algorithm) {
  return is_round3(algorithm) ? DHW_MESSAGE_RAW : DHW_MESSAGE_PURE;
}

// These three list every field before the message.

static int prepare_sign(dhw_device *device, dhw_algorithm algorithm, const dhw_key *key,
                        const void *rnd, dhw_message_form form, const void *context,
                        size_t context_size) {
  if (!prepare(device, DHW_OP_SIGN, algorithm))
    return 0;
  device->output_size = dhw_signature_size(algorithm);
  add_key(device, key);
  if (!is_round3(algorithm))
    add_random(device, rnd);
  add_context(device, form, context, context_size);
  return 1;
}

static int prepare_verify(dhw_device *device, dhw_algorithm algorithm, const void *public_key,
                          size_t public_size, const void *signature, size_t signature_size,
                          dhw_message_form form, const void *context, size_t context_size) {
  if (!prepare(device, DHW_OP_VERIFY, algorithm))
    return 0;
  add_input(device, public_key, public_size);
  add_input(device, signature, signature_size);
  add_context(device, form, context, context_size);
  return 1;
}

static int prepare_hash(dhw_device *device, dhw_algorithm algorithm, size_t digest_size) {
  size_t fixed = dhw_digest_size(algorithm);
  if (!prepare(device, DHW_OP_HASH, algorithm))
    return 0;
  device->output_size = digest_size;
  device->command |= (uint32_t)digest_size << DHW_COMMAND_LENGTH_SHIFT;
  require(device, fixed ? digest_size == fixed : FITS(digest_size, DHW_COMMAND_LENGTH));
  return 1;
}

// Run a call that ends the message with these bytes, and takes any signature or digest.
static dhw_result run_to_end(dhw_device *device, const void *message, size_t size, void *result,
                             size_t capacity) {
  add_input(device, message, size);
  if (device->operation != DHW_OP_VERIFY)
    add_output(device, result, capacity, device->output_size);
  return run(device);
}

// Close the message of the open command, which must be `operation`.
static dhw_result end_message(dhw_device *device, dhw_operation operation, void *result,
                              size_t capacity) {
  if (!begin_call(device))
    return turn_away(device, DHW_BUSY);
  if (device->phase != MESSAGE_OPEN || device->operation != (unsigned)operation)
    device->result = DHW_OUT_OF_ORDER;
  return run_to_end(device, NULL, 0, result, capacity);
}

// `origin` is a bit of COMMAND, or 0 if the secret is here.
static dhw_result store_from(dhw_device *device, dhw_algorithm algorithm, unsigned slot,
                             dhw_lock lock, uint32_t origin, const void *secret, size_t size) {
  if (!prepare(device, DHW_OP_STORE, algorithm))
    return turn_away(device, DHW_BUSY);
  device->command |= origin;
  add_slot(device, slot, lock);
  if (!origin) {
    require(device, secret != NULL);
    add_input(device, secret, size);
  }
  return run(device);
}

// Whether the map has FEATURES, `arm`, `wiped` and `tampered`.
static dhw_result is_version_1_1(const dhw_device *device) {
  if (!device->build)
    return DHW_NO_DEVICE;
  return FIELD(get(device, DHW_REG_VERSION), DHW_VERSION_MINOR) ? DHW_OK : DHW_UNSUPPORTED;
}

// A bus that reads as all ones shows a held key too, and so does not pass.
static int shows_without_key(uint32_t status, uint32_t bits) {
  return (status & (bits | DHW_STATUS_KEY_HELD)) == bits;
}

// The interface

dhw_result dhw_init(dhw_device *device, volatile void *base, uint32_t timeout,
                    const dhw_streams *streams) {
  wipe(device, sizeof *device);
  device->base = base;
  device->timeout = timeout;
  device->streams = streams;
  if (get(device, DHW_REG_ID) != DHW_IDENTITY ||
      FIELD(get(device, DHW_REG_VERSION), DHW_VERSION_MAJOR) != DHW_MAJOR_VERSION)
    return DHW_NO_DEVICE;
  uint32_t build = get(device, DHW_REG_BUILD);
  require(device, timeout != 0);
  require(device, build & DHW_BUILD_STREAMS ? streams && streams->send && streams->receive
                                            : !streams);
  if (failed(device))
    return device->result;
  device->build = build;
  device->features = is_version_1_1(device) == DHW_OK
                         ? get(device, DHW_REG_FEATURES)
                         : FIELD(build, DHW_BUILD_OPERATIONS) << DHW_FEATURES_OPERATIONS_SHIFT;
  return DHW_OK;
}

int dhw_supports(const dhw_device *device, dhw_operation operation, dhw_algorithm algorithm) {
  static const uint16_t algorithms[] = DHW_OPERATION_ALGORITHMS;
  if (operation == DHW_OP_ERASE)
    algorithm = DHW_ROOT;
  if ((unsigned)operation >= sizeof algorithms / sizeof *algorithms ||
      !FITS((unsigned)algorithm, DHW_COMMAND_ALGORITHM))
    return 0;
  // A root comes with the slots, and SHAKE256 with HASH, so the operation alone decides.
  uint32_t built = FIELD(device->build, DHW_BUILD_ALGORITHMS) | (uint32_t)1 << DHW_ROOT;
  return FIELD(device->features, DHW_FEATURES_OPERATIONS) >> operation & 1 &&
         (algorithms[operation] & built) >> algorithm & 1;
}

unsigned dhw_slots(const dhw_device *device) {
  return (unsigned)FIELD(device->features, DHW_FEATURES_SLOTS);
}

int dhw_key_held(const dhw_device *device) {
  return (get(device, DHW_REG_STATUS) & DHW_STATUS_KEY_HELD) != 0;
}

int dhw_alert(const dhw_device *device) { return suffers(device, DHW_HEALTH_ALERT); }

uint32_t dhw_cycles(const dhw_device *device) { return get(device, DHW_REG_CYCLES); }

const char *dhw_result_name(dhw_result result) {
  switch (result) {
  case DHW_OK: return "OK";
  case DHW_REJECTED: return "REJECTED";
  case DHW_BAD_LENGTH: return "BAD_LENGTH";
  case DHW_BAD_KEY: return "BAD_KEY";
  case DHW_NO_KEY: return "NO_KEY";
  case DHW_UNSUPPORTED: return "UNSUPPORTED";
  case DHW_NO_DEVICE: return "NO_DEVICE";
  case DHW_BAD_ARGUMENT: return "BAD_ARGUMENT";
  case DHW_OUT_OF_ORDER: return "OUT_OF_ORDER";
  case DHW_TIMEOUT: return "TIMEOUT";
  case DHW_ZEROIZED: return "ZEROIZED";
  case DHW_BUS_FAULT: return "BUS_FAULT";
  case DHW_IN_DOUBT: return "IN_DOUBT";
  case DHW_PENDING: return "PENDING";
  case DHW_BUSY: return "BUSY";
  case DHW_ABANDONED: return "ABANDONED";
  case DHW_SELF_TEST_FAILED: return "SELF_TEST_FAILED";
  case DHW_ALERT: return "ALERT";
  case DHW_NO_ENTROPY: return "NO_ENTROPY";
  }
  return "unknown";
}

#define SIZE_FUNCTION(name, table)                                                                 \
  size_t name(dhw_algorithm algorithm) {                                                           \
    static const uint16_t sizes[] = table;                                                         \
    return (unsigned)algorithm < sizeof sizes / sizeof *sizes ? sizes[algorithm] : 0u;             \
  }

SIZE_FUNCTION(dhw_seed_size, DHW_SEED_SIZES)
SIZE_FUNCTION(dhw_public_key_size, DHW_PUBLIC_KEY_SIZES)
SIZE_FUNCTION(dhw_secret_key_size, DHW_SECRET_KEY_SIZES)
SIZE_FUNCTION(dhw_signature_size, DHW_SIGNATURE_SIZES)
SIZE_FUNCTION(dhw_ciphertext_size, DHW_CIPHERTEXT_SIZES)
SIZE_FUNCTION(dhw_digest_size, DHW_DIGEST_SIZES)

dhw_result dhw_keygen(dhw_device *device, dhw_algorithm algorithm, const void *seed,
                      size_t seed_size, void *public_key, size_t public_capacity, void *secret_key,
                      size_t secret_capacity) {
  if (!prepare(device, DHW_OP_KEYGEN, algorithm))
    return turn_away(device, DHW_BUSY);
  require(device, seed != NULL);
  add_input(device, seed, seed_size);
  add_output(device, public_key, public_capacity, dhw_public_key_size(algorithm));
  add_output(device, secret_key, secret_capacity, dhw_secret_key_size(algorithm));
  return run(device);
}

dhw_result dhw_recover(dhw_device *device, dhw_algorithm algorithm, const void *secret_key,
                       size_t secret_size, void *public_key, size_t capacity) {
  if (!prepare(device, DHW_OP_RECOVER, algorithm))
    return turn_away(device, DHW_BUSY);
  require(device, secret_key != NULL);
  add_input(device, secret_key, secret_size);
  add_output(device, public_key, capacity, dhw_public_key_size(algorithm));
  return run(device);
}

dhw_result dhw_load(dhw_device *device, dhw_algorithm algorithm, const dhw_key *key,
                    void *public_key, size_t capacity) {
  size_t size = dhw_public_key_size(algorithm);
  if (!prepare(device, DHW_OP_LOAD, algorithm))
    return turn_away(device, DHW_BUSY);
  add_key(device, key);
  if (key && (key->form == DHW_KEY_SEED || key->form == DHW_KEY_SLOT))
    add_output(device, public_key, capacity, size);
  return run(device);
}

dhw_result dhw_load_seed_port(dhw_device *device, dhw_algorithm algorithm, void *public_key,
                              size_t capacity) {
  if (!prepare(device, DHW_OP_LOAD, algorithm))
    return turn_away(device, DHW_BUSY);
  device->command |= (uint32_t)DHW_KEY_SEED << DHW_COMMAND_KEY_SHIFT | DHW_COMMAND_SEED_PORT;
  add_output(device, public_key, capacity, dhw_public_key_size(algorithm));
  return run(device);
}

dhw_result dhw_lock_seed_port(dhw_device *device) {
  device->next_callback = NULL;
  if (!(device->build & DHW_BUILD_SEED_PORT))
    return device->build ? DHW_UNSUPPORTED : DHW_NO_DEVICE;
  put(device, DHW_REG_CONTROL, DHW_CONTROL_LOCK_SEED);
  return get(device, DHW_REG_STATUS) & DHW_STATUS_SEED_LOCKED ? DHW_OK : DHW_BUS_FAULT;
}

dhw_result dhw_store(dhw_device *device, dhw_algorithm algorithm, unsigned slot, dhw_lock lock,
                     const void *secret, size_t size) {
  return store_from(device, algorithm, slot, lock, 0, secret, size);
}

dhw_result dhw_store_seed_port(dhw_device *device, dhw_algorithm algorithm, unsigned slot,
                               dhw_lock lock) {
  return store_from(device, algorithm, slot, lock, DHW_COMMAND_SEED_PORT, NULL, 0);
}

dhw_result dhw_store_entropy_port(dhw_device *device, dhw_algorithm algorithm, unsigned slot,
                                  dhw_lock lock) {
  return store_from(device, algorithm, slot, lock, DHW_COMMAND_ENTROPY_PORT, NULL, 0);
}

dhw_result dhw_derive(dhw_device *device, dhw_algorithm algorithm, unsigned source,
                      unsigned destination, dhw_lock lock, const void *label, size_t label_size) {
  if (!prepare(device, DHW_OP_DERIVE, algorithm))
    return turn_away(device, DHW_BUSY);
  add_slot(device, source, DHW_UNLOCKED);
  add_slot(device, destination, lock);
  add_input(device, label, label_size);
  return run(device);
}

dhw_result dhw_erase(dhw_device *device, unsigned slot) {
  if (!prepare(device, DHW_OP_ERASE, DHW_ROOT))
    return turn_away(device, DHW_BUSY);
  add_slot(device, slot, DHW_UNLOCKED);
  return run(device);
}

dhw_result dhw_sign_begin(dhw_device *device, dhw_algorithm algorithm, const dhw_key *key,
                          const void *rnd, dhw_message_form form, const void *context,
                          size_t context_size) {
  if (!prepare_sign(device, algorithm, key, rnd, form, context, context_size))
    return turn_away(device, DHW_BUSY);
  return run_part(device);
}

dhw_result dhw_verify_begin(dhw_device *device, dhw_algorithm algorithm, const void *public_key,
                            size_t public_size, const void *signature, size_t signature_size,
                            dhw_message_form form, const void *context, size_t context_size) {
  if (!prepare_verify(device, algorithm, public_key, public_size, signature, signature_size, form,
                      context, context_size))
    return turn_away(device, DHW_BUSY);
  return run_part(device);
}

dhw_result dhw_hash_begin(dhw_device *device, dhw_algorithm algorithm, size_t digest_size) {
  if (!prepare_hash(device, algorithm, digest_size))
    return turn_away(device, DHW_BUSY);
  return run_part(device);
}

dhw_result dhw_update(dhw_device *device, const void *data, size_t size) {
  if (!begin_call(device))
    return turn_away(device, DHW_BUSY);
  if (device->phase != MESSAGE_OPEN)
    return turn_away(device, DHW_OUT_OF_ORDER);
  device->in_pieces = 1;
  add_input(device, data, size);
  return run_part(device);
}

dhw_result dhw_sign_end(dhw_device *device, void *signature, size_t capacity) {
  return end_message(device, DHW_OP_SIGN, signature, capacity);
}

dhw_result dhw_verify_end(dhw_device *device) {
  return end_message(device, DHW_OP_VERIFY, NULL, 0);
}

dhw_result dhw_hash_end(dhw_device *device, void *digest, size_t capacity) {
  return end_message(device, DHW_OP_HASH, digest, capacity);
}

dhw_result dhw_sign(dhw_device *device, dhw_algorithm algorithm, const dhw_key *key,
                    const void *rnd, const void *context, size_t context_size, const void *message,
                    size_t message_size, void *signature, size_t capacity) {
  if (!signature || capacity < dhw_signature_size(algorithm) || (!message && message_size))
    return turn_away(device, DHW_BAD_ARGUMENT);
  if (!prepare_sign(device, algorithm, key, rnd, usual_form(algorithm), context, context_size))
    return turn_away(device, DHW_BUSY);
  return run_to_end(device, message, message_size, signature, capacity);
}

dhw_result dhw_verify(dhw_device *device, dhw_algorithm algorithm, const void *public_key,
                      size_t public_size, const void *signature, size_t signature_size,
                      const void *context, size_t context_size, const void *message,
                      size_t message_size) {
  if (!prepare_verify(device, algorithm, public_key, public_size, signature, signature_size,
                      usual_form(algorithm), context, context_size))
    return turn_away(device, DHW_BUSY);
  return run_to_end(device, message, message_size, NULL, 0);
}

dhw_result dhw_hash(dhw_device *device, dhw_algorithm algorithm, const void *data, size_t size,
                    void *digest, size_t digest_size) {
  if (!prepare_hash(device, algorithm, digest_size))
    return turn_away(device, DHW_BUSY);
  return run_to_end(device, data, size, digest, digest_size);
}

dhw_result dhw_encaps(dhw_device *device, dhw_algorithm algorithm, const void *public_key,
                      size_t public_size, const void *m, void *ciphertext, size_t capacity,
                      void *shared_key) {
  if (!prepare(device, DHW_OP_ENCAPS, algorithm))
    return turn_away(device, DHW_BUSY);
  add_input(device, public_key, public_size);
  add_random(device, m);
  add_output(device, ciphertext, capacity, dhw_ciphertext_size(algorithm));
  add_output(device, shared_key, DHW_SHARED_KEY_SIZE, DHW_SHARED_KEY_SIZE);
  return run(device);
}

dhw_result dhw_decaps(dhw_device *device, dhw_algorithm algorithm, const dhw_key *key,
                      const void *ciphertext, size_t ciphertext_size, void *shared_key) {
  if (!prepare(device, DHW_OP_DECAPS, algorithm))
    return turn_away(device, DHW_BUSY);
  require(device, ciphertext != NULL);
  add_key(device, key);
  add_input(device, ciphertext, ciphertext_size);
  add_output(device, shared_key, DHW_SHARED_KEY_SIZE, DHW_SHARED_KEY_SIZE);
  return run(device);
}

dhw_device *dhw_async(dhw_device *device, dhw_callback *callback, void *context) {
  device->next_callback = callback;
  device->next_context = context;
  return device;
}

void dhw_interrupt(dhw_device *device) {
  if (!device->callback)
    return;
  if (device->excluded || device->missed) {
    put(device, DHW_REG_IRQ_ENABLE, 0);
    device->missed = 1;
    return;
  }
  uint32_t events = advance(device);
  if (events)
    put(device, DHW_REG_IRQ_ENABLE, events);
  else
    hand_back(device);
}

dhw_result dhw_use_dma(dhw_device *device, const dhw_dma *dma) {
  device->next_callback = NULL;
  if (!device->build)
    return DHW_NO_DEVICE;
  if (!device->streams || !dma || !dma->poll || !dma->stop)
    return DHW_BAD_ARGUMENT;
  if (device->callback)
    return DHW_BUSY;
  device->dma = dma;
  return DHW_OK;
}

dhw_result dhw_wait(dhw_device *device) {
  take_over(device);
  dhw_result result = device->operation ? block(device) : DHW_OUT_OF_ORDER;
  hand_back(device);
  return result;
}

dhw_result dhw_abandon(dhw_device *device) {
  take_over(device);
  device->continues = 0;
  if (device->phase != NO_COMMAND && device->phase != SETTLING)
    give_up(device, DHW_ABANDONED);
  block(device);
  dhw_result result = device->build ? DHW_TIMEOUT : DHW_NO_DEVICE;
  if (device->build && !has_steps(device)) {
    abandon(device);
    for (uint32_t polls = device->timeout; polls && result != DHW_OK; polls--)
      if (is_at_rest(device))
        result = DHW_OK;
  }
  hand_back(device);
  return result;
}

dhw_result dhw_zeroize(dhw_device *device) {
  take_over(device);
  if (!device->build)
    return DHW_NO_DEVICE;
  device->continues = 0;
  wipe_core(device);
  dhw_result result = DHW_TIMEOUT;
  for (uint32_t polls = device->timeout; polls && result != DHW_OK; polls--) {
    uint32_t status = get(device, DHW_REG_STATUS);
    // The core is never idle while the `zeroize` pin stays high.
    if (shows_without_key(status, DHW_STATUS_IDLE) ||
        shows_without_key(status, DHW_STATUS_TAMPERED | DHW_STATUS_WIPED))
      result = DHW_OK;
  }
  device->zeroized = result == DHW_OK;
  hand_back(device);
  return result;
}

dhw_result dhw_arm(dhw_device *device) {
  device->next_callback = NULL;
  dhw_result result = is_version_1_1(device);
  if (result != DHW_OK)
    return result;
  if (!(device->build & DHW_BUILD_SEED_PORT))
    return DHW_UNSUPPORTED;
  put(device, DHW_REG_CONTROL, DHW_CONTROL_ARM);
  return DHW_OK;
}

dhw_result dhw_wiped(const dhw_device *device, int *wiped) {
  if (!wiped)
    return DHW_BAD_ARGUMENT;
  dhw_result result = is_version_1_1(device);
  *wiped = result == DHW_OK && shows_without_key(get(device, DHW_REG_STATUS), DHW_STATUS_WIPED);
  return result;
}

dhw_result dhw_tampered(dhw_device *device, int *tampered) {
  device->next_callback = NULL;
  if (!tampered)
    return DHW_BAD_ARGUMENT;
  dhw_result result = is_version_1_1(device);
  *tampered = 0;
  if (result != DHW_OK)
    return result;
  int shown = (get(device, DHW_REG_STATUS) & DHW_STATUS_TAMPERED) != 0;
  // In an open command, `clear` would also take away what tells its end how it failed.
  if (shown && device->phase == NO_COMMAND)
    put(device, DHW_REG_CONTROL, DHW_CONTROL_CLEAR);
  // The handler may note an event at any moment, so only one that is reported is forgotten.
  int noted = device->tampered;
  if (noted)
    device->tampered = 0;
  *tampered = shown || noted;
  return DHW_OK;
}
