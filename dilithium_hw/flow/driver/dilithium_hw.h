// A driver for the dilithium-hw co-processor. C99, with no heap, no libc and no global state.
//
// Buffers may have any alignment. The `size` of an input is its length; the `capacity` of an output
// must be at least the algorithm's size, as in DHW_ML_DSA_65_SIGNATURE_SIZE. Use one device from
// one thread at a time. SPDX-License-Identifier: BSD-2-Clause

#ifndef DILITHIUM_HW_H
#define DILITHIUM_HW_H

#include <stddef.h>
#include <stdint.h>

#include "dilithium_hw_map.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#define DHW_MUST_CHECK __attribute__((warn_unused_result))
#else
#define DHW_MUST_CHECK
#endif

typedef enum {
  DHW_OK = 0,
  // The core's own failures.
  DHW_REJECTED = -1,    // The signature is not valid.
  DHW_BAD_LENGTH = -2,  // An input has the wrong length.
  DHW_BAD_KEY = -3,     // The key fails its checks.
  DHW_NO_KEY = -4,      // No such key is held or in the slot, or the slot is locked or absent.
  DHW_UNSUPPORTED = -5, // Not built into this core, or the seed port is locked.
  // The driver's.
  DHW_NO_DEVICE = -6,    // No core of a version that this driver knows is at the address.
  DHW_BAD_ARGUMENT = -7, // A null pointer, a buffer too small, or a value out of range.
  DHW_OUT_OF_ORDER = -8, // An update or an end with no matching begin.
  DHW_TIMEOUT = -9,      // The core did not move within `timeout` polls.
  DHW_ZEROIZED = -10,    // The core was zeroized or reset during the command.
  DHW_BUS_FAULT = -11,   // An access was refused, an answer made no sense, or a stream failed.
  DHW_IN_DOUBT = -12,    // The slot may have changed: see `dhw_store`.
  DHW_PENDING = -13,     // The call goes on from the interrupt: see `dhw_async`.
  DHW_BUSY = -14,        // Another call is still pending, and is not disturbed.
  DHW_ABANDONED = -15,   // `dhw_abandon` ended the call.
  // A self-test has failed, now or earlier: see dilithium_hw_self_test.h.
  DHW_SELF_TEST_FAILED = -16,
  // A hardened core's.
  DHW_ALERT = -17,      // It has detected a fault, wiped every secret, and works again after reset.
  DHW_NO_ENTROPY = -18, // A time-out, while the command waited for a word of `entropy`.
} dhw_result;

// How fields reach an axi4-stream core, usually by DMA. Each function returns 0 once the transfer
// is complete, or anything else on a failure or a time-out of its own.
typedef struct {
  // Send part of a packet, and return when the core has taken it. `size` is never 0, and is a
  // multiple of 8 unless `last`, which asks for tlast. Only `dhw_update` splits a packet.
  int (*send)(void *context, const void *data, size_t size, int last);
  // Receive one whole packet, of exactly `size` bytes.
  int (*receive)(void *context, void *data, size_t size);
  void *context;
} dhw_streams;

// With this, the functions of `dhw_streams` only start a transfer, and return 0 if they did. There
// is one transfer at a time. These get the same `context`, and none of the four may sleep.
typedef struct {
  // DHW_PENDING while the transfer goes on, DHW_OK once it is complete, or else it has failed.
  dhw_result (*poll)(void *context);
  // Drop the transfer, and return once the engine will touch neither its buffer nor the stream.
  void (*stop)(void *context);
} dhw_dma;

// Gets the result of a call that returned DHW_PENDING. It may make the next call.
typedef void dhw_callback(void *context, dhw_result result);

// The driver's own: a field's bytes that are still to be sent, and the place for a field.
struct dhw_input {
  const uint8_t *data;
  size_t size;
};
struct dhw_output {
  uint8_t *data;
  size_t size;
};

typedef struct {
  volatile void *base;
  // The most reads of STATUS in any one wait. It may be changed between calls.
  uint32_t timeout;
  // The rest is the driver's.
  const dhw_streams *streams;
  const dhw_dma *dma;
  uint32_t build, features;
  // The driver has cleared STATUS's bit of this name, and has yet to report it.
  volatile int tampered;

  // The error state. While a self-test has failed, every command is refused.
  uint32_t failed_tests;
  int zeroized; // Since then.

  // The command.
  unsigned phase, operation;
  uint32_t command;
  dhw_result result;  // Its first failure.
  size_t output_size; // Of its signature or digest.
  size_t tail_size;   // A field's newest bytes wait in `tail`, since they may be its last.
  uint8_t tail[8];
  uint8_t slot_fields[2];

  // The call.
  struct dhw_input inputs[4];
  struct dhw_output outputs[2];
  unsigned input_count, sent, output_count, received;
  size_t output_offset;
  int continues;    // It leaves the message open.
  int in_pieces;    // Its input does not end a field.
  int transferring; // The DMA engine is at work.

  // The interrupt. `callback` is set for as long as a call is pending.
  dhw_callback *next_callback, *volatile callback;
  void *next_context, *context;
  uint32_t irq_enable; // As the call found it.
  volatile int excluded, missed;
} dhw_device;

// A secret key. For DHW_KEY_HELD, `data` and `size` are not used.
typedef struct {
  dhw_key_form form;
  const void *data;
  size_t size;
} dhw_key;

// The seed in a slot, as in `dhw_key key = DHW_SLOT_KEY(3);`.
#define DHW_SLOT_KEY(slot) {DHW_KEY_SLOT, NULL, (size_t)(slot)}

// A locked slot can be used, but neither written nor erased, until reset or zeroize.
typedef enum { DHW_UNLOCKED, DHW_LOCKED } dhw_lock;

// For `rnd`: sign deterministically.
extern const uint8_t dhw_deterministic[DHW_RANDOM_SIZE];
// For `rnd` and `m`: the entropy port gives them. With no such port the result is DHW_UNSUPPORTED.
#define DHW_ENTROPY_PORT ((const void *)0)

// Check that a core is at `base`. `streams` is for axi4-stream, and null for any other bus; it
// must outlive the device. A held key is left as it is.
DHW_MUST_CHECK dhw_result dhw_init(dhw_device *device, volatile void *base, uint32_t timeout,
                                   const dhw_streams *streams);

// Whether the core was built with this operation for this algorithm.
int dhw_supports(const dhw_device *device, dhw_operation operation, dhw_algorithm algorithm);
// How many key slots it has. They are numbered from 0.
unsigned dhw_slots(const dhw_device *device);
int dhw_key_held(const dhw_device *device);
// Whether a hardened core has detected a fault since its reset. Any other core answers 0.
int dhw_alert(const dhw_device *device);
// The cycles of the last command, from its acceptance to its status.
uint32_t dhw_cycles(const dhw_device *device);
const char *dhw_result_name(dhw_result result);

// Sizes in bytes, or 0 if the algorithm has no such field of a fixed size.
size_t dhw_seed_size(dhw_algorithm algorithm);
size_t dhw_public_key_size(dhw_algorithm algorithm);
size_t dhw_secret_key_size(dhw_algorithm algorithm);
size_t dhw_signature_size(dhw_algorithm algorithm);
size_t dhw_ciphertext_size(dhw_algorithm algorithm);
size_t dhw_digest_size(dhw_algorithm algorithm);

DHW_MUST_CHECK dhw_result dhw_keygen(dhw_device *device, dhw_algorithm algorithm, const void *seed,
                                     size_t seed_size, void *public_key, size_t public_capacity,
                                     void *secret_key, size_t secret_capacity);

// The public key of an expanded signing key, or DHW_BAD_KEY if its parts disagree. A held key goes.
DHW_MUST_CHECK dhw_result dhw_recover(dhw_device *device, dhw_algorithm algorithm,
                                      const void *secret_key, size_t secret_size, void *public_key,
                                      size_t capacity);

// Leave a key in the core, for DHW_KEY_HELD. Only a seed or a slot gives a public key.
DHW_MUST_CHECK dhw_result dhw_load(dhw_device *device, dhw_algorithm algorithm, const dhw_key *key,
                                   void *public_key, size_t capacity);
DHW_MUST_CHECK dhw_result dhw_load_seed_port(dhw_device *device, dhw_algorithm algorithm,
                                             void *public_key, size_t capacity);
// Refuse every use of the seed port until the next reset. A key already loaded stays.
DHW_MUST_CHECK dhw_result dhw_lock_seed_port(dhw_device *device);

// Write a slot. `algorithm` is DHW_ROOT for a root of DHW_ROOT_SIZE bytes, or else the parameter
// set whose seed it is. These five drop a held key. A slot over 127 is DHW_BAD_ARGUMENT.
//
// The slot has changed if the result is DHW_OK, even after a time-out or an abandon that came too
// late. DHW_ZEROIZED and DHW_ALERT have emptied every slot. After DHW_IN_DOUBT it may have changed:
// the bus failed or the core has yet to answer, and `dhw_wait` asks again. Any other result leaves
// it as it was.
DHW_MUST_CHECK dhw_result dhw_store(dhw_device *device, dhw_algorithm algorithm, unsigned slot,
                                    dhw_lock lock, const void *secret, size_t size);
DHW_MUST_CHECK dhw_result dhw_store_seed_port(dhw_device *device, dhw_algorithm algorithm,
                                              unsigned slot, dhw_lock lock);
DHW_MUST_CHECK dhw_result dhw_store_entropy_port(dhw_device *device, dhw_algorithm algorithm,
                                                 unsigned slot, dhw_lock lock);
// `source` holds a root, and may be the destination. `lock` is for the destination.
DHW_MUST_CHECK dhw_result dhw_derive(dhw_device *device, dhw_algorithm algorithm, unsigned source,
                                     unsigned destination, dhw_lock lock, const void *label,
                                     size_t label_size);
DHW_MUST_CHECK dhw_result dhw_erase(dhw_device *device, unsigned slot);

// ML-DSA.Sign and ML-DSA.Verify. Round 3.1 takes no context, and ignores `rnd`.
DHW_MUST_CHECK dhw_result dhw_sign(dhw_device *device, dhw_algorithm algorithm, const dhw_key *key,
                                   const void *rnd, const void *context, size_t context_size,
                                   const void *message, size_t message_size, void *signature,
                                   size_t capacity);
// The signature is valid if the result is DHW_OK, and not otherwise.
DHW_MUST_CHECK dhw_result dhw_verify(dhw_device *device, dhw_algorithm algorithm,
                                     const void *public_key, size_t public_size,
                                     const void *signature, size_t signature_size,
                                     const void *context, size_t context_size, const void *message,
                                     size_t message_size);
// `digest_size` is SHA-3's own, or up to 65,535 for SHAKE.
DHW_MUST_CHECK dhw_result dhw_hash(dhw_device *device, dhw_algorithm algorithm, const void *data,
                                   size_t size, void *digest, size_t digest_size);

// The same with the message in pieces: a begin, any number of updates of any sizes, and the end.
// The end repeats the first failure, so it is the only result that must be checked. Starting
// another command abandons an open one. Only DHW_MESSAGE_PURE takes a context.
dhw_result dhw_sign_begin(dhw_device *device, dhw_algorithm algorithm, const dhw_key *key,
                          const void *rnd, dhw_message_form form, const void *context,
                          size_t context_size);
dhw_result dhw_verify_begin(dhw_device *device, dhw_algorithm algorithm, const void *public_key,
                            size_t public_size, const void *signature, size_t signature_size,
                            dhw_message_form form, const void *context, size_t context_size);
dhw_result dhw_hash_begin(dhw_device *device, dhw_algorithm algorithm, size_t digest_size);
dhw_result dhw_update(dhw_device *device, const void *data, size_t size);
DHW_MUST_CHECK dhw_result dhw_sign_end(dhw_device *device, void *signature, size_t capacity);
DHW_MUST_CHECK dhw_result dhw_verify_end(dhw_device *device);
DHW_MUST_CHECK dhw_result dhw_hash_end(dhw_device *device, void *digest, size_t capacity);

// `shared_key` has DHW_SHARED_KEY_SIZE bytes. `m` is DHW_RANDOM_SIZE fresh random bytes.
DHW_MUST_CHECK dhw_result dhw_encaps(dhw_device *device, dhw_algorithm algorithm,
                                     const void *public_key, size_t public_size, const void *m,
                                     void *ciphertext, size_t capacity, void *shared_key);
DHW_MUST_CHECK dhw_result dhw_decaps(dhw_device *device, dhw_algorithm algorithm,
                                     const dhw_key *key, const void *ciphertext,
                                     size_t ciphertext_size, void *shared_key);

// Make the next call go on from the interrupt, as in `dhw_erase(dhw_async(&core, done, NULL), 3)`.
// That suits every command, begin, update and end. If the call returns DHW_PENDING, `callback` gets
// its result exactly once, perhaps before it has returned, and its buffers must last until then.
// Any other result is final, and no callback comes. On axi4-stream it needs `dhw_use_dma`. Any
// other function that takes a device which is not const, but `dhw_interrupt`, uses this up, and
// runs as it always does.
dhw_device *dhw_async(dhw_device *device, dhw_callback *callback, void *context);
// Call this when `irq` is high, and when a DMA transfer ends. It never waits. It may interrupt any
// other function on the same CPU, but not itself or `dhw_init`. A needless call does no harm.
void dhw_interrupt(dhw_device *device);
// The result of a call that returned DHW_PENDING or DHW_IN_DOUBT. Unless it has ended, this polls
// as a blocking call does. No other call may have come between, but an abandon or a zeroize.
DHW_MUST_CHECK dhw_result dhw_wait(dhw_device *device);
// Say that the functions given to `dhw_init` do not block. `dma` must outlive the device.
DHW_MUST_CHECK dhw_result dhw_use_dma(dhw_device *device, const dhw_dma *dma);

// End any command that is under way, and wait until it has. A held key stays, and a LOAD that has
// taken all of its key still holds it. The callback, or `dhw_wait`, says if a slot has changed.
dhw_result dhw_abandon(dhw_device *device);
// Drop any command and wipe every secret, the held key too, and wait until that is done. While
// the `zeroize` pin stays high, only a core with a `wiped` port can say so.
dhw_result dhw_zeroize(dhw_device *device);

// These three are DHW_UNSUPPORTED on version 1.0 of the register map. A failure answers 0.
//
// Until reset, the `zeroize` pin also locks the seed port, which the core must have.
DHW_MUST_CHECK dhw_result dhw_arm(dhw_device *device);
// Whether every secret has been wiped, with no command since. Always 0 with no `wiped` port.
DHW_MUST_CHECK dhw_result dhw_wiped(const dhw_device *device, int *wiped);
// Whether the `zeroize` pin has been high since this last said so outside an open command.
DHW_MUST_CHECK dhw_result dhw_tampered(dhw_device *device, int *tampered);

#ifdef __cplusplus
}
#endif

#endif
