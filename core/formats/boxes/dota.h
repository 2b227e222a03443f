/* DOTA's text files, which the YOLO reader also meets, since both end in .txt. */
#pragma once

#include "core/formats/boxes/label_files.h"

/* Whether the file's name or first line shows that it is DOTA's. */
bool dota_recognises_file(const struct label_file *file);

bool dota_parse(void *data, struct label_file *file, struct error *error);
