"""Describes a compiled fx_4_0, fx_4_1 or fx_5_0 effect as lines of text that do not depend on where its parts lie."""
import struct

STRING, STATE_BLOCKS, SHADERS, STREAM_OUTPUT_SHADER, SHADERS_5 = 1, (2, 3, 4, 21), (5, 6, 7), 8, range(25, 31)


class Effect:
    """`lines` describes all but the code. `shaders` and `expressions` hold that, in order."""

    def __init__(self, code):
        code = code[44:] if code.startswith(b"DXBC") else code  # Before fx_5_0, it is a container's only chunk.
        self.code, self.at, self.lines, self.shaders, self.expressions = code, 0, [], [], []
        header = self.take(19)
        self.is_5 = header[0] == 0xFEFF2001
        header += self.take(5) if self.is_5 else ()
        self.base, self.at = self.at, self.at + header[8]
        self.say("header", f"{header[0]:x}", *header[1:8], *header[9:])
        for counts, is_shared in (header[1:4], False), (header[4:7], True):
            for _ in range(counts[0]):
                self.buffer(is_shared)
            for _ in range(counts[2]):
                self.object(is_shared)
        for _ in range(header[21] if self.is_5 else 0):
            self.interface()
        for _ in range(header[19] if self.is_5 else 1):
            self.group(header[7])
        self.say("end", len(code) - self.at)

    def say(self, *words):
        self.lines.append(" ".join(map(str, words)))

    def take(self, count):
        self.at += 4 * count
        return struct.unpack_from(f"<{count}I", self.code, self.at - 4 * count)

    def words(self, offset, count):
        return struct.unpack_from(f"<{count}I", self.code, self.base + offset)

    def string(self, offset):
        return repr(self.code[self.base + offset:self.code.index(0, self.base + offset)])[1:] if offset else None

    def block(self, offset, to):
        size = self.words(offset, 1)[0]
        if size:
            to.append(self.code[self.base + offset + 4:][:size])
        return "code" if size else "null"

    def type(self, offset):
        name, kind, *sizes = self.words(offset, 6)
        text = f"{self.string(name)} {kind} {sizes}"
        if kind == 4:
            return text
        detail = self.words(offset + 24, 1)[0]
        if kind != 3:
            return f"{text} {detail:x}"
        for member in range(detail):
            name, semantic, place, inner = self.words(offset + 28 + 16 * member, 4)
            text += f" {{{self.string(name)} {self.string(semantic)} {place} {self.type(inner)}}}"
        if self.is_5:
            parent, count = self.words(offset + 28 + 16 * detail, 2)
            bases = self.words(offset + 36 + 16 * detail, count)
            text += f" : {parent and self.type(parent)} {[self.type(base) for base in bases]}"
        return text

    def value(self, offset, type_offset):
        return offset and [f"{word:x}" for word in self.words(offset, self.words(type_offset, 6)[5] // 4)]

    def annotations(self):
        for _ in range(self.take(1)[0]):
            name, type_offset = self.take(2)
            _, kind, elements = self.words(type_offset, 3)
            value = ([self.string(text) for text in self.take(elements or 1)] if kind == 2 else
                     self.value(self.take(1)[0], type_offset))
            self.say("  annotation", self.string(name), self.type(type_offset), value)

    def buffer(self, is_shared):
        name, size, flags, count, slot = self.take(5)
        self.say("buffer", self.string(name), size, flags, count, slot)
        if not is_shared:
            self.annotations()
        for _ in range(count):
            name, type_offset, semantic, place, value, flags = self.take(6)
            self.say(" variable", self.string(name), self.type(type_offset), self.string(semantic), place,
                     self.value(value, type_offset), flags)
            if not is_shared:
                self.annotations()

    def instances(self, offset, count):
        words = self.words(offset, 2 * count)
        return [(self.string(name), index) for name, index in zip(words[::2], words[1::2])]

    def shader_5(self, words):
        return (self.block(words[0], self.shaders), [self.string(text) for text in words[1:5]], *words[5:7],
                self.instances(words[8], words[7]))

    def constants(self, offset, count):
        """The runtime converts them to the state's type, so only a float's type matters."""
        words = self.words(offset, 2 * count)
        return [f"{'f' * (kind == 1)}{bits:x}" for kind, bits in zip(words[::2], words[1::2])]

    def assignments(self, count):
        for _ in range(count):
            state, index, source, offset = self.take(4)
            first, second = self.words(offset, 2) if source != 2 else (0, 0)
            value = {1: lambda: self.constants(offset + 4, first),
                     2: lambda: self.string(offset),
                     3: lambda: (self.string(first), second),
                     4: lambda: (self.string(first), self.string(second)),
                     5: lambda: (self.string(first), self.block(second, self.expressions)),
                     6: lambda: self.block(offset, self.expressions),
                     7: lambda: (self.block(first, self.shaders), self.string(second)),
                     8: lambda: self.shader_5(self.words(offset, 9))}[source]()
            self.say("  state", state, index, source, value)

    def object(self, is_shared):
        name, type_offset, semantic, slot = self.take(4)
        self.say("object", self.string(name), self.type(type_offset), self.string(semantic), slot)
        if is_shared:
            return
        _, _, elements, _, _, _, kind = self.words(type_offset, 7)
        for _ in range(elements or 1):
            if kind in STATE_BLOCKS:
                self.say(" block")
                self.assignments(self.take(1)[0])
            elif kind == STRING:
                self.say(" string", self.string(self.take(1)[0]))
            elif kind in SHADERS or kind == STREAM_OUTPUT_SHADER:
                self.say(" shader", self.block(self.take(1)[0], self.shaders),
                         kind == STREAM_OUTPUT_SHADER and self.string(self.take(1)[0]))
            elif kind in SHADERS_5:
                self.say(" shader", self.shader_5(self.take(9)))
        self.annotations()

    def interface(self):
        name, type_offset, value, flags = self.take(4)
        self.say("interface", self.string(name), self.type(type_offset),
                 value and self.instances(value, self.words(type_offset, 3)[2] or 1), flags)
        self.annotations()

    def group(self, techniques):
        if self.is_5:
            name, techniques = self.take(2)
            self.say("group", self.string(name), techniques)
            self.annotations()
        for _ in range(techniques):
            name, passes = self.take(2)
            self.say("technique", self.string(name), passes)
            self.annotations()
            for _ in range(passes):
                name, count = self.take(2)
                self.say(" pass", self.string(name), count)
                self.annotations()
                self.assignments(count)
