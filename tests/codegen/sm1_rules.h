/* The rules of Direct3D 9's own validator that a device here does not insist on. */
#pragma once
#include "bytecode/profile.h"

/* Null, or the first rule that the tokens break. */
const char *sm1_broken_rule(const Profile *profile, const void *bytes, size_t size);
