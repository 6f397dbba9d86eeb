"""Writes random programs: orderly ones, and ones with slips such as a careless author makes."""

from dataclasses import replace

from dilithium_hw import Operation, Status
from dilithium_hw.isa.instructions import (
    Arithmetic,
    Bank,
    Calculation,
    Condition,
    Extent,
    Function,
    Right,
    Sampling,
    Source,
    facts,
)
from dilithium_hw.language import coefficients as co
from dilithium_hw.language import ring
from dilithium_hw.language.strings import (
    Hash,
    HintReader,
    check_equal,
    decode_checked,
    receive,
    send,
    send_either,
)
from dilithium_hw.machine.interpreter.machine import pack
from dilithium_hw.machine.program import Label
from dilithium_hw.parameters import HASHES, KEM_Q, ML_DSA_44, ML_DSA_65

SHAKES = (Function.SHAKE128, Function.SHAKE256)
ON_THE_MESSAGE = (Condition.PURE, Condition.NOT_MU, Condition.MU)


class Author:
    """Fills the program `p`. At each choice it slips with probability `chance`."""

    def __init__(self, rng, p, operation, key, *, polynomials, chance=0.0):
        self.rng, self.p, self.operation, self.chance = rng, p, operation, chance
        self.key, self.polynomials, self.slipped = key, polynomials, False
        #: Strings that are defined, and those that are to be given out.
        self.strings, self.results = [], []
        self.hashes, self.used_up = [], []
        #: What to send for strings that random bytes would never get past their check.
        self.makers = {}

    def slips(self):
        slips = self.rng.random() < self.chance
        self.slipped |= slips
        return slips

    def choose(self, orderly, unruly=()):
        return self.rng.choice(unruly if unruly and self.slips() else orderly)

    def write(self):
        rng, p = self.rng, self.p
        p.entry(self.operation, self.key)
        self.strings.append(receive(p, 64, closes=True))
        readers = [self.read_parts, self.read_hashed, self.read_message, self.read_twice]
        moves = [self.digest, self.digest, self.detour, self.customized_digest]
        if self.polynomials and p.kem:
            readers += [self.read_encoded]
            moves += [self.calculate, self.calculate, self.recode, self.compress, self.hold]
        elif self.polynomials:
            readers += [self.read_hints]
            moves += [self.calculate, self.calculate, self.recode, self.round, self.hold]
            moves += [self.make_hints]
        for move in rng.sample(readers, rng.randint(0, 2)) + rng.sample(moves, rng.randint(1, 3)):
            move()
            if self.slips():
                rng.choice([*readers, self.give, self.resume, self.skip])()
        if rng.random() < 0.3:
            p.refuse_if_failed(Status.REJECTED)
        elif not self.slips():
            p.finish(Status.REJECTED, when=Condition.FAILED)
        if self.polynomials and rng.random() < 0.2:
            self.attempts()
        self.give()
        if rng.random() < 0.2:
            a, b = self.bytes_of(40), self.bytes_of(40)
            check_equal(a, self.choose([a, b]))
            send_either(a, b)
        elif rng.random() < 0.3:
            state = self.hash(self.choose(SHAKES, list(Function)))
            if self.rng.random() < 0.5:
                state.absorb_and_send(self.string(), closes=True)
            state.send(self.choose([None, 0, 5, 200]))
        if not self.slips():
            p.finish()

    def inputs(self, message, length):
        """Fields that suit the program, if no jump passes over its input."""
        holds, fields = facts(self.operation, message), [b""]
        for t in (step.instruction for step in self.p.steps):
            if getattr(t, "source", None) is Source.INPUT and holds[t.when]:
                sizes = {Extent.COMMAND: length, Extent.FIELD: self.rng.choice([0, 3, 8, 136, 301])}
                maker = self.makers.get(t.target) if t.to_memory else None
                fields[-1] += maker() if maker else self.rng.randbytes(sizes.get(t.extent, t.size))
                fields += [b""] * t.closes
        return fields[:-1]

    # Strings.

    def size(self, last):
        whole, ragged = [8, 24, 32, 64, 96, 168], [1, 13, 33, 135]
        return self.choose(whole + ragged * last, [*ragged, 0, 2048])

    def keep(self, string):
        self.strings.append(string)
        self.results.append(string)
        return string

    def string(self):
        return self.p.buffer(32) if self.slips() else self.rng.choice(self.strings)

    def hash(self, function):
        self.hashes.append(state := Hash(self.p, function))
        for _ in range(self.rng.randint(0, 3)):
            if self.rng.random() < 0.7:
                state.absorb(self.string())
            else:
                state.absorb_numbers(self.choose([0, 15], [16]), self.choose([None, 7], [8]))
        return state

    def bytes_of(self, size):
        return self.hash(self.rng.choice(SHAKES)).squeeze(size)

    def read_parts(self):
        for last in [False] * self.rng.randint(0, 2) + [True]:
            self.keep(receive(self.p, self.size(last), closes=last != self.slips()))

    def read_hashed(self):
        state = self.hash(self.rng.choice(list(Function)))
        for last in [False] * self.rng.randint(0, 1) + [True]:
            self.strings.append(state.receive(self.size(last), closes=last))
        self.keep(state.squeeze(32))

    def read_message(self):
        state = Hash(self.p, Function.SHAKE256, when=Condition.NOT_MU)
        state.absorb(self.string()).absorb_context().absorb_field()
        if self.rng.random() < 0.3:
            state.absorb_constant(self.rng.randbytes(3))
        if self.slips():
            state.absorb(self.string())
        when = self.choose([Condition.MU], list(Condition))
        self.keep(receive(self.p, state.squeeze(64), closes=True, when=when))

    def read_twice(self):
        size = self.choose([8, 72], [12])
        a, b = receive(self.p, size), receive(self.p, size, closes=True)
        self.makers[a] = lambda: bytes(size)
        self.makers[b] = lambda: bytes(size - 1) + self.rng.choice([b"\0"] * 3 + [b"\x80"])
        check_equal(a, self.string() if self.slips() else b)

    def customized_digest(self):
        function = self.choose(SHAKES, list(Function))
        rate, name = HASHES[function.value].rate, self.rng.randbytes(2)
        state = Hash(self.p, function, customized=True)
        state.absorb_constant(bytes([1, rate, 1, 0, 1, 16, *name]).ljust(rate, b"\0"))
        state.absorb(self.string()).absorb_constant(b"\xff" * self.rng.randrange(20))
        self.keep(state.absorb_numbers(3).squeeze(32))

    def digest(self):
        function = self.rng.choice(list(Function))
        state = self.hash(function)
        for _ in range(self.choose([0, 1], [2])):
            state.pad()
        for last in False, True:
            size = self.size(last) if function in SHAKES else self.choose([8, 16], [64])
            self.keep(state.squeeze(size))

    def detour(self):
        """Write over a string, but only on some commands."""
        string, past = self.keep(self.bytes_of(32)), Label()
        self.p.jump(past, when=self.rng.choice(ON_THE_MESSAGE))
        self.p.jump(over := Label(), when=Condition.FAILED)
        self.hash(Function.SHA3_256).squeeze(string)
        self.p.label(over)
        self.p.label(past)

    def resume(self):
        if self.hashes:
            self.keep(self.rng.choice(self.hashes).squeeze(8))

    def skip(self):
        self.p.jump(past := Label(), when=self.rng.choice(list(Condition)))
        self.digest()
        if self.rng.random() < 0.8:
            self.p.label(past)

    def give(self):
        for string in self.results:
            goes_on = string.size % 8 == 0 and string is not self.results[-1]
            closes = self.choose([True, not goes_on], [False])
            send(string, closes=closes, when=self.choose([Condition.ALWAYS], list(Condition)))
        self.results = []

    # Polynomials.

    def fields(self, widths, reading=Right.FIELD):
        bits = self.choose(widths, range(1, 22))
        return co.fields_of(self.bytes_of(32 * bits), self.choose([reading], list(Right)))

    def term(self):
        kinds = [([2, 4, 6], Right.BINOMIAL), ([1, 5, 11], Right.DECOMPRESSED), ([3, 11],)]
        if not self.p.kem:
            kinds = [([1, 7, 13, 20],), ([4], Right.FIELD_HIGH), ([10], Right.FIELD_T1)]
        return self.fields(*self.rng.choice(kinds))

    def polynomial(self):
        if self.used_up and self.slips():
            return self.rng.choice(self.used_up)
        constant = self.choose([0, 1, 3000], [6000, 2**20 - 1, 2**20])
        self.used_up.append(co.store(self.choose([co.add, co.subtract])(constant, self.term())))
        return self.used_up[-1]

    def sampled(self):
        kinds = [Sampling.UNIFORM, Sampling.ETA2, Sampling.ETA4]
        sampling = self.choose([Sampling.KEM_UNIFORM] if self.p.kem else kinds, list(Sampling))
        if self.slips():
            return self.hash(self.rng.choice(list(Function))).sample(sampling)
        long = sampling in kinds[1:]
        state = Hash(self.p, SHAKES[long]).absorb(*self.strings[0].split(32 << long))
        return state.absorb_numbers(self.rng.randrange(16), self.rng.randrange(8)).sample(sampling)

    def show(self, x):
        widths = [12] if self.p.kem else [3, 20]
        self.keep(co.pack(x, self.choose(widths, range(22))))

    def factor(self):
        x = ring.ntt(self.polynomial())
        return ring.twist(x) if self.p.kem != self.slips() else x

    def calculate(self):
        x = ring.multiply(self.sampled(), self.factor())
        for _ in range(self.rng.randint(0, 3)):
            match self.rng.randrange(5):
                case 0:
                    x = ring.accumulate(x, self.sampled(), self.factor())
                case 1:
                    x = self.rng.choice([ring.ntt, ring.intt])(x)
                case 2:
                    y = self.rng.choice([self.sampled, self.polynomial])()
                    x = co.store(co.subtract(x, y), into=self.choose([None, x], [y]))
                case 3:
                    x = self.add_in_the_butterflies(x)
                case 4 if not self.p.kem or self.slips():
                    y = self.polynomial() if self.slips() else self.sampled()
                    x = ring.multiply(y, x, in_place=True)
        self.show(x)

    def add_in_the_butterflies(self, total):
        """No word emits these two."""
        x = self.rng.choice([self.sampled, self.polynomial])()
        target = (total if self.slips() else ring.accumulator(total)).overwritten()
        operation = self.rng.choice([Arithmetic.ADD, Arithmetic.SUBTRACT])
        fields = {"operation": operation, "kem": self.p.kem, "x": x, "target": target}
        self.p.emit("add", Calculation, [x, total], [target], **fields)
        return target

    def hold(self):
        if self.operation not in (Operation.KEYGEN, Operation.LOAD) and not self.slips():
            return self.calculate()
        *_, y = self.p.held_polynomials(self.choose([Bank.K, Bank.T], list(Bank)), 2)
        if self.rng.random() < 0.5:
            co.store(self.term(), into=y)
        elif not self.slips():
            ring.ntt(self.polynomial(), into=y)
        return self.show(ring.multiply(y, self.factor()))

    def recode(self):
        string = self.bytes_of(32 * 11)
        x = co.add(co.fields_of(string), self.polynomial())
        if self.rng.random() < 0.5:
            x = co.add(2, co.fields_of(string)).within(self.choose([2, 3], [256]), 2048)
        parts = string.split(32 * 3, 32 * 3)
        self.keep(co.pack(x, self.choose([string, parts[0]], parts[1:])))

    def compress(self):
        x = co.add(self.polynomial(), self.term())
        self.keep(co.compress(x, self.choose([1, 4, 11], [12])))

    def round(self):
        for kind in self.rng.sample(range(4), 3):
            self.round_once(kind, self.rng.choice([ML_DSA_44, ML_DSA_65]))

    def round_once(self, kind, ps):
        match kind:
            case 0:
                word = self.rng.choice([co.power2round_high, co.power2round_low])
                self.keep(word(self.sampled()))
            case 1:
                bound = ps.gamma2 - self.choose([0, 78, 254], [-1, 255, 300])
                w = co.add(self.polynomial(), self.sampled()).with_low_bits_below(bound, ps)
                self.keep(co.high_bits(w, ps))
            case 2:
                small = co.store(co.subtract(2**15, self.fields([16])))
                self.show(co.Term(small, self.rng.choice([Right.X_LOW, Right.X_HIGH])))
            case 3:
                tau = self.choose([1, 39, 64], [0, 65])
                self.keep(self.hash(Function.SHAKE256).sample_in_ball(tau))

    def read_encoded(self):
        encoded = receive(self.p, self.choose([384], [352]), closes=True)
        bound = self.rng.choice([KEM_Q] * 3 + [KEM_Q + 12])
        self.makers[encoded] = lambda: pack([self.rng.randrange(bound) for _ in range(256)], 12)
        self.show(decode_checked(encoded))

    def read_hints(self):
        def hint():
            rows = [sorted(self.rng.sample(range(256), self.rng.randint(0, 5))) for _ in range(2)]
            made = bytearray(bytes(rows[0] + rows[1]).ljust(10, b"\0"))
            made += bytes([len(rows[0]), len(rows[0] + rows[1])])
            made[self.rng.randrange(12)] ^= self.rng.choice([0, 0, 0, 1, 0x80])
            return bytes(made)

        encoded = receive(self.p, 12, closes=True)
        self.makers[encoded] = hint
        reader = HintReader(encoded, self.choose([10], [0, 11, 12]))
        for _ in range(self.choose([2], [1, 3])):
            self.keep(co.use_hint(reader.next_row(), self.sampled(), ML_DSA_65))

    def make_hints(self):
        ps = replace(self.rng.choice([ML_DSA_44, ML_DSA_65]), k=2, omega=self.rng.choice([9, 60]))
        writer = co.HintWriter(self.p, ps)
        for _ in range(self.choose([2], [1, 3])):
            w = co.store(self.fields([10], Right.FIELD_T1))
            w1 = co.high_bits(w, ps)
            writer.add_row(co.add(w, co.store(self.fields([13]))), w1)
        if not self.slips():
            self.p.finish(Status.BAD_KEY, when=Condition.FAILED)
        self.keep(writer.encode())

    def attempts(self):
        """About half of them pass."""
        before = self.polynomial()
        attempt = self.p.label()
        mask = Hash(self.p, Function.SHAKE256).absorb(self.string()).absorb_counter(1).squeeze(320)
        fields = co.add(0, co.fields_of(mask))
        co.check(fields.within(0, 1020) if len(self.p.lines) % 2 else fields.beyond(2, 1022))
        for _ in range(self.rng.randint(0, 2)):
            self.p.give_up_if_failed()
            self.choose([self.calculate, self.digest], [self.give, self.skip, self.resume])()
        self.show(co.add(co.fields_of(mask), ring.ntt(before) if self.slips() else before))
        self.p.retry_if_failed(attempt, self.choose([1, 7], [8]))
