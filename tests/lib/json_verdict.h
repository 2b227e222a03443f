/* Holds the JSON cursor to jansson. */
#pragma once

#include "core/base/text.h"

/* False if one accepts the text and the other does not, or if they read different values. */
bool cursor_agrees_with_jansson(struct text text);
