"""Generates small HLSL programs. A family and a seed always give the same one."""
import random

from compilers import FLAGS, Job
from generate_bindings import bindings_program
from generate_code import expression_program, statement_program

FAMILIES = {"expressions": expression_program, "statements": statement_program, "bindings": bindings_program}
PROFILES = 4 * ["ps_5_0"] + 2 * ["ps_4_0", "ps_3_0"] + ["vs_5_0", "vs_4_0", "vs_3_0", "ps_2_b", "ps_2_0", "vs_2_0",
                                                        "vs_1_1", "ps_4_0_level_9_3"]


def generate(family, seed):
    chance = random.Random(f"{family} {seed}")
    profile = chance.choice(PROFILES)
    option = chance.choice(12 * [None] + ["Zpr", "Od", "Gfa", "Gis"] if profile[3] >= "3" else 12 * [None] + ["Zpr"])
    name = f"{family}:{seed} {profile}" + (f" /{option}" if option else "")
    return Job(name, FAMILIES[family](chance, profile).encode(), profile, flags=FLAGS.get(option, 0))
