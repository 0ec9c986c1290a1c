/* Noticing a signal that ux_commit_block_signals() has blocked. */
#pragma once

/*
 * Fails with a described -EINTR if a signal that would end the process is pending. A commit calls
 * this only while it can still stop without having changed anything.
 */
int signals_check(void);
