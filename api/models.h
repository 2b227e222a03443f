/* What the routes of models and aliases share. */
#pragma once

#include "api/exchange.h"
#include "server/store/models.h"

/* Reads the model that the path names. False if it has replied with a fault. */
bool models_find(struct exchange *exchange, struct model_record *model);
