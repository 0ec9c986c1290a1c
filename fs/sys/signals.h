#pragma once

/* A signal to end the process waits, and can stop a commit only while it prepares. */
int signals_check(void);
