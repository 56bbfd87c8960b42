/* Seeded random shaders, written straight in the IR as a front end would write them. */
#pragma once
#include "bytecode/shader.h"

/* Only operations that the profile does exactly are used. Free the shader's program; the rest is static. */
void random_shader(const Profile *profile, uint32_t seed, uint32_t statements, Shader *shader);
