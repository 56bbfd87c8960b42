"""Random uniforms, resources and signatures, of which the shader uses some. They test layout and register binding."""

# Each resource's type, its register's letter, and a float that reads the one called @.
RESOURCES = [("Texture2D", "t", "@.Load(0).x"), ("Texture2D<float2>", "t", "@.Load(0).y"),
             ("Texture3D<uint>", "t", "@.Load(0)"), ("Texture2DArray<int4>", "t", "@.Load(0).z"),
             ("Texture2DMS<float4, 4>", "t", "@.Load(0, 1).x"), ("Buffer<unorm float3>", "t", "@.Load(1).x"),
             *2 * [("SamplerState", "s", "picture.SampleLevel(@, t.xy, 0).x")],
             ("SamplerComparisonState", "s", "picture.SampleCmpLevelZero(@, t.xy, t.z)")]
MODEL_5_RESOURCES = [("StructuredBuffer<float3>", "t", "@[1].y"), ("ByteAddressBuffer", "t", "asfloat(@.Load(4))"),
                     ("RWTexture2D<float>", "u", "@[uint2(0, 1)]"), ("RWStructuredBuffer<float2>", "u", "@[1].y"),
                     ("RWStructuredBuffer<int>", "u", "@.IncrementCounter()"), ("RWBuffer<uint>", "u", "@[2]"),
                     ("ConsumeStructuredBuffer<float>", "u", "@.Consume()")]
SAMPLERS = [("sampler", "s", "tex2D(@, t.xy).x"), ("sampler2D", "s", "tex2D(@, t.zw).y"),
            ("samplerCUBE", "s", "texCUBE(@, t.xyz).x"), ("sampler3D", "s", "tex3D(@, t.xyz).x")]


class Declarations:
    def __init__(self, chance, profile):
        self.chance, self.profile, self.model = chance, profile, int(profile[3])
        self.structs, self.uses = [], []
        self.name_count = 0
        self.next_register = dict.fromkeys("bcstu", 1)

    def name(self):
        """The first letter is random, so that the order of names is not that of their declarations."""
        self.name_count += 1
        return f"{self.chance.choice('adkzADZ')}{self.name_count}"

    def register(self, letter, size, odds=0.3):
        if self.chance.random() > odds:
            return ""
        index = self.next_register[letter] + self.chance.randrange(2)
        self.next_register[letter] = index + size
        return f" : register({letter}{index})"

    def use(self, read):
        if self.chance.random() < 0.7:
            self.uses.append(read)

    def numeric(self, may_nest=True):
        """Returns a declaration, an expression for one of its components, and at least its count of registers."""
        chance, name, pick = self.chance, self.name(), self.chance.random()
        base = chance.choice(4 * ["float"] + ["int", "bool"] + ["uint", "min16float"] * (self.model >= 4))
        rows, columns = chance.randint(1, 4), chance.randint(1, 4)
        if pick < 0.15 and may_nest:
            members = [self.numeric(chance.random() < 0.2) for _ in range(chance.randint(1, 3))]
            kind, part, size = f"S{name}", "." + chance.choice(members)[1], sum(member[2] for member in members)
            self.structs.append(f"struct {kind} {{ {' '.join(member[0] + ';' for member in members)} }};")
        elif pick < 0.35:
            kind = f"{chance.choice(['', '', 'row_major ', 'column_major '])}{base}{rows}x{columns}"
            part, size = f"[{chance.randrange(rows)}][{chance.randrange(columns)}]", 4
        elif pick < 0.7:
            kind, part, size = f"{base}{columns}", "." + chance.choice("xyzw"[:columns]), 1
        else:
            kind, part, size = base, "", 1
        if chance.random() < 0.25:
            count = chance.randint(1, 3)
            return f"{kind} {name}[{count}]", f"{name}[{chance.randrange(count)}]{part}", size * count
        return f"{kind} {name}", name + part, size

    def uniform(self):
        declaration, read, size = self.numeric()
        self.use(read)
        initial = " = 2" if read.isalnum() and self.chance.random() < 0.4 else ""
        return f"{declaration}{self.register('c', size, 0.2)}{initial};"

    def buffer(self):
        members, offset, is_packed = [], 0, self.chance.random() < 0.2
        for _ in range(self.chance.randint(1, 4)):
            declaration, read, size = self.numeric()
            self.use(read)
            members.append(declaration + (f" : packoffset(c{offset});" if is_packed else ";"))
            offset += size + self.chance.randrange(2)
        if is_packed:
            self.chance.shuffle(members)
        kind, letter = self.chance.choice(3 * [("cbuffer", "b")] + [("tbuffer", "t")] * ("level" not in self.profile))
        return f"{kind} {self.name()}{self.register(letter, 1)} {{ {' '.join(members)} }}"

    def resource(self):
        if self.model < 4:
            kinds = SAMPLERS if self.profile.startswith("ps") else []
        elif "level" in self.profile:
            kinds = [("SamplerState", "s", "picture.Sample(@, t.xy).x")]
        else:
            kinds = RESOURCES + MODEL_5_RESOURCES * (self.profile == "ps_5_0")
        if not kinds:
            return self.uniform()
        (kind, letter, read), name = self.chance.choice(kinds), self.name()
        count = self.chance.choice([0, 0, 0, 2, 3])
        for element in self.chance.sample(range(count), self.chance.randint(1, 2)) if count else [None]:
            self.use(read.replace("@", f"{name}[{element}]" if count else name))
        return f"{kind} {name}{f'[{count}]' if count else ''}{self.register(letter, count or 1)};"

    def parameter(self, index):
        chance, name = self.chance, self.name()
        if chance.random() < 0.15:
            declaration, read, _ = self.numeric(False)
            self.use(read)
            return "uniform " + declaration
        base, modifier, width = "float", "", chance.randint(1, 4)
        if self.model >= 4 and "level" not in self.profile:
            base = chance.choice(["float", "float", "float", "int", "uint"])
            modifier = chance.choice(["", "", "nointerpolation ", "centroid ", "noperspective "]) * (base == "float")
        if self.profile.startswith("vs") and chance.random() < 0.5:
            self.uses.append(f"({name} = ({base}{width})t.x).x")
            return f"out {modifier}{base}{width} {name} : TEXCOORD{index}"
        self.use(f"{name}.x")
        return f"{modifier}{base}{width} {name} : TEXCOORD{index}"


def bindings_program(chance, profile):
    made = Declarations(chance, profile)
    kinds = [made.uniform, made.uniform, made.resource, made.resource] + [made.buffer] * (2 if made.model >= 4 else 0)
    lines = [chance.choice(kinds)() for _ in range(chance.randint(1, 5))]
    parameters = ["float4 t : TEXCOORD0"] + [made.parameter(index + 1) for index in range(chance.randrange(4))]
    if "picture" in "".join(made.uses):
        lines.insert(chance.randint(0, len(lines)), "Texture2D picture;")
    chance.shuffle(made.uses)
    semantic = "SV_Target" if profile.startswith("ps") else "SV_Position"
    body = "".join(f"    sum += {use};\n" for use in made.uses)
    return "\n".join([*made.structs, *lines, f"float4 main({', '.join(parameters)}) : {semantic} {{",
                      f"    float4 sum = t;\n{body}    return sum;\n}}\n"])
