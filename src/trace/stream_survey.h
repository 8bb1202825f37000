// Surveys blocks by reading their streams.
#pragma once

#include "trace/source.h"

// Not for a live source, whose streams wait for the model.
bool gs_survey_streams(WarpSource *source, BlockSpan blocks, Survey *survey, gsim_error *error);
