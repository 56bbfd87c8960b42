"""Random expressions and statements. They lean on implicit conversions, since that is where compilers disagree.

The generator knows only an expression's width, and whether it is an integer. It avoids what HLSL leaves undefined, such
as an index out of range or an integer division by zero."""
import re

DECLARATIONS = {
    "f": "float4 f;", "g": "float4 g;", "i": "int4 i;", "j": "int4 j;", "u": "uint4 u;", "b": "bool4 b;", "n": "int n;",
    "on": "bool on;", "m": "float4x4 m;", "r": "row_major float3x4 r;", "table": "float4 table[4];",
    "primes": "static const int primes[4] = {2, 3, 5, 7};", "picture": "Texture2D picture;", "state": "SamplerState state;",
    "map": "sampler2D map;"}

# In a form, F is any number, I an integer and B a condition, each as wide as the result or a scalar. V is as F, but
# never a scalar in place of a vector. A digit after the letter is a fixed width. # is the result's width.
FLOAT_FORMS = [
    *3 * ["(V + F)", "(F - V)", "(V * F)"], "(V / (abs(F) + 0.5))", "(V / 4)", "(V / 3.0)", "(V % 1.5)", "(V % -2.0)",
    "(-V)", "(+V)", "(B ? V : F)", "(B1 ? F : V)", "((float#)(F1, V))", "((float#)F)", "((half#)V)", "pow(V, E)", "pow(abs(V), F)",
    "pow(2, V)", "fmod(V, 0.75)", "fmod(V, F)", "ldexp(V, F)", "atan2(V, F)", "smoothstep(F, 3, V)", "smoothstep(0, 1, V)",
    "sqrt(abs(V))", "rsqrt(abs(V) + 1)", "log(abs(V) + 1)", "log2(abs(V) + 1)", "log10(abs(V) + 1)", "asin(saturate(V))",
    "acos(clamp(V, -1, 1))", "lerp(V, F, F)", "clamp(V, F, F)", "mad(V, F, F)", "mul(F1, V)", "reflect(V, V)",
    "refract(V, V, F1)", "faceforward(V, V, V)", "normalize(V)", "rcp(V)",
    *[f"{name}(V)" for name in "abs atan ceil cos cosh degrees exp exp2 floor frac radians round saturate sin sinh tan "
                               "tanh trunc".split()],
    *[f"{name}(V, F)" for name in ("min", "max", "step")]]
FLOAT_FORMS_BY_WIDTH = {
    1: ["dot(V2, V2)", "dot(V3, V3)", "dot(V4, F4)", "length(V3)", "length(V1)", "distance(V2, V2)", "determinant(M2)",
        "determinant(M3)", "mul(V3, V3)", "m[X][X]", "m._m12", "r._34", "f[X]"],
    2: ["mul(M2, V2)", "mul(V2, M2)", "float2(F1, F1)", "M2[1]", "M3._11_32", "mul(V3, (float3x2)m)"],
    3: ["cross(V3, V3)", "mul(M3, V3)", "mul(V3, M3)", "mul(r, V4)", "float3(V2, F1)", "M3[X % 3]"],
    4: ["lit(F1, F1, F1)", "dst(V4, V4)", "mul(m, V4)", "mul(V4, m)", "mul(V3, r)", "float4(F1, V3)", "table[X]", "m[X]",
        "((float4)M2)", "float4(V2, V2)"]}
MATRIX_FORMS = ["((float#x#)m)", "((float#x#)r)", "transpose(M#)", "(M# * M#)", "(M# + F1)", "mul(M#, M#)", "abs(M#)"]
INTEGER_FORMS = [
    *2 * ["(W + I)", "(I - W)", "(W * I)"], "(W / 3)", "(W / -2)", "(W % 3)", "(W / (abs(+I) + 1))", "(W % (abs(+I) + 2))",
    "(-W)", "abs(+W)", "min(+W, I)", "max(+W, I)", "clamp(+W, I, I)", "mad(+W, I, I)", "sign(V)", "((int#)V)", "((int#)(V * 3))",
    "(B ? W : I)", "C", "C"]
INTEGER_FORMS_BY_WIDTH = {1: ["dot(+W2, W2)", "primes[X]", "i[X]", "any(V3)", "all(V2)", "n"], 2: ["int2(F1, F1)"],
                          3: ["int3(V2, I1)"], 4: ["D3DCOLORtoUBYTE4(saturate(V4))"]}
BIT_FORMS = ["(W & I)", "(W | I)", "(W ^ I)", "(~W)", "(I << (W & 7))", "(I >> W)", "(W << 2)", "(W >> 1)", "(W >> 33)",
             "((uint#)W)", "((uint#)abs(V))", "asint((uint#)W)", "asuint((int#)W)", "(asuint((float#)V) >> 23)"]
MODEL_5_FORMS = ["countbits(W)", "firstbithigh(W)", "firstbitlow(W)", "(reversebits(W) >> 28)", "(f32tof16(V) >> 10)"]
CONDITION_FORMS = [*[f"(V {relation} F)" for relation in ("<", "<=", ">", ">=", "==", "!=")], "(W < I)", "(W == I)",
                   "(W >= I)", "(!V)", "(C && B)", "(C || F)", "((bool#)V)", "isnan(V)", "isinf(V)", "isfinite(V)"]
EXPONENTS = ["0", "1", "2", "3", "4", "5", "7", "8", "10", "16", "21", "-1", "-2", "2.0", "0.5", "1.5"]


class Code:
    def __init__(self, chance, profile):
        self.chance, self.profile = chance, profile
        self.model = 2 if "level_9" in profile else int(profile[3])
        self.floats, self.integers = ["f", "g", "t", "t"], ["i", "j"] + ["u"] * (self.model >= 4)
        self.counters = []

    def swizzle(self, vector, width, source_width=4):
        return vector + "." + "".join(self.chance.choices("xyzw"[:source_width], k=width))

    def literal(self, is_integer):
        whole = ["0", "1", "2", "3", "5", "(-1)", "(-4)", "true"] + ["2u", "0x10", "010", "(-256)"] * (self.model >= 4)
        return self.chance.choice(whole if is_integer else whole + ["0.5", "1.5f", "(-0.25)", "2.", ".75h", "1e1", "2.5"])

    def leaf(self, width, is_integer):
        pick = self.chance.random()
        if pick < 0.2 and width == 1:
            return self.chance.choice(self.counters) if self.counters and pick < 0.1 else self.literal(is_integer)
        if pick < 0.1:
            parts = ", ".join(self.literal(is_integer) for _ in range(width))
            return f"{'int' if is_integer else 'float'}{width}({parts})"
        return self.swizzle(self.chance.choice(self.integers + ["b"] if is_integer else self.floats), width)

    def forms(self, width, is_integer):
        if is_integer:
            return (INTEGER_FORMS + INTEGER_FORMS_BY_WIDTH[width] + BIT_FORMS * (self.model >= 4)
                    + MODEL_5_FORMS * (self.model >= 5))
        forms = FLOAT_FORMS + FLOAT_FORMS_BY_WIDTH[width] + ["((float#)((double#)V * 1.5))"] * (self.model >= 5)
        if width == 4 and self.profile.startswith("ps") and not self.counters:
            forms += (["tex2D(map, V2)", "tex2Dbias(map, V4)", "tex2Dproj(map, V4)"] if self.profile[3] < "4" else
                      ["picture.Sample(state, V2)", "picture.SampleBias(state, V2, F1)"])
        return forms

    def value(self, width, depth, is_integer=False):
        is_integer = is_integer or self.chance.random() < 0.25
        if depth <= 0:
            return self.leaf(width, is_integer)
        if self.chance.random() < 0.08:
            return self.swizzle(f"({self.value(3, depth, is_integer)})", width, 3)
        return self.fill(self.chance.choice(self.forms(width, is_integer)), width, depth)

    def condition(self, width, depth):
        if depth <= 0 and self.chance.random() < 0.3:
            return "on" if width == 1 else self.swizzle("b", width)
        return self.fill(self.chance.choice(CONDITION_FORMS[:9] if depth <= 0 else CONDITION_FORMS), width, depth)

    def index(self, depth):
        pick = self.chance.randrange(3)
        return [str(self.chance.randrange(4)), "n", f"clamp((int){self.value(1, depth, True)}, 0, 3)"][pick]

    def fill(self, form, width, depth):
        """Replaces a form's letters. Beside those above, W is to I as V is to F, and C to B; M is a square matrix, X an
        index below 4 and E an exponent."""
        def replace(match):
            letter, own_width = match[1], int(match[2] or width)
            if letter in "FIB" and self.chance.random() < 0.3:
                own_width = 1
            below = depth - 1 - (self.chance.random() < 0.3)
            if letter == "M":
                return self.fill(self.chance.choice(MATRIX_FORMS[:None if below > 0 else 2]), own_width, below)
            if letter in "XE":
                return self.index(below) if letter == "X" else self.chance.choice(EXPONENTS)
            return self.condition(own_width, below) if letter in "BC" else self.value(own_width, below, letter in "IW")

        return re.sub(r"\b([FVIWBCMXE])(\d?)\b", replace, form.replace("#", str(width)))

    def target(self):
        """Returns a part of a local variable, and its width."""
        width = self.chance.randint(1, 4)
        return self.chance.choice(["x", "y", "k"]) + "." + "".join(self.chance.sample("xyzw", width)), width

    def loop(self, depth):
        counter = f"c{len(self.counters)}"
        # fxc takes many seconds to refuse a loop that it cannot unroll, so those are kept rare.
        bounds = ["2", "3", "4", "min(n, 3)", "clamp(i.x, 1, 3)", "(on ? 2 : 3)"] + ["n", "n"] * (self.model >= 3)
        bound = self.chance.choice(bounds)
        hint = self.chance.choice(["", "", "", "[loop] " * (self.model >= 3), "[unroll(3)] " if bound == "n" else "[unroll] "])
        start = "3" if "unroll]" in hint or self.model < 3 else bound
        self.counters.append(counter)
        body = self.block(depth - 1)
        self.counters.pop()
        return self.chance.choice([
            *3 * [f"{hint}for (int {counter} = 0; {counter} < {bound}; {counter}++) {body}"],
            f"{hint}for (int {counter} = {start}; {counter} > 0; --{counter}) {body}",
            f"{hint}for (int {counter} = 1; {counter} <= {bound}; {counter} += 2) {body}",
            f"{{ int {counter} = 0; {hint}while ({counter}++ < {bound}) {body} }}",
            f"{{ int {counter} = 0; {hint}do {body} while (++{counter} < {bound}); }}"])

    def simple_statement(self):
        target, width = self.target()
        forms = [*4 * [f"{target} = F;"], f"{target} += F;", f"{target} -= F;", f"{target} *= F;", f"{target}++;",
                 f"--{target};", "x = x.wzyx;", "y = x++ + F4;", "k.x = y.x = F1;", "list[X] = F4;", "x += list[X];",
                 "y = change(x, k.y, F1);", "sincos(F1, x.x, y.y);", "x.xy = modf(V2, y.zw);", "if (C1) return x;"]
        forms += ["x.x = frexp(F1, y.x);"] * ("level_9" not in self.profile)  # fxc's two halves disagree on it.
        forms += [f"k.x {operator}= I1;" for operator in ("&", "|", "^", ">>")] * (self.model >= 4)
        forms += ["if (C1) break;", "if (C1) continue;"] * 3 * bool(self.counters)
        forms += ["clip(F1 + 1);", "if (C1) discard;"] * self.profile.startswith("ps")
        return self.fill(self.chance.choice(forms), width, self.chance.randint(1, 2))

    def statement(self, depth):
        pick = self.chance.random() if depth > 0 else 1
        if pick < 0.25:
            hint = self.chance.choice(["", "", "", "[flatten] "] + ["[branch] "] * (self.model >= 3))
            otherwise = f" else {self.block(depth - 1)}" if pick < 0.12 else ""
            return f"{hint}if ({self.condition(1, 1)}) {self.block(depth - 1)}{otherwise}"
        if pick < 0.5:
            return self.loop(depth)
        if pick < 0.56 and self.model >= 4:
            one, two, other = (self.block(depth - 1) for _ in range(3))
            return (f"switch ({self.index(0)}) {{ case 0: case 3: {one} break; case 1: {two} break; "
                    f"default: {other} break; }}")
        return self.simple_statement()

    def block(self, depth):
        return "{ " + " ".join(self.statement(depth) for _ in range(self.chance.randint(1, 2))) + " }"

    def program(self, body):
        names = set(re.findall(r"(?<![.\w])\w+", body))
        lines = [declaration for name, declaration in DECLARATIONS.items() if name in names]
        if "change" in names:
            lines.append("float4 change(inout float4 a, out int c, float d) { c = d; a += d; if (d < 0) return 1; "
                         "return a * 2; }")
        semantic = "SV_Target" if self.profile.startswith("ps") else "SV_Position"
        return "\n".join([*lines, f"float4 main(float4 t : TEXCOORD0) : {semantic} {{", body, "}\n"])


def expression_program(chance, profile):
    code, width = Code(chance, profile), chance.randint(1, 4)
    value = code.value(width, chance.randint(1, 3))
    return code.program(f"    return float4({value}{', 0' * (4 - width)});")


def statement_program(chance, profile):
    code = Code(chance, profile)
    code.floats += 2 * ["x", "y"]
    code.integers += 2 * ["k"]
    statements = [code.statement(2) for _ in range(chance.randint(1, 2))]
    lines = ["float4 x = t, y = f; int4 k = i;"]
    if "list" in "".join(statements):
        lines.append("float4 list[4] = {t, f, g, t.wzyx};")
        statements.append("y += list[1] - list[2];")
    return code.program("\n".join("    " + line for line in [*lines, *statements, "return x + y * 2 + k * 4;"]))
