/* Decides whether a call may use its route, from the role and the subject in the route's row. */
#pragma once

#include "api/call.h"

/* Finds the caller's identity and checks its role. It needs only the headers, so a refused body is
 * never stored. Replies and returns false unless the call may go on. */
bool access_check_role(struct api_call *call);

/* Checks that the job, model or policy that the path names is the caller's to use. It may read the
 * store, so it runs on the route's thread. Replies and returns false unless the call may go on. */
bool access_check_subject(struct api_call *call);

/* Makes both checks again if the token file has been reloaded since, so that a call which waits, or
 * whose body is slow, does not outlive its token. */
bool access_check_again(struct api_call *call);
