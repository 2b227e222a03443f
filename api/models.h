/* What the routes of models and aliases share. */
#pragma once

#include "api/call.h"
#include "server/store/models.h"

/* Reads the model that the path names. False if it has replied with an error. */
bool models_find(struct api_call *call, struct model_record *model);
