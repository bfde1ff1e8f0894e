/* Packs a profile for data/page/profile.js, which reads the same fields in the same order. */
#pragma once

#include "formats/export/export.h"
#include "formats/export/packer.h"

bool page_data_pack(const struct export_input *input, struct packer *packer, struct error *error);
